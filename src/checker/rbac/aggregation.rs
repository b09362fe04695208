//! Aggregated ClusterRoles: the rules that each has once the aggregation controller has finished.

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
        let has_labels = self
            .match_labels
            .iter()
            .all(|(key, value)| labels.get(key) == Some(value));
        has_labels
            && self
                .match_expressions
                .iter()
                .all(|requirement| requirement.is_met_by(labels))
    }
}

impl Requirement {
    fn is_met_by(&self, labels: &BTreeMap<String, String>) -> bool {
        let label = labels.get(&self.key);
        let is_listed = label.is_some_and(|value| self.values.contains(value));
        match self.operator {
            Operator::In => is_listed,
            Operator::NotIn => !is_listed,
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
        }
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
        for (id, role) in roles.iter().enumerate() {
            if role.kind != RoleKind::ClusterRole {
                continue;
            }
            index.all.push(id);
            for (key, value) in &role.metadata.labels {
                index.by_label.entry((key, value)).or_default().push(id);
            }
        }
        index
    }

    fn with_label(&self, key: &'a str, value: &'a str) -> &[usize] {
        self.by_label.get(&(key, value)).map_or(&[], Vec::as_slice)
    }

    /// The roles that meet whichever of the selector's conditions the fewest roles meet.
    fn candidates(&self, selector: &'a Selector) -> Vec<usize> {
        // For each condition, one list of roles for each label value that it accepts.
        let mut conditions: Vec<Vec<&[usize]>> = Vec::new();
        for (key, value) in &selector.match_labels {
            conditions.push(vec![self.with_label(key, value)]);
        }
        for Requirement {
            key,
            operator,
            values,
        } in &selector.match_expressions
        {
            if *operator == Operator::In {
                conditions.push(
                    values
                        .iter()
                        .map(|value| self.with_label(key, value))
                        .collect(),
                );
            }
        }
        let role_count = |lists: &Vec<&[usize]>| lists.iter().map(|list| list.len()).sum::<usize>();
        match conditions.into_iter().min_by_key(role_count) {
            Some(lists) => lists.concat(),
            None => self.all.clone(),
        }
    }
}

/// Maps each aggregated role to the roles in which its rules are written, all as indexes into
/// `roles`. A role whose selectors find no rules keeps its own, and so is not in the map.
pub(super) fn sources(roles: &[Arc<Role>]) -> FxHashMap<usize, Vec<usize>> {
    let index = LabelIndex::new(roles);
    let mut selected: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for (id, role) in roles.iter().enumerate() {
        for selector in role.selectors() {
            let mut matches = index.candidates(selector);
            matches.retain(|&other| selector.selects(&roles[other].metadata.labels));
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
        for &next in selected.get(&id).into_iter().flatten() {
            if seen.insert(next) {
                pending.push(next);
            }
        }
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
    fn roles_in_a_cycle_get_the_rules_of_the_roles_that_it_selects() {
        let sources = sources(&[
            role("a", &["b"], false),
            role("b", &["a", "c"], false),
            role("c", &[], true),
        ]);
        assert_eq!(sources, FxHashMap::from_iter([(0, vec![2]), (1, vec![2])]));
    }
}
