//! Weighs each package's findings against the repository's other packages.

use super::inspect::{BaseInspection, InspectedTarget};
use super::load::{BaseObjects, Loaded, LoadedTarget, Objects};
use super::plan::Plan;
use crate::checker::needs::Doubt;
use crate::checker::package::{Package, Standing};
use crate::checker::report::Finding;
use crate::checker::rules::Inspection;
use crate::checker::workload::{ImageEvidence, tag_of};

/// `inspected` has one entry for each of `loaded.targets`.
pub fn weigh(loaded: &Loaded<'_>, inspected: &mut [InspectedTarget<'_>]) {
    mark_foreign(inspected);
    let has_main_package = loaded
        .targets
        .iter()
        .zip(&*inspected)
        .any(|(target, inspected)| {
            runs_own_code(inspected)
                && target.target.standing != Standing::Generated
                && !is_pinned(target)
        });
    for index in 0..inspected.len() {
        weigh_narrower_mode(inspected, index);
    }
    for (target, inspected) in loaded.targets.iter().zip(inspected) {
        let is_copy = target.target.standing == Standing::Generated || is_pinned(target);
        inspected.may_lag = is_copy && has_main_package;
        if let Ok(head) = &mut inspected.head
            && inspected.may_lag
        {
            for finding in &mut head.findings {
                finding.add_stated_doubt(Doubt::LaggingCopy);
            }
        }
    }
}

/// Discovery may take in a package that installs other software, such as a database for tests. That
/// shows when another package runs the repository's code, and this one never has.
fn mark_foreign(inspected: &mut [InspectedTarget<'_>]) {
    if !inspected.iter().any(runs_own_code) {
        return;
    }
    for target in inspected {
        let ran_own_code =
            matches!(&target.base, BaseInspection::Inspected(base) if has_own_program(base));
        let is_unproved = target.target.standing != Standing::Main && target.head.is_ok();
        target.is_foreign = is_unproved && !runs_own_code(target) && !ran_own_code;
    }
}

/// A change to the code cannot change a chart in another repository, so it is only warned.
pub fn soften_for_charts_elsewhere(plan: &Plan<'_>, findings: &mut [Finding]) {
    for target in &plan.targets {
        let is_a_gate = plan.input.base.is_none() && !target.is_discovered;
        if target.package.checkout().is_none() || is_a_gate {
            continue;
        }
        let name = Some(target.package.name());
        for finding in findings.iter_mut().filter(|finding| finding.chart == name) {
            finding.add_stated_doubt(Doubt::ChartElsewhere);
        }
    }
}

fn runs_own_code(target: &InspectedTarget<'_>) -> bool {
    target.head.as_ref().is_ok_and(has_own_program)
}

fn has_own_program(inspection: &Inspection) -> bool {
    let mut programs = inspection.coverage.iter();
    programs.any(|program| {
        let has_own_image = matches!(
            program.image_evidence,
            Some(ImageEvidence::Built | ImageEvidence::NamesProject)
        );
        has_own_image || program.confirmed_by.is_some()
    })
}

/// Whether a discovered package installs a release, and not the code beside it. A change cannot
/// soften its own check by pinning the package.
fn is_pinned(loaded: &LoadedTarget<'_>) -> bool {
    let (target, Ok(head)) = (loaded.target, &loaded.head) else {
        return false;
    };
    if target.standing == Standing::Main {
        return false;
    }
    // A bundle's image names the last release even while its rules follow the code.
    if let Package::Bundle(bundle) = &target.package {
        return bundle.is_newest_version();
    }
    let was_unpinned = matches!(&loaded.base, BaseObjects::Loaded(base) if !runs_releases(base));
    runs_releases(head) && !was_unpinned
}

/// Whether every image has a tag such as `v1.2.3`.
fn runs_releases(objects: &Objects) -> bool {
    let workloads = objects.rendered.manifests.workloads.iter();
    workloads
        .flat_map(|workload| &workload.containers)
        .all(|container| {
            let version = tag_of(&container.image)
                .unwrap_or_default()
                .trim_start_matches('v');
            version.starts_with(|first: char| first.is_ascii_digit()) && version.contains('.')
        })
}

/// A gap that a bundle has in its default install mode too is the same finding. Any other may be in
/// code that only runs when the operator watches all namespaces.
fn weigh_narrower_mode(inspected: &mut [InspectedTarget<'_>], index: usize) {
    let target = inspected[index].target;
    if target.install.olm_mode.is_none() {
        return;
    }
    let default = inspected.iter().find(|other| {
        other.target.package == target.package && other.target.install.olm_mode.is_none()
    });
    let in_default: Vec<Finding> = match default.map(|default| &default.head) {
        Some(Ok(head)) => head.findings.clone(),
        _ => return,
    };
    let InspectedTarget {
        head: Ok(head),
        base,
        ..
    } = &mut inspected[index]
    else {
        return;
    };
    for finding in &mut head.findings {
        match in_default
            .iter()
            .find(|same| same.identity() == finding.identity())
        {
            Some(same) => *finding = same.clone(),
            None if was_granted(finding, base) => {}
            None => finding.add_stated_doubt(Doubt::NarrowerInstallMode),
        }
    }
}

pub fn was_granted(finding: &Finding, base: &BaseInspection) -> bool {
    match (finding.about.access(), base) {
        (Some(access), BaseInspection::Inspected(Inspection { held, .. })) => held.allows(access),
        _ => false,
    }
}
