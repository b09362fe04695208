//! The report for a terminal, with excerpts of the source. It is always coloured, and the output
//! stream removes the colours where they are not wanted.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::groups::{ChangeRow, change_rows, group_findings, is_minor};
use super::wording::{applies_to, counted, coverage_summary, headline, printable};
use crate::checker::needs::go::Coverage;
use crate::checker::report::{ChangeKind, Finding, Report, Severity, Waived};
use crate::checker::rules::InstallerRoles;
use crate::checker::source::{Checkouts, Location};

const MAX_EXCERPTS: usize = 3;
/// A longer line may be a whole file of JSON, Secrets included.
const MAX_EXCERPT_BYTES: usize = 400;

/// With `verbose`, it also shows each finding's doubts and call path, and each account's program.
pub fn text(report: &Report, files: &Checkouts<'_>, verbose: bool) -> String {
    let mut out = String::new();
    let mut minor_notes = Vec::new();
    for finding in group_findings(&report.findings) {
        if is_minor(&finding) {
            minor_notes.push(one_line(&finding, verbose));
        } else {
            out += &diagnostic(report, &finding, files, verbose);
        }
    }
    for installer in &report.installers {
        if verbose || !installer.sufficient {
            out += &installer_roles(installer);
        }
    }
    out += &list("Minor notes", minor_notes);

    let mut existing = group_findings(&report.existing);
    if !verbose {
        existing.retain(|finding| !is_minor(finding));
    }
    out += &list(
        "Already in the base",
        existing.iter().map(|finding| one_line(finding, verbose)),
    );
    out += &list(
        "Waived",
        report
            .waived
            .iter()
            .map(|waived| waived_lines(waived, verbose)),
    );
    out += &list(
        "Permission changes",
        change_rows(&report.changes).iter().map(change_line),
    );
    out += &list(
        "Not checked",
        report.unchecked.iter().map(ToString::to_string),
    );
    if verbose {
        out += &list("Programs", report.coverage.iter().map(program_line));
    }
    out + &last_line(report)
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

fn one_line(finding: &Finding, verbose: bool) -> String {
    let mut line = format!(
        "{}[{}]: {}",
        finding.severity.as_str(),
        finding.rule,
        finding.title
    );
    if let Some(location) = finding.evidence.first() {
        line += &format!(" ({location})");
    }
    if verbose && !finding.doubts.is_empty() {
        line += &format!(" [doubts: {}]", finding.doubts.names().join(", "));
    }
    line
}

fn waived_lines(waived: &Waived, verbose: bool) -> String {
    let label = if waived.new_waiver {
        "waived by this change"
    } else {
        "waived"
    };
    format!(
        "{}\n{label}: {}",
        one_line(&waived.finding, verbose),
        waived.reason
    )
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
    let mut line = headline(report);
    let charts = report.charts.join(", ");
    if !charts.is_empty() && charts != "." {
        line += &format!(" in {charts}");
    }
    line += ".";
    if let Some(summary) = coverage_summary(report) {
        line += &format!(" {summary}");
    }
    printable(&line) + "\n"
}

/// A finding in the style of a compiler's error.
fn diagnostic(report: &Report, finding: &Finding, files: &Checkouts<'_>, verbose: bool) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(&finding.title).id(finding.rule.name());
    let mut group = Group::with_title(title);
    let mut kind = AnnotationKind::Primary;
    for location in finding.evidence.iter().take(MAX_EXCERPTS) {
        group = with_excerpt(group, files, location, kind);
        kind = AnnotationKind::Context;
    }
    for note in notes(report, finding, verbose) {
        group = group.element(Level::NOTE.message(printable(&note)));
    }

    let mut out = Renderer::styled().render(&[group]) + "\n";
    // The fix stands outside the frame, so that it can be copied as it is.
    if let Some(fix) = &finding.fix {
        out += &format!("\n{}\n", printable(fix.text.trim_end()));
    }
    out + "\n"
}

fn notes(report: &Report, finding: &Finding, verbose: bool) -> Vec<String> {
    let mut notes = Vec::new();
    if !finding.detail.is_empty() {
        notes.push(finding.detail.clone());
    }
    let not_shown = finding.evidence.iter().skip(MAX_EXCERPTS);
    let not_shown: Vec<_> = not_shown.map(Location::to_string).collect();
    if !not_shown.is_empty() {
        notes.push(format!("also at {}", not_shown.join(", ")));
    }
    if let Some(applies_to) = applies_to(report, finding) {
        notes.push(format!("in {applies_to}"));
    }
    if !verbose {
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
        return group.element(Origin::path(location.to_string()));
    };
    let indent = excerpt.text.len() - excerpt.text.trim_start().len();
    let underline = kind.span(indent..excerpt.text.len());
    let snippet = Snippet::source(excerpt.text)
        .line_start(excerpt.line)
        .path(&location.path);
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
