//! Combines a program's own outcome with the one that includes its dependencies.

use std::collections::BTreeSet;

use super::outcome::Outcome;
use crate::checker::needs::{Doubt, Doubts, Need, Scope};
use crate::checker::rbac::Permission;
use crate::checker::source::Location;

/// The guesses that were made for want of a library's source.
const GUESSES: Doubts = Doubts::of(&[Doubt::UnknownReceiver, Doubt::NamespaceFromHelper]);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    permission: Permission,
    scope: Scope,
    location: Location,
}

impl Place {
    fn of(need: &Need) -> Self {
        Self {
            permission: need.permission.clone(),
            scope: need.scope.clone(),
            location: need.location.clone(),
        }
    }
}

impl Outcome {
    /// The program's own needs stay as they are. A library's source may call back into the program
    /// in ways that the evaluator cannot follow, and reading it must never hide a need.
    pub fn add_from_dependencies(&mut self, wider: Self) {
        self.needs.retain(|need| !need.doubts.intersects(GUESSES));
        self.open_needs
            .retain(|open| !open.need.doubts.intersects(GUESSES));
        let open = self.open_needs.iter().map(|open| &open.need);
        let known: BTreeSet<_> = self.needs.iter().chain(open).map(Place::of).collect();
        let is_new = |need: &Need| !known.contains(&Place::of(need));
        self.needs.extend(wider.needs.into_iter().filter(is_new));
        let open_needs = wider.open_needs.into_iter();
        self.open_needs
            .extend(open_needs.filter(|open| is_new(&open.need)));

        // A call that is no longer reached is as unresolved as before.
        let now_resolved = &wider.calls.resolved;
        self.calls
            .unresolved
            .retain(|call| !now_resolved.contains(call));
        self.calls.unresolved.extend(wider.calls.unresolved);
        self.calls.resolved.extend(wider.calls.resolved);
        self.unknown_methods.extend(wider.unknown_methods);
        self.running_files.extend(wider.running_files);
        self.bound_roles.extend(wider.bound_roles);
        self.unknown_client_users = wider.unknown_client_users;
        for (limit, file) in wider.limits_reached {
            self.limits_reached.entry(limit).or_insert(file);
        }
    }
}
