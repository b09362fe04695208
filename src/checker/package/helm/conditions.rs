//! Finds the rules and objects that a chart's templates have behind false conditions.
//!
//! A template is not YAML until it is rendered, so this reads it word by word. A condition counts as
//! false if no rendered object or rule comes from the lines inside it.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::blocks::{Block, Blocks};
use super::chart_files::ChartFiles;
use super::rule_reader::RuleReader;
use crate::checker::package::disabled::{
    Condition, ConditionId, Disabled, DisabledObject, ParentRole,
};
use crate::checker::package::objects::Manifests;
use crate::checker::source::Location;
use crate::checker::source::path::base_name;

const MAX_TEMPLATE_BYTES: usize = 1 << 20;
const WORKLOAD_KINDS: &[&str] = &[
    "CronJob",
    "DaemonSet",
    "Deployment",
    "Job",
    "Pod",
    "StatefulSet",
];
const BINDING_KINDS: &[&str] = &["RoleBinding", "ClusterRoleBinding"];

pub fn find_disabled(files: &ChartFiles, manifests: &Manifests) -> Disabled {
    let mut rendered = RenderedLines::by_file(manifests);
    let mut scan = Scan::default();
    for (name, file) in files.iter() {
        let is_template = name.contains("templates/") && !name.ends_with(".txt");
        if is_template && file.content.len() <= MAX_TEMPLATE_BYTES {
            let lines = rendered.remove(file.source.as_str()).unwrap_or_default();
            scan.read_template(&file.source, &file.text(), &lines);
        }
    }
    scan.forget_true_conditions();
    scan.classify_optional_roles(manifests);
    scan.disabled
}

