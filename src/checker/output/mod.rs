//! A report, for people and for other programs.

mod annotations;
mod markdown;
mod needs;
mod sarif;
mod text;

use std::collections::HashMap;

pub use annotations::{annotations, workflow_commands};
pub use markdown::markdown;
pub use needs::{needs_as_json, needs_as_roles, needs_as_text};
pub use sarif::sarif;
pub use text::{printable, text};

use crate::checker::rbac::Account;
use crate::checker::report::{Change, DEFAULT_PROFILE, Finding, Report, Severity};
use crate::checker::rules::{MARKER_DRIFT, UNUSED_GRANT};

/// The verdict in a few words, as in "2 errors, 1 warning".
pub fn headline(report: &Report) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| (report.count(severity), severity.as_str()))
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count, noun));
    let parts: Vec<_> = (!report.failures.is_empty())
        .then(|| "Could not check".to_owned())
        .into_iter()
        .chain(counts)
        .collect();
    match () {
        _ if !parts.is_empty() => parts.join(", "),
        _ if report.charts.is_empty() => "No chart to check".to_owned(),
        _ if !report.existing.is_empty() => "No new findings".to_owned(),
        _ => "No findings".to_owned(),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Joins findings that differ only in their verb, since people read those as one.
fn grouped(findings: &[Finding]) -> Vec<Finding> {
    let mut groups: Vec<(Finding, Vec<String>)> = Vec::new();
    let mut index = HashMap::new();
    for finding in findings {
        let verb = finding
            .verb
            .as_ref()
            .map(|verb| format!("`{verb}`"))
            .unwrap_or_default();
        let rest = finding.message.replacen(&verb, "", 1);
        let key = (
            &finding.rule,
            finding.severity.as_str(),
            &finding.chart,
            &finding.profiles,
            &finding.fix,
            rest,
        );
        let at = *index.entry(key).or_insert(groups.len());
        match groups.get_mut(at) {
            None => groups.push((finding.clone(), vec![verb])),
            Some((group, verbs)) => {
                verbs.push(verb);
                let more: Vec<_> = finding
                    .evidence
                    .iter()
                    .filter(|it| !group.evidence.contains(it))
                    .cloned()
                    .collect();
                group.evidence.extend(more);
            }
        }
    }
    let join = |(group, verbs): (Finding, Vec<String>)| match verbs.split_last() {
        Some((last, others)) if !others.is_empty() && !last.is_empty() => {
            let message =
                group
                    .message
                    .replacen(&verbs[0], &format!("{} and {last}", others.join(", ")), 1);
            Finding { message, ..group }
        }
        _ => group,
    };
    groups.into_iter().map(join).collect()
}

/// Advice that can run long, and so gets a line each where other findings get a paragraph.
fn is_minor(finding: &Finding) -> bool {
    finding.severity == Severity::Note
        && [UNUSED_GRANT, MARKER_DRIFT].contains(&finding.rule.as_str())
}

/// A message's first sentence, and the rest.
fn title_and_detail(message: &str) -> (&str, &str) {
    message
        .split_once(". ")
        .unwrap_or((message.trim_end_matches('.'), ""))
}

/// Which chart and profiles a finding is for, where the report leaves any doubt.
fn applies_to(report: &Report, finding: &Finding) -> Option<String> {
    let chart = finding
        .chart
        .as_ref()
        .filter(|_| report.charts.len() > 1)
        .map(|chart| format!("chart `{chart}`"));
    let profiles = (!finding.profiles.is_empty() && finding.profiles != [DEFAULT_PROFILE])
        .then(|| format!("profile `{}`", finding.profiles.join("`, `")));
    Some(
        chart
            .into_iter()
            .chain(profiles)
            .collect::<Vec<_>>()
            .join(", "),
    )
    .filter(|text| !text.is_empty())
}

/// Changes to one resource, as a table shows them.
struct ChangeRow<'a> {
    first: &'a Change,
    account: String,
    verbs: String,
    resource: String,
    place: &'a str,
}

/// The dangerous come first.
fn change_rows(changes: &[Change]) -> Vec<ChangeRow<'_>> {
    let together = |a: &Change, b: &Change| {
        Change {
            verb: b.verb.clone(),
            danger: b.danger.clone(),
            ..a.clone()
        } == *b
    };
    let mut rows: Vec<_> = (changes.chunk_by(together))
        .map(|changes| {
            let first = changes
                .iter()
                .find(|change| change.danger.is_some())
                .unwrap_or(&changes[0]);
            let group = first
                .group
                .as_ref()
                .filter(|it| !it.is_empty())
                .map(|group| format!(" ({group})"));
            let name = first.name.as_ref().map(|name| format!(" named {name}"));
            ChangeRow {
                first,
                account: Account::from_user_name(&first.account)
                    .map_or(first.account.clone(), |it| it.to_string()),
                verbs: changes
                    .iter()
                    .map(|change| change.verb.as_str())
                    .collect::<Vec<_>>()
                    .join(", "),
                resource: format!(
                    "{}{}{}",
                    first.resource,
                    group.unwrap_or_default(),
                    name.unwrap_or_default()
                ),
                place: first.namespace.as_deref().unwrap_or("cluster-wide"),
            }
        })
        .collect();
    rows.sort_by_key(|row| row.first.danger.is_none());
    rows
}

/// How much of the code was understood, if any was read.
fn understood(report: &Report) -> Option<String> {
    let resolved: usize = report.coverage.iter().map(|it| it.resolved).sum();
    let all = resolved
        + report
            .coverage
            .iter()
            .map(|it| it.unresolved)
            .sum::<usize>();
    let programs = counted(report.coverage.len(), "program");
    (!report.coverage.is_empty()).then(|| {
        format!(
            "Understood {resolved} of {} in {programs}.",
            counted(all, "API call")
        )
    })
}

/// A path as part of a URL.
fn encode_path(path: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}

/// All that a finding says, as plain text.
fn in_full(report: &Report, finding: &Finding) -> String {
    let applies = applies_to(report, finding).map(|text| format!("In {text}."));
    let parts = [
        Some(&*finding.message),
        applies.as_deref(),
        finding.fix.as_deref(),
    ];
    parts
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n\n")
        .trim_end()
        .to_owned()
}
