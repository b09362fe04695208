//! Joins the findings, and the changes, that differ only in their verb. People read those as one.

use std::collections::HashMap;

use super::across::{VerbGroup, join_across_packages};
use crate::checker::grants::{Holder, Target};
use crate::checker::report::{Change, ChangeKind, Finding, Severity};
use crate::checker::rules::Rule;

/// What findings must have in common to be shown as one.
#[derive(PartialEq, Eq, Hash)]
struct GroupKey<'a> {
    rule: Rule,
    severity: Severity,
    target: Target<'a>,
    detail: &'a str,
    fix: Option<&'a str>,
    chart: Option<&'a str>,
    profiles: &'a [String],
}

impl<'a> GroupKey<'a> {
    /// `None` for a finding that is always shown alone.
    fn of(finding: &'a Finding) -> Option<Self> {
        Some(Self {
            rule: finding.rule,
            severity: finding.severity,
            target: finding.about.access()?.target(),
            detail: &finding.detail,
            fix: finding.fix.as_ref().map(|fix| fix.text.as_str()),
            chart: finding.chart.as_deref(),
            profiles: &finding.profiles,
        })
    }
}

/// One finding for each group, whose title has all the group's verbs. A gap that several packages
/// have is there once.
pub fn group_findings(findings: &[Finding]) -> Vec<Finding> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    let mut positions: HashMap<GroupKey<'_>, usize> = HashMap::new();
    for finding in findings {
        let key = GroupKey::of(finding);
        if let Some(key) = key {
            if let Some(&position) = positions.get(&key) {
                groups[position].push(finding);
                continue;
            }
            positions.insert(key, groups.len());
        }
        groups.push(vec![finding]);
    }
    join_across_packages(groups.iter().map(|group| join(group)).collect())
}

fn join(group: &[&Finding]) -> VerbGroup {
    let mut joined = group[0].clone();
    let verbs: Vec<_> = group
        .iter()
        .filter_map(|finding| finding.about.verb())
        .collect();
    joined.title = joined.title_with_verbs(&verbs);
    for finding in &group[1..] {
        joined.add_doubts(finding.doubts);
        for location in &finding.evidence {
            if !joined.evidence.contains(location) {
                joined.evidence.push(location.clone());
            }
        }
    }
    VerbGroup {
        finding: joined,
        verbs: verbs.into_iter().map(str::to_owned).collect(),
    }
}

/// Whether this is one of the notes that come in large numbers, and so get only one line each.
pub fn is_minor(finding: &Finding) -> bool {
    finding.severity == Severity::Note
        && matches!(finding.rule, Rule::UnusedGrant | Rule::MarkerDrift)
}

/// The changes to one resource, as a table shows them.
pub struct ChangeRow<'a> {
    pub kind: ChangeKind,
    pub holder: &'a Holder,
    pub verbs: String,
    /// With its group and name.
    pub resource: String,
    pub namespace: Option<&'a str>,
    pub danger: Option<&'a str>,
}

/// The dangerous rows come first.
pub fn change_rows(changes: &[Change]) -> Vec<ChangeRow<'_>> {
    let share_row =
        |a: &Change, b: &Change| a.kind == b.kind && a.access.target() == b.access.target();
    let mut rows: Vec<_> = changes.chunk_by(share_row).map(change_row).collect();
    rows.sort_by_key(|row| row.danger.is_none());
    rows
}

fn change_row(changes: &[Change]) -> ChangeRow<'_> {
    let first = &changes[0];
    let target = first.access.target();
    let mut resource = target.resource.to_owned();
    if let Some(group) = target.group
        && !group.is_empty()
    {
        resource += &format!(" ({group})");
    }
    if let Some(name) = target.name {
        resource += &format!(" named {name}");
    }
    let verbs: Vec<_> = changes
        .iter()
        .map(|change| change.access.action.verb())
        .collect();
    ChangeRow {
        kind: first.kind,
        holder: target.holder,
        verbs: verbs.join(", "),
        resource,
        namespace: first.access.namespace(),
        danger: changes.iter().find_map(|change| change.danger.as_deref()),
    }
}
