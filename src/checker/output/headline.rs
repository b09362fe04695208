//! The verdict in one line: the last line of the text, a check run's title, and a commit's status.

use super::groups::{change_rows, group_findings};
use super::wording::counted;
use crate::checker::report::{FailOn, Report, Severity};
use crate::checker::settings;
use crate::checker::unchecked::UncheckedKind;

/// GitHub's limit for the description of a status.
const MAX_CHARS: usize = 140;
/// The most things that a headline names as not checked.
const MAX_NAMED: usize = 3;
const MAX_NAME_CHARS: usize = 70;
const SHORT_ADVICE: &str = " (use `runs` for Go, `[[need]]` for other code)";

/// As in "2 errors, 1 warning; not checked: the account `ops/sidecar`".
pub fn headline(report: &Report) -> String {
    let start = counts(report) + &caution_clause(report);
    let unchecked = unchecked_clause(report, MAX_CHARS.saturating_sub(start.len()));
    (start + &unchecked).chars().take(MAX_CHARS).collect()
}

/// The headline with the charts' names, for a terminal.
pub fn headline_with_charts(report: &Report) -> String {
    let mut line = counts(report);
    let charts = report.charts.join(", ");
    if !charts.is_empty() && charts != "." {
        line += &format!(" in {charts}");
    }
    line + &caution_clause(report) + &unchecked_clause(report, MAX_CHARS)
}

/// What a reviewer should know about a change although it is no finding. Empty if there is nothing.
fn caution_clause(report: &Report) -> String {
    let mut cautions = Vec::new();
    if report.loses_coverage() {
        cautions.push("loses coverage".to_owned());
    }
    let waivers = report.new_waivers.len();
    if waivers > 0 {
        cautions.push(format!("adds {}", counted(waivers, "waiver")));
    }
    let rows = change_rows(&report.changes);
    let risks = rows.iter().filter(|row| row.danger.is_some()).count();
    if risks > 0 {
        cautions.push(format!("gains {}", counted(risks, "risky permission")));
    }
    if cautions.is_empty() {
        return String::new();
    }
    format!("; this change {}", cautions.join(" and "))
}

/// Findings that differ only in their verb are shown as one, and so they count as one.
fn counts(report: &Report) -> String {
    let mut parts = Vec::new();
    if !report.failures.is_empty() {
        parts.push("Could not check".to_owned());
    }
    let shown = group_findings(&report.findings);
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let count = shown
            .iter()
            .filter(|finding| finding.severity == severity)
            .count();
        if count > 0 {
            parts.push(counted(count, severity.as_str()));
        }
    }
    if !parts.is_empty() {
        parts.join(", ")
    } else if report.charts.is_empty() {
        "No chart to check".to_owned()
    } else if !caution_clause(report).is_empty() {
        "No errors".to_owned()
    } else if report.existing.is_empty() {
        "No findings".to_owned()
    } else {
        "No new findings".to_owned()
    }
}

/// As much about what was not checked as fits in `max_chars`.
fn unchecked_clause(report: &Report, max_chars: usize) -> String {
    let names = unchecked_names(report);
    if names.is_empty() {
        return String::new();
    }
    let advice = if report.unread.is_empty() {
        ""
    } else {
        SHORT_ADVICE
    };
    for advice in [advice, ""] {
        for named in (1..=names.len().min(MAX_NAMED)).rev() {
            let mut line = format!("; not checked: {}", names[..named].join(", "));
            if named < names.len() {
                line += &format!(" and {} more", names.len() - named);
            }
            line += advice;
            if line.chars().count() <= max_chars {
                return line;
            }
        }
    }
    format!("; {} not checked", counted(names.len(), "part"))
}

/// The larger parts that were not checked: first those that the change loses, then the accounts.
fn unchecked_names(report: &Report) -> Vec<String> {
    let mut names = Vec::new();
    for unchecked in &report.unchecked {
        if unchecked.lost && belongs_in_headline(unchecked.kind) {
            names.push(unchecked.what.clone());
        }
    }
    for unread in &report.unread {
        if unread.has_workload {
            names.push(format!("a workload of `{}`", unread.account));
        } else {
            names.push(format!("the account `{}`", unread.account));
        }
    }
    for unchecked in &report.unchecked {
        if !unchecked.lost && belongs_in_headline(unchecked.kind) {
            names.push(unchecked.what.clone());
        }
    }
    names.dedup();
    names.iter().map(|name| on_one_short_line(name)).collect()
}

fn belongs_in_headline(kind: UncheckedKind) -> bool {
    // These are named through `Report::unread`.
    let is_about_account = matches!(kind, UncheckedKind::Container | UncheckedKind::BoundAccount);
    // Most programs have a few of these, and the summary of the coverage counts them.
    let is_small = matches!(
        kind,
        UncheckedKind::Call
            | UncheckedKind::Library
            | UncheckedKind::OtherPackage
            | UncheckedKind::Version
            | UncheckedKind::Limit
    );
    !is_about_account && !is_small && kind != UncheckedKind::Other
}

fn on_one_short_line(name: &str) -> String {
    let name = name.replace(char::is_control, " ");
    if name.chars().count() <= MAX_NAME_CHARS {
        return name;
    }
    let start: String = name.replace('`', "").chars().take(MAX_NAME_CHARS).collect();
    start + "…"
}

/// How to get the unread accounts checked. `None` if there are none.
pub fn advice_for_unread(report: &Report) -> Option<String> {
    let account = &report.unread.first()?.account;
    Some(format!(
        "To cover an account, name its Go program with `--runs {account}=PACKAGE`, or with `runs` \
         in `{}`. For code in another language, list its needs there with `[[need]]`, or give \
         a test run's `--audit-log`.",
        settings::FILE
    ))
}

/// Why a check without errors fails. `None` for any other check.
pub fn reason_for_strict_failure(report: &Report) -> Option<&'static str> {
    if !report.fails_without_errors() {
        return None;
    }
    if report.fail_on == FailOn::Warning {
        return Some("The check is set to fail on warnings.");
    }
    Some("The check is set to fail on warnings, and on whatever could not be checked.")
}
