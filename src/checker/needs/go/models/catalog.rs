//! What the chart's CRDs, and the program's markers, imports and generated clients, say about resources.

use std::collections::{BTreeMap, BTreeSet};

use super::groups::{group_of_import, is_built_in_group};
use super::packages::without_version;
use super::target::{Group, Target};
use crate::checker::needs::go::eval::Symbol;
use crate::checker::needs::go::repository::{Closure, Package};
use crate::checker::needs::go::syntax::ir::{GeneratedClient, Marker};
use crate::checker::rbac::Resources;

pub struct Catalog<'a> {
    /// The built-in resources and the chart's CRDs.
    pub resources: &'a Resources,
    pub generated: Vec<GeneratedResource<'a>>,
    /// For each resource that a `+kubebuilder:rbac` marker names, its groups.
    marked: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// The groups, other than built-in ones, of the packages that the program imports.
    pub imported_groups: BTreeSet<String>,
    /// The program's imports of Kubernetes's alpha APIs, such as `scheduling/v1alpha2`.
    alpha_imports: BTreeSet<&'a str>,
}

/// A resource of a clientset that is generated in the repository.
pub struct GeneratedResource<'a> {
    /// The group's accessor in lower case and without its version, such as `apps`.
    pub group_label: String,
    /// Such as `Deployments`.
    pub accessor: &'a str,
    pub plural: &'a str,
    pub kind: Symbol<'a>,
}

impl<'a> Catalog<'a> {
    pub fn new(resources: &'a Resources, program: &'a Closure<'a>) -> Self {
        let mut catalog = Self {
            resources,
            generated: Vec::new(),
            marked: BTreeMap::new(),
            imported_groups: BTreeSet::new(),
            alpha_imports: BTreeSet::new(),
        };
        for package in &program.packages {
            catalog.add_generated_client(package);
            for (_, file) in &package.files {
                for marker in &file.markers {
                    catalog.add_marker(marker);
                }
                for import in &file.imports {
                    catalog.add_import(&import.path);
                }
            }
        }
        catalog
            .imported_groups
            .retain(|group| !is_built_in_group(group));
        catalog
    }

    fn add_import(&mut self, path: &'a str) {
        self.imported_groups.extend(group_of_import(path));
        if let Some(api) = path.strip_prefix("k8s.io/api/")
            && api.contains("alpha")
        {
            self.alpha_imports.insert(api);
        }
    }

    pub fn imports_alpha_api_of(&self, label: &str) -> bool {
        self.alpha_imports.iter().any(|api| api.starts_with(label))
    }

    fn add_generated_client(&mut self, package: &'a Package<'a>) {
        let clients = || {
            package
                .files
                .iter()
                .filter_map(|(_, file)| file.client.as_ref())
        };
        let group = clients().find_map(|client| match client {
            GeneratedClient::Group { accessor } => without_version(accessor),
            GeneratedClient::Resource { .. } => None,
        });
        for client in clients() {
            if let GeneratedClient::Resource {
                accessor,
                plural,
                package,
                kind,
            } = client
            {
                self.generated.push(GeneratedResource {
                    group_label: group.unwrap_or_default().to_lowercase(),
                    accessor,
                    plural,
                    kind: Symbol {
                        package,
                        name: kind,
                    },
                });
            }
        }
    }

    fn add_marker(&mut self, marker: &'a Marker) {
        for resource in &marker.resources {
            let groups = marker.groups.iter().map(|group| without_own_domain(group));
            self.marked.entry(resource).or_default().extend(groups);
        }
    }

    pub fn is_marked(&self, plural: &str) -> bool {
        self.marked.contains_key(plural)
    }

    pub fn kind_of(&self, target: Target<'_>) -> Option<&'a str> {
        let resource = self
            .resources
            .by_plural(target.group.name()?, target.resource)?;
        Some(&resource.kind)
    }

    pub fn target(&self, group: &'a str, plural: &'a str) -> Target<'a> {
        self.target_in(Group::Known(group), plural)
    }

    pub fn target_in(&self, group: Group<'a>, plural: &'a str) -> Target<'a> {
        let known = group
            .name()
            .and_then(|group| self.resources.by_plural(group, plural));
        Target {
            group,
            resource: plural,
            other_plural: None,
            is_plural_guessed: false,
            is_namespaced: known.is_none_or(|known| known.namespaced),
        }
    }

    /// Like [`Self::target_in`], for a plural that is made from a Go name.
    pub fn guessed_target(&self, group: Group<'a>, plural: &'a str) -> Target<'a> {
        let target = self.target_in(group, plural);
        let is_known =
            target.is_built_in() || self.is_marked(plural) || self.kind_of(target).is_some();
        Target {
            is_plural_guessed: !is_known,
            ..target
        }
    }

    /// The groups, other than built-in ones, in which a CRD or a marker has `plural`.
    pub fn custom_groups_with(&self, plural: &str) -> Vec<&'a str> {
        let mut groups = self.marked.get(plural).cloned().unwrap_or_default();
        for resource in self.resources.iter() {
            if resource.plural == plural {
                groups.insert(&resource.group);
            }
        }
        groups.retain(|group| group.contains('.') && !is_built_in_group(group));
        groups.into_iter().collect()
    }

    /// The group of a custom resource, or `None` if several groups have the resource. `package` is the
    /// import path from which an unknown group may be guessed later. It is empty if there is none.
    pub fn custom_group_of(&self, plural: &str, package: &'a str) -> Option<Group<'a>> {
        match self.custom_groups_with(plural)[..] {
            [] => Some(Group::Unknown {
                prefix: "",
                package,
            }),
            [only] => Some(Group::Known(only)),
            _ => None,
        }
    }

    /// The resource that a plural without a group must mean.
    pub fn target_of_plural(&self, plural: &'a str) -> Option<Target<'a>> {
        if let Some(built_in) = Resources::builtin()
            .iter()
            .find(|known| known.plural == plural)
        {
            return Some(self.target(&built_in.group, plural));
        }
        Some(self.target_in(self.custom_group_of(plural, "")?, plural))
    }
}

/// For another project's kind, kubebuilder may append the project's own domain to the group in the
/// markers that it writes, as in `cert-manager.io.example.dev`.
fn without_own_domain(group: &str) -> &str {
    for ending in [".io", ".com", ".dev", ".org"] {
        // Two letters are a country code, as in `example.com.au`, and belong to the group.
        if let Some((name, rest)) = group.split_once(&format!("{ending}."))
            && rest.len() > 2
        {
            return &group[..name.len() + ending.len()];
        }
    }
    group
}
