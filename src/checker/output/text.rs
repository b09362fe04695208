//! The report for a terminal, with excerpts of the source. It is always coloured, and the output
//! stream removes the colours where they are not wanted.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::groups::{ChangeRow, change_rows, group_findings, is_minor};
use super::headline::{advice_for_unread, headline_with_charts, reason_for_strict_failure};
use super::summaries::{self, one_line_with_doubts};
use super::wording::{
    applies_to, assumptions, counted, coverage_summary, printable, without_workflow_commands,
};
use crate::checker::needs::go::Coverage;
use crate::checker::report::{ChangeKind, Finding, Report, Severity, Waived};
use crate::checker::rules::InstallerRoles;
use crate::checker::source::{Checkouts, Location};

/// Without `-v`, further warnings get one line each once the report has this many lines.
const LINES_FOR_WARNINGS: usize = 40;
const MAX_EXCERPTS_IF_VERBOSE: usize = 3;
/// Without `-v`, a finding names this many lines beside the one that it shows.
const MAX_OTHER_PLACES: usize = 3;
/// A longer line may be a whole file of JSON, Secrets included.
const MAX_EXCERPT_BYTES: usize = 400;

/// With `verbose`, nothing is summarised, and it also shows each finding's doubts and call path,
/// and each account's program.
pub fn text(report: &Report, files: &Checkouts<'_>, verbose: bool) -> String {
    let mut out = if verbose {
        all_findings(report, files)
    } else {
        summarised_findings(report, files)
    };
    out += &list(
        "Permission changes",
        change_rows(&report.changes).iter().map(change_line),
    );
    out += &list("Assumed", assumptions(report));

    let all = report.unchecked.iter().cloned();
    let (lost, others): (Vec<_>, Vec<_>) = all.partition(|entry| entry.lost);
    out += &list("No longer checked", lost.iter().map(ToString::to_string));
    let mut unchecked = if verbose {
        others.iter().map(ToString::to_string).collect()
    } else {
        summaries::unchecked(&others)
    };
    unchecked.extend(advice_for_unread(report));
    out += &list("Not checked", unchecked);
    if verbose {
        out += &list("Programs", report.coverage.iter().map(program_line));
    }
    out + &last_line(report)
}

fn summarised_findings(report: &Report, files: &Checkouts<'_>) -> String {
    let mut out = String::new();
    let mut others = Vec::new();
    let mut lines = 0;
    for finding in group_findings(&report.findings) {
        let has_room = match finding.severity {
            Severity::Error => true,
            Severity::Warning => lines < LINES_FOR_WARNINGS,
            Severity::Note => false,
        };
        if has_room {
            let diagnostic = diagnostic(report, &finding, files, Detail::Short);
            lines += diagnostic.lines().count();
            out += &diagnostic;
        } else {
            others.push(finding);
        }
    }
    for installer in &report.installers {
        if !installer.sufficient {
            out += &installer_roles(installer);
        }
    }
    let existing = group_findings(&report.existing);
    out += &list("In brief (-v shows each one)", summaries::findings(&others));
    out += &list("Already in the base", summaries::findings(&existing));
    out + &list("Waived", summaries::waivers(&report.waived))
}

fn all_findings(report: &Report, files: &Checkouts<'_>) -> String {
    let mut out = String::new();
    let mut minor_notes = Vec::new();
    for finding in group_findings(&report.findings) {
        if is_minor(&finding) {
            minor_notes.push(one_line_with_doubts(&finding));
        } else {
            out += &diagnostic(report, &finding, files, Detail::Full);
        }
    }
    for installer in &report.installers {
        out += &installer_roles(installer);
    }
    let existing = group_findings(&report.existing);
    out += &list("Minor notes", minor_notes);
    out += &list(
        "Already in the base",
        existing.iter().map(one_line_with_doubts),
    );
    out + &list("Waived", report.waived.iter().map(waived_lines))
}

/// Nothing if there are no entries.
fn list(title: &str, entries: impl IntoIterator<Item = String>) -> String {
    let mut lines = String::new();
    for entry in entries {
        let indented = printable(entry.trim_end()).replace('\n', "\n    ");
        lines += &format!("  {indented}\n");
    }
    if lines.is_empty() {
        return String::new();
    }
    format!("{title}:\n{lines}\n")
}

fn waived_lines(waived: &Waived) -> String {
    let finding = one_line_with_doubts(&waived.finding);
    format!("{finding}\n{}", summaries::waiver_note(waived))
}

