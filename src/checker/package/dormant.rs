//! Rules and objects that the templates hold behind conditions which this render left off.
//!
//! Templates are not YAML until they are rendered, so this reads them word by word. What it finds
//! only explains a gap; it never counts as a grant.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Manifests;
use super::blocks::{Block, Piece, split};
use super::files::Files;
use crate::checker::rbac::Permission;
use crate::checker::source::Location;

const MAX_TEMPLATE_BYTES: usize = 1 << 20;
const WORKLOADS: [&str; 6] = [
    "CronJob",
    "DaemonSet",
    "Deployment",
    "Job",
    "Pod",
    "StatefulSet",
];

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Dormant {
    gates: Vec<Gate>,
    rules: Vec<Rule>,
    /// The kind of each object that is left out, and a gate that keeps it out.
    objects: Vec<(String, usize)>,
}

/// A condition that was false.
#[derive(Debug, Serialize, Deserialize)]
pub struct Gate {
    /// As it is written, as in `if .Values.metrics.enabled`.
    pub condition: String,
    pub location: Location,
    /// Whether a pod could know about it: its values also go into a workload or a ConfigMap.
    pub is_visible_to_pods: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Rule {
    /// Its groups, resources and verbs, each with the gates around it.
    lists: [Vec<(String, Vec<usize>)>; 3],
    host: Host,
}

/// The role that a dormant rule is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Host {
    /// With its index in `Manifests::objects`.
    Rendered(usize),
    /// The rule is in a helper, which any role may include.
    #[default]
    Unknown,
    /// A role that a value adds.
    Optional { is_namespaced: bool },
    /// A role that a value puts in the place of a rendered one, as a Role for a ClusterRole.
    Alternative { is_namespaced: bool },
}

impl Dormant {
    pub fn find(files: &Files, manifests: &Manifests) -> Self {
        let mut rendered: HashMap<&str, Vec<(u32, usize)>> = HashMap::new();
        for (index, object) in manifests.objects.iter().enumerate() {
            let lines = object.origin.line.iter().chain(&object.item_lines);
            rendered
                .entry(&object.origin.path)
                .or_default()
                .extend(lines.map(|line| (*line, index)));
        }
        let mut scan = Scan::default();
        for (name, file) in files.iter() {
            if name.contains("templates/")
                && !name.ends_with(".txt")
                && file.content.len() <= MAX_TEMPLATE_BYTES
            {
                let mut lines = rendered.remove(file.source.as_str()).unwrap_or_default();
                lines.sort_unstable();
                scan.template(&file.source, &file.text(), &lines);
            }
        }
        scan.finish()
    }

    /// The gates before a rule that would grant `permission`, in a role that `is_wanted` accepts.
    pub fn gates_before(
        &self,
        permission: &Permission,
        is_wanted: impl Fn(Host) -> bool,
    ) -> Vec<&Gate> {
        let wanted = [&permission.group, &permission.resource, &permission.verb];
        let gates_of = |rule: &Rule| {
            let mut gates = BTreeSet::new();
            for (list, wanted) in rule.lists.iter().zip(wanted) {
                let matching = list
                    .iter()
                    .filter(|(word, _)| word == wanted || word == "*");
                gates.extend(
                    matching
                        .min_by_key(|(_, gates)| gates.len())?
                        .1
                        .iter()
                        .copied(),
                );
            }
            (!gates.is_empty() && is_wanted(rule.host))
                .then_some((!matches!(rule.host, Host::Rendered(_)), gates))
        };
        let nearest = self
            .rules
            .iter()
            .filter_map(gates_of)
            .min_by_key(|(no_role, gates)| (*no_role, gates.len()));
        nearest
            .into_iter()
            .flat_map(|(_, gates)| gates)
            .map(|gate| &self.gates[gate])
            .collect()
    }

