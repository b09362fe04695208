//! Turns the requests of an evaluated program into needs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::credentials::has_foreign_clients;
use super::kinds::groups_by_package;
use super::request::{Namespace, Request};
use super::state::Eval;
use super::target::Target;
use crate::checker::needs::go::eval::{Guard, Limit, Reach, Reached};
use crate::checker::needs::{
    CallSites, Cause, CauseKind, Doubt, Doubts, GroupsByPackage, Need, OpenNeed, OpenResource,
    Scope,
};
use crate::checker::rbac::{Account, Permission};
use crate::checker::source::Location;

/// What one evaluation of a program showed.
#[derive(Clone, Default)]
pub struct Outcome {
    pub needs: Vec<Need>,
    pub open_needs: Vec<OpenNeed>,
    pub groups_by_package: GroupsByPackage,
    pub calls: CallSites,
    /// The program's calls that lead to a request in a dependency.
    pub dependency_calls: BTreeSet<Location>,
    /// The unresolved calls that are of a known client's unknown method, with its name.
    pub unknown_methods: BTreeMap<Location, String>,
    /// The files with a function that is expected to run.
    pub running_files: BTreeSet<String>,
    /// The roles that the program binds, by name.
    pub bound_roles: BTreeSet<String>,
    /// The packages that are given a client, and have no model.
    pub unknown_client_users: BTreeSet<String>,
    /// The program makes a client with credentials other than the pod's.
    pub has_foreign_clients: bool,
    pub steps: u64,
    /// The evaluation stopped at a limit.
    pub exhausted: bool,
    /// The limits at which it left something out, each with the file in which that first happened.
    pub limits_reached: BTreeMap<Limit, String>,
}

type ReachedRequest<'e, 'a> = Reached<'e, Request<'a>>;

/// What tells one need from another. Of equal ones, that with the most direct path is kept.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NeedKey<'e> {
    permission: Permission,
    location: Location,
    scope: Scope,
    cause: &'e Cause,
    name: Option<&'e str>,
    resource: OpenResource,
    direct_read_verb: Option<&'e str>,
    resources_at_call: Option<&'e Arc<[OpenResource]>>,
}

/// How a need is reached.
struct Evidence<'e> {
    doubts: Doubts,
    call_path: &'e [String],
    /// If a dependency makes the request, the function of it that the program calls.
    library_function: Option<&'e str>,
}

impl Outcome {
    pub(super) fn of(mut eval: Eval<'_>) -> Self {
        let mut outcome = Self {
            steps: eval.steps(),
            exhausted: !eval.is_complete(),
            limits_reached: eval.limits_reached(),
            has_foreign_clients: has_foreign_clients(&mut eval),
            groups_by_package: groups_by_package(&eval),
            bound_roles: std::mem::take(&mut eval.models.bound_roles),
            unknown_client_users: std::mem::take(&mut eval.models.unknown_client_users),
            ..Self::default()
        };
        let reviewed_resources = std::mem::take(&mut eval.models.reviewed_resources);
        let graph = eval.call_graph();
        outcome.running_files = graph
            .running_files()
            .into_iter()
            .map(String::from)
            .collect();

        let requests = graph.requests();
        let watches = Watches::of(&requests);
        let mut best = BTreeMap::new();
        for reached in &requests {
            let location = match &reached.entry {
                Some(entry) => Location::new(entry.file, entry.line),
                None => Location::new(reached.file, reached.request.line),
            };
            if reached.entry.is_some() {
                outcome.dependency_calls.insert(location.clone());
            }
            let Some(target) = reached.request.target else {
                outcome.add_unresolved(location, reached.request);
                continue;
            };
            add_needs(&mut best, reached, target, &location, &watches);
            // Choosing an identity sends nothing, so it is not a call that was understood.
            if target.has_known_group() && reached.request.cause != Cause::Impersonation {
                outcome.calls.resolved.insert(location);
            }
        }
        for (key, mut evidence) in best {
            let depends_on_cluster = evidence.doubts.contains(Doubt::ClusterApis);
            if depends_on_cluster && reviewed_resources.contains(&key.permission.resource) {
                evidence.doubts.insert(Doubt::PermissionTested);
            }
            outcome.push(&eval.invocation.account, key, &evidence);
        }
        outcome
    }

    fn add_unresolved(&mut self, location: Location, request: &Request<'_>) {
        if let Cause::Call { method } = &request.cause
            && request.is_method_unknown
        {
            self.unknown_methods
                .insert(location.clone(), method.clone());
        }
        self.calls.unresolved.insert(location);
    }

    fn push(&mut self, account: &Account, key: NeedKey<'_>, evidence: &Evidence<'_>) {
        let cause = match (key.cause, evidence.library_function) {
            (Cause::Call { .. } | Cause::RestRequest, Some(function)) => Cause::Dependency {
                function: function.into(),
            },
            (cause, _) => cause.clone(),
        };
        let need = Need {
            account: account.clone(),
            permission: key.permission,
            scope: key.scope,
            name: key.name.map(String::from),
            cause,
            doubts: evidence.doubts,
            location: key.location,
            call_path: evidence.call_path.to_vec(),
        };
        if key.resource.is_known()
            && key.direct_read_verb.is_none()
            && key.resources_at_call.is_none()
        {
            self.needs.push(need);
            return;
        }
        self.open_needs.push(OpenNeed {
            need,
            resource: key.resource,
            direct_read_verb: key.direct_read_verb.map(String::from),
            resources_at_call: key.resources_at_call.cloned(),
        });
    }
}