fn change_line(row: &ChangeRow<'_>) -> String {
    let sign = match row.kind {
        ChangeKind::Added => '+',
        ChangeKind::Removed => '-',
    };
    let mut line = format!("{sign} {}: {} on {}", row.holder, row.verbs, row.resource);
    match row.namespace {
        Some(namespace) => line += &format!(", in {namespace}"),
        None => line += ", cluster-wide",
    }
    if let Some(danger) = row.danger {
        line += &format!("  [risk: {danger}]");
    }
    line
}

fn program_line(program: &Coverage) -> String {
    format!(
        "{} runs {}, chosen by {}: {} of {} understood",
        program.account,
        program.package,
        program.chosen_by,
        program.resolved,
        counted(program.resolved + program.unresolved, "call")
    )
}

fn installer_roles(installer: &InstallerRoles) -> String {
    let title = format!(
        "The smallest roles for {} to run Helm {} on {}, profile {}",
        installer.user, installer.helm, installer.chart, installer.profile
    );
    printable(&format!(
        "# {}\n{}\n",
        title.replace('\n', " "),
        installer.roles
    ))
}

fn last_line(report: &Report) -> String {
    let mut line = headline_with_charts(report) + ".";
    if let Some(reason) = reason_for_strict_failure(report) {
        line += &format!(" {reason}");
    }
    if let Some(summary) = coverage_summary(report) {
        line += &format!(" {summary}");
    }
    printable(&line) + "\n"
}

/// How much a diagnostic shows.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Short,
    Full,
}

impl Detail {
    fn max_excerpts(self) -> usize {
        match self {
            Self::Short => 1,
            Self::Full => MAX_EXCERPTS_IF_VERBOSE,
        }
    }
}

/// A finding in the style of a compiler's error.
fn diagnostic(report: &Report, finding: &Finding, files: &Checkouts<'_>, detail: Detail) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(printable(&finding.title));
    let title = title.id(finding.rule.name());
    let mut group = Group::with_title(title);
    let mut kind = AnnotationKind::Primary;
    for location in finding.evidence.iter().take(detail.max_excerpts()) {
        group = with_excerpt(group, files, location, kind);
        kind = AnnotationKind::Context;
    }
    for note in notes(report, finding, detail) {
        group = group.element(Level::NOTE.message(printable(&note)));
    }

    let mut out = without_workflow_commands(&Renderer::styled().render(&[group])) + "\n";
    // The fix stands outside the frame, so that it can be copied as it is.
    if let Some(fix) = &finding.fix {
        out += &format!("\n{}\n", printable(fix.text.trim_end()));
    }
    out + "\n"
}

fn notes(report: &Report, finding: &Finding, detail: Detail) -> Vec<String> {
    let mut notes = Vec::new();
    if !finding.detail.is_empty() {
        notes.push(finding.detail.clone());
    }
    let not_shown = finding.evidence.iter().skip(detail.max_excerpts());
    let mut not_shown: Vec<_> = not_shown.map(Location::to_string).collect();
    if detail == Detail::Short && not_shown.len() > MAX_OTHER_PLACES {
        let left_out = not_shown.split_off(MAX_OTHER_PLACES);
        not_shown.push(format!("and {} more", left_out.len()));
    }
    if !not_shown.is_empty() {
        notes.push(format!("also at {}", not_shown.join(", ")));
    }
    if let Some(applies_to) = applies_to(report, finding) {
        notes.push(format!("in {applies_to}"));
    }
    if detail == Detail::Short {
        return notes;
    }
    for doubt in finding.doubts.iter() {
        notes.push(format!("doubt[{}]: {}", doubt.name(), doubt.sentence()));
    }
    if !finding.call_path.is_empty() {
        notes.push(format!("reached by {}", finding.call_path.join(" > ")));
    }
    notes
}

/// Adds the line at `location`, or only its place if the line cannot be shown.
fn with_excerpt<'a>(
    group: Group<'a>,
    files: &Checkouts<'_>,
    location: &'a Location,
    kind: AnnotationKind,
) -> Group<'a> {
    let Some(excerpt) = read_excerpt(files, location) else {
        return group.element(Origin::path(printable(&location.to_string())));
    };
    let indent = excerpt.text.len() - excerpt.text.trim_start().len();
    let underline = kind.span(indent..excerpt.text.len());
    let snippet = Snippet::source(excerpt.text)
        .line_start(excerpt.line)
        .path(printable(&location.path));
    group.element(snippet.annotation(underline))
}

struct Excerpt {
    line: usize,
    text: String,
}

fn read_excerpt(files: &Checkouts<'_>, location: &Location) -> Option<Excerpt> {
    let line = location.line? as usize;
    let file = files.read_text(&location.path).ok()?;
    let text = file.lines().nth(line.checked_sub(1)?)?.trim_end();
    if text.len() >= MAX_EXCERPT_BYTES {
        return None;
    }
    Some(Excerpt {
        line,
        text: text.to_owned(),
    })
}
