//! Merges what several profiles of a package report.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::Report;
use crate::checker::confidence::Severity;
use crate::checker::grants::Grant;
use crate::checker::needs::Scope;
use crate::checker::needs::go::Coverage;
use crate::checker::rules::{Finding, Identity};

impl Report {
    /// Sorts each list, and leaves each thing in it once.
    pub fn sort_and_merge(&mut self) {
        merge_findings(&mut self.findings);
        merge_findings(&mut self.existing);
        self.changes.sort();
        self.changes.dedup();
        merge_grants(&mut self.grants);
        merge_coverage(&mut self.coverage);
        let mut seen = HashSet::new();
        self.unchecked
            .retain(|unchecked| seen.insert(unchecked.clone()));
    }
}

/// The order of findings in a report. Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortKey<'a> {
    worst_first: Reverse<Severity>,
    chart: Option<&'a str>,
    identity: Identity<'a>,
    scope: Option<&'a Scope>,
    name: Option<&'a str>,
}

fn sort_key(finding: &Finding) -> SortKey<'_> {
    SortKey {
        worst_first: Reverse(finding.severity),
        chart: finding.chart.as_deref(),
        identity: finding.identity(),
        scope: finding.about.access().map(|access| &access.scope),
        name: finding.about.name(),
    }
}

fn merge_findings(findings: &mut Vec<Finding>) {
    findings.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
    findings.dedup_by(|later, kept| {
        if !is_same_problem(later, kept) {
            return false;
        }
        append_new(&mut kept.profiles, &later.profiles);
        append_new(&mut kept.evidence, &later.evidence);
        kept.add_doubts(later.doubts);
        true
    });
}

fn is_same_problem(a: &Finding, b: &Finding) -> bool {
    if sort_key(a) != sort_key(b) {
        return false;
    }
    // Without a verb the key is not enough, since one object can have several problems.
    a.about.verb().is_some() || (a.title == b.title && a.detail == b.detail)
}

fn append_new<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}

/// Keeps the copy of each grant that has the most evidence.
fn merge_grants(grants: &mut Vec<Grant>) {
    grants.sort_by(|a, b| {
        let most_evidence_first = b.evidence.len().cmp(&a.evidence.len());
        a.access.cmp(&b.access).then(most_evidence_first)
    });
    grants.dedup_by(|later, kept| later.access == kept.access);
}

/// One program can be started in several ways. Their calls overlap, so the counts are not added.
fn merge_coverage(programs: &mut Vec<Coverage>) {
    programs.sort();
    programs.dedup_by(|later, kept| {
        if later.account != kept.account || later.package != kept.package {
            return false;
        }
        kept.resolved = kept.resolved.max(later.resolved);
        kept.unresolved = kept.unresolved.max(later.unresolved);
        true
    });
}
