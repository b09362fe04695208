//! What an account needs in order to install, upgrade and uninstall a chart with helm.

mod grants;
mod object;
mod requests;
mod roles;

use std::collections::BTreeSet;

use object::HelmObject;

use crate::checker::package::{Manifests, Object};
use crate::checker::rbac::{Binding, GROUP, Policy, PolicyRule, Request, Resources, Role, User};
use crate::checker::source::Location;

/// Bounds the work for a chart with many bindings to one large role. No real chart comes near object.
const MAX_MISSING: usize = 50_000;

/// Who runs helm, and how.
pub struct Installer<'a> {
    pub user: &'a str,
    /// The major version.
    pub helm: u32,
    pub wait: bool,
    pub create_namespace: bool,
}

impl Installer<'_> {
    /// Helm 4 creates objects by server-side apply, and waits for them by watching whole collections.
    fn uses_server_side_apply(&self) -> bool {
        self.helm >= 4
    }
}

/// A rendered chart, and the cluster that object goes into.
pub struct Release<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub manifests: &'a Manifests,
    /// The location to report for a need that belongs to no object, such as helm's own Secrets.
    pub origin: Location,
    /// The roles and bindings that exist beforehand.
    pub cluster: &'a Policy,
    pub resources: &'a Resources,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Command {
    Install,
    Upgrade,
    Uninstall,
}

/// Why the installer needs a permission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// Helm makes the request, and fails without object.
    Request,
    /// Helm makes the request, and survives its refusal.
    Tolerated,
    /// The chart grants object.
    Grant,
    /// A ClusterRole aggregates others.
    Aggregation,
    /// Helm creates a binding before its role.
    EarlyBinding,
    /// A binding names a role that is in neither the chart nor the cluster's files, so its rules are
    /// unknown.
    UnknownRole,
}

/// One permission that the installer lacks, for one object.
#[derive(Clone, Debug)]
pub struct MissingPermission {
    /// One verb on one resource or URL, with a name only where the need is for that name alone.
    pub rule: PolicyRule,
    pub namespace: Option<String>,
    pub purpose: Purpose,
    pub command: Command,
    /// As in "Deployment `web`" or "the hook Job `migrate`".
    pub object: String,
    pub origin: Location,
}

impl Release<'_> {
    pub fn missing_permissions(&self, installer: &Installer<'_>) -> Vec<MissingPermission> {
        self.missing_for(&User::named(installer.user), installer)
    }

    /// The smallest roles that are enough for an installer with no other permissions, with their
    /// bindings, as YAML.
    pub fn smallest_roles(&self, installer: &Installer<'_>) -> String {
        let user_without_roles = User {
            name: String::new(),
            groups: vec!["system:authenticated".into()],
        };
        let missing = self.missing_for(&user_without_roles, installer);
        if missing.len() >= MAX_MISSING {
            return "# The chart grants too much to list.\n".into();
        }
        // A Role cannot be put in these beforehand.
        let mut new_namespaces = BTreeSet::new();
        for object in &self.manifests.objects {
            if object.is("", "Namespace") {
                new_namespaces.insert(object.name.as_str());
            }
        }
        if installer.create_namespace {
            new_namespaces.insert(self.namespace);
        }
        roles::smallest(self.name, installer.user, &missing, &new_namespaces)
    }

    /// Each role with its object. The manifests list both in the same order.
    fn roles(&self) -> impl Iterator<Item = (&Object, &Role)> {
        let objects = self.manifests.objects.iter();
        objects
            .filter(|object| object.is(GROUP, "Role") || object.is(GROUP, "ClusterRole"))
            .zip(&self.manifests.roles)
    }

    fn bindings(&self) -> impl Iterator<Item = (&Object, &Binding)> {
        let objects = self.manifests.objects.iter();
        let objects = objects.filter(|object| {
            object.is(GROUP, "RoleBinding") || object.is(GROUP, "ClusterRoleBinding")
        });
        objects.zip(&self.manifests.bindings)
    }

    fn missing_for(&self, user: &User, installer: &Installer<'_>) -> Vec<MissingPermission> {
        let mut missing = requests::refused(self, installer, user);
        missing.extend(grants::missing(self, installer, user));
        missing
    }
}

fn namespace_of(request: &Request<'_>) -> Option<String> {
    match request.namespace {
        "" => None,
        namespace => Some(namespace.into()),
    }
}
