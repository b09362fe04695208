//! An RBAC check's report: its findings, what it could not check, and the permissions that changed.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::format::{count, with_code_spans};
use super::status::{Status, Tone};
use super::{links, parts};
use crate::checker::grants::Target;
use crate::checker::needs::Scope;
use crate::checker::report::{Change, ChangeKind, Finding, Severity};
use crate::checker::source::Location;
use crate::service::store::history::checks::{Check, Verdict};
use crate::service::web::api::checks::CheckDetail;
use crate::service::web::request::Viewer;

/// Further source lines are collapsed.
const LINES_SHOWN: usize = 3;

pub fn findings(viewer: &Viewer, detail: &CheckDetail) -> Markup {
    let CheckDetail { check, report } = detail;
    let (notes, errors_and_warnings): (Vec<_>, Vec<_>) = report
        .findings
        .iter()
        .partition(|item| item.severity == Severity::Note);
    html! {
        @for failure in &report.failures {
            div.finding {
                p { (Status(Tone::Warn, "Could not check")) }
                pre { (failure.message) }
                (lines(viewer, check, failure.location.as_slice()))
            }
        }
        @for item in &errors_and_warnings { (finding(viewer, check, item, None)) }
        @for waived in report.waived.iter().filter(|waived| waived.new_waiver) {
            (finding(viewer, check, &waived.finding, Some(&waived.reason)))
        }
        @if check.verdict == Verdict::NothingToCheck { p.empty { "This commit has no chart to check." } }
        @else if report.failures.is_empty() && errors_and_warnings.is_empty() {
            p.empty { "No " @if check.pull_request.is_some() { "new " } "errors or warnings." }
        }
        @if !report.unchecked.is_empty() {
            div.finding {
                p { (Status(Tone::Skip, "Not checked")) }
                ul {
                    @for unchecked in &report.unchecked {
                        li { (with_code_spans(&unchecked.what)) ": " (with_code_spans(&unchecked.why)) }
                    }
                }
            }
        }
        @if !notes.is_empty() {
            details.fold {
                summary { (count(notes.len(), "note")) }
                @for item in &notes { (finding(viewer, check, item, None)) }
            }
        }
        @if !report.existing.is_empty() {
            details.fold {
                summary { (count(report.existing.len(), "finding")) " already on the base branch" }
                @for item in &report.existing { (finding(viewer, check, item, None)) }
            }
        }
        @let waived: Vec<_> = report.waived.iter().filter(|waived| !waived.new_waiver).collect();
        @if !waived.is_empty() {
            details.fold {
                summary { (count(waived.len(), "waived finding")) }
                @for item in waived { (finding(viewer, check, &item.finding, Some(&item.reason))) }
            }
        }
    }
}

fn finding(viewer: &Viewer, check: &Check, finding: &Finding, waiver: Option<&str>) -> Markup {
    let status = match finding.severity {
        _ if waiver.is_some() => Status(Tone::Skip, "Waived"),
        Severity::Error => Status(Tone::Fail, "Error"),
        Severity::Warning => Status(Tone::Warn, "Warning"),
        Severity::Note => Status(Tone::Skip, "Note"),
    };
    html! {
        div.finding {
            p { (status) span.tag { (finding.rule.name()) } }
            p { (with_code_spans(&finding.message())) }
            (lines(viewer, check, &finding.evidence))
            @if let Some(reason) = waiver { p.muted { "The waiver's reason: " (reason) } }
            @else if let Some(fix) = &finding.fix { (parts::copyable(fix.text.trim_end())) }
        }
    }
}

/// Links to lines of the checked commit.
pub fn lines(viewer: &Viewer, check: &Check, locations: &[Location]) -> Markup {
    let (shown, folded) = locations.split_at(locations.len().min(LINES_SHOWN));
    let list = |locations: &[Location]| {
        html! {
            ul.lines { @for location in locations {
                li { a href=(links::source(viewer, &check.repository, &check.commit, location)) { (location) } }
            } }
        }
    };
    html! {
        @if !shown.is_empty() { (list(shown)) }
        @if !folded.is_empty() { details { summary { (folded.len()) " more" } (list(folded)) } }
    }
}

/// The permissions that a check's commit gains or loses against its base.
pub fn changes(detail: &CheckDetail) -> Markup {
    let changes = &detail.report.changes;
    html! {
        @if detail.check.verdict == Verdict::Unchecked {
            p.empty { "The changes are unknown, because the check could not run." }
        }
        @else if !detail.report.knows_changes() {
            p.empty { "This list may be incomplete, because the base branch could not be checked." }
        }
        @else if changes.is_empty() { p.empty { "No account gains or loses a permission." } }
        (change_list(changes))
    }
}

/// Groups the changes by account, and then by resource.
pub fn change_list(changes: &[Change]) -> Markup {
    let mut accounts: BTreeMap<_, BTreeMap<_, Vec<&Change>>> = BTreeMap::new();
    for change in changes {
        let key = (change.kind, change.access.target());
        accounts
            .entry(&change.access.holder)
            .or_default()
            .entry(key)
            .or_default()
            .push(change);
    }
    html! {
        @for (holder, resources) in accounts {
            div.changes {
                h3 { (holder.to_string()) }
                ul { @for changes in resources.values() { (change(changes)) } }
            }
        }
    }
}

fn change(changes: &[&Change]) -> Markup {
    let first = changes[0];
    let mut dangers: Vec<_> = changes
        .iter()
        .filter_map(|change| change.danger.as_deref())
        .collect();
    dangers.dedup();
    html! {
        li {
            @if first.kind == ChangeKind::Added { span.gain { "+ Gains" } } @else { span.loss { "− Loses" } }
            div {
                (target(first.access.target()))
                (verbs(changes.iter().map(|change| change.access.action.verb())))
                @for danger in dangers { p.status.warn { span { (with_code_spans(danger)) } } }
            }
        }
    }
}

/// Lists verbs in the order that is usual in a Role.
pub fn verbs<'a>(verbs: impl Iterator<Item = &'a str>) -> Markup {
    const ORDER: [&str; 7] = [
        "get", "list", "watch", "create", "update", "patch", "delete",
    ];
    let mut verbs: Vec<_> = verbs.collect();
    verbs.sort_by_key(|verb| {
        ORDER
            .iter()
            .position(|known| known == verb)
            .unwrap_or(ORDER.len())
    });
    html! { span.verbs { @for verb in verbs { code { (verb) } " " } } }
}

/// The resource that a permission applies to, and its namespace.
pub fn target(target: Target<'_>) -> Markup {
    let Target {
        group,
        resource,
        scope,
        name,
        ..
    } = target;
    html! {
        div.target {
            code { (resource) }
            p.meta {
                @if let Some(group) = group.filter(|group| !group.is_empty()) { span { (group) } }
                @if let Some(name) = name { span { "named " (name) } }
                span { @if let Scope::Namespace(namespace) = scope { "in " (namespace) } @else { "cluster-wide" } }
            }
        }
    }
}
