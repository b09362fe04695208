//! Sorts findings into new and old against the base.

use std::collections::HashMap;

use super::plan::Target;
use crate::checker::grants;
use crate::checker::package::Failure;
use crate::checker::report::Report;
use crate::checker::rules::Inspection;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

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
    match &base {
        Base::Inspected(old) => head.doubt_accounts(Some(old)),
        _ => head.doubt_accounts(None),
    }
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
                finding.doubt_age();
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
            kind: UncheckedKind::Changes,
            what: format!(
                "what this change does to the permissions in `{}`",
                target.chart
            ),
            why: format!("at the base, {failure}"),
        }),
    }
    report.unchecked.extend(head.unchecked);
    report.grants.extend(head.grants);
    report.coverage.extend(head.coverage);
    report.installers.extend(head.installers);
}
