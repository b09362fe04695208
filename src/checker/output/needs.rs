//! Each account's needs, as a list.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::wording::{assumptions, coverage_summary, printable};
use crate::checker::confidence::Certainty;
use crate::checker::grants::Access;
use crate::checker::needs::{CauseKind, Need, Scope};
use crate::checker::rbac::{Account, Permission};
use crate::checker::report::Report;

/// What makes the needs of several lines one entry in the list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct NeedKey<'a> {
    pub account: &'a Account,
    pub permission: &'a Permission,
    pub scope: &'a Scope,
    pub name: Option<&'a str>,
}

/// The lines that have each need, the most certain first.
pub fn group_needs(needs: &[Need]) -> BTreeMap<NeedKey<'_>, Vec<&Need>> {
    let mut calls_in_unknown_namespace = BTreeSet::new();
    for need in needs {
        if need.scope == Scope::Unknown {
            calls_in_unknown_namespace.insert((&need.account, &need.permission, &need.location));
        }
    }

    let mut groups: BTreeMap<NeedKey<'_>, Vec<&Need>> = BTreeMap::new();
    for need in needs {
        // Such a call is also reported as a guess that it is cluster-wide. One entry is enough.
        let is_second_guess = need.scope == Scope::Cluster
            && need.certainty() != Certainty::Certain
            && calls_in_unknown_namespace.contains(&(
                &need.account,
                &need.permission,
                &need.location,
            ));
        // A marker asks for a permission, but does not show that the code uses it.
        if is_second_guess || need.cause.kind() == CauseKind::Marker {
            continue;
        }
        let key = NeedKey {
            account: &need.account,
            permission: &need.permission,
            scope: &need.scope,
            name: need.name.as_deref(),
        };
        groups.entry(key).or_default().push(need);
    }
    for group in groups.values_mut() {
        group.sort_by_key(|need| (Reverse(need.certainty()), &need.location));
        group.dedup_by_key(|need| &need.location);
    }
    groups
}

/// The requests in an audit log that the analysis of the account's Go code did not find.
fn unpredicted<'a>(report: &Report, needs: &'a [Need]) -> Vec<&'a Need> {
    let mut known = BTreeSet::new();
    for need in needs {
        // Every kind before this one comes from what the containers run.
        if need.cause.kind() < CauseKind::Observed {
            known.insert((&need.account, &need.permission));
        }
    }
    let mut unpredicted = Vec::new();
    for need in needs {
        if need.cause.kind() == CauseKind::Observed
            && report
                .coverage
                .iter()
                .any(|program| program.account == need.account)
            && known.insert((&need.account, &need.permission))
        {
            unpredicted.push(need);
        }
    }
    unpredicted
}

pub fn needs_as_json(report: &Report, needs: &[Need]) -> Value {
    let groups = group_needs(needs);
    let entries: Vec<_> = groups.values().map(|group| json_entry(group)).collect();
    let unpredicted = unpredicted(report, needs).into_iter();
    let unpredicted: Vec<_> = unpredicted.map(|need| json_entry(&[need])).collect();
    json!({
        "needs": entries,
        "unpredicted": unpredicted,
        "coverage": report.coverage,
        "unchecked": report.unchecked,
        "assumed": report.assumed,
    })
}

fn json_entry(group: &[&Need]) -> Value {
    let mut evidence = Vec::new();
    for need in group {
        evidence.push(json!({
            "path": need.location.path,
            "line": need.location.line,
            "reason": need.cause.to_string(),
            "call_path": need.call_path,
        }));
    }
    let best = group[0];
    let (scope, namespace) = best.scope.parts();
    json!({
        "account": best.account.user_name(),
        "verb": best.permission.verb,
        "group": best.permission.group,
        "resource": best.permission.resource,
        "scope": scope,
        "namespace": namespace,
        "name": best.name,
        "certainty": best.certainty().name(),
        "doubts": best.doubts.names(),
        "evidence": evidence,
    })
}

/// With `verbose`, it shows every line that has a need, with its doubts and call path.
pub fn needs_as_text(report: &Report, needs: &[Need], verbose: bool) -> String {
    let mut by_account: BTreeMap<&Account, String> = BTreeMap::new();
    for (key, group) in group_needs(needs) {
        let text = by_account.entry(key.account).or_default();
        *text += &text_entry(&group, verbose);
    }

    let mut out = String::new();
    for (account, entries) in &by_account {
        out += &format!("{account}\n{entries}\n");
    }
    if by_account.is_empty() {
        out += "Found no needs.\n\n";
    }
    let unpredicted = unpredicted(report, needs);
    if !unpredicted.is_empty() {
        out += "Observed, but not found in the Go code:\n";
        for need in unpredicted {
            let access = Access::of_need(need).describe().replace('`', "");
            out += &format!("  {}: {access}\n", need.account);
        }
        out += "\n";
    }
    for limit in limits(report) {
        out += &format!("{limit}\n");
    }
    printable(&out)
}

fn text_entry(group: &[&Need], verbose: bool) -> String {
    let best = group[0];
    let mut text = format!("  {}", Access::of_need(best).describe().replace('`', ""));
    if best.certainty() != Certainty::Certain {
        text += &format!(" [{}]", best.certainty().name());
    }
    text += "\n";

    if !verbose {
        text += &format!("      {}: {}", best.location, best.cause);
        if group.len() > 1 {
            text += &format!(" (and {} more)", group.len() - 1);
        }
        return text + "\n";
    }
    for need in group {
        text += &format!("      {}: {}\n", need.location, need.cause);
        for doubt in need.doubts.iter() {
            text += &format!("        doubt[{}]: {}\n", doubt.name(), doubt.sentence());
        }
        if !need.call_path.is_empty() {
            text += &format!("        reached by {}\n", need.call_path.join(" > "));
        }
    }
    text
}

/// One line for each thing that was assumed or not understood, so that nobody takes the list for complete.
pub fn limits(report: &Report) -> Vec<String> {
    let mut lines = assumptions(report);
    for unchecked in &report.unchecked {
        lines.push(format!("Not checked: {unchecked}").replace('\n', " "));
    }
    lines.extend(coverage_summary(report));
    lines
}