    /// A gate that keeps an object of this kind out.
    pub fn gate_before_kind(&self, kind: &str) -> Option<&Gate> {
        self.objects
            .iter()
            .find(|(own, _)| own == kind)
            .map(|(_, gate)| &self.gates[*gate])
    }
}

#[derive(Default)]
struct Scan {
    dormant: Dormant,
    /// The values that workloads, ConfigMaps and their helpers use.
    pod_values: BTreeSet<String>,
    /// The conditions around something that was rendered.
    true_conditions: BTreeSet<String>,
    /// Those of them that are around a whole role.
    role_conditions: BTreeSet<String>,
}

impl Scan {
    fn template(&mut self, path: &str, text: &str, rendered: &[(u32, usize)]) {
        let is_helper = path
            .rsplit('/')
            .next()
            .is_some_and(|name| name.starts_with('_'));
        for part in text
            .split("\n---")
            .flat_map(|document| document.split("define "))
        {
            let configures = ["containers:", "kind: ConfigMap", "args:", "env:"]
                .iter()
                .any(|it| part.contains(it));
            if (configures || is_helper) && !part.contains("verbs:") {
                self.pod_values.extend(values_in(part).map(str::to_owned));
            }
        }
        if text.contains("openAPIV3Schema") {
            return;
        }
        let (blocks, pieces) = split(text);
        let first_rendered = |lines: RangeInclusive<u32>| {
            rendered
                .get(rendered.partition_point(|(line, _)| line < lines.start()))
                .filter(|it| lines.contains(&it.0))
        };
        let mut gate = |block: &Block| {
            let condition = block.condition.clone()?;
            if first_rendered(block.lines.clone()).is_some() {
                self.true_conditions.insert(condition);
                return None;
            }
            let location = Location::new(path, *block.lines.start());
            self.dormant.gates.push(Gate {
                condition,
                location,
                is_visible_to_pods: false,
            });
            Some(self.dormant.gates.len() - 1)
        };
        let gates: Vec<Option<usize>> = blocks.iter().map(&mut gate).collect();
        let mut reader = RuleReader::default();
        for Piece {
            text,
            line,
            blocks: open,
        } in pieces
        {
            let around: Vec<usize> = open.iter().filter_map(|block| gates[*block]).collect();
            if let Some(kind) = text
                .strip_prefix("kind:")
                .map(str::trim)
                .filter(|_| !is_helper)
            {
                match first_rendered(line..=line) {
                    Some((_, object)) => {
                        reader.host = Host::Rendered(*object);
                        let conditions = open
                            .iter()
                            .filter_map(|block| blocks[*block].condition.clone());
                        self.role_conditions
                            .extend(conditions.filter(|_| kind.ends_with("Role")));
                    }
                    // Of a `kind:` in each branch of an `if`, one is rendered.
                    None if matches!(reader.host, Host::Rendered(_)) => {}
                    None => {
                        reader.host = Host::Optional {
                            is_namespaced: kind == "Role",
                        };
                        self.dormant
                            .objects
                            .extend(around.iter().map(|gate| (kind.to_owned(), *gate)));
                    }
                }
            }
            reader.read(text, &around, &mut self.dormant.rules);
        }
        reader.end_rule(&mut self.dormant.rules);
    }

