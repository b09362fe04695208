//! Weighs the plurals that were guessed from a Go name, with no CRD or marker to go by.

use crate::checker::grants::parent_resource;
use crate::checker::needs::{Doubt, Need};
use crate::checker::rbac::{BoundRule, Permission};

/// How the groups end whose plurals are known to follow the usual rules.
const REGULAR_GROUPS: &[&str] = &[
    "k8s.io",
    "monitoring.coreos.com",
    "cert-manager.io",
    "openshift.io",
    "istio.io",
];

/// Two plurals of one word differ in at most this many letters at the end.
const MAX_ENDING: usize = 5;
/// They also begin with at least this many equal letters.
const MIN_STEM: usize = 3;

/// The account may have the resource under its real plural. So this returns a doubt if `rules` have a
/// resource of the same group that nothing in `needs` uses. The doubt is stronger if it is spelt alike.
pub fn doubt_about(
    guessed: &Permission,
    rules: &[BoundRule<'_>],
    needs: &[&Need],
) -> Option<Doubt> {
    let group = &guessed.group;
    if !group.contains('.') || REGULAR_GROUPS.iter().any(|end| group.ends_with(end)) {
        return None;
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
    let plural = parent_resource(&guessed.resource);
    if granted.contains(&plural) {
        return None;
    }
    let is_explained = |resource: &str| {
        let mut permissions = needs.iter().map(|need| &need.permission);
        permissions
            .any(|needed| needed.group == *group && parent_resource(&needed.resource) == resource)
    };
    granted.retain(|resource| *resource != "*" && !is_explained(resource));
    if granted.iter().any(|other| is_same_word(plural, other)) {
        return Some(Doubt::GuessedPlural);
    }
    if granted.is_empty() {
        return None;
    }
    Some(Doubt::UnexplainedResource)
}

/// As `indexes` and `indices` are, or `hardwares` and `hardware`.
fn is_same_word(one: &str, other: &str) -> bool {
    let pairs = one.bytes().zip(other.bytes());
    let common = pairs.take_while(|(a, b)| a == b).count();
    common >= MIN_STEM && one.len().max(other.len()) - common <= MAX_ENDING
}