/// All the doubts about a request, including those that depend on how it is reached.
fn doubts_about(reached: &ReachedRequest<'_, '_>, target: Target<'_>) -> Doubts {
    let request = reached.request;
    let mut doubts = reached.doubts | request.doubts;
    let is_in_webhook = || {
        reached
            .call_path
            .iter()
            .any(|function| function.ends_with(".Default"))
    };
    if request.cause == Cause::OwnerReference && is_in_webhook() {
        doubts.insert(Doubt::OwnerSetByWebhook);
    }
    if reached.entry.as_ref().is_some_and(|entry| entry.is_assumed) {
        doubts.insert(Doubt::LibraryFallback);
    }
    // Code that looks for a CRD and then creates it does not use an optional API: it installs one.
    if target.resource == "customresourcedefinitions"
        && request.verbs == ["create"]
        && doubts.contains(Doubt::ClusterApis)
    {
        doubts.remove(Doubt::ClusterApis);
        doubts.insert(Doubt::ObjectMayExist);
    }
    doubts
}

/// Adds a need for each of a request's verbs and scopes.
fn add_needs<'e>(
    best: &mut BTreeMap<NeedKey<'e>, Evidence<'e>>,
    reached: &'e ReachedRequest<'e, 'e>,
    target: Target<'e>,
    location: &Location,
    watches: &Watches<'e>,
) {
    let request = reached.request;
    let doubts = doubts_about(reached, target);
    let mut resource = target.resource.to_owned();
    if !request.subresource.is_empty() {
        resource = format!("{resource}/{}", request.subresource);
    }
    for (scope, scope_doubts) in scopes(request.namespace, target, watches) {
        let doubts = doubts | scope_doubts;
        for &verb in &request.verbs {
            // When an object is created, the API server authorizes the request without its name.
            let is_nameless = verb == "create" && request.subresource.is_empty();
            let key = NeedKey {
                permission: Permission::new(
                    verb,
                    target.group.name().unwrap_or_default(),
                    &resource,
                ),
                location: location.clone(),
                scope: scope.clone(),
                cause: &request.cause,
                name: if is_nameless { None } else { request.name },
                resource: target.to_open(),
                direct_read_verb: request.direct_read_verb,
                resources_at_call: request.resources_at_call.as_ref(),
            };
            let is_better = best
                .get(&key)
                .is_none_or(|known| Guard(doubts).reach() > Guard(known.doubts).reach());
            if is_better {
                best.insert(
                    key,
                    Evidence {
                        doubts,
                        call_path: &reached.call_path,
                        library_function: reached
                            .entry
                            .as_ref()
                            .map(|entry| entry.function.as_str()),
                    },
                );
            }
        }
    }
}

/// Where a request needs its permission, each with the doubts about that. If the namespace is a
/// guess, the permission is still needed without doubt in some namespace.
fn scopes<'a>(
    namespace: Namespace<'a>,
    target: Target<'a>,
    watches: &Watches<'a>,
) -> Vec<(Scope, Doubts)> {
    let somewhere = (Scope::Unknown, Doubts::NONE);
    let maybe_everywhere = (Scope::Cluster, Doubt::MaybeAllNamespaces.into());
    match namespace {
        _ if !target.is_namespaced => vec![(Scope::Cluster, Doubts::NONE)],
        Namespace::All => vec![(Scope::Cluster, Doubts::NONE)],
        Namespace::AllByDefault => vec![somewhere, maybe_everywhere],
        Namespace::Configured(name) => vec![(Scope::Namespace(name.into()), Doubts::NONE)],
        Namespace::Literal(name) => vec![
            somewhere,
            (
                Scope::Namespace(name.into()),
                Doubt::NamespaceMayBeDefault.into(),
            ),
        ],
        Namespace::Guessed(name) => vec![
            somewhere,
            (
                Scope::Namespace(name.into()),
                Doubt::NamespaceFromHelper.into(),
            ),
        ],
        Namespace::OfObject if watches.covers_all_namespaces(target) => {
            vec![somewhere, maybe_everywhere]
        }
        Namespace::OfObject | Namespace::Unknown => vec![somewhere],
    }
}

/// What the program lists and watches, which decides where the objects that it handles come from.
struct Watches<'a> {
    /// It watches its custom resources in all namespaces. If it has none, it watches everything so.
    are_cluster_wide: bool,
    /// The resources that it lists or watches in only some namespaces.
    limited: BTreeSet<Target<'a>>,
}

impl<'a> Watches<'a> {
    fn of(requests: &[ReachedRequest<'_, 'a>]) -> Self {
        let mut limited = BTreeSet::new();
        // The namespace of each informer.
        let mut custom = Vec::new();
        let mut built_in = Vec::new();
        for reached in requests {
            let request = reached.request;
            let Some(target) = request.target else {
                continue;
            };
            let is_expected = Guard(reached.doubts | request.doubts).reach() > Reach::Unexpectedly;
            if !is_expected || !target.is_namespaced || !request.is_list_or_watch() {
                continue;
            }
            if !is_all(request.namespace) && request.namespace != Namespace::OfObject {
                limited.insert(target);
            }
            if request.cause.kind() != CauseKind::Informer {
                continue;
            }
            if target.is_built_in() {
                built_in.push(request.namespace);
            } else {
                custom.push(request.namespace);
            }
        }
        let informers = if custom.is_empty() { built_in } else { custom };
        Self {
            are_cluster_wide: !informers.is_empty() && informers.into_iter().all(is_all),
            limited,
        }
    }

    fn covers_all_namespaces(&self, target: Target<'a>) -> bool {
        self.are_cluster_wide && !self.limited.contains(&target)
    }
}

fn is_all(namespace: Namespace<'_>) -> bool {
    matches!(namespace, Namespace::All | Namespace::AllByDefault)
}