    fn finish(mut self) -> Dormant {
        let Dormant {
            gates,
            rules,
            objects,
        } = &mut self.dormant;
        // A block with nothing rendered in it may owe that to another block inside.
        let is_false = |gate: &usize| !self.true_conditions.contains(&gates[*gate].condition);
        objects.retain(|(_, gate)| is_false(gate));
        for (_, around) in rules.iter_mut().flat_map(|rule| &mut rule.lists).flatten() {
            around.retain(is_false);
        }
        let modes: BTreeSet<&str> = self
            .role_conditions
            .iter()
            .flat_map(|it| values_in(it))
            .filter(|it| !is_rbac_switch(it))
            .collect();
        let guarding = |kinds: &[&str]| -> BTreeSet<&str> {
            let guards = objects
                .iter()
                .filter(|(kind, _)| kinds.contains(&kind.as_str()));
            guards
                .flat_map(|(_, gate)| values_in(&gates[*gate].condition))
                .collect()
        };
        let (components, bindings) = (
            guarding(&WORKLOADS),
            guarding(&["RoleBinding", "ClusterRoleBinding"]),
        );
        let left_out_roles: BTreeSet<usize> = objects
            .iter()
            .filter(|it| it.0.ends_with("Role"))
            .map(|it| it.1)
            .collect();
        // A role that is left out with its own workload, or that nothing would bind, is no one's here.
        rules.retain_mut(|rule| {
            let Host::Optional { is_namespaced } = rule.host else {
                return true;
            };
            let around = rule
                .lists
                .iter()
                .flatten()
                .flat_map(|(_, gates)| gates)
                .filter(|it| left_out_roles.contains(it));
            let values: BTreeSet<&str> = around
                .flat_map(|gate| values_in(&gates[*gate].condition))
                .collect();
            if !values.is_disjoint(&modes) {
                rule.host = Host::Alternative { is_namespaced };
            }
            values.is_empty() || values.is_disjoint(&components) && !values.is_disjoint(&bindings)
        });
        for gate in gates {
            let is_within = |inner: &str, outer: &str| {
                inner
                    .strip_prefix(outer)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            let is_used = |value: &str| {
                self.pod_values
                    .iter()
                    .any(|used| is_within(value, used) || is_within(used, value))
            };
            // A condition on a variable or a capability may stand for anything.
            gate.is_visible_to_pods = values_in(&gate.condition).next().is_none()
                || values_in(&gate.condition).any(|value| !is_rbac_switch(value) && is_used(value));
        }
        self.dormant
    }
}

#[derive(Default)]
struct RuleReader {
    host: Host,
    rule: Rule,
    /// The list of `rule` that words go to.
    list: Option<usize>,
}

impl RuleReader {
    fn read(&mut self, text: &str, gates: &[usize], rules: &mut Vec<Rule>) {
        let text = text.split('#').next().unwrap_or_default();
        if text.starts_with("---") {
            self.end_rule(rules);
            self.host = Host::Unknown;
            return;
        }
        if text.trim_start().starts_with('-')
            && (text.contains(": ") || text.trim_end().ends_with(':'))
        {
            self.end_rule(rules);
        }
        for word in text
            .split([' ', '\t', '\r', ',', '[', ']', '{', '}'])
            .filter(|word| !matches!(*word, "" | "-"))
        {
            match (word.strip_suffix(':'), self.list) {
                (Some(key), _) => {
                    self.list = ["apiGroups", "resources", "verbs"]
                        .iter()
                        .position(|it| *it == key)
                }
                (None, Some(list)) => {
                    self.rule.lists[list].push((word.replace(['"', '\''], ""), gates.to_vec()))
                }
                (None, None) => {}
            }
        }
    }

    fn end_rule(&mut self, rules: &mut Vec<Rule>) {
        let rule = Rule {
            host: self.host,
            ..std::mem::take(&mut self.rule)
        };
        self.list = None;
        if rule.lists.iter().all(|list| !list.is_empty())
            && rule.lists.iter().flatten().any(|it| !it.1.is_empty())
        {
            rules.push(rule);
        }
    }
}

/// Whether it is the usual value that turns all of a chart's roles on, and so tells nothing apart.
fn is_rbac_switch(value: &str) -> bool {
    ["rbac.create", "rbac.enable", "rbac.enabled"]
        .iter()
        .any(|end| value.ends_with(end))
}

/// Each `a.b` of a `.Values.a.b`.
fn values_in(text: &str) -> impl Iterator<Item = &str> {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\.Values\.[A-Za-z0-9_.]+").expect("the pattern is valid"));
    VALUE
        .find_iter(text)
        .map(|found| &found.as_str()[".Values.".len()..])
}
