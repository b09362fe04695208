//! The body of a check run or a comment: its sections, in order, within a limit on its length.

use super::groups::{change_rows, group_findings, is_minor};
use super::headline::{advice_for_unread, headline, reason_for_strict_failure};
use super::markdown_entries::{
    assumed_entry, change_entry, failure_entry, finding_entry, installer_entry, minor_note_entry,
    prose, unchecked_entry, waived_entry,
};
use super::patch;
use super::wording::{assumptions, counted, coverage_summary};
use crate::checker::report::Report;
use crate::markdown::without_build_trigger;

/// Kept free for the last line, which says what was left out.
const FOOTER_BYTES: usize = 300;
const CHANGES_HEADING: &str = "#### Permission changes\n\n| | Account | Verbs | Resource | Where | Risk |\n|---|---|---|---|---|---|\n";

/// At most `max_bytes` long. Lines link to `blob_url`, as in `https://host/owner/name/blob/COMMIT`.
pub fn markdown(report: &Report, blob_url: Option<&str>, max_bytes: usize) -> String {
    let mut body = format!("**RBAC check: {}**\n\n", prose(&headline(report)));
    if let Some(reason) = reason_for_strict_failure(report) {
        body += &format!("{reason}\n\n");
    }
    let mut body = without_build_trigger(&body);
    let mut left_out = Vec::new();
    for section in sections(report, blob_url) {
        let room = max_bytes.saturating_sub(FOOTER_BYTES + body.len());
        let skipped = section.write(&mut body, room);
        if skipped > 0 {
            left_out.push(counted(skipped, section.noun));
        }
    }
    if !left_out.is_empty() {
        let left_out = left_out.join(", ");
        body += &format!("_Left out for length: {left_out}. `bowsprit check` shows everything._\n");
    } else if let Some(summary) = coverage_summary(report) {
        body += &format!("<sub>{summary}</sub>\n");
    }
    body.truncate(body.floor_char_boundary(max_bytes));
    body
}

struct Section {
    /// What its entries are called when some are left out.
    noun: &'static str,
    opening: String,
    entries: Vec<String>,
    closing: &'static str,
}

impl Section {
    fn plain(noun: &'static str, heading: &str, entries: Vec<String>) -> Self {
        Self {
            noun,
            opening: heading.to_owned(),
            entries,
            closing: "\n",
        }
    }

    fn folded(noun: &'static str, summary: &str, entries: Vec<String>) -> Self {
        Self {
            noun,
            opening: format!("<details><summary>{summary}</summary>\n\n"),
            entries,
            closing: "\n</details>\n\n",
        }
    }

    fn folded_with_count(noun: &'static str, label: &str, entries: Vec<String>) -> Self {
        Self::folded(noun, &format!("{label}: {}", entries.len()), entries)
    }

    /// Adds the entries that fit in `room` bytes, and returns the number that do not.
    fn write(&self, body: &mut String, room: usize) -> usize {
        let room = room.saturating_sub(self.opening.len() + self.closing.len());
        let mut shown = String::new();
        let mut skipped = 0;
        for entry in &self.entries {
            let entry = without_build_trigger(entry);
            if shown.len() + entry.len() <= room {
                shown += &entry;
            } else {
                skipped += 1;
            }
        }
        if !shown.is_empty() {
            *body += &format!("{}{shown}{}", self.opening, self.closing);
        }
        skipped
    }
}

