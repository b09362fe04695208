//! The report for a terminal, with excerpts of the source. It is coloured; the stream decides
//! whether colours stay.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{
    applies_to, change_rows, counted, grouped, headline, is_minor, title_and_detail, understood,
};
use crate::checker::report::{ChangeKind, Finding, Report, Severity};
use crate::checker::source::{Checkouts, Location};

const EXCERPTS: usize = 3;

/// With `verbose`, also the calls that lead to each finding, and which program each account runs.
pub fn text(report: &Report, tree: &Checkouts<'_>, verbose: bool) -> String {
    let mut out = String::new();
    let (minor, major): (Vec<_>, Vec<_>) =
        grouped(&report.findings).into_iter().partition(is_minor);
    for finding in major {
        out += &diagnostic(report, &finding, tree, verbose);
    }
    for it in report
        .installers
        .iter()
        .filter(|it| verbose || !it.sufficient)
    {
        let (user, helm, chart, profile) = (&it.user, it.helm, &it.chart, &it.profile);
        let title = format!(
            "The smallest roles for {user} to run Helm {helm} on {chart}, profile {profile}"
        );
        out += &printable(&format!("# {}\n{}\n", title.replace('\n', " "), it.roles));
    }
    let mut list =
        |title: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                out += &format!("{title}:\n");
                out.extend(lines.iter().map(|line| {
                    format!("  {}\n", printable(line.trim_end()).replace('\n', "\n    "))
                }));
                out += "\n";
            }
        };
    let brief = |finding: &Finding| {
        let place = finding
            .evidence
            .first()
            .map(|location| format!(" ({location})"))
            .unwrap_or_default();
        format!(
            "{}[{}]: {}{place}",
            finding.severity.as_str(),
            finding.rule,
            title_and_detail(&finding.message).0
        )
    };
    list("Minor notes", minor.iter().map(brief).collect());
    let existing = grouped(&report.existing);
    list(
        "Already in the base",
        existing
            .iter()
            .filter(|it| verbose || !is_minor(it))
            .map(brief)
            .collect(),
    );
    let waived = report.waived.iter().map(|waived| {
        let by = if waived.new_waiver {
            " by this change"
        } else {
            ""
        };
        format!("{}\nwaived{by}: {}", brief(&waived.finding), waived.reason)
    });
    list("Waived", waived.collect());
    let changes = change_rows(&report.changes).into_iter().map(|row| {
        let sign = if row.first.change == ChangeKind::Added {
            '+'
        } else {
            '-'
        };
        let place = row
            .first
            .namespace
            .as_ref()
            .map_or(row.place.to_owned(), |it| format!("in {it}"));
        let danger = row
            .first
            .danger
            .as_ref()
            .map(|danger| format!("  [risk: {danger}]"))
            .unwrap_or_default();
        format!(
            "{sign} {}: {} on {}, {place}{danger}",
            row.account, row.verbs, row.resource
        )
    });
    list("Permission changes", changes.collect());
    list(
        "Not checked",
        report
            .unchecked
            .iter()
            .map(|it| format!("{}: {}", it.what, it.why))
            .collect(),
    );
    let programs = report.coverage.iter().filter(|_| verbose).map(|it| {
        let calls = counted(it.resolved + it.unresolved, "call");
        format!(
            "{} runs {}, chosen by {}: {} of {calls} understood",
            it.account, it.package, it.chosen_by, it.resolved
        )
    });
    list("Programs", programs.collect());
    let charts = match report.charts.join(", ").as_str() {
        "" | "." => String::new(),
        charts => format!(" in {charts}"),
    };
    let understood = understood(report)
        .map(|text| format!(" {text}"))
        .unwrap_or_default();
    out + &printable(&format!("{}{charts}.{understood}\n", headline(report)))
}

fn diagnostic(report: &Report, finding: &Finding, tree: &Checkouts<'_>, verbose: bool) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let (title, detail) = title_and_detail(&finding.message);
    let mut group = Group::with_title(level.primary_title(title).id(&finding.rule));
    for (index, location) in finding.evidence.iter().take(EXCERPTS).enumerate() {
        group = match line_at(tree, location) {
            Some((number, line)) => {
                let span = line.len() - line.trim_start().len()..line.len();
                let kind = if index == 0 {
                    AnnotationKind::Primary
                } else {
                    AnnotationKind::Context
                };
                group.element(
                    Snippet::source(line)
                        .line_start(number)
                        .path(&location.path)
                        .annotation(kind.span(span)),
                )
            }
            None => group.element(Origin::path(location.to_string())),
        };
    }
    let others: Vec<_> = finding
        .evidence
        .iter()
        .skip(EXCERPTS)
        .map(Location::to_string)
        .collect();
    let notes = [
        Some(detail.to_owned()).filter(|detail| !detail.is_empty()),
        (!others.is_empty()).then(|| format!("also at {}", others.join(", "))),
        applies_to(report, finding).map(|text| format!("in {text}")),
        (verbose && !finding.call_path.is_empty())
            .then(|| format!("reached by {}", finding.call_path.join(" > "))),
    ];
    let group = group.elements(
        notes
            .into_iter()
            .flatten()
            .map(|note| Level::NOTE.message(printable(&note))),
    );
    // The fix stands outside the frame, so that it can be copied as it is.
    let fix = finding
        .fix
        .as_ref()
        .map(|fix| format!("\n{}\n", printable(fix.trim_end())))
        .unwrap_or_default();
    format!("{}\n{fix}\n", Renderer::styled().render(&[group]))
}

fn line_at(tree: &Checkouts<'_>, location: &Location) -> Option<(usize, String)> {
    let number = location.line? as usize;
    let text = tree.read_text(&location.path).ok()?;
    let line = text.lines().nth(number.checked_sub(1)?)?.trim_end();
    // A long line may be a whole file of JSON, Secrets included.
    (line.len() < 400).then(|| (number, line.to_owned()))
}

/// Without the characters that would steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(
        |character: char| character.is_control() && !matches!(character, '\n' | '\t'),
        " ",
    )
}
