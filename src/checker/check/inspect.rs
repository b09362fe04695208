//! Stage 3: analyses the code that each target runs, and applies the rules, on each side.

use rayon::prelude::*;

use super::inspector::Inspector;
use super::load::{BaseObjects, Loaded, LoadedTarget};
use super::plan::Plan;
use super::sides::Side;
use super::target::Target;
use crate::checker::package::Failure;
use crate::checker::rules::Inspection;

pub struct InspectedTarget<'a> {
    pub target: &'a Target,
    pub head: Result<Inspection, Failure>,
    pub base: BaseInspection,
    /// It was discovered, and turned out to install other software.
    pub is_foreign: bool,
    /// It was discovered, and is a generated or pinned copy of another package.
    pub may_lag: bool,
}

pub enum BaseInspection {
    /// The check has no base.
    NoBase,
    /// It is empty for a package that the change adds.
    Inspected(Inspection),
    Failed {
        failure: Failure,
        /// The base's code checked against the head's package, if that was possible.
        old_code: Option<Inspection>,
    },
}

/// Runs in the current thread pool.
pub fn inspect<'a>(plan: &Plan<'_>, loaded: &Loaded<'a>) -> Vec<InspectedTarget<'a>> {
    let targets = loaded.targets.par_iter().enumerate().with_max_len(1);
    let inspected = targets.map(|(index, target)| {
        let inspector = |side| Inspector {
            plan,
            loaded,
            index,
            side,
        };
        let (head, base) = rayon::join(
            || inspect_head(&inspector(Side::Head), target),
            || inspect_base(&inspector(Side::Base), target),
        );
        InspectedTarget {
            target: target.target,
            head,
            base,
            is_foreign: false,
            may_lag: false,
        }
    });
    inspected.collect()
}

fn inspect_head(
    inspector: &Inspector<'_, '_>,
    target: &LoadedTarget<'_>,
) -> Result<Inspection, Failure> {
    match &target.head {
        Ok(objects) => inspector.inspect(objects),
        Err(failure) => Err(failure.clone()),
    }
}

fn inspect_base(inspector: &Inspector<'_, '_>, target: &LoadedTarget<'_>) -> BaseInspection {
    match &target.base {
        BaseObjects::NoBase => BaseInspection::NoBase,
        BaseObjects::NewPackage => BaseInspection::Inspected(Inspection::default()),
        BaseObjects::Loaded(objects) => match inspector.inspect(objects) {
            Ok(inspection) => BaseInspection::Inspected(inspection),
            Err(failure) => BaseInspection::Failed {
                failure,
                old_code: None,
            },
        },
        BaseObjects::Failed(failure) => BaseInspection::Failed {
            failure: failure.clone(),
            old_code: match &target.head {
                Ok(head_objects) => inspector.inspect(head_objects).ok(),
                Err(_) => None,
            },
        },
    }
}
