//! Joins the findings that several packages have for the same line of code. People fix those as one.

use std::collections::HashMap;

use crate::checker::needs::Doubt;
use crate::checker::report::Finding;
use crate::checker::rules::{Fix, Rule};
use crate::checker::source::Location;

/// One finding, or several of one package that differ only in their verb.
pub struct VerbGroup {
    pub finding: Finding,
    pub verbs: Vec<String>,
}

/// What makes the findings of two packages one gap. Their accounts may have different names.
#[derive(PartialEq, Eq, Hash)]
struct GapKey {
    rule: Rule,
    verbs: Vec<String>,
    /// The group and the resource, or else the title.
    subject: String,
    place: Option<Location>,
}

/// The worst finding of each gap stands for the others, and comes first in `groups`.
pub fn join_across_packages(groups: Vec<VerbGroup>) -> Vec<Finding> {
    let mut joined: Vec<Finding> = Vec::new();
    let mut positions: HashMap<GapKey, Vec<usize>> = HashMap::new();
    for VerbGroup { finding, verbs } in groups {
        let key = GapKey {
            rule: finding.rule,
            verbs,
            subject: match finding.about.resource() {
                Some(resource) => {
                    format!("{} {resource}", finding.about.group().unwrap_or_default())
                }
                None => finding.title.clone(),
            },
            place: finding.evidence.first().cloned(),
        };
        let candidates = positions.entry(key).or_default();
        match candidates
            .iter()
            .find(|position| is_in_other_package(&joined[**position], &finding))
        {
            Some(&position) => absorb(&mut joined[position], finding),
            None => {
                candidates.push(joined.len());
                joined.push(finding);
            }
        }
    }
    joined
}

fn is_in_other_package(kept: &Finding, other: &Finding) -> bool {
    let Some(package) = &other.chart else {
        return false;
    };
    kept.chart != other.chart && !kept.other_packages.contains(package)
}

fn absorb(kept: &mut Finding, other: Finding) {
    kept.other_packages.extend(other.chart);
    // A copy gets its fix when it is next brought up to date.
    if other.doubts.contains(Doubt::LaggingCopy) {
        return;
    }
    if let (Some(fix), Some(another)) = (&kept.fix, &other.fix)
        && !fix.text.contains(&another.text)
    {
        kept.fix = Some(Fix::advice(format!("{}\n{}", fix.text, another.text)));
    }
}
