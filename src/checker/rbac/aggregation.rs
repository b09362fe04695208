//! What the aggregation controller leaves in each ClusterRole once it has settled.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::lenient::{labels, or_default, strings};
use super::{Role, RoleKind};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AggregationRule {
    #[serde(deserialize_with = "or_default")]
    pub cluster_role_selectors: Vec<Selector>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    #[serde(deserialize_with = "labels")]
    match_labels: BTreeMap<String, String>,
    #[serde(deserialize_with = "or_default")]
    match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default, deserialize_with = "strings")]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    fn selects(&self, labels: &BTreeMap<String, String>) -> bool {
        self.match_labels
            .iter()
            .all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|requirement| {
                let label = labels.get(&requirement.key);
                let listed = label.is_some_and(|value| requirement.values.contains(value));
                match requirement.operator {
                    Operator::In => listed,
                    Operator::NotIn => !listed,
                    Operator::Exists => label.is_some(),
                    Operator::DoesNotExist => label.is_none(),
                }
            })
    }
}

/// Finds the ClusterRoles that a selector could match without trying them all.
#[derive(Default)]
struct LabelIndex<'a> {
    all: Vec<usize>,
    by_label: FxHashMap<(&'a str, &'a str), Vec<usize>>,
}

impl<'a> LabelIndex<'a> {
    fn new(roles: &'a [Arc<Role>]) -> Self {
        let mut index = Self::default();
        for (id, role) in roles
            .iter()
            .enumerate()
            .filter(|(_, role)| role.kind == RoleKind::ClusterRole)
        {
            index.all.push(id);
            for (key, value) in &role.metadata.labels {
                index.by_label.entry((key, value)).or_default().push(id);
            }
        }
        index
    }

    fn candidates(&self, selector: &'a Selector) -> Vec<usize> {
        let with = |key: &'a String, value: &'a String| {
            self.by_label
                .get(&(key.as_str(), value.as_str()))
                .map_or(&[][..], Vec::as_slice)
        };
        let exact = selector
            .match_labels
            .iter()
            .map(|(key, value)| vec![with(key, value)]);
        let listed = (selector.match_expressions.iter())
            .filter(|requirement| requirement.operator == Operator::In)
            .map(|requirement| {
                requirement
                    .values
                    .iter()
                    .map(|value| with(&requirement.key, value))
                    .collect()
            });
        let rarest = exact
            .chain(listed)
            .min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        rarest.map_or_else(|| self.all.clone(), |lists| lists.concat())
    }
}

/// For each role whose rules aggregation replaces, the roles in which its rules are written.
/// A role that finds no rules keeps its own, and so is absent.
pub(super) fn sources(roles: &[Arc<Role>]) -> FxHashMap<usize, Vec<usize>> {
    let index = LabelIndex::new(roles);
    let mut selected: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for (id, role) in roles
        .iter()
        .enumerate()
        .filter(|(_, role)| role.aggregates())
    {
        for selector in role
            .aggregation_rule
            .iter()
            .flat_map(|rule| &rule.cluster_role_selectors)
        {
            let matches = index.candidates(selector).into_iter();
            let matches = matches.filter(|&other| selector.selects(&roles[other].metadata.labels));
            selected.entry(id).or_default().extend(matches);
        }
    }

    let mut sources: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for &id in selected.keys() {
        let mut found = reachable(id, &selected);
        found.retain(|&other| !roles[other].rules.is_empty());
        if !found.is_empty() {
            sources.insert(id, found);
        }
    }
    let replaced: FxHashSet<usize> = sources.keys().copied().collect();
    for found in sources.values_mut() {
        found.retain(|other| !replaced.contains(other));
    }
    sources
}

fn reachable(start: usize, selected: &FxHashMap<usize, Vec<usize>>) -> Vec<usize> {
    let mut seen = FxHashSet::from_iter([start]);
    let mut pending = vec![start];
    while let Some(id) = pending.pop() {
        pending.extend(
            selected
                .get(&id)
                .into_iter()
                .flatten()
                .filter(|&&next| seen.insert(next)),
        );
    }
    let mut found: Vec<_> = seen.into_iter().filter(|&id| id != start).collect();
    found.sort_unstable();
    found
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// A role labelled with its name, which selects the roles in `selected`.
    fn role(name: &str, selected: &[&str], has_rules: bool) -> Arc<Role> {
        let selectors: Vec<Value> = selected
            .iter()
            .map(|name| json!({"matchLabels": {"name": name}}))
            .collect();
        let role = json!({
            "kind": "ClusterRole",
            "metadata": {"name": name, "labels": {"name": name}},
            "rules": has_rules.then(|| json!([{"verbs": ["get"], "nonResourceURLs": ["/"]}])),
            "aggregationRule": {"clusterRoleSelectors": selectors},
        });
        Arc::new(serde_json::from_value(role).unwrap())
    }

    // A cluster's answer for a cycle depends on timing, so no recording covers it.
    #[test]
    fn a_cycle_ends_and_passes_on_what_feeds_it() {
        let sources = sources(&[
            role("a", &["b"], false),
            role("b", &["a", "c"], false),
            role("c", &[], true),
        ]);
        assert_eq!(sources, FxHashMap::from_iter([(0, vec![2]), (1, vec![2])]));
    }
}
