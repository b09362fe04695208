//! Why an account needs a permission.

use std::fmt;

use super::scope::Scope;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// The code calls a client's method, such as `Get` or `Status().Update`.
    Call {
        method: String,
    },
    /// The code builds a REST request by hand, as it must for exec.
    RestRequest,
    /// The source of a dependency makes the request, when the code calls this function of it.
    Dependency {
        function: String,
    },
    /// The code chooses the host of an OpenShift route.
    RouteHost,
    /// A controller watches the kind, through a method such as `For` or `Owns`.
    Watch {
        method: String,
    },
    /// A `Get` or `List` goes to the cache of a controller-runtime manager.
    CachedRead,
    Informer,
    /// The code sets an owner reference with `blockOwnerDeletion`.
    OwnerReference,
    /// The code sets the owner references of an object that may already exist.
    ChangesOwner,
    /// The code writes this field of a ResourceClaim's status.
    ClaimStatus {
        field: &'static str,
    },
    /// The code gives a client's configuration another identity to act as.
    Impersonation,
    /// The code opens a WebSocket, as for exec or port forwarding.
    WebSocket,
    /// Server-side apply creates an object that is missing.
    ApplyCreates,
    LeaderElection,
    Events,
    /// A recorder patches an event when the same one happens again.
    RepeatedEvents,
    ElectionEvents,
    /// The code writes a role, so the account must hold what that role grants.
    CreatesRole {
        write: RbacWrite,
    },
    /// The code binds this built-in ClusterRole, so the account must hold what it grants.
    Binds {
        role: String,
        write: RbacWrite,
    },
    /// The code binds this built-in ClusterRole without holding all that it grants, so the account
    /// needs `bind` on it.
    BindsUnheldRole {
        role: String,
    },
    /// A library makes the request for its caller. `action` completes "`function` ...".
    Library {
        function: String,
        action: &'static str,
    },
    /// A container runs kubectl, itself or in a script.
    Kubectl {
        container: String,
        subcommand: String,
    },
    /// A container runs a well-known image.
    Image {
        container: String,
        image: &'static str,
    },
    /// An audit log has the request.
    Observed,
    /// A `+kubebuilder:rbac` marker asks for the permission.
    Marker,
    /// `config/rbac/role.yaml`, which is generated from markers, has the permission.
    GeneratedRole,
    /// `.bowsprit.toml` declares the need.
    Declared {
        reason: Option<String>,
    },
    /// The account may update this custom resource, whose CRD has a status subresource.
    ImpliedStatus {
        resource: String,
    },
    /// A flag or environment variable of a workload turns leader election on.
    ImpliedElection {
        workload_kind: String,
        workload_name: String,
        setting: String,
    },
    /// The account serves an aggregated API.
    ImpliedDelegation {
        group: String,
    },
}

/// The request with which the code writes a role or a binding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RbacWrite {
    /// `create` or `update`.
    pub verb: String,
    /// `roles`, `clusterroles`, `rolebindings` or `clusterrolebindings`.
    pub resource: String,
    /// Where the object is written.
    pub scope: Scope,
    /// The object's name, if the source shows it.
    pub name: Option<String>,
}

/// The family of a cause, which picks a finding's rule. The most direct evidence sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CauseKind {
    Call,
    Informer,
    OwnerReference,
    LeaderElection,
    Events,
    Escalation,
    Library,
    Tool,
    Observed,
    Marker,
    Declared,
    Implied,
}

