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

/// Whether this verb has any effect in a rule for resources.
pub fn is_verb(verb: &str) -> bool {
    verb == "*" || VERBS.contains(&verb) || SPECIAL_VERBS.contains(&verb)
}
