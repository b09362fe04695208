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

/// Many bindings to one large role multiply. No real chart comes near this.
const MAX_LACKS: usize = 50_000;

/// Who runs helm, and how.
pub struct Installer<'a> {
    pub user: &'a str,
    /// The major version.
    pub helm: u32,
    pub wait: bool,
    pub create_namespace: bool,
}

/// A rendered chart, and the cluster that it goes into.
pub struct Release<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub manifests: &'a Manifests,
    /// Where to point for a need that no object has.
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
    /// Helm makes the request, and fails without it.
    Request,
    /// Helm makes the request, and survives its refusal.
    Tolerated,
    /// The chart grants it.
    Grant,
    /// A ClusterRole aggregates others.
    Aggregation,
    /// Helm creates a binding before its role.
    EarlyBinding,
    /// A binding names a role that we were not shown, so that what it grants is unknown.
    UnknownRole,
}

/// One permission that the installer lacks, for one object.
#[derive(Clone, Debug)]
pub struct Lack {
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
    pub fn lacks(&self, installer: &Installer<'_>) -> Vec<Lack> {
        self.lacks_of(&User::named(installer.user), installer)
    }

    /// The smallest roles that would do by themselves, with their bindings, as YAML.
    pub fn smallest_roles(&self, installer: &Installer<'_>) -> String {
        let newcomer = User {
            name: String::new(),
            groups: vec!["system:authenticated".into()],
        };
        // A Role cannot wait in a namespace that does not exist yet.
        let created = self
            .manifests
            .objects
            .iter()
            .filter(|it| it.is("", "Namespace"))
            .map(|it| it.name.as_str());
        let absent: BTreeSet<_> = created
            .chain(installer.create_namespace.then_some(self.namespace))
            .collect();
        let lacks = self.lacks_of(&newcomer, installer);
        if lacks.len() >= MAX_LACKS {
            return "# The chart grants too much to list.\n".into();
        }
        roles::smallest(self.name, installer.user, &lacks, &absent)
    }

    /// Each role with its header. Both lists are in the order of the manifests.
    fn roles(&self) -> impl Iterator<Item = (&Object, &Role)> {
        let headers = self.manifests.objects.iter();
        headers
            .filter(|it| it.is(GROUP, "Role") || it.is(GROUP, "ClusterRole"))
            .zip(&self.manifests.roles)
    }

    fn bindings(&self) -> impl Iterator<Item = (&Object, &Binding)> {
        let headers = self.manifests.objects.iter();
        let headers =
            headers.filter(|it| it.is(GROUP, "RoleBinding") || it.is(GROUP, "ClusterRoleBinding"));
        headers.zip(&self.manifests.bindings)
    }

    fn lacks_of(&self, user: &User, installer: &Installer<'_>) -> Vec<Lack> {
        let mut lacks = requests::refused(self, installer, user);
        lacks.extend(grants::unheld(self, installer, user));
        lacks
    }
}

fn namespace_of(request: &Request<'_>) -> Option<String> {
    (!request.namespace.is_empty()).then(|| request.namespace.into())
}
