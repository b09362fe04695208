//! The parts of rendered objects that the checks read. A Secret's contents never get this far.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::secrets::SecretSettings;
use crate::checker::rbac::{Account, Binding, Policy, Resource, Resources, Role};
use crate::checker::source::Location;

/// The objects that one package installs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifests {
    pub workloads: Vec<Workload>,
    pub crds: Vec<Crd>,
    pub config_maps: Vec<ConfigMap>,
    pub secret_settings: Vec<SecretSettings>,
    pub roles: Vec<Role>,
    pub bindings: Vec<Binding>,
    /// The ServiceAccounts that it creates.
    pub accounts: Vec<Account>,
    pub api_services: Vec<ApiService>,
    /// Every object, including those in the lists above.
    pub objects: Vec<Object>,
    /// Roughly the memory that all this takes.
    pub estimated_bytes: usize,
}

impl Manifests {
    pub fn extend(&mut self, other: Self) {
        self.workloads.extend(other.workloads);
        self.crds.extend(other.crds);
        self.config_maps.extend(other.config_maps);
        self.secret_settings.extend(other.secret_settings);
        self.roles.extend(other.roles);
        self.bindings.extend(other.bindings);
        self.accounts.extend(other.accounts);
        self.api_services.extend(other.api_services);
        self.objects.extend(other.objects);
        self.estimated_bytes += other.estimated_bytes;
    }

    /// Its roles and bindings, on top of the built-in ones.
    pub fn policy(&self) -> Policy {
        Policy::new(self.roles.iter().cloned(), self.bindings.iter().cloned())
    }

    /// The built-in resources and those of its CRDs.
    pub fn resources(&self) -> Resources {
        Resources::with(self.crds.iter().map(Crd::resource))
    }
}

/// What is kept of an object of any kind: its identity, its place and its Helm annotations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Object {
    pub api_version: String,
    pub kind: String,
    /// Its own namespace, or else the release's. It is empty for a ClusterRole or a
    /// ClusterRoleBinding, but not for other cluster-scoped kinds.
    pub namespace: String,
    pub name: String,
    pub origin: Location,
    /// It comes from a chart's `crds/`, which helm creates once and never changes.
    pub from_crds: bool,
    /// The events in `helm.sh/hook`, as in `pre-install`.
    pub hooks: Vec<String>,
    pub hook_weight: i64,
    pub hook_delete_policies: Vec<String>,
    /// `helm.sh/resource-policy`, as in `keep`.
    pub resource_policy: Option<String>,
    /// The line in `origin`'s file of each of a role's rules, or of a binding's subjects.
    pub item_lines: Vec<u32>,
    /// Where a fix can add a rule to a role.
    pub insertion: Option<Insertion>,
    /// A digest of its contents, if it is a custom resource whose kind suggests that it holds settings.
    pub settings_digest: Option<String>,
}

impl Object {
    /// Where the rule or subject at `index` is written.
    pub fn item_origin(&self, index: usize) -> Location {
        Location {
            line: self.item_lines.get(index).copied().or(self.origin.line),
            ..self.origin.clone()
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Insertion {
    /// The line that says `rules:`.
    pub after_line: u32,
    pub indent: usize,
}

/// An API that the chart serves itself, through the aggregation layer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApiService {
    pub group: String,
    /// The accounts of the pods behind its Service.
    pub accounts: Vec<Account>,
    pub origin: Location,
}

/// An object that runs pods.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Workload {
    pub kind: String,
    pub name: String,
    /// Its namespace is also the workload's.
    pub account: Account,
    /// Includes init containers.
    pub containers: Vec<Container>,
    /// The ConfigMaps that its pods mount or take variables from.
    pub config_maps: Vec<String>,
    /// The same for Secrets.
    pub secrets: Vec<String>,
    pub origin: Location,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Container {
    pub name: String,
    pub image: String,
    pub command: Vec<String>,
    pub args: Vec<String>,
    /// The commands of its `postStart` and `preStop` hooks.
    pub hooks: Vec<Vec<String>>,
    /// `None` where the value is only known in the cluster. The downward API's
    /// `metadata.namespace` is filled in.
    pub env: BTreeMap<String, Option<String>>,
    pub mounts: Vec<Mount>,
}

/// A ConfigMap, or one of its keys, in a container's file system.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mount {
    pub path: String,
    pub config_map: String,
    /// `None` if `path` is a directory with a file for each key.
    pub key: Option<String>,
}

/// A CustomResourceDefinition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crd {
    pub group: String,
    pub kind: String,
    pub plural: String,
    #[serde(default)]
    pub short_names: Vec<String>,
    pub versions: Vec<String>,
    pub namespaced: bool,
    pub subresources: Vec<String>,
}

impl Crd {
    pub fn resource(&self) -> Resource {
        Resource {
            group: self.group.clone(),
            versions: self.versions.clone(),
            plural: self.plural.clone(),
            singular: self.kind.to_lowercase(),
            kind: self.kind.clone(),
            short_names: self.short_names.clone(),
            namespaced: self.namespaced,
            subresources: self.subresources.clone(),
            ..Resource::default()
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConfigMap {
    pub namespace: String,
    pub name: String,
    pub data: BTreeMap<String, String>,
}
