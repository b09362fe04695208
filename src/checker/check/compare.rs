//! Stage 4: compares each target's head with its base, and adds the result to the report.

use std::collections::HashMap;

use super::failures;
use super::inspect::{BaseInspection, InspectedTarget};
use super::target::Target;
use crate::checker::grants;
use crate::checker::report::{Finding, Report};
use crate::checker::rules::Inspection;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

pub fn add_to_report(report: &mut Report, inspected: InspectedTarget<'_>) {
    let InspectedTarget {
        target, head, base, ..
    } = inspected;
    let name = target.package.name();
    if !report.charts.contains(&name) {
        report.charts.push(name);
    }
    match head {
        Ok(head) => add_inspection(report, target, head, &base),
        Err(failure) => failures::add_failure(report, target, failure, &base),
    }
}

fn add_inspection(
    report: &mut Report,
    target: &Target,
    mut head: Inspection,
    base: &BaseInspection,
) {
    match base {
        BaseInspection::Inspected(base) => head.doubt_accounts(Some(base)),
        _ => head.doubt_accounts(None),
    }
    let package = target.package.name();
    for finding in &mut head.findings {
        finding.chart = Some(package.clone());
        finding.profiles = vec![target.profile.clone()];
    }

    match base {
        BaseInspection::NoBase => report.findings.extend(head.findings),
        BaseInspection::Inspected(base) => {
            let Split { new, old } = split_by_age(head.findings, &base.findings);
            report.findings.extend(new);
            report.existing.extend(old);
            let changes = grants::changes(&base.held, &head.held);
            report.changes.extend(changes.entries);
            if changes.is_cut {
                report.unchecked.push(Unchecked::lost(
                    UncheckedKind::Changes,
                    format!("the rest of what this change does to the permissions in `{package}`"),
                    "it changes too many to list",
                ));
            }
            for unread in &mut head.unread {
                unread.in_base = base.unread.contains(unread);
            }
        }
        BaseInspection::Failed { failure, old_code } => {
            // Only a finding that the base's code does not have is sure to be the change's.
            let Split {
                new,
                old: may_be_old,
            } = match old_code {
                Some(old_code) => split_by_age(head.findings, &old_code.findings),
                None => Split {
                    new: Vec::new(),
                    old: head.findings,
                },
            };
            report.findings.extend(new);
            for mut finding in may_be_old {
                finding.doubt_age();
                report.findings.push(finding);
            }
            report.unchecked.push(Unchecked::new(
                UncheckedKind::Changes,
                format!("what this change does to the permissions in `{package}`"),
                format!("at the base, {failure}"),
            ));
        }
    }
    report.unchecked.extend(head.unchecked);
    report.grants.extend(head.grants.entries);
    report.grants_are_cut |= head.grants.is_cut;
    report.unread.extend(head.unread);
    report.coverage.extend(head.coverage);
    report.installers.extend(head.installers);
}

struct Split {
    new: Vec<Finding>,
    old: Vec<Finding>,
}

/// A finding is old if the base has it too. One that the change makes more severe is new.
fn split_by_age(head: Vec<Finding>, base: &[Finding]) -> Split {
    let mut worst_in_base = HashMap::new();
    for finding in base {
        let worst = worst_in_base
            .entry(finding.identity())
            .or_insert(finding.severity);
        *worst = finding.severity.max(*worst);
    }
    let (old, new) = head.into_iter().partition(|finding| {
        let worst = worst_in_base.get(&finding.identity());
        worst.is_some_and(|worst| *worst >= finding.severity)
    });
    Split { new, old }
}
