//! The body of a check run or a comment. Whatever comes from the repository stays plain text.

use super::groups::{ChangeRow, change_rows, group_findings, is_minor};
use super::headline::{advice_for_unread, headline, reason_for_strict_failure};
use super::patch;
use super::wording::{applies_to, assumptions, counted, coverage_summary, encode_path};
use crate::checker::package::Failure;
use crate::checker::report::{ChangeKind, Finding, Report, Waived};
use crate::checker::rules::{Fix, InstallerRoles};
use crate::checker::source::{Elsewhere, Location};
use crate::checker::unchecked::Unchecked;
use crate::markdown::{block, code, text, without_build_trigger};

const MAX_EVIDENCE: usize = 5;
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

fn failure_entry(failure: &Failure, blob_url: Option<&str>) -> String {
    let mut entry = "Could not check".to_owned();
    if let Some(location) = &failure.location {
        entry += &format!(" {}", link(location, blob_url));
    }
    format!("{entry}:\n\n{}\n", fenced("text", &failure.message))
}

fn finding_entry(report: &Report, finding: &Finding, blob_url: Option<&str>) -> String {
    let mut entry = format!(
        "#### {}: {}\n\n",
        finding.severity.as_str(),
        prose(&finding.title)
    );
    if !finding.detail.is_empty() {
        entry += &format!("{} ", prose(&finding.detail));
    }
    let mut small_print = code(finding.rule.name());
    if let Some(applies_to) = applies_to(report, finding) {
        small_print += &format!(", {}", prose(&applies_to));
    }
    entry += &format!("<sub>{small_print}</sub>\n\n");

    for location in finding.evidence.iter().take(MAX_EVIDENCE) {
        entry += &format!("- {}\n", link(location, blob_url));
    }
    if finding.evidence.len() > MAX_EVIDENCE {
        entry += &format!("- and {} more\n", finding.evidence.len() - MAX_EVIDENCE);
    }
    if let Some(fix) = &finding.fix {
        entry += &fix_block(fix, blob_url);
    }
    entry + "\n"
}

fn fix_block(fix: &Fix, blob_url: Option<&str>) -> String {
    // A marker is a line of Go.
    let language = match fix.regenerate {
        Some(_) => "go",
        None => "yaml",
    };
    match &fix.edit {
        // A new file has no line to link to.
        Some(edit) if edit.after_line > 0 => {
            let line = link(&Location::new(&edit.path, edit.after_line), blob_url);
            let risk = match &fix.danger {
                Some(danger) => format!(" (**risk: {}**)", text(danger)),
                None => String::new(),
            };
            let then = match &fix.regenerate {
                Some(command) => format!(", then run {}", prose(command)),
                None => String::new(),
            };
            format!(
                "\nAdd after {line}{risk}{then}:\n\n{}",
                fenced(language, &edit.text)
            )
        }
        _ => format!("\n{}", fenced(language, &fix.text)),
    }
}

fn minor_note_entry(finding: &Finding, blob_url: Option<&str>) -> String {
    let mut entry = format!("- {}", prose(&finding.title));
    if let Some(location) = finding.evidence.first() {
        entry += &format!(" {}", link(location, blob_url));
    }
    entry + "\n"
}

fn waived_entry(waived: &Waived) -> String {
    format!(
        "- {}: {}\n",
        prose(&waived.finding.title),
        prose(&waived.reason)
    )
}

fn assumed_entry(sentence: String) -> String {
    format!("- {}\n", prose(&sentence))
}

fn unchecked_entry(unchecked: &Unchecked) -> String {
    format!("- {}: {}\n", prose(&unchecked.what), prose(&unchecked.why))
}

fn installer_entry(installer: &InstallerRoles) -> String {
    let title = format!(
        "`{}` with Helm {}, on `{}` under `{}`",
        installer.user, installer.helm, installer.chart, installer.profile
    );
    format!(
        "{}:\n\n{}\n",
        prose(&title),
        fenced("yaml", &installer.roles)
    )
}

fn change_entry(row: &ChangeRow<'_>) -> String {
    let change = match row.kind {
        ChangeKind::Added => "gains",
        ChangeKind::Removed => "loses",
    };
    let danger = match row.danger {
        Some(danger) => format!("**{}**", text(danger)),
        None => String::new(),
    };
    format!(
        "| {change} | {} | {} | {} | {} | {danger} |\n",
        table_cell(&row.holder.to_string()),
        table_cell(&row.verbs),
        table_cell(&row.resource),
        table_cell(row.namespace.unwrap_or("cluster-wide")),
    )
}

/// A `|` would end the cell even inside code, and a backslash could undo its escape.
fn table_cell(content: &str) -> String {
    code(&content.replace('\\', "/")).replace('|', "\\|")
}

fn link(location: &Location, blob_url: Option<&str>) -> String {
    let label = code(&location.to_string());
    let Some(blob_url) = blob_url else {
        return label;
    };
    let blob_url = blob_url.trim_end_matches('/');
    let mut url = match Elsewhere::of(location) {
        Some(other) => {
            // The host is what is left without `OWNER/NAME/blob/COMMIT`.
            let host = blob_url.rsplitn(5, '/').last().unwrap_or_default();
            let path = format!(
                "{}/blob/{}/{}",
                other.repository, other.revision, other.path
            );
            format!("{host}/{}", encode_path(&path))
        }
        None => format!("{blob_url}/{}", encode_path(&location.path)),
    };
    if let Some(line) = location.line {
        url += &format!("#L{line}");
    }
    format!("[{label}]({url})")
}

/// The text on one line, with `code` as its only markup.
pub(super) fn prose(raw: &str) -> String {
    let mut line = String::new();
    for (index, part) in raw.split('`').enumerate() {
        let is_code = index % 2 == 1;
        // Two code spans that touched would read as one longer delimiter.
        let touches_code = is_code && line.ends_with('`');
        if touches_code || part.starts_with(char::is_whitespace) {
            line.push(' ');
        }
        if part.trim().is_empty() {
            continue;
        }
        if is_code {
            line += &code(part);
        } else {
            line += &text(part);
        }
        if part.ends_with(char::is_whitespace) {
            line.push(' ');
        }
    }
    line.trim_start().to_owned()
}

fn fenced(language: &str, content: &str) -> String {
    block(language, content.trim_end().lines()) + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checker::rules::{About, Rule};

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
    fn text_from_the_repository_stays_text() {
        assert_eq!(
            prose("<img src=x> [a](http://b) @all #1 *x*\n# y `<b>` `"),
            "&lt;img src=x&gt; \\[a\\](http:/\u{200b}/b) @\u{200b}all #\u{200b}1 \\*x\\* #\u{200b} y `<b>` "
        );
        assert_eq!(fenced("yaml", "```\n@all"), "````yaml\n```\n@all\n````\n");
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