/// The lines of one template that gave a rendered object, rule or subject, in order.
#[derive(Default)]
struct RenderedLines(Vec<RenderedLine>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RenderedLine {
    line: u32,
    /// An index into `Manifests::objects`.
    object: usize,
}

impl RenderedLines {
    fn by_file(manifests: &Manifests) -> HashMap<&str, Self> {
        let mut by_file: HashMap<&str, Self> = HashMap::new();
        for (index, object) in manifests.objects.iter().enumerate() {
            let lines = by_file.entry(&object.origin.path).or_default();
            for &line in object.origin.line.iter().chain(&object.item_lines) {
                lines.0.push(RenderedLine {
                    line,
                    object: index,
                });
            }
        }
        for lines in by_file.values_mut() {
            lines.0.sort_unstable();
        }
        by_file
    }

    /// The first object that something on these lines was rendered into.
    fn first_object_in(&self, lines: &RangeInclusive<u32>) -> Option<usize> {
        let index = self.0.partition_point(|entry| entry.line < *lines.start());
        let first = self.0.get(index)?;
        lines.contains(&first.line).then_some(first.object)
    }
}

#[derive(Default)]
struct Scan {
    disabled: Disabled,
    /// The conditions around something that was rendered.
    true_conditions: BTreeSet<String>,
    /// Those of them that are around a whole role.
    role_conditions: BTreeSet<String>,
}

impl Scan {
    fn read_template(&mut self, path: &str, text: &str, rendered: &RenderedLines) {
        let is_helper = base_name(path).starts_with('_');
        // A CRD is large and holds no rules.
        if text.contains("openAPIV3Schema") {
            return;
        }

        let Blocks { blocks, pieces, .. } = Blocks::parse(text);
        let condition_of_block: Vec<Option<ConditionId>> = blocks
            .iter()
            .map(|block| self.add_if_false(path, block, rendered))
            .collect();
        let mut reader = RuleReader::default();
        for piece in pieces {
            let open = || piece.blocks.iter().copied();
            let false_conditions: Vec<_> = open()
                .filter_map(|block| condition_of_block[block])
                .collect();
            if !is_helper && let Some(kind) = piece.text.strip_prefix("kind:").map(str::trim) {
                if let Some(object) = rendered.first_object_in(&(piece.line..=piece.line)) {
                    reader.role = ParentRole::Rendered(object);
                    if kind.ends_with("Role") {
                        let conditions = open().filter_map(|block| blocks[block].condition.clone());
                        self.role_conditions.extend(conditions);
                    }
                } else if !matches!(reader.role, ParentRole::Rendered(_)) {
                    // An object with a `kind:` in each branch of an `if` is rendered if one of them is.
                    reader.role = ParentRole::Optional {
                        is_namespaced: kind == "Role",
                    };
                    self.add_object(kind, &false_conditions);
                }
            }
            reader.read(piece.text, &false_conditions);
        }
        self.disabled.rules.extend(reader.finish());
    }

    fn add_if_false(
        &mut self,
        path: &str,
        block: &Block,
        rendered: &RenderedLines,
    ) -> Option<ConditionId> {
        let text = block.condition.clone()?;
        if rendered.first_object_in(&block.lines).is_some() {
            self.true_conditions.insert(text);
            return None;
        }
        self.disabled.conditions.push(Condition {
            text,
            location: Location::new(path, *block.lines.start()),
        });
        Some(self.disabled.conditions.len() - 1)
    }

    fn add_object(&mut self, kind: &str, false_conditions: &[ConditionId]) {
        for &condition in false_conditions {
            self.disabled.objects.push(DisabledObject {
                kind: kind.to_owned(),
                condition,
            });
        }
    }

    /// A block may be empty only because of another block inside it. If the same condition was
    /// true somewhere else, it was true here too.
    fn forget_true_conditions(&mut self) {
        let Disabled {
            conditions,
            rules,
            objects,
        } = &mut self.disabled;
        let is_false = |id: &ConditionId| !self.true_conditions.contains(&conditions[*id].text);
        objects.retain(|object| is_false(&object.condition));
        for item in rules.iter_mut().flat_map(|rule| rule.items_mut()) {
            item.conditions.retain(is_false);
        }
    }

    /// Marks the disabled roles that would replace a rendered one. Drops those that cannot help an
    /// account that exists now: they come with a workload of their own, or nothing would bind them.
    fn classify_optional_roles(&mut self, manifests: &Manifests) {
        let mut roles = manifests.roles.iter();
        let has_aggregated_role = roles.any(|role| role.aggregation_rule.is_some());
        let Disabled {
            conditions,
            rules,
            objects,
        } = &mut self.disabled;
        let values_of = |id: ConditionId| values_in(&conditions[id].text);
        let values_enabling = |kinds: &[&str]| -> BTreeSet<&str> {
            let objects = objects
                .iter()
                .filter(|object| kinds.contains(&&*object.kind));
            objects
                .flat_map(|object| values_of(object.condition))
                .collect()
        };
        let workload_values = values_enabling(WORKLOAD_KINDS);
        let binding_values = values_enabling(BINDING_KINDS);
        let rendered_role_values: BTreeSet<&str> = self
            .role_conditions
            .iter()
            .flat_map(|condition| values_in(condition))
            .filter(|value| !is_rbac_switch(value))
            .collect();
        let conditions_around_roles: BTreeSet<ConditionId> = objects
            .iter()
            .filter(|object| object.kind.ends_with("Role"))
            .map(|object| object.condition)
            .collect();

        rules.retain_mut(|rule| {
            let ParentRole::Optional { is_namespaced } = rule.role else {
                return true;
            };
            let role_values: BTreeSet<&str> = rule
                .items()
                .flat_map(|item| &item.conditions)
                .filter(|id| conditions_around_roles.contains(id))
                .flat_map(|id| values_of(*id))
                .collect();
            if !role_values.is_disjoint(&rendered_role_values) {
                rule.role = ParentRole::Alternative { is_namespaced };
            }
            let has_own_workload = !role_values.is_disjoint(&workload_values);
            let may_be_aggregated = has_aggregated_role && !is_namespaced;
            let would_be_bound = may_be_aggregated || !role_values.is_disjoint(&binding_values);
            role_values.is_empty() || (would_be_bound && !has_own_workload)
        });
    }
}

/// Whether this is the usual value that turns on all of a chart's roles. It says nothing about any one of them.
fn is_rbac_switch(value: &str) -> bool {
    ["rbac.create", "rbac.enable", "rbac.enabled"]
        .iter()
        .any(|end| value.ends_with(end))
}

/// The `a.b` of each `.Values.a.b`.
fn values_in(text: &str) -> impl Iterator<Item = &str> {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\.Values\.[A-Za-z0-9_.]+").expect("the pattern is valid"));
    VALUE
        .find_iter(text)
        .map(|found| &found.as_str()[".Values.".len()..])
}
