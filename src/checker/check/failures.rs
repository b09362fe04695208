//! Decides whether something that could not be loaded prevents a verdict, or is only unchecked.

use super::inspect::BaseInspection;
use super::load::{BaseObjects, Loaded, LoadedTarget, Objects};
use super::request::Input;
use super::target::{Origin, Target};
use crate::checker::package::{Assumption, AssumptionKind, Failure};
use crate::checker::report::{Assumed, DEFAULT_PROFILE, Report};
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// The failure of a package that the check can do without. Either we refuse to render it, or nobody
/// named it and the change did not break it. A chart is only skipped if there is another package.
pub fn skippable<'a>(target: &'a LoadedTarget<'_>, all: &Loaded<'_>) -> Option<&'a Failure> {
    let rendered_before = matches!(target.base, BaseObjects::Loaded(_));
    let has_another = all.targets.iter().any(|other| other.head.is_ok());
    let package = &target.target.package;
    let is_optional = has_another || !package.is_chart() || package.checkout().is_some();
    if target.is_refused || (target.target.is_discovered && !rendered_before && is_optional) {
        return target.head.as_ref().err();
    }
    None
}

pub fn add_skipped(
    report: &mut Report,
    input: &Input<'_>,
    loaded: &LoadedTarget<'_>,
    failure: &Failure,
) {
    let target = loaded.target;
    let name = target.package.name();
    let mut why = failure.to_string();
    if target.is_discovered && target.package.checkout().is_none() {
        why += "\nTo leave it out, name the other charts with `--chart`, or `[[chart]]` in the settings.";
    }
    report.unchecked.push(Unchecked {
        in_base: matches!(loaded.base, BaseObjects::Failed(_)),
        lost: matches!(loaded.base, BaseObjects::Loaded(_)),
        ..Unchecked::new(UncheckedKind::Package, format!("`{name}`"), why)
    });
    // Otherwise a change could add permissions unseen, in a chart that only renders elsewhere.
    if let Some(base) = input.base
        && target.package.checkout().is_none()
        && target.package.differs_between(input.head, base)
    {
        report.unchecked.push(Unchecked::new(
            UncheckedKind::Changes,
            format!("what this change does to the permissions in `{name}`"),
            "it does not render",
        ));
    }
}

pub fn add_foreign(report: &mut Report, loaded: &LoadedTarget<'_>) {
    let what = format!("`{}`", loaded.target.package.name());
    let why = "it seems to run no program of this repository";
    report.unchecked.push(Unchecked {
        in_base: matches!(loaded.base, BaseObjects::Loaded(_)),
        ..Unchecked::new(UncheckedKind::OtherPackage, what, why)
    });
}

/// Adds what a target that did load was loaded without, and what was assumed for it.
pub fn add_shortcomings(report: &mut Report, loaded: &LoadedTarget<'_>) {
    let (target, Ok(head)) = (loaded.target, &loaded.head) else {
        return;
    };
    for part in &head.unread {
        if part.is_missing || target.origin == Origin::RedefinedByChange {
            let in_base = match &loaded.base {
                BaseObjects::Loaded(base) => base.unread.iter().any(|old| old.what == part.what),
                _ => false,
            };
            report.unchecked.push(Unchecked {
                in_base,
                lost: !in_base && matches!(loaded.base, BaseObjects::Loaded(_)),
                ..Unchecked::new(part.kind, &part.what, part.failure.to_string())
            });
        } else {
            refuse(report, target, part.failure.clone());
        }
    }
    for assumption in &head.rendered.assumptions {
        let assumed = Assumed {
            chart: target.package.name(),
            assumption: assumption.clone(),
        };
        if !report.assumed.contains(&assumed) {
            report.assumed.push(assumed);
        }
    }
    // A profile that only the base has may lack a value that the head's settings give.
    if let (Origin::Head, BaseObjects::Loaded(base)) = (target.origin, &loaded.base) {
        for assumption in newly_assumed_values(head, base) {
            refuse(report, target, broken_by_change(assumption));
        }
    }
}

fn newly_assumed_values<'a>(head: &'a Objects, base: &Objects) -> Vec<&'a Assumption> {
    let before = &base.rendered.assumptions;
    // There is no telling which values of a whole file were needed.
    if before.iter().any(|old| old.kind == AssumptionKind::CiFile) {
        return Vec::new();
    }
    let mut new: Vec<_> = head.rendered.assumptions.iter().collect();
    new.retain(|assumption| {
        assumption.kind.is_about_values() && before.iter().all(|old| old.name != assumption.name)
    });
    new
}

fn broken_by_change(assumption: &Assumption) -> Failure {
    Failure {
        message: format!(
            "this change breaks the chart: it now renders only with {assumption}. Add a default to \
             `values.yaml` or, if users must choose, give the check a value with {}",
            assumption.kind.options()
        ),
        location: assumption.location.clone(),
    }
}

pub fn add_failure(report: &mut Report, target: &Target, failure: Failure, base: &BaseInspection) {
    let prevents_verdict = match target.origin {
        Origin::Head => true,
        // Otherwise a change could hide a profile's findings by removing the profile and breaking it.
        Origin::RemovedByChange => !matches!(base, BaseInspection::Failed { .. }),
        // A change may rename a value, after which the profile's old values no longer render.
        Origin::RedefinedByChange => false,
    };
    let (package, profile) = (target.package.name(), &target.profile);
    if !prevents_verdict {
        report.unchecked.push(Unchecked::new(
            UncheckedKind::Package,
            format!("`{package}` under the profile `{profile}`"),
            failure.to_string(),
        ));
        return;
    }
    refuse(report, target, failure);
}

fn refuse(report: &mut Report, target: &Target, mut failure: Failure) {
    let profile = &target.profile;
    // A profile that fails just as the default one does adds nothing.
    if report.failures.contains(&failure) {
        return;
    }
    if profile != DEFAULT_PROFILE {
        failure.message = format!("under the profile `{profile}`, {}", failure.message);
    }
    report.failures.push(failure);
}
