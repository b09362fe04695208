//! Kubernetes authorization, exactly as kube-apiserver decides it. No I/O.

mod admission;
mod aggregation;
mod decision;
mod escalation;
mod lenient;
mod objects;
mod permission;
mod policy;
mod request;
mod resources;
mod rule;
pub mod yaml;

pub use admission::Submitted;
pub use decision::{Decision, Gap, Miss};
pub use escalation::{Escalation, RoleWrite};
pub use objects::{Binding, Role, RoleKind, Subject};
pub use permission::{Account, Permission};
pub use policy::{BoundRule, Policy};
pub use request::{Request, User};
pub use resources::{ApiVersion, Resource, Resources};
pub use rule::{Combination, PolicyRule};

/// The API group of roles and bindings.
pub const GROUP: &str = "rbac.authorization.k8s.io";

/// The verbs of requests for resources.
pub const VERBS: [&str; 8] = [
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
];
/// Verbs that admission and other authorizers ask about.
pub const SPECIAL_VERBS: [&str; 8] = [
    "approve",
    "attest",
    "bind",
    "escalate",
    "impersonate",
    "proxy",
    "sign",
    "use",
];

/// The subresources of `resourceclaims` that guard parts of its status, from Kubernetes 1.36.
pub const CLAIM_SUBRESOURCES: [&str; 2] = ["binding", "driver"];
/// Begins a verb on `resourceclaims/driver` that holds for the claims on the caller's own node.
pub const OWN_NODE_PREFIX: &str = "associated-node:";
/// Begins such a verb that holds for the claims on any node.
pub const ANY_NODE_PREFIX: &str = "arbitrary-node:";

/// Whether this verb has any effect in a rule for resources.
pub fn is_verb(verb: &str) -> bool {
    let for_node = verb.strip_prefix(OWN_NODE_PREFIX);
    let verb = for_node
        .or(verb.strip_prefix(ANY_NODE_PREFIX))
        .unwrap_or(verb);
    verb == "*" || VERBS.contains(&verb) || SPECIAL_VERBS.contains(&verb)
}
