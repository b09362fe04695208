//! Merges what several profiles of a package report.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Finding, Report};
use crate::checker::grants;

impl Report {
    /// Orders the report, and leaves each thing in it once.
    pub fn sort_and_merge(&mut self) {
        merge(&mut self.findings);
        merge(&mut self.existing);
        self.changes
            .sort_by(|a, b| grants::order(a).cmp(&grants::order(b)));
        self.changes.dedup();
        grants::merge(&mut self.grants);
        self.coverage.sort();
        // One program can be started in several ways, whose calls overlap.
        self.coverage.dedup_by(|later, kept| {
            let is_same = (&later.account, &later.package) == (&kept.account, &kept.package);
            if is_same {
                kept.resolved = kept.resolved.max(later.resolved);
                kept.unresolved = kept.unresolved.max(later.unresolved);
            }
            is_same
        });
        let mut seen = HashSet::new();
        self.unchecked
            .retain(|it| seen.insert((it.what.clone(), it.why.clone())));
    }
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
