//! Adds a rule to a role by editing its text, so that comments, layout and template actions stay.

use std::collections::BTreeSet;
use std::ops::Range;

use regex::Regex;

use super::lines::Lines;
use crate::checker::rbac::PolicyRule;

/// A rule that is written out in full, and that no template's condition is around.
struct WrittenRule {
    lines: Range<usize>,
    rule: PolicyRule,
}

/// The role's list of rules begins after the first `start` lines, and is indented by `indent`.
pub fn add_rule(lines: &mut Lines, start: usize, indent: usize, missing: &PolicyRule) {
    let written = written_rules(lines, start, indent);
    let mut missing = missing.clone();
    // Another account's or profile's fix may have added it already.
    missing.verbs = verbs_not_granted(&missing, &written);
    if missing.verbs.is_empty() {
        return;
    }
    for existing in &written {
        if extend(lines, existing, &missing) {
            return;
        }
    }
    let yaml = missing.to_yaml();
    let indented = yaml.lines().map(|line| format!("{:indent$}{line}\n", ""));
    lines.insert(start, &indented.collect::<String>());
}

fn verbs_not_granted(missing: &PolicyRule, written: &[WrittenRule]) -> Vec<String> {
    let mut verbs = Vec::new();
    for combination in missing.combinations() {
        let verb = combination.request.verb.to_owned();
        let mut rules = written.iter();
        if !rules.any(|existing| existing.rule.covers(&combination)) && !verbs.contains(&verb) {
            verbs.push(verb);
        }
    }
    verbs
}

/// Extends the rule if it differs from the missing one in a single list, so that it then grants
/// nothing else. Returns whether it did.
fn extend(lines: &mut Lines, existing: &WrittenRule, missing: &PolicyRule) -> bool {
    let same = |a: &[String], b: &[String]| BTreeSet::from_iter(a) == BTreeSet::from_iter(b);
    let rule = &existing.rule;
    if !same(&rule.api_groups, &missing.api_groups)
        || !same(&rule.resource_names, &missing.resource_names)
    {
        return false;
    }
    let (key, items) = if same(&rule.resources, &missing.resources) {
        ("verbs", &missing.verbs)
    } else if same(&rule.verbs, &missing.verbs) {
        ("resources", &missing.resources)
    } else {
        return false;
    };
    let range = existing.lines.clone();
    extend_flow_list(lines, range.clone(), key, items)
        || extend_block_list(lines, range, key, items)
}

/// As in `verbs: [get, list]`, on one line.
fn extend_flow_list(lines: &mut Lines, range: Range<usize>, key: &str, items: &[String]) -> bool {
    let pattern = format!(r#"^[^#]*\b{key}"?:\s*\[(?<items>[^\]#]*[^\]#\s,])[\s,]*\]"#);
    let pattern = Regex::new(&pattern).expect("the pattern is valid");
    for index in range {
        let mut line = lines.get(index).to_owned();
        let Some(list) = pattern
            .captures(&line)
            .and_then(|found| found.name("items"))
        else {
            continue;
        };
        let is_compact = list.as_str().contains(',') && !list.as_str().contains(", ");
        let separator = if is_compact { "," } else { ", " };
        let mut added = String::new();
        for item in items {
            added += separator;
            added += &quoted_like(list.as_str(), item);
        }
        let end = list.end();
        line.insert_str(end, &added);
        lines.replace(index, &line);
        return true;
    }
    false
}

/// With the key on one line, and each item on its own.
fn extend_block_list(lines: &mut Lines, range: Range<usize>, key: &str, items: &[String]) -> bool {
    let heading = format!("{key}:");
    let is_heading = |line: &str| without_comment(line).trim_start_matches([' ', '-']) == heading;
    let Some(key_line) = range.clone().find(|&index| is_heading(lines.get(index))) else {
        return false;
    };
    let mut last_item = None;
    for index in key_line + 1..range.end {
        let content = without_comment(lines.get(index)).trim_start();
        if content.starts_with("- ") {
            last_item = Some(index);
        } else if !content.is_empty() {
            break;
        }
    }
    let Some(last_item) = last_item else {
        return false;
    };
    let model = without_comment(lines.get(last_item));
    let dash = &model[..model.len() - model.trim_start_matches([' ', '-']).len()];
    let added = items.iter();
    let added: String = added
        .map(|item| format!("{dash}{}\n", quoted_like(model, item)))
        .collect();
    lines.insert(last_item + 1, &added);
    true
}

/// `item`, in the quotes that `model` ends with.
fn quoted_like(model: &str, item: &str) -> String {
    match model.chars().last() {
        Some(quote @ ('"' | '\'')) => format!("{quote}{item}{quote}"),
        _ => item.to_owned(),
    }
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or_default().trim_end()
}

fn written_rules(lines: &Lines, start: usize, indent: usize) -> Vec<WrittenRule> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    // The number of template blocks that have begun since the list did, and not ended.
    let mut depth = 0;
    let mut is_in_plain_rule = false;
    for index in start..lines.len() {
        let line = lines.get(index);
        let content = line.trim_start();
        let own_indent = line.len() - content.len();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        if !content.starts_with("{{") {
            let begins_rule = own_indent == indent && content.starts_with("- ");
            if begins_rule {
                is_in_plain_rule = depth == 0;
            } else if own_indent <= indent {
                break;
            }
            if is_in_plain_rule && begins_rule {
                ranges.push(index..index + 1);
            } else if is_in_plain_rule && let Some(range) = ranges.last_mut() {
                range.end = index + 1;
            }
        }
        match depth_after(line, depth) {
            Some(next) => depth = next,
            None => break,
        }
    }
    let ranges = ranges.into_iter();
    ranges.filter_map(|range| read_rule(lines, range)).collect()
}

/// `None` if the line ends a block that began before the list.
fn depth_after(line: &str, mut depth: usize) -> Option<usize> {
    for action in line.split("{{").skip(1) {
        let mut words = action.split(|c: char| !c.is_ascii_alphabetic() && c != '/');
        match words.find(|word| !word.is_empty()) {
            Some("if" | "with" | "range") => depth += 1,
            Some("end") => depth = depth.checked_sub(1)?,
            Some("else") if depth == 0 => return None,
            _ => {}
        }
    }
    Some(depth)
}

/// `None` if a template computes a part of it, or if an alias may repeat it elsewhere.
fn read_rule(lines: &Lines, range: Range<usize>) -> Option<WrittenRule> {
    let text: Vec<&str> = range.clone().map(|index| lines.get(index)).collect();
    let text = text.join("\n");
    if text.contains("{{") || text.contains('&') {
        return None;
    }
    // An action that follows may add to its last list.
    if range.end < lines.len() && prints_something(lines.get(range.end)) {
        return None;
    }
    let mut rules: Vec<PolicyRule> = serde_saphyr::from_str(&text).ok()?;
    Some(WrittenRule {
        lines: range,
        rule: rules.pop()?,
    })
}

fn prints_something(line: &str) -> bool {
    let printers = ["toYaml", "include", "template", "tpl"];
    line.contains("{{") && printers.iter().any(|function| line.contains(function))
}
