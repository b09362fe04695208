//! Service accounts and permissions.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A service account.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Account {
    pub namespace: String,
    pub name: String,
}

impl Account {
    /// How the user name of every service account begins.
    pub const USER_PREFIX: &str = "system:serviceaccount:";

    pub fn new(namespace: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    /// The account behind a user name of the form `system:serviceaccount:NAMESPACE:NAME`.
    pub fn from_user_name(user_name: &str) -> Option<Self> {
        let (namespace, name) = user_name.strip_prefix(Self::USER_PREFIX)?.split_once(':')?;
        if namespace.is_empty() || name.is_empty() || name.contains(':') {
            return None;
        }
        Some(Self::new(namespace, name))
    }

    /// The name under which the API server knows this account.
    pub fn user_name(&self) -> String {
        format!("{}{}:{}", Self::USER_PREFIX, self.namespace, self.name)
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// One verb on one resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Permission {
    /// Empty for the core group.
    pub group: String,
    /// Includes the subresource, as in `fleets/status`.
    pub resource: String,
    pub verb: String,
}

impl Permission {
    /// Whether its group is a project's own, and not one of Kubernetes or its special interest groups.
    pub fn has_third_party_group(&self) -> bool {
        self.group.contains('.') && !self.group.ends_with(".k8s.io")
    }

    pub fn new(
        verb: impl Into<String>,
        group: impl Into<String>,
        resource: impl Into<String>,
    ) -> Self {
        Self {
            verb: verb.into(),
            group: group.into(),
            resource: resource.into(),
        }
    }
}
