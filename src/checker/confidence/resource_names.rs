//! Names the resource of an open need, from the names in the package's roles and CRDs.

use std::collections::{BTreeMap, BTreeSet};

use crate::checker::needs::{GroupsByPackage, OpenGroup, OpenResource};
use crate::checker::package::Manifests;
use crate::checker::rbac::{Permission, Resources};

/// Words that unrelated API groups and import paths have in common.
const COMMON_WORDS: &[&str] = &[
    "api",
    "apps",
    "cluster",
    "config",
    "controller",
    "core",
    "io",
    "k8s",
    "kubernetes",
    "operator",
    "sigs",
];

/// For each plural in the package's roles and CRDs, the groups that it appears with.
pub struct ResourceNames<'a>(BTreeMap<&'a str, BTreeSet<&'a str>>);

impl<'a> ResourceNames<'a> {
    pub fn of(manifests: &'a Manifests) -> Self {
        let mut names: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for rule in manifests.roles.iter().flat_map(|role| &role.rules) {
            for resource in &rule.resources {
                let groups = rule.api_groups.iter().map(String::as_str);
                names.entry(resource).or_default().extend(groups);
            }
        }
        for crd in &manifests.crds {
            names.entry(&crd.plural).or_default().insert(&crd.group);
        }
        Self(names)
    }

    /// The permission on `resource` with the verb and subresource of `like`.
    pub fn permission(&self, resource: &OpenResource, like: &Permission) -> Option<Permission> {
        Some(self.permission_in(self.group(resource)?, resource, like))
    }

    /// The same, for a resource that the package does not name at all.
    pub fn guess_permission(
        &self,
        resource: &OpenResource,
        like: &Permission,
        known: &GroupsByPackage,
    ) -> Option<Permission> {
        let OpenGroup::Unknown { prefix, package } = &resource.group else {
            return None;
        };
        if self.0.contains_key(self.plural(resource)) {
            return None;
        }
        // All the kinds of one Go package are in one group.
        let groups = match known.get(package) {
            Some(groups) => groups.iter().map(String::as_str).collect(),
            None => self.groups_most_like(&format!("{package}/{prefix}")),
        };
        Some(self.permission_in(only_one(groups)?, resource, like))
    }

    /// For an unknown group: the one custom group that has the plural, or the one of those that fits
    /// the prefix.
    pub fn group<'r>(&'r self, resource: &'r OpenResource) -> Option<&'r str> {
        let prefix = match &resource.group {
            OpenGroup::Known(group) => return Some(group),
            OpenGroup::Unknown { prefix, .. } => prefix,
        };
        let mut groups = self.0.get(self.plural(resource))?.clone();
        groups.retain(|group| is_custom_group(group));
        if groups.len() > 1 {
            groups.retain(|group| OpenGroup::fits_prefix(group, prefix));
        }
        only_one(groups)
    }

    fn permission_in(&self, group: &str, resource: &OpenResource, like: &Permission) -> Permission {
        let plural = self.plural(resource);
        let full_name = match like.resource.split_once('/') {
            Some((_, subresource)) => format!("{plural}/{subresource}"),
            None => plural.to_owned(),
        };
        Permission::new(&like.verb, group, full_name)
    }

    fn plural<'r>(&'r self, resource: &'r OpenResource) -> &'r str {
        if self.0.contains_key(resource.plural.as_str()) {
            return &resource.plural;
        }
        if let Some(other) = &resource.other_plural
            && self.0.contains_key(other.as_str())
        {
            return other;
        }
        // A Go name cannot show the hyphens of `network-attachment-definitions`.
        if resource.is_plural_guessed {
            for named in self.0.keys() {
                if named.contains('-') && named.replace('-', "") == resource.plural {
                    return named;
                }
            }
        }
        &resource.plural
    }

    /// The custom groups that share the most words with an import path, as `sql.acme.io` shares two
    /// with `example.dev/acme/apis/sql/v1`.
    fn groups_most_like(&self, path: &str) -> BTreeSet<&'a str> {
        // The host says nothing about the project.
        let mut words: BTreeSet<&str> = path
            .split('/')
            .skip(1)
            .flat_map(|part| part.split('-'))
            .collect();
        words.retain(|word| !COMMON_WORDS.contains(word));
        let shared = |group: &str| {
            group
                .split(['.', '-'])
                .filter(|word| words.contains(word))
                .count()
        };

        let mut groups: BTreeSet<&str> = self.0.values().flatten().copied().collect();
        groups.retain(|group| is_custom_group(group) && shared(group) > 0);
        let most = groups.iter().map(|group| shared(group)).max();
        groups.retain(|group| Some(shared(group)) == most);
        groups
    }
}

fn only_one(groups: BTreeSet<&str>) -> Option<&str> {
    if groups.len() > 1 {
        return None;
    }
    groups.into_iter().next()
}

pub fn is_custom_group(group: &str) -> bool {
    group.contains('.')
        && Resources::builtin()
            .iter()
            .all(|resource| resource.group != group)
}
