//! Needs that this chart is not meant to meet, which are only worth a note.

use std::collections::{BTreeMap, BTreeSet};

use super::Certainty;
use crate::checker::needs::{CauseKind, Doubt, Need, Scope};
use crate::checker::package::Manifests;
use crate::checker::rbac::{Request, Role};
use crate::checker::source::Tree;

const MAX_TEMPLATE_BYTES: u64 = 8 << 20;
const WORKLOAD_KINDS: &[&str] = &["Deployment", "StatefulSet", "DaemonSet", "CronJob"];

/// The charts that bind roles and run nothing, such as one that is installed in each namespace
/// that an operator serves.
#[derive(Default)]
pub struct Companions {
    /// The list items in each one's roles.
    items: BTreeMap<String, BTreeSet<String>>,
}

impl Companions {
    pub fn read(tree: &Tree) -> Self {
        let mut companions = Self::default();
        let charts: Vec<_> = tree
            .files()
            .map(|(path, _)| path.rsplit_once('/').unwrap_or(("", path)))
            .filter(|(_, name)| *name == "Chart.yaml")
            .collect();
        let mut bytes = 0;
        for (chart, _) in charts.iter().filter(|_| charts.len() > 1) {
            let templates = tree
                .files_under(chart)
                .filter(|(path, _)| path.contains("templates/") && !path.contains("crd"));
            let within_bounds = templates.take_while(|(_, entry)| {
                bytes += entry.size;
                bytes <= MAX_TEMPLATE_BYTES
            });
            let texts: Vec<_> = within_bounds
                .filter_map(|(path, _)| tree.read_text(path).ok())
                .collect();
            let has = |kind: &str| {
                texts
                    .iter()
                    .any(|text| text.contains(&format!("kind: {kind}")))
            };
            if has("RoleBinding") && !WORKLOAD_KINDS.iter().any(|kind| has(kind)) {
                let roles = texts.iter().filter(|text| text.contains("apiGroups"));
                let words = roles
                    .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '/'));
                companions
                    .items
                    .insert(chart.to_string(), words.map(String::from).collect());
            }
        }
        companions
    }

    pub fn lower(&self, needs: &mut [Need], manifests: &Manifests) {
        let is_rendered = |chart: &str| {
            manifests
                .objects
                .iter()
                .any(|object| std::path::Path::new(&object.origin.path).starts_with(chart))
        };
        let others: Vec<_> = self
            .items
            .iter()
            .filter(|(chart, _)| !is_rendered(chart))
            .collect();
        let is_openshift = |group: &str| group.ends_with(".openshift.io");
        let mut groups = manifests
            .roles
            .iter()
            .flat_map(|role| &role.rules)
            .flat_map(|rule| &rule.api_groups);
        let targets_openshift = groups.any(|group| is_openshift(group));
        for need in needs {
            let permission = &need.permission;
            let is_other_platform = is_openshift(&permission.group)
                && !targets_openshift
                && need.certainty() != Certainty::Certain;
            let companion = others.iter().find(|(_, items)| {
                items.contains(&permission.resource) && items.contains(&permission.verb)
            });
            if companion.is_some() {
                need.doubts.insert(Doubt::CompanionChart);
            }
            if is_other_platform {
                need.doubts.insert(Doubt::OtherPlatform);
            }
        }
    }
}

/// Some charts bring a role that one of their programs binds in each namespace that it sets up.
pub fn lower_if_bound_later(
    needs: &mut [Need],
    manifests: &Manifests,
    bound_by_code: &BTreeSet<String>,
) {
    let is_bound_here = |role: &Role| {
        manifests
            .bindings
            .iter()
            .any(|binding| binding.role_ref.name == role.name())
    };
    for role in manifests
        .roles
        .iter()
        .filter(|role| bound_by_code.contains(role.name()) && !is_bound_here(role))
    {
        let is_in_role = |need: &Need| {
            role.rules
                .iter()
                .any(|rule| rule.allows(&Request::of(&need.permission)))
        };
        for need in needs
            .iter_mut()
            .filter(|need| need.certainty() > Certainty::Possible && is_in_role(need))
        {
            if need.scope != Scope::Cluster && need.cause.kind() != CauseKind::Escalation {
                need.doubts.insert(Doubt::BoundLater);
            }
        }
    }
}
