//! The roles and bindings that are in force, and where the package defines them.

use std::collections::HashMap;

use crate::checker::package::{Manifests, Object};
use crate::checker::rbac::{Account, Binding, BoundRule, Policy, Role, User};

/// The roles and bindings that are in force once a package is installed.
pub struct Grants<'a> {
    /// The package's own objects.
    pub manifests: &'a Manifests,
    /// The built-in roles and bindings, the cluster's and the package's.
    pub policy: Policy,
    headers: HashMap<ObjectKey<'a>, &'a Object>,
}

#[derive(PartialEq, Eq, Hash)]
struct ObjectKey<'a> {
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

impl<'a> Grants<'a> {
    /// `cluster` has the objects that exist before the package is installed.
    pub fn new(manifests: &'a Manifests, cluster: &Manifests) -> Self {
        let policy = Policy::new(
            cluster.roles.iter().chain(&manifests.roles).cloned(),
            cluster.bindings.iter().chain(&manifests.bindings).cloned(),
        );
        let mut headers = HashMap::new();
        for object in &manifests.objects {
            let key = ObjectKey {
                kind: &object.kind,
                namespace: &object.namespace,
                name: &object.name,
            };
            headers.insert(key, object);
        }
        Self {
            manifests,
            policy,
            headers,
        }
    }

    /// Every rule that applies to the account, in any namespace.
    pub fn rules_of(&self, account: &Account) -> Vec<BoundRule<'_>> {
        self.policy.rules_for(&User::from(account))
    }

    /// The package's bindings that name the account.
    pub fn bindings_of(&self, account: &Account) -> Vec<&'a Binding> {
        let bindings = self.manifests.bindings.iter();
        bindings
            .filter(|binding| binding.accounts().any(|named| named == *account))
            .collect()
    }

    /// Where the package defines this role. `None` if it is built in or the cluster's.
    pub fn role_header(&self, role: &Role) -> Option<&'a Object> {
        match role.namespace() {
            Some(namespace) => self.header("Role", namespace, role.name()),
            None => self.header("ClusterRole", "", role.name()),
        }
    }

    /// Where the package defines this binding. `None` if it is built in or the cluster's.
    pub fn binding_header(&self, binding: &Binding) -> Option<&'a Object> {
        match binding.namespace() {
            Some(namespace) => self.header("RoleBinding", namespace, binding.name()),
            None => self.header("ClusterRoleBinding", "", binding.name()),
        }
    }

    fn header(&self, kind: &str, namespace: &str, name: &str) -> Option<&'a Object> {
        let key = ObjectKey {
            kind,
            namespace,
            name,
        };
        self.headers.get(&key).copied()
    }
}
