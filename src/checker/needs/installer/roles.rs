//! Turns an installer's missing permissions into roles that are ready to apply.

use std::collections::{BTreeMap, BTreeSet};

use super::MissingPermission;
use crate::checker::rbac::PolicyRule;
use crate::checker::rbac::yaml::{role_and_binding, scalar};

/// A ClusterRole and a Role for each namespace, each with its binding. The permissions for
/// `new_namespaces`, which do not exist before the install, go into the ClusterRole.
pub fn smallest(
    release: &str,
    user: &str,
    missing: &[MissingPermission],
    new_namespaces: &BTreeSet<&str>,
) -> String {
    let mut by_namespace: BTreeMap<Option<&str>, BTreeSet<&PolicyRule>> = BTreeMap::new();
    for permission in missing {
        let namespace = permission
            .namespace
            .as_deref()
            .filter(|namespace| !new_namespaces.contains(namespace));
        by_namespace
            .entry(namespace)
            .or_default()
            .insert(&permission.rule);
    }
    let cluster_wide = by_namespace.get(&None).cloned().unwrap_or_default();

    let name = format!("{release}-installer");
    let mut documents = Vec::new();
    for (namespace, rules) in &by_namespace {
        let is_redundant = |rule: &PolicyRule| {
            with_wildcards(rule).iter().any(|wider| {
                let is_in_this_role = wider != rule && rules.contains(wider);
                let is_in_cluster_role = namespace.is_some() && cluster_wide.contains(wider);
                is_in_this_role || is_in_cluster_role
            })
        };
        let needed = merged(rules.iter().copied().filter(|rule| !is_redundant(rule)));
        if !needed.is_empty() {
            documents.push(role_and_binding(&name, *namespace, &needed, user, scalar));
        }
    }
    documents.join("---\n")
}

/// Takes a rule of one verb and one resource. Returns that rule, and each rule that comes of
/// replacing some of its parts with wildcards.
fn with_wildcards(rule: &PolicyRule) -> Vec<PolicyRule> {
    let widenings: [fn(&mut PolicyRule); 4] = [
        |rule| rule.verbs.fill("*".into()),
        |rule| rule.api_groups.fill("*".into()),
        |rule| rule.resources.fill("*".into()),
        |rule| rule.resource_names.clear(),
    ];
    let mut rules = vec![rule.clone()];
    for widen in widenings {
        for mut wider in rules.clone() {
            widen(&mut wider);
            rules.push(wider);
        }
    }
    rules
}

/// Joins the verbs of each resource, then the resources of a group that have the same verbs.
fn merged<'a>(rules: impl Iterator<Item = &'a PolicyRule>) -> Vec<PolicyRule> {
    let by_resource = join_on(rules.cloned(), |rule| &mut rule.verbs);
    let mut rules = join_on(by_resource.into_iter(), |rule| &mut rule.resources);
    rules.sort();
    rules
}

/// Joins the rules that differ only in `field`.
fn join_on(
    rules: impl Iterator<Item = PolicyRule>,
    field: fn(&mut PolicyRule) -> &mut Vec<String>,
) -> Vec<PolicyRule> {
    let mut groups: BTreeMap<PolicyRule, BTreeSet<String>> = BTreeMap::new();
    for mut rule in rules {
        let values = std::mem::take(field(&mut rule));
        groups.entry(rule).or_default().extend(values);
    }
    let joined = groups.into_iter().map(|(mut rule, values)| {
        field(&mut rule).extend(values);
        rule
    });
    joined.collect()
}
