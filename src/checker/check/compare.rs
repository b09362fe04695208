//! Sorts findings into new and old against the base, and merges those of several profiles.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::inspect::Inspection;
use super::plan::Target;
use super::{grants, misfit};
use crate::checker::needs::Unchecked;
use crate::checker::package::Failure;
use crate::checker::report::UNKNOWN_CHANGES;
use crate::checker::report::{Finding, Report, Severity};

/// What is known of a target at the base.
pub enum Base {
    /// The check has no base.
    Absent,
    Inspected(Inspection),
    /// Why it could not be checked, and what its code lacks under the change's chart.
    Broken(Failure, Option<Inspection>),
}

pub fn add(report: &mut Report, target: &Target, mut head: Inspection, base: Base) {
    let old = match &base {
        Base::Inspected(old) | Base::Broken(_, Some(old)) => &old.findings[..],
        _ => &[],
    };
    misfit::doubt(&mut head, matches!(base, Base::Inspected(_)).then_some(old));
    let mut worst = HashMap::new();
    for finding in old {
        let severity = worst.entry(finding.identity()).or_insert(finding.severity);
        *severity = finding.severity.max(*severity);
    }
    for mut finding in head.findings {
        // A finding that the change makes more certain is the change's.
        let is_old = worst
            .get(&finding.identity())
            .is_some_and(|severity| *severity >= finding.severity);
        finding.chart = Some(target.chart.clone());
        finding.profiles = vec![target.profile.clone()];
        match (&base, is_old) {
            (Base::Inspected(_), true) => report.existing.push(finding),
            (Base::Broken(..), true) | (Base::Broken(_, None), _) => {
                finding.severity = finding.severity.min(Severity::Warning);
                finding.message +=
                    " The base could not be checked, so this may be older than the change.";
                report.findings.push(finding);
            }
            _ => report.findings.push(finding),
        }
    }
    match base {
        Base::Absent => {}
        Base::Inspected(old) => report
            .changes
            .extend(grants::changes(&old.held, &head.held)),
        Base::Broken(failure, _) => report.unchecked.push(Unchecked {
            what: format!("{UNKNOWN_CHANGES} in `{}`", target.chart),
            why: format!("at the base, {failure}"),
        }),
    }
    report.unchecked.extend(head.unchecked);
    report.grants.extend(head.grants);
    report.coverage.extend(head.coverage);
    report.installers.extend(head.installers);
}

/// Orders the report, and leaves each thing in it once.
pub fn finish(report: &mut Report) {
    merge(&mut report.findings);
    merge(&mut report.existing);
    report
        .changes
        .sort_by(|a, b| grants::order(a).cmp(&grants::order(b)));
    report.changes.dedup();
    grants::merge(&mut report.grants);
    report.coverage.sort();
    // One program can be started in several ways, whose calls overlap.
    report.coverage.dedup_by(|later, kept| {
        let is_same = (&later.account, &later.package) == (&kept.account, &kept.package);
        if is_same {
            kept.resolved = kept.resolved.max(later.resolved);
            kept.unresolved = kept.unresolved.max(later.unresolved);
        }
        is_same
    });
    let mut seen = HashSet::new();
    report
        .unchecked
        .retain(|it| seen.insert((it.what.clone(), it.why.clone())));
}

fn merge(findings: &mut Vec<Finding>) {
    let order = |a: &Finding, b: &Finding| {
        let [a, b] = [a, b].map(|it| {
            (
                Reverse(it.severity),
                &it.chart,
                it.identity(),
                &it.scope,
                &it.namespace,
                &it.name,
            )
        });
        a.cmp(&b)
    };
    findings.sort_by(order);
    findings.dedup_by(|later, kept| {
        let same =
            order(later, kept).is_eq() && (later.verb.is_some() || later.message == kept.message);
        if same {
            later
                .profiles
                .retain(|profile| !kept.profiles.contains(profile));
            kept.profiles.append(&mut later.profiles);
            later
                .evidence
                .retain(|location| !kept.evidence.contains(location));
            kept.evidence.append(&mut later.evidence);
        }
        same
    });
}
