//! That a discovered package is in use is a guess: many repositories keep a scaffold that nobody
//! installs, or an overlay that is only a part. So beside the package that leads, another fails the
//! check only with some further evidence.

use std::mem::discriminant;

use super::across::was_granted;
use super::drift::GrantedElsewhere;
use super::inspect::{BaseInspection, InspectedTarget};
use super::target::Target;
use crate::checker::grants::{Held, Holder};
use crate::checker::needs::Doubt;
use crate::checker::package::{Package, Standing};
use crate::checker::report::{Finding, Severity};

pub fn weigh(inspected: &mut [InspectedTarget<'_>], granted_elsewhere: &GrantedElsewhere) {
    let mut checked: Vec<&InspectedTarget<'_>> = inspected.iter().collect();
    checked.retain(|target| target.head.is_ok() && !target.is_foreign);
    let Some(lead) = checked.iter().min_by_key(|target| rank(target)) else {
        return;
    };
    let lead_package = &lead.target.package;
    let mut lead_errors = lead
        .head
        .iter()
        .flat_map(|head| head.findings.clone())
        .collect::<Vec<_>>();
    lead_errors.retain(|finding| finding.severity == Severity::Error);
    let packages: Vec<&Package> = checked
        .iter()
        .map(|target| &target.target.package)
        .collect();

    for (target_index, inspected) in inspected.iter_mut().enumerate() {
        let (target, base) = (inspected.target, &inspected.base);
        let is_chosen = !target.is_discovered || is_main_chart(target);
        if is_chosen || target.package == *lead_package || is_kept_sound(base) {
            continue;
        }
        let first_of_kind = packages
            .iter()
            .find(|other| discriminant(**other) == discriminant(&target.package));
        let is_first_of_kind = first_of_kind == Some(&&target.package);
        let Ok(head) = &mut inspected.head else {
            continue;
        };
        for (index, finding) in head.findings.iter_mut().enumerate() {
            let is_confirmed = granted_elsewhere.contains(target_index, index)
                || lead_errors.iter().any(|error| is_same_gap(error, finding));
            let may_be_in_use = is_first_of_kind && !is_about_unbound_account(finding, &head.held);
            let is_proved = (may_be_in_use && is_confirmed) || was_granted(finding, base);
            if !is_proved {
                finding.add_stated_doubt(Doubt::UnprovedPackage);
            }
        }
    }
}

fn is_main_chart(target: &Target) -> bool {
    target.package.is_chart() && target.standing == Standing::Main
}

/// The lowest is what users most likely install.
fn rank(inspected: &InspectedTarget<'_>) -> u8 {
    let target = inspected.target;
    match &target.package {
        _ if target.package.checkout().is_some() || inspected.may_lag => 4,
        _ if is_main_chart(target) => 0,
        // Somebody keeps it by hand, although kubebuilder's scaffold could have generated it.
        Package::Bundle(_) if target.standing != Standing::Generated => 1,
        Package::Kustomize(_) => 2,
        _ => 3,
    }
}

/// A package that has no errors at the base is being kept up with the code.
fn is_kept_sound(base: &BaseInspection) -> bool {
    let BaseInspection::Inspected(base) = base else {
        return false;
    };
    let has_errors = base
        .findings
        .iter()
        .any(|finding| finding.severity == Severity::Error);
    !base.coverage.is_empty() && !has_errors
}

/// A package that gives its account no rule at all has never worked, so nobody installs it.
fn is_about_unbound_account(finding: &Finding, held: &Held) -> bool {
    match finding.about.holder() {
        Some(Holder::Account(account)) => !held.includes(account),
        _ => false,
    }
}

fn is_same_gap(one: &Finding, other: &Finding) -> bool {
    match (one.about.access(), other.about.access()) {
        (Some(one), Some(other)) => one.action == other.action,
        _ => false,
    }
}
