//! Finds out what a value does, by rendering the chart with it changed. This settles the findings
//! whose rule the chart has behind a value.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use super::inspect::{BaseInspection, InspectedTarget};
use super::load::{BaseObjects, LoadedTarget, Loader, Objects};
use super::sides::Side;
use super::target::Target;
use crate::checker::confidence::{Experiment, HiddenRule};
use crate::checker::package::{self, FileSource, Package, Switches, ValueChange};
use crate::checker::rules::Inspection;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// The most changes that are tried for one target on one side.
const MAX_EXPERIMENTS: usize = 12;
/// The renders of all the changes are in memory together, so each must be small.
const MAX_RENDER_BYTES: usize = 8 << 20;
/// No further render starts after this long.
pub const MAX_TIME: Duration = Duration::from_secs(120);

/// One target on one side, ready to be rendered with other values.
pub struct Laboratory<'a> {
    pub loader: &'a Loader<'a, 'a>,
    pub target: &'a Target,
    pub side: Side,
}

/// Runs in the current thread pool. An error is a fault of this machine.
pub fn settle_hidden_rules(
    loader: &Loader<'_, '_>,
    loaded: &LoadedTarget<'_>,
    inspected: &mut InspectedTarget<'_>,
    deadline: Instant,
) -> Result<()> {
    let laboratory = |side| Laboratory {
        loader,
        target: loaded.target,
        side,
    };
    let (Ok(head_objects), Ok(head)) = (&loaded.head, &mut inspected.head) else {
        return Ok(());
    };
    let mut base = None;
    match (&mut inspected.base, &loaded.base) {
        (BaseInspection::Inspected(inspection), BaseObjects::Loaded(objects)) => {
            laboratory(Side::Base).settle(inspection, objects, None, deadline)?;
            base = Some(&*inspection);
        }
        (
            BaseInspection::Failed {
                old_code: Some(inspection),
                ..
            },
            _,
        ) => laboratory(Side::Head).settle(inspection, head_objects, None, deadline)?,
        _ => {}
    }
    laboratory(Side::Head).settle(head, head_objects, base, deadline)
}

impl Laboratory<'_> {
    fn settle(
        &self,
        inspection: &mut Inspection,
        objects: &Objects,
        base: Option<&Inspection>,
        deadline: Instant,
    ) -> Result<()> {
        let mut hidden_rules = std::mem::take(&mut inspection.hidden_rules);
        for hidden in &mut hidden_rules {
            hidden.was_granted = base.is_some_and(|base| base.held.allows(&hidden.access));
        }
        let (open, settled): (Vec<_>, Vec<_>) = hidden_rules.into_iter().partition(|hidden| {
            let finding = inspection.finding_of(hidden);
            finding.is_some_and(|finding| hidden.needs_experiment(finding.severity))
        });
        for hidden in &settled {
            inspection.settle(hidden, &[]);
        }
        if open.is_empty() {
            return Ok(());
        }

        let proposals = self.proposals(&open);
        let mut changes: Vec<&ValueChange> = proposals.iter().flatten().collect();
        changes.sort();
        changes.dedup();
        let renders = self.render_each(&changes[..changes.len().min(MAX_EXPERIMENTS)], deadline)?;
        if renders.len() < changes.len() {
            inspection.unchecked.push(self.over_budget());
        }
        for (hidden, changes) in open.iter().zip(&proposals) {
            let mut experiments = Vec::new();
            for change in changes {
                if let Some(Ok(changed)) = renders.get(change) {
                    experiments.push(Experiment {
                        change,
                        before: &objects.rendered,
                        after: &changed.rendered,
                        cluster: &changed.cluster,
                    });
                }
            }
            inspection.settle(hidden, &experiments);
        }
        Ok(())
    }

    /// For each rule, the changes that may bring it back.
    fn proposals(&self, hidden_rules: &[HiddenRule]) -> Vec<Vec<ValueChange>> {
        let Some(switches) = self.switches() else {
            return vec![Vec::new(); hidden_rules.len()];
        };
        let conditions = hidden_rules.iter().map(|hidden| &hidden.conditions[..]);
        switches.enabling(&conditions.collect::<Vec<_>>())
    }

    /// `None` unless the package is a chart that this side has.
    pub fn switches(&self) -> Option<Switches> {
        let input = self.loader.plan.input;
        let (package, files) = match (self.side, input.base) {
            (Side::Base, Some(base)) => (
                self.target.package.in_other_revision(input.head, base)?,
                FileSource {
                    tree: base,
                    fallback: Some(input.head),
                },
            ),
            _ => (
                self.target.package.clone(),
                FileSource {
                    tree: input.head,
                    fallback: input.base,
                },
            ),
        };
        let Package::Helm(chart) = package else {
            return None;
        };
        Switches::read(&chart, &self.target.install, files)
    }

    /// The changes for which there was no time are left out.
    pub fn render_each(
        &self,
        changes: &[&ValueChange],
        deadline: Instant,
    ) -> Result<BTreeMap<ValueChange, Result<Objects, package::Failure>>> {
        let changes = changes.par_iter().with_max_len(1);
        changes
            .filter(|_change| Instant::now() < deadline)
            .map(|&change| Ok((change.clone(), self.render(change)?)))
            .collect()
    }

    pub fn render(&self, change: &ValueChange) -> Result<Result<Objects, package::Failure>> {
        let target = self.target_with(change);
        let loaded = match self.side {
            Side::Head => self.loader.load_head(&target),
            Side::Base => match self.loader.load_base(&target) {
                Ok(BaseObjects::Loaded(objects)) => Ok(*objects),
                Ok(_) => Err(package::Failure::new("the base cannot be loaded").into()),
                Err(error) => Err(error),
            },
        };
        match loaded {
            Ok(objects) if objects.rendered.manifests.estimated_bytes > MAX_RENDER_BYTES => {
                Ok(Err(package::Failure::new(
                    "it renders too many objects to be tried with other values",
                )))
            }
            Ok(objects) => Ok(Ok(objects)),
            Err(package::Error::Package(failure) | package::Error::Refused(failure)) => {
                Ok(Err(failure))
            }
            Err(package::Error::Machine(error)) => Err(error),
        }
    }

    pub fn target_with(&self, change: &ValueChange) -> Target {
        Target {
            install: change.applied_to(&self.target.install),
            installers: Vec::new(),
            ..self.target.clone()
        }
    }

    fn over_budget(&self) -> Unchecked {
        let chart = self.target.package.name();
        Unchecked::new(
            UncheckedKind::Values,
            format!("what some values of `{chart}` do"),
            format!(
                "the chart has missing rules behind them, and only {MAX_EXPERIMENTS} changes are \
                 tried, within {} s; turn on the features that you use with `--set`, or `set` in \
                 the settings",
                MAX_TIME.as_secs()
            ),
        )
    }
}
