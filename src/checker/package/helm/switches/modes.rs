//! Finds the switches that a chart's roles, bindings and pods' configuration are written with.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::ValueChange;
use super::expression::Expression;
use super::solver::{CurrentValue, Solver};
use crate::checker::package::helm::assume::templates::PartId;
use crate::checker::package::helm::chart_files::ChartFiles;

const MAX_ACTIONS: usize = 3000;

/// What a line of a template is a part of. The first is the likeliest to matter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Rbac,
    PodConfiguration,
}

/// Sorts in the order in which the modes are tried.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mode {
    is_not_about_namespaces: bool,
    section: Section,
    change: ValueChange,
}

pub fn find(files: &ChartFiles, solver: &Solver<'_>) -> Vec<ValueChange> {
    let mut modes = BTreeSet::new();
    for (action, section) in actions(files, solver).into_iter().take(MAX_ACTIONS) {
        let test = Expression::tested_by(solver.templates.parts[action].text);
        let mut changes = Vec::new();
        if let Some(test) = &test {
            add_choices(&mut changes, test, action, solver);
        }
        for current in solver.values_read_by(action) {
            // A chart need not list a switch that is off in its `values.yaml`.
            let is_unlisted = test.is_some() && section == Section::Rbac && current.value.is_null();
            if is_unlisted || is_switch(&current) {
                changes.push(solver.flipping(&current));
            } else if test.is_none() || solver.templates.parts[action].calls("range") {
                let switches = switches_inside(&current);
                changes.extend(switches.iter().map(|inner| solver.flipping(inner)));
            }
        }
        for change in changes {
            modes.insert(Mode {
                is_not_about_namespaces: !change.to_string().to_lowercase().contains("namespace"),
                section,
                change,
            });
        }
    }
    let mut seen = BTreeSet::new();
    let changes = modes.into_iter().map(|mode| mode.change);
    changes
        .filter(|change| !change.0.is_empty() && seen.insert(change.clone()))
        .collect()
}

/// A boolean, or an empty value that would name the namespaces to watch.
fn is_switch(current: &CurrentValue) -> bool {
    let names_namespaces = current.is_about_namespaces() && !current.value.is_object();
    // This one only moves the release.
    let is_override = current.name().contains("override");
    current.is_boolean() || (names_namespaces && !is_override && !current.is_true())
}

/// The booleans of a map that is written out whole, as feature gates are.
fn switches_inside(map: &CurrentValue) -> Vec<CurrentValue> {
    let mut switches = Vec::new();
    let Value::Object(fields) = &map.value else {
        return switches;
    };
    for (key, value) in fields {
        let inner = CurrentValue {
            path: map.path.join(&[key]),
            value: value.clone(),
        };
        if !inner.path.is_plain() {
            continue;
        }
        switches.extend(switches_inside(&inner));
        if inner.is_boolean() {
            switches.push(inner);
        }
    }
    switches
}

/// Adds a change for each comparison, such as `eq .Values.scope "namespace"`.
fn add_choices(
    changes: &mut Vec<ValueChange>,
    test: &Expression,
    action: PartId,
    solver: &Solver<'_>,
) {
    let Expression::Call {
        function,
        arguments,
    } = test
    else {
        return;
    };
    match function.as_str() {
        "eq" | "gt" | "has" => changes.extend(solver.making(test, true, action)),
        "ne" => changes.extend(solver.making(test, false, action)),
        _ => {
            for argument in arguments {
                add_choices(changes, argument, action, solver);
            }
        }
    }
}

/// The actions that are in a section, or that decide whether a part of one is rendered.
fn actions(files: &ChartFiles, solver: &Solver<'_>) -> BTreeMap<PartId, Section> {
    let mut sections_by_file = BTreeMap::new();
    let mut actions = BTreeMap::new();
    for (id, part) in solver.templates.parts.iter().enumerate() {
        let sections = sections_by_file.entry(part.template).or_insert_with(|| {
            let text = files.get(part.template).map(|file| file.text());
            sections_of_lines(&text.unwrap_or_default())
        });
        let Some(&Some(section)) = sections.get(part.line as usize - 1) else {
            continue;
        };
        let mut deciding = part.enclosing.clone();
        if part.is_action {
            deciding.push(id);
        }
        for action in deciding {
            let best = actions.entry(action).or_insert(section);
            *best = section.min(*best);
        }
    }
    actions.retain(|action, _| !solver.templates.parts[*action].calls("define"));
    actions
}

fn sections_of_lines(template: &str) -> Vec<Option<Section>> {
    let lines: Vec<&str> = template.lines().collect();
    let mut sections = Vec::new();
    for document in lines.split_inclusive(|line| line.starts_with("---")) {
        let has_line = |start: &str| {
            let mut lines = document.iter();
            lines.any(|line| line.trim_start().starts_with(start))
        };
        if has_line("openAPIV3Schema:") {
            sections.extend(vec![None; document.len()]);
        } else if has_line("verbs:") || has_line("apiVersion: rbac.") || has_line("roleRef:") {
            sections.extend(vec![Some(Section::Rbac); document.len()]);
        } else if has_line("kind: ConfigMap") {
            sections.extend(vec![Some(Section::PodConfiguration); document.len()]);
        } else {
            sections.extend(containers_settings(document));
        }
    }
    sections
}

/// Marks the lines under `args:`, `command:` and `env:`.
fn containers_settings(document: &[&str]) -> Vec<Option<Section>> {
    let mut sections = Vec::new();
    // The indentation of the key whose value the line is in.
    let mut key_indent = None;
    for line in document {
        let content = line.trim_start_matches([' ', '-']);
        let indent = line.len() - content.len();
        let keys = ["args:", "command:", "env:"];
        let has_own_indent = !content.is_empty() && !content.starts_with(['{', '#']);
        if keys.iter().any(|key| content.starts_with(key)) {
            key_indent = Some(indent);
        } else if has_own_indent && key_indent.is_some_and(|key_indent| indent <= key_indent) {
            key_indent = None;
        }
        sections.push(key_indent.and(Some(Section::PodConfiguration)));
    }
    sections
}
