//! Merges what several profiles of a package report.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::Report;
use crate::checker::confidence::Severity;
use crate::checker::grants::Grant;
use crate::checker::needs::Scope;
use crate::checker::needs::go::Coverage;
use crate::checker::rules::{Finding, Identity};
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// For all packages and profiles together.
const MAX_LISTED_PERMISSIONS: usize = 20_000;

impl Report {
    /// Sorts each list, and leaves each thing in it once.
    pub fn sort_and_merge(&mut self) {
        merge_findings(&mut self.findings);
        merge_findings(&mut self.existing);
        self.merge_permissions();
        merge_coverage(&mut self.coverage);
        self.merge_unread();
        let mut seen = HashSet::new();
        self.unchecked
            .retain(|unchecked| seen.insert(unchecked.clone()));
    }

    /// Leaves each grant and each change in its list once, and cuts the lists to a size that can be
    /// stored and shown.
    pub fn merge_permissions(&mut self) {
        merge_grants(&mut self.grants);
        if self.grants.len() > MAX_LISTED_PERMISSIONS {
            self.grants.truncate(MAX_LISTED_PERMISSIONS);
            self.grants_are_cut = true;
        }
        self.changes.sort();
        self.changes.dedup();
        if self.changes.len() > MAX_LISTED_PERMISSIONS {
            self.changes.truncate(MAX_LISTED_PERMISSIONS);
            self.unchecked.push(Unchecked::lost(
                UncheckedKind::Changes,
                "the rest of what this change does to the permissions",
                "it changes too many to list",
            ));
        }
    }

    /// Also lists the accounts without a workload as unchecked. Each of the others is there
    /// already, through its containers.
    fn merge_unread(&mut self) {
        // One package may give a role to an account that a workload of another runs as.
        let mut running = HashSet::new();
        for program in &self.coverage {
            running.insert(program.account.clone());
        }
        for unread in &self.unread {
            if unread.has_workload {
                running.insert(unread.account.clone());
            }
        }
        self.unread
            .retain(|unread| unread.has_workload || !running.contains(&unread.account));
        self.unread.sort();
        self.unread
            .dedup_by(|later, kept| later.account == kept.account);

        for unread in &self.unread {
            if !unread.has_workload {
                let what = format!("the account `{}`", unread.account);
                let why = "it is given a role, but no workload runs as it, so its code is unknown";
                self.unchecked.push(Unchecked {
                    in_base: unread.in_base,
                    ..Unchecked::new(UncheckedKind::BoundAccount, what, why)
                });
            }
        }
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
    let lines = |grant: &Grant| grant.evidence.len() + grant.more_evidence;
    grants.sort_by(|a, b| {
        let most_evidence_first = lines(b).cmp(&lines(a));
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
        kept.limits_reached = kept.limits_reached.max(later.limits_reached);
        kept.dependencies.append(&mut later.dependencies);
        true
    });
}
