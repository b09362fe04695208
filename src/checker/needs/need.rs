//! One account's need for one permission.

use crate::checker::rbac::{Account, Permission};
use crate::checker::source::Location;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    pub account: Account,
    pub permission: Permission,
    pub scope: Scope,
    /// The object's name, where it is known.
    pub name: Option<String>,
    pub cause: Cause,
    pub certainty: Certainty,
    /// Completes "… needs it because", as in "it calls `UpdateStatus`".
    pub reason: String,
    pub location: Location,
    /// The functions from `main` to `location`.
    pub call_path: Vec<String>,
}

/// Where a permission has to hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// In all namespaces, or on a resource that has none.
    Cluster,
    Namespace(String),
    /// In some namespace that the source does not name.
    Unknown,
}

impl Scope {
    /// Whether a binding in this namespace, or with none everywhere, can serve it.
    pub fn is_within(&self, binding_namespace: Option<&str>) -> bool {
        match (self, binding_namespace) {
            (_, None) | (Self::Unknown, _) => true,
            (Self::Namespace(own), Some(bound)) => own == bound,
            (Self::Cluster, Some(_)) => false,
        }
    }

    /// As the JSON formats give it: `scope` and `namespace`.
    pub fn parts(&self) -> (&'static str, Option<&str>) {
        match self {
            Self::Cluster => ("cluster", None),
            Self::Namespace(namespace) => ("namespace", Some(namespace)),
            Self::Unknown => ("unknown", None),
        }
    }
}

/// The kind of thing that has the need. It picks the finding's rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    Call,
    Informer,
    OwnerReference,
    LeaderElection,
    Events,
    /// The code creates a role or binding, and so must hold what that grants.
    Escalation,
    Library,
    Marker,
    /// `.bowsprit.toml` says so.
    Declared,
    /// The chart's own objects suggest it, for a workload whose source cannot be read.
    Implied,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Certainty {
    Possible,
    Likely,
    Certain,
}
