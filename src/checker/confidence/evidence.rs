//! What the needs are weighed against.

use std::collections::BTreeSet;

use super::companions::{CompanionChart, Companions};
use crate::checker::grants::Grants;
use crate::checker::needs::Doubt;
use crate::checker::package::{Manifests, Rendered};
use crate::checker::rbac::Role;

/// What is known about one package under one profile, apart from the needs.
pub struct Evidence<'a> {
    pub(super) grants: &'a Grants<'a>,
    pub(super) rendered: &'a Rendered,
    /// The repository's RBAC-only charts that are not part of this package.
    pub(super) companion_charts: Vec<&'a CompanionChart>,
    /// The package's roles that only its programs bind, at run time.
    pub(super) roles_bound_later: Vec<&'a Role>,
    pub(super) targets_openshift: bool,
}

impl<'a> Evidence<'a> {
    /// `bound_by_code` has the names of the roles that the package's programs bind.
    pub fn new(
        grants: &'a Grants<'a>,
        rendered: &'a Rendered,
        companions: &'a Companions,
        bound_by_code: &BTreeSet<String>,
    ) -> Self {
        let manifests = &rendered.manifests;
        let mut roles_bound_later = Vec::new();
        for role in &manifests.roles {
            if bound_by_code.contains(role.name()) && !has_binding(manifests, role) {
                roles_bound_later.push(role);
            }
        }
        let rules = manifests.roles.iter().flat_map(|role| &role.rules);
        let mut groups = rules.flat_map(|rule| &rule.api_groups);
        Self {
            grants,
            rendered,
            companion_charts: companions.outside(manifests),
            roles_bound_later,
            targets_openshift: groups.any(|group| is_openshift_group(group)),
        }
    }
}

fn has_binding(manifests: &Manifests, role: &Role) -> bool {
    let mut bindings = manifests.bindings.iter();
    bindings.any(|binding| binding.role_ref.name == role.name())
}

pub(super) fn is_openshift_group(group: &str) -> bool {
    group.ends_with(".openshift.io")
}

/// A reason why a finding may be wrong.
#[derive(Debug)]
pub struct Caveat {
    /// `None` if the caveat is worth telling, but does not lower the severity.
    pub doubt: Option<Doubt>,
    /// Names the chart, role or value that is behind it.
    pub explanation: String,
}
