//! Folds what an installer lacks into roles that can be applied as they are.

use std::collections::{BTreeMap, BTreeSet};

use super::Lack;
use crate::checker::rbac::PolicyRule;
use crate::checker::rbac::yaml::{role_and_binding, scalar};

/// A ClusterRole, and a Role for each namespace but those in `absent`, each with its binding.
pub fn smallest(release: &str, user: &str, lacks: &[Lack], absent: &BTreeSet<&str>) -> String {
    let mut scopes: BTreeMap<Option<&str>, BTreeSet<&PolicyRule>> = BTreeMap::new();
    for lack in lacks {
        let namespace = lack
            .namespace
            .as_deref()
            .filter(|namespace| !absent.contains(namespace));
        scopes.entry(namespace).or_default().insert(&lack.rule);
    }
    let everywhere = scopes.get(&None).cloned().unwrap_or_default();
    let documents = scopes.iter().filter_map(|(namespace, rules)| {
        let is_covered = |rule: &PolicyRule| {
            widenings(rule).any(|wider| {
                wider != *rule && rules.contains(&wider)
                    || namespace.is_some() && everywhere.contains(&wider)
            })
        };
        let needed = rules.iter().filter(|rule| !is_covered(rule));
        let rules = merged(needed.copied());
        (!rules.is_empty()).then(|| {
            role_and_binding(
                &format!("{release}-installer"),
                *namespace,
                &rules,
                user,
                scalar,
            )
        })
    });
    documents.collect::<Vec<_>>().join("---\n")
}

/// A rule of one verb and one resource, and the same with any of its parts made a wildcard.
fn widenings(rule: &PolicyRule) -> impl Iterator<Item = PolicyRule> {
    (0..16).map(|parts: u8| {
        let mut wider = rule.clone();
        for (bit, values) in [
            (1, &mut wider.verbs),
            (2, &mut wider.api_groups),
            (4, &mut wider.resources),
        ] {
            if parts & bit != 0 {
                values.fill("*".into());
            }
        }
        if parts & 8 != 0 {
            wider.resource_names.clear();
        }
        wider
    })
}

/// Gathers the verbs of each resource, then the resources of a group that have the same verbs.
fn merged<'a>(rules: impl Iterator<Item = &'a PolicyRule>) -> Vec<PolicyRule> {
    let by_resource = gather(rules.cloned(), |rule| &mut rule.verbs);
    let mut rules = gather(by_resource.into_iter(), |rule| &mut rule.resources);
    rules.sort();
    rules
}

/// Joins the rules that differ only in `field`.
fn gather(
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