impl Cause {
    pub fn kind(&self) -> CauseKind {
        match self {
            Self::Call { .. }
            | Self::RestRequest
            | Self::Dependency { .. }
            | Self::RouteHost
            | Self::ClaimStatus { .. }
            | Self::Impersonation
            | Self::WebSocket
            | Self::ApplyCreates => CauseKind::Call,
            Self::Watch { .. } | Self::CachedRead | Self::Informer => CauseKind::Informer,
            Self::OwnerReference | Self::ChangesOwner => CauseKind::OwnerReference,
            Self::LeaderElection => CauseKind::LeaderElection,
            Self::Events | Self::RepeatedEvents | Self::ElectionEvents => CauseKind::Events,
            Self::CreatesRole { .. } | Self::Binds { .. } | Self::BindsUnheldRole { .. } => {
                CauseKind::Escalation
            }
            Self::Library { .. } => CauseKind::Library,
            Self::Kubectl { .. } | Self::Image { .. } => CauseKind::Tool,
            Self::Observed => CauseKind::Observed,
            Self::Marker | Self::GeneratedRole => CauseKind::Marker,
            Self::Declared { .. } => CauseKind::Declared,
            Self::ImpliedStatus { .. }
            | Self::ImpliedElection { .. }
            | Self::ImpliedDelegation { .. } => CauseKind::Implied,
        }
    }

    /// The clause to show beside the source line, or `None` if the line already says it.
    pub fn explanation(&self) -> Option<String> {
        match self {
            Self::Call { .. } | Self::RestRequest => None,
            _ => Some(self.to_string()),
        }
    }
}

/// A clause that completes "The account needs the permission because ...".
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Call { method } => write!(f, "it calls `{method}`"),
            Self::RestRequest => f.write_str("it builds this request"),
            Self::Dependency { function } => {
                write!(f, "`{function}`, in a dependency, makes this request")
            }
            Self::RouteHost => f.write_str("it sets a route's host"),
            Self::Watch { method } => {
                write!(f, "its controller watches this kind, with `{method}`")
            }
            Self::CachedRead => {
                f.write_str("it reads through the manager's cache, which lists and watches")
            }
            Self::Informer => f.write_str("it starts an informer, which lists and watches"),
            Self::OwnerReference => {
                f.write_str("it sets an owner reference that blocks the owner's deletion")
            }
            Self::ChangesOwner => {
                f.write_str("only those who may delete an object may change its owners")
            }
            Self::ClaimStatus { field } => write!(f, "it writes a claim's `status.{field}`"),
            Self::Impersonation => f.write_str("it makes a client that acts as someone else"),
            Self::WebSocket => {
                f.write_str("it opens a WebSocket, which takes both `get` and `create`")
            }
            Self::ApplyCreates => f.write_str("server-side apply creates a missing object"),
            Self::LeaderElection => f.write_str("it uses leader election"),
            Self::Events => f.write_str("it records events"),
            Self::RepeatedEvents => {
                f.write_str("it records events, and the recorder patches an event that repeats")
            }
            Self::ElectionEvents => f.write_str("leader election records events"),
            Self::CreatesRole { .. } => f.write_str("it writes a role that grants this"),
            Self::Binds { role, .. } => {
                write!(f, "it binds the built-in role `{role}`, which grants this")
            }
            Self::BindsUnheldRole { role } => {
                write!(
                    f,
                    "it binds the role `{role}`, and does not hold all that the role grants"
                )
            }
            Self::Library { function, action } => write!(f, "`{function}` {action}"),
            Self::Kubectl {
                container,
                subcommand,
            } => write!(f, "container `{container}` runs `kubectl {subcommand}`"),
            Self::Image { container, image } => write!(f, "container `{container}` runs `{image}`"),
            Self::Observed => f.write_str("the audit log shows this request"),
            Self::Marker => f.write_str("a `+kubebuilder:rbac` marker asks for it"),
            Self::GeneratedRole => f.write_str("the role generated by controller-gen has it"),
            Self::Declared { reason: None } => f.write_str("the settings say so"),
            Self::Declared {
                reason: Some(reason),
            } => {
                let reason = reason.trim().trim_end_matches('.');
                write!(f, "the settings say so: {reason}")
            }
            Self::ImpliedStatus { resource } => write!(
                f,
                "it may update `{resource}`, whose CRD keeps the status in a subresource"
            ),
            Self::ImpliedElection {
                workload_kind,
                workload_name,
                setting,
            } => write!(
                f,
                "{workload_kind} `{workload_name}` turns leader election on with `{setting}`"
            ),
            Self::ImpliedDelegation { group } => write!(
                f,
                "it serves the aggregated API `{group}`, and must check its callers"
            ),
        }
    }
}
