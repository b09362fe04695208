//! The short forms in which the text report lists findings and unchecked parts.

use std::collections::BTreeMap;

use super::groups::group_findings;
use super::wording::counted;
use crate::checker::report::{Finding, Severity, Waived};
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// How many findings a list has before the rest are only counted. Errors are always listed.
const MAX_LISTED_WARNINGS: usize = 15;
const MAX_UNCHECKED_OF_ONE_KIND: usize = 3;

pub fn one_line(finding: &Finding) -> String {
    format!(
        "{}[{}]: {}",
        finding.severity.as_str(),
        finding.rule,
        title_and_place(finding)
    )
}

pub fn one_line_with_doubts(finding: &Finding) -> String {
    let mut line = one_line(finding);
    if !finding.doubts.is_empty() {
        line += &format!(" [doubts: {}]", finding.doubts.names().join(", "));
    }
    line
}

fn title_and_place(finding: &Finding) -> String {
    match finding.evidence.first() {
        Some(location) => format!("{} ({location})", finding.title),
        None => finding.title.clone(),
    }
}

/// One line for each error and each of the first warnings, and one for each rule that has notes.
pub fn findings(findings: &[Finding]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut unlisted_warnings = 0;
    let mut notes_by_rule: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
    for finding in findings {
        match finding.severity {
            Severity::Note => {
                let notes = notes_by_rule.entry(finding.rule.name()).or_default();
                notes.push(finding);
            }
            Severity::Warning if lines.len() >= MAX_LISTED_WARNINGS => unlisted_warnings += 1,
            Severity::Warning | Severity::Error => lines.push(one_line(finding)),
        }
    }
    if unlisted_warnings > 0 {
        lines.push(format!(
            "and {}",
            counted(unlisted_warnings, "more warning")
        ));
    }
    for (rule, notes) in notes_by_rule {
        if let [only] = notes[..] {
            lines.push(one_line(only));
        } else {
            let (count, example) = (notes.len(), title_and_place(notes[0]));
            lines.push(format!("note[{rule}]: {count} notes, such as: {example}"));
        }
    }
    lines
}

/// One line for each waiver.
pub fn waivers(waived: &[Waived]) -> Vec<String> {
    let mut lines = Vec::new();
    for accepted in waived.chunk_by(|a, b| a.waiver_index == b.waiver_index) {
        let findings: Vec<Finding> = accepted
            .iter()
            .map(|waived| waived.finding.clone())
            .collect();
        let count = counted(group_findings(&findings).len(), "finding");
        lines.push(format!("{count} {}", waiver_note(&accepted[0])));
    }
    lines
}

/// As in "waived: REASON", on one line.
pub fn waiver_note(waived: &Waived) -> String {
    let words: Vec<&str> = waived.reason.split_whitespace().collect();
    if waived.new_waiver {
        format!("waived by this change: {}", words.join(" "))
    } else {
        format!("waived: {}", words.join(" "))
    }
}

/// The first few entries of each kind.
pub fn unchecked(entries: &[Unchecked]) -> Vec<String> {
    let mut by_kind: BTreeMap<UncheckedKind, Vec<&Unchecked>> = BTreeMap::new();
    for entry in entries {
        by_kind.entry(entry.kind).or_default().push(entry);
    }
    let mut lines = Vec::new();
    for entries in by_kind.into_values() {
        // A line that only says "and 1 more" would save nothing.
        if entries.len() <= MAX_UNCHECKED_OF_ONE_KIND + 1 {
            lines.extend(entries.iter().map(ToString::to_string));
            continue;
        }
        let (listed, others) = entries.split_at(MAX_UNCHECKED_OF_ONE_KIND);
        lines.extend(listed.iter().map(ToString::to_string));
        lines.push(format!(
            "and {} more of this kind (-v lists them)",
            others.len()
        ));
    }
    lines
}
