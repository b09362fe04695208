//! Where a permission has to hold.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// In all namespaces, or on a resource that has none.
    Cluster,
    Namespace(String),
    /// In some namespace that the source does not name.
    Unknown,
}

impl Scope {
    /// Whether a binding in this namespace can serve it. `None` is a ClusterRoleBinding.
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