/// The most important come first, since the last are left out if there is no room.
fn sections(report: &Report, blob_url: Option<&str>) -> Vec<Section> {
    let (mut findings, mut minor_notes) = (Vec::new(), Vec::new());
    for finding in group_findings(&report.findings) {
        if is_minor(&finding) {
            minor_notes.push(minor_note_entry(&finding, blob_url));
        } else {
            findings.push(finding_entry(report, &finding, blob_url));
        }
    }
    let mut existing = Vec::new();
    for finding in group_findings(&report.existing) {
        if !is_minor(&finding) {
            existing.push(finding_entry(report, &finding, blob_url));
        }
    }
    let (mut new_waivers, mut old_waivers) = (Vec::new(), Vec::new());
    for waived in &report.waived {
        if waived.new_waiver {
            new_waivers.push(waived_entry(waived));
        } else {
            old_waivers.push(waived_entry(waived));
        }
    }
    let failures = report
        .failures
        .iter()
        .map(|failure| failure_entry(failure, blob_url));
    let installers = report
        .installers
        .iter()
        .filter(|installer| !installer.sufficient);
    let installers = installers.map(installer_entry).collect();
    let changes = change_rows(&report.changes)
        .iter()
        .map(change_entry)
        .collect();
    let assumed = assumptions(report).into_iter().map(assumed_entry).collect();
    let lost = report.unchecked.iter().filter(|entry| entry.lost);
    let lost = lost.map(unchecked_entry).collect();
    vec![
        Section::plain("failure", "", failures.collect()),
        Section::plain("finding", "", findings),
        Section::folded(
            "patch",
            "The fixes as one patch",
            Vec::from_iter(patch::offer(report)),
        ),
        Section::folded(
            "installer role",
            "The smallest roles for the installer",
            installers,
        ),
        Section::plain("lost part", "#### No longer checked\n\n", lost),
        Section::plain("new waiver", "#### Waived by this change\n\n", new_waivers),
        Section::plain("permission change", CHANGES_HEADING, changes),
        Section::folded("assumption", "Assumed", assumed),
        unchecked_section(report),
        Section::folded_with_count("older finding", "Already in the base", existing),
        Section::folded_with_count("minor note", "Minor notes", minor_notes),
        Section::folded_with_count("waived finding", "Waived", old_waivers),
    ]
}

fn unchecked_section(report: &Report) -> Section {
    let not_lost = report.unchecked.iter().filter(|entry| !entry.lost);
    let entries = not_lost.map(unchecked_entry).collect();
    let mut section = Section::folded_with_count("unchecked item", "Not checked", entries);
    if let Some(advice) = advice_for_unread(report) {
        section.entries.push(format!("\n{}\n", prose(&advice)));
    }
    section
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checker::rules::{About, Finding, Fix, Rule};
    use crate::checker::source::Location;

    fn report(count: usize, message: &str) -> Report {
        let finding = |index| Finding {
            evidence: vec![Location::new("a b/(c).go", 7)],
            fix: Some(Fix::advice(format!("{message}{index}"))),
            ..Finding::new(Rule::MissingPermission, About::Package, message.to_owned())
        };
        Report {
            findings: (0..count).map(finding).collect(),
            ..Report::default()
        }
    }

    #[test]
    fn text_from_the_repository_issues_no_command() {
        let body = markdown(&report(1, "`/GCBRUN`\n/lgtm"), None, 10_000).to_lowercase();
        assert!(
            !body.contains("/gcbrun") && !body.contains("\n/lgtm"),
            "{body}"
        );
    }

    #[test]
    fn evidence_is_linked() {
        let body = markdown(
            &report(1, "x"),
            Some("https://example.dev/o/r/blob/abc"),
            10_000,
        );
        assert!(
            body.contains("[`a b/(c).go:7`](https://example.dev/o/r/blob/abc/a%20b/%28c%29.go#L7)"),
            "{body}"
        );
    }

    #[test]
    fn a_long_report_keeps_to_its_limit_and_says_what_it_left_out() {
        let report = report(500, "é");
        for limit in [0, 1, 400, 5000] {
            assert!(markdown(&report, None, limit).len() <= limit);
        }
        let body = markdown(&report, None, 5000);
        let shown = body.matches("#### error").count();
        assert!(
            shown > 10 && body.contains(&format!("Left out for length: {} findings", 500 - shown)),
            "{body}"
        );
    }
}
