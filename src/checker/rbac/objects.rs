//! Roles and bindings, in the shape that Kubernetes gives them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::aggregation::{AggregationRule, Selector};
use super::lenient::{labels, or_default};
use super::{Account, PolicyRule};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    /// Empty where the object names none.
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "String::is_empty"
    )]
    pub namespace: String,
    #[serde(
        deserialize_with = "labels",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    pub labels: BTreeMap<String, String>,
}

impl Metadata {
    pub(super) fn namespace_or_default(&self) -> &str {
        if self.namespace.is_empty() {
            "default"
        } else {
            &self.namespace
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum RoleKind {
    Role,
    ClusterRole,
}

/// A Role or a ClusterRole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Role {
    pub kind: RoleKind,
    #[serde(default, deserialize_with = "or_default")]
    pub metadata: Metadata,
    #[serde(default, deserialize_with = "or_default")]
    pub rules: Vec<PolicyRule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aggregation_rule: Option<AggregationRule>,
}

impl Role {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// `None` for a ClusterRole, whatever its metadata says.
    pub fn namespace(&self) -> Option<&str> {
        match self.kind {
            RoleKind::Role => Some(self.metadata.namespace_or_default()),
            RoleKind::ClusterRole => None,
        }
    }

    /// Whether it takes its rules from other ClusterRoles.
    pub fn aggregates(&self) -> bool {
        !self.selectors().is_empty()
    }

    /// The selectors of its `aggregationRule`, which only a ClusterRole can have.
    pub(super) fn selectors(&self) -> &[Selector] {
        match &self.aggregation_rule {
            Some(rule) if self.kind == RoleKind::ClusterRole => &rule.cluster_role_selectors,
            _ => &[],
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace() {
            Some(namespace) => write!(f, "Role {namespace}/{}", self.name()),
            None => write!(f, "ClusterRole {}", self.name()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum BindingKind {
    RoleBinding,
    ClusterRoleBinding,
}

/// A RoleBinding or a ClusterRoleBinding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Binding {
    pub kind: BindingKind,
    #[serde(default, deserialize_with = "or_default")]
    pub metadata: Metadata,
    #[serde(default, deserialize_with = "or_default")]
    pub role_ref: RoleRef,
    #[serde(default, deserialize_with = "or_default")]
    pub subjects: Vec<Subject>,
}

impl Binding {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// `None` for a ClusterRoleBinding, whatever its metadata says.
    pub fn namespace(&self) -> Option<&str> {
        match self.kind {
            BindingKind::RoleBinding => Some(self.metadata.namespace_or_default()),
            BindingKind::ClusterRoleBinding => None,
        }
    }

    /// The namespace and name of its role. `None` if `roleRef.kind` is not valid for this binding.
    pub fn role_key(&self) -> Option<(Option<&str>, &str)> {
        match (self.role_ref.kind.as_str(), self.namespace()) {
            ("ClusterRole", _) => Some((None, &self.role_ref.name)),
            ("Role", Some(namespace)) => Some((Some(namespace), &self.role_ref.name)),
            _ => None,
        }
    }

    /// The service accounts among its subjects, including those written as a `User`.
    pub fn accounts(&self) -> impl Iterator<Item = Account> {
        self.subjects
            .iter()
            .filter_map(|subject| subject.account(self.namespace()))
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace() {
            Some(namespace) => write!(f, "RoleBinding {namespace}/{}", self.name()),
            None => write!(f, "ClusterRoleBinding {}", self.name()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RoleRef {
    #[serde(deserialize_with = "or_default")]
    pub kind: String,
    #[serde(deserialize_with = "or_default")]
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Subject {
    /// `ServiceAccount`, `User` or `Group`. Anything else matches nobody.
    #[serde(deserialize_with = "or_default")]
    pub kind: String,
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "String::is_empty"
    )]
    pub namespace: String,
}

impl Subject {
    /// The usual way to name this user in a binding.
    pub fn for_user(user_name: &str) -> Self {
        match Account::from_user_name(user_name) {
            Some(Account { namespace, name }) => Self {
                kind: "ServiceAccount".into(),
                name,
                namespace,
            },
            None => Self {
                kind: "User".into(),
                name: user_name.into(),
                namespace: String::new(),
            },
        }
    }

    /// The service account that it names in a binding of this namespace.
    pub fn account(&self, binding_namespace: Option<&str>) -> Option<Account> {
        match self.kind.as_str() {
            "ServiceAccount" if self.namespace.is_empty() => {
                Some(Account::new(binding_namespace?, &self.name))
            }
            "ServiceAccount" => Some(Account::new(&self.namespace, &self.name)),
            "User" => Account::from_user_name(&self.name),
            _ => None,
        }
    }
}
