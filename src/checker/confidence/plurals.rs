//! Weighs the plurals that were guessed from a Go name, with no CRD or marker to go by.

use crate::checker::grants::parent_resource;
use crate::checker::needs::Need;
use crate::checker::rbac::{BoundRule, Permission};

/// How the groups end whose plurals are known to follow the usual rules.
const REGULAR_GROUPS: &[&str] = &[
    "k8s.io",
    "monitoring.coreos.com",
    "cert-manager.io",
    "openshift.io",
    "istio.io",
];

/// Whether the account's rules have a resource in the same group that nothing in `needs` explains,
/// and that may thus be the real plural. If they have none, the permission is missing under any name.
pub fn may_be_granted_under_another_name(
    guessed: &Permission,
    rules: &[BoundRule<'_>],
    needs: &[&Need],
) -> bool {
    let group = &guessed.group;
    if !group.contains('.') || REGULAR_GROUPS.iter().any(|end| group.ends_with(end)) {
        return false;
    }
    let mut granted = Vec::new();
    for bound in rules {
        if bound.rule.api_groups.contains(group) {
            granted.extend(
                bound
                    .rule
                    .resources
                    .iter()
                    .map(|name| parent_resource(name)),
            );
        }
    }
    if granted.contains(&parent_resource(&guessed.resource)) {
        return false;
    }
    let is_explained = |resource: &str| {
        let mut permissions = needs.iter().map(|need| &need.permission);
        permissions
            .any(|needed| needed.group == *group && parent_resource(&needed.resource) == resource)
    };
    granted
        .into_iter()
        .any(|resource| resource != "*" && !is_explained(resource))
}
