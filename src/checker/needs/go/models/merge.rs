//! Combines a program's own outcome with the one that includes its dependencies.

use std::collections::BTreeSet;

use super::outcome::Outcome;
use crate::checker::needs::{Doubt, Doubts, Need};
use crate::checker::source::Location;

/// The guesses that were made for want of a library's source.
const GUESSES: Doubts = Doubts::of(&[Doubt::UnknownReceiver, Doubt::NamespaceFromHelper]);

impl Outcome {
    /// The lines whose requests were understood without any guess.
    fn settled_lines(&self) -> BTreeSet<Location> {
        let open = self.open_needs.iter().map(|open| &open.need);
        let mut lines = &self.calls.resolved - &self.calls.unresolved;
        for need in self.needs.iter().chain(open) {
            if need.doubts.intersects(GUESSES) {
                lines.remove(&need.location);
            }
        }
        lines
    }

    /// The program's own needs stay as they are. A library's source may call back into the program
    /// in ways that the evaluator cannot follow, and reading it must never hide a need.
    pub fn add_from_dependencies(&mut self, wider: Self) {
        let settled = self.settled_lines();
        let is_guess = |need: &Need| need.doubts.intersects(GUESSES);
        self.needs.retain(|need| !is_guess(need));
        self.open_needs.retain(|open| !is_guess(&open.need));

        let is_new = |need: &Need| {
            wider.dependency_calls.contains(&need.location) || !settled.contains(&need.location)
        };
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
