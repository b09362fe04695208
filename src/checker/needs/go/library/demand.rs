//! Requests as the evaluator meets them, and the needs that they add up to.

use crate::checker::needs::{Cause, CauseKind, Doubt, Doubts, Need, Scope};
use std::collections::{BTreeMap, BTreeSet};

use super::Target;
use crate::checker::needs::go::eval::{
    Atom, Guard, Machine, Origin, Reach, Reached, Site, Taint, Value,
};
use crate::checker::rbac::Permission;
use crate::checker::source::Location;

#[derive(Clone, Debug)]
pub struct Demand<'a> {
    /// Several, with spaces between them.
    pub verbs: &'a str,
    /// None where the source does not show which resource it is.
    pub target: Option<Target<'a>>,
    pub subresource: &'a str,
    pub within: Within<'a>,
    pub name: Option<&'a str>,
    pub cause: Cause,
    pub doubts: Doubts,
    pub line: u32,
    /// Where the object that names the resource was made.
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Within<'a> {
    Cluster,
    /// All namespaces, because a setting that would name one is empty.
    Unconfined,
    /// A namespace that the profile gives.
    Configured(&'a str),
    /// A namespace that the source gives, which may be a default that something unseen replaces.
    Written(&'a str),
    /// The namespace of some object that the program handles.
    OfObject,
    Unknown,
}

#[derive(Clone, Default)]
pub struct Found {
    pub needs: Vec<Need>,
    pub resolved: usize,
    pub unresolved: BTreeSet<Location>,
    /// Those with a function that is likely to run.
    pub running_files: BTreeSet<String>,
    /// The roles that the program binds, by name.
    pub bound_roles: BTreeSet<String>,
    /// The packages that are given a client, and whose use of it is not known.
    pub borrowers: BTreeSet<String>,
    /// The program makes a client of another cluster or user.
    pub has_foreign_clients: bool,
}

impl<'a> Demand<'a> {
    pub fn new(verbs: &'a str, target: Option<Target<'a>>, cause: Cause, site: &Site) -> Self {
        Self {
            verbs,
            target,
            subresource: "",
            within: Within::Unknown,
            name: None,
            cause,
            doubts: Doubts::NONE,
            line: site.line,
            origin: None,
        }
    }

    pub fn within(self, within: Within<'a>) -> Self {
        Self { within, ..self }
    }

    pub fn at_most(self, doubts: Doubts) -> Self {
        Self {
            doubts: self.doubts | doubts,
            ..self
        }
    }

    fn is_collection(&self) -> bool {
        self.verbs
            .split(' ')
            .all(|verb| matches!(verb, "list" | "watch"))
    }
}

impl<'a> Machine<'a> {
    /// Records `demand` for the namespaces that `namespace` can be.
    pub(super) fn record_in(&mut self, demand: Demand<'a>, namespace: Value) {
        let namespace = self.dereference(namespace);
        let is_configured = namespace.taint.any();
        let within = match self.values.atoms(namespace) {
            _ if namespace.taint.has(Taint::UNSET) => Within::Unknown,
            [Atom::Str("")] if demand.is_collection() && is_configured => Within::Unconfined,
            [Atom::Str("")] if demand.is_collection() => Within::Cluster,
            [Atom::Str("")] => Within::Unknown,
            [Atom::Str(name)] if is_configured => Within::Configured(name),
            [Atom::Str(name)] => Within::Written(name),
            atoms if atoms.contains(&Atom::ObjectNamespace) && !is_configured => Within::OfObject,
            _ => Within::Unknown,
        };
        self.record(demand.within(within));
    }

    pub fn conclude(&mut self, reached: Vec<Reached<'a>>) -> Found {
        let lists = || {
            let sure = reached
                .iter()
                .map(|one| &one.demand)
                .filter(|demand| Guard(demand.doubts).reach() > Reach::Unexpectedly);
            sure.filter(|demand| demand.is_collection())
                .filter_map(|demand| {
                    Some((demand.target.filter(|target| target.namespaced)?, demand))
                })
        };
        // Objects come from any namespace if all that the program watches does, or all of its own kinds.
        let watched: Vec<_> = lists()
            .filter(|(_, demand)| demand.cause.kind() == CauseKind::Informer)
            .collect();
        let own: Vec<_> = watched
            .iter()
            .copied()
            .filter(|(target, _)| !target.is_built_in())
            .collect();
        let sources = if own.is_empty() { watched } else { own };
        let everywhere = !sources.is_empty()
            && sources
                .iter()
                .all(|(_, demand)| matches!(demand.within, Within::Cluster | Within::Unconfined));
        let confined: BTreeSet<_> = lists()
            .filter(|(_, demand)| {
                !matches!(
                    demand.within,
                    Within::Cluster | Within::Unconfined | Within::OfObject
                )
            })
            .map(|(target, _)| target)
            .collect();

        let mut found = Found {
            bound_roles: std::mem::take(&mut self.library.bound_roles),
            borrowers: std::mem::take(&mut self.library.borrowers),
            has_foreign_clients: self.has_foreign_clients(),
            ..Found::default()
        };
        let mut resolved = BTreeSet::new();
        let mut best: BTreeMap<_, Need> = BTreeMap::new();
        for Reached {
            demand,
            path,
            call_path,
        } in &reached
        {
            let location = Location::new(*path, demand.line);
            let Some(target) = demand.target else {
                found.unresolved.insert(location);
                continue;
            };
            resolved.insert((*path, demand.line));
            // An owner reference that a webhook adds is checked against whoever sent the object.
            let is_for_sender = demand.cause == Cause::OwnerReference
                && call_path.iter().any(|name| name.ends_with(".Default"));
            let demand = demand
                .clone()
                .at_most(Doubts::when(is_for_sender, Doubt::OwnerSetByWebhook));
            let in_all = demand.doubts | Doubt::MaybeAllNamespaces.into();
            let by_default = demand.doubts | Doubt::NamespaceMayBeDefault.into();
            let somewhere = (Scope::Unknown, demand.doubts);
            let scopes = match demand.within {
                _ if !target.namespaced => vec![(Scope::Cluster, demand.doubts)],
                Within::Cluster => vec![(Scope::Cluster, demand.doubts)],
                Within::Configured(name) => vec![(Scope::Namespace(name.into()), demand.doubts)],
                Within::Unconfined => vec![somewhere, (Scope::Cluster, in_all)],
                Within::Written(name) => {
                    vec![somewhere, (Scope::Namespace(name.into()), by_default)]
                }
                Within::OfObject if everywhere && !confined.contains(&target) => {
                    vec![somewhere, (Scope::Cluster, in_all)]
                }
                Within::OfObject | Within::Unknown => vec![somewhere],
            };
            let resource = target.with_subresource(demand.subresource);
            for (verb, (scope, doubts)) in demand
                .verbs
                .split(' ')
                .flat_map(|v| scopes.iter().map(move |s| (v, s)))
            {
                let permission = Permission::new(verb, target.group, &resource);
                let key = (
                    permission.clone(),
                    location.clone(),
                    scope.clone(),
                    demand.cause.clone(),
                    demand.name,
                );
                if best
                    .get(&key)
                    .is_some_and(|known| Guard(known.doubts) >= Guard(*doubts))
                {
                    continue;
                }
                let need = Need {
                    account: self.library.invocation.account.clone(),
                    permission,
                    scope: scope.clone(),
                    name: demand
                        .name
                        .filter(|_| verb != "create" || !demand.subresource.is_empty())
                        .map(Into::into),
                    cause: demand.cause.clone(),
                    doubts: *doubts,
                    location: location.clone(),
                    call_path: call_path.clone(),
                };
                best.insert(key, need);
            }
        }
        found.resolved = resolved
            .iter()
            .filter(|(p, l)| !found.unresolved.contains(&Location::new(*p, *l)))
            .count();
        found.needs = best.into_values().collect();
        found
    }
}
