//! The stages of a check, in order: plan, load, inspect, compare, and apply the waivers.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::budget::Budget;
use super::load::{self, Loader};
use super::plan::Plan;
use super::released::WantedTags;
use super::request::{Input, Overrides};
use super::{
    across, compare, drift, experiments, explore, failures, inspect, intended_namespace,
    lost_coverage, unproved, unused_settings, waivers,
};
use crate::checker::needs::{Need, go};
use crate::checker::package::{self, Failure, Manifests, Package, Renderer};
use crate::checker::patch::Patch;
use crate::checker::report::Report;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// Runs checks, and keeps what later ones can reuse.
pub struct Checker {
    renderer: Renderer,
    go: go::Cache,
    go_modules: Option<go::ModuleSource>,
    time_limit: Option<Duration>,
}

#[derive(Default)]
pub struct Checked {
    pub report: Report,
    /// Every need of the head, whether it is met or not.
    pub needs: Vec<Need>,
    /// Why each package that is listed as unchecked did not render.
    pub skipped: Vec<Failure>,
}

impl Checker {
    /// Renders are also kept under `cache_dir`, if there is one.
    pub fn new(cache_dir: Option<PathBuf>) -> Self {
        Self {
            renderer: Renderer::new(cache_dir.map(|root| root.join("renders"))),
            go: go::Cache::default(),
            go_modules: None,
            time_limit: None,
        }
    }

    /// A check that would take longer fails instead.
    #[cfg(feature = "service")]
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = Some(limit);
        self
    }

    /// Reads the dependencies that a repository does not vendor from `source`.
    pub fn with_go_modules(mut self, source: Option<go::ModuleSource>) -> Self {
        self.go_modules = source;
        self
    }

    /// Blocks until the check is done. A fault of the repository, such as a chart that does not
    /// render, is in the report's `failures`. An `Err` is a fault of this machine, and worth a retry.
    #[cfg(feature = "service")]
    pub fn check(&self, input: &Input<'_>) -> Result<Report> {
        Ok(self.check_with(input, &Overrides::default())?.report)
    }

    /// The same as `check`, with the command line's flags.
    pub fn check_with(&self, input: &Input<'_>, overrides: &Overrides) -> Result<Checked> {
        let mut checked = Checked::default();
        match Plan::new(input, overrides) {
            Ok(mut plan) => {
                plan.budget = Budget::starting_now(self.time_limit);
                let followed = self.follow(&plan)?;
                // A part that was refused would otherwise count as merely unchecked.
                match plan.budget.require_not_exceeded() {
                    Ok(()) => checked = followed,
                    Err(failure) => checked.report.failures.push(failure),
                }
            }
            Err(failure) => checked.report.failures.push(failure),
        }
        input.require_intact()?;
        overrides.require_intact()?;
        let unchecked = &mut checked.report.unchecked;
        unchecked.extend(overrides.unchecked.iter().cloned());
        unchecked.extend(unreadable_directories(input, overrides));
        if input.base.is_some() {
            unchecked.extend(checkouts_without_history(overrides));
        }
        Ok(checked)
    }

    fn follow(&self, plan: &Plan<'_>) -> Result<Checked> {
        let mut checked = self.check_targets(plan)?;
        let report = &mut checked.report;
        let settings = &plan.settings;
        if plan.overrides.explore || settings.head.explore {
            let check_alone = |target| -> Result<Report> {
                let mut alone = Plan::new(plan.input, plan.overrides)?;
                alone.targets = vec![target];
                alone.budget = plan.budget.for_further_check();
                alone.is_exploring = true;
                Ok(self.check_targets(&alone)?.report)
            };
            explore::add_to_report(report, &self.loader(plan), &check_alone)?;
        }
        waivers::apply(
            report,
            &settings.head,
            settings.base.as_ref(),
            plan.overrides,
        );
        report.patch = Patch::for_errors(&report.findings, plan.input.head).diff();
        Ok(checked)
    }

    fn loader<'a>(&'a self, plan: &'a Plan<'a>) -> Loader<'a, 'a> {
        Loader {
            plan,
            renderer: &self.renderer,
        }
    }

    fn check_targets(&self, plan: &Plan<'_>) -> Result<Checked> {
        let mut report = Report {
            unchecked: plan.unchecked.clone(),
            fail_on: plan.overrides.fail_on.unwrap_or(plan.settings.head.fail_on),
            ..Report::default()
        };
        let mut needs = Vec::new();
        let mut skipped = Vec::new();
        if !plan.targets.is_empty() {
            let workers = go::Workers::start()?;
            let modules = go::ModuleStore::new(self.go_modules.as_ref());
            let loaded = load::load(plan, &self.renderer, &self.go, &workers, &modules)?;
            let mut inspected = workers.run(|| inspect::inspect(plan, &loaded));
            if let Err(failure) = plan.budget.require_not_exceeded() {
                report.failures.push(failure);
                return Ok(Checked {
                    report,
                    ..Checked::default()
                });
            }
            let loader = self.loader(plan);
            let deadline = Instant::now() + experiments::MAX_TIME;
            for (target, inspected) in loaded.targets.iter().zip(&mut inspected) {
                workers.run(|| {
                    experiments::settle_hidden_rules(&loader, target, inspected, deadline)
                })?;
            }
            workers.run(|| intended_namespace::weigh(&loader, &loaded, &mut inspected))?;
            let granted_elsewhere = drift::explain(&loaded, &mut inspected);
            across::weigh(&loaded, &mut inspected);
            unproved::weigh(&mut inspected, &granted_elsewhere);
            for (target, mut inspected) in loaded.targets.iter().zip(inspected) {
                if inspected.is_foreign {
                    failures::add_foreign(&mut report, target);
                    continue;
                }
                if let Some(failure) = failures::skippable(target, &loaded) {
                    failures::add_skipped(&mut report, plan.input, target, failure);
                    skipped.push(failure.clone());
                    continue;
                }
                failures::add_shortcomings(&mut report, target);
                if let Ok(head) = &mut inspected.head {
                    needs.append(&mut head.needs);
                }
                lost_coverage::mark(plan, &mut inspected);
                compare::add_to_report(&mut report, inspected);
                report.merge_permissions();
            }
            across::soften_for_charts_elsewhere(plan, &mut report.findings);
            unused_settings::add_to_report(&mut report, plan, &loaded);
        }
        report.sort_and_merge();
        Ok(Checked {
            report,
            needs,
            skipped,
        })
    }

    /// The tags to look for, for each package whose code is in another repository. `project_of` gives
    /// that repository's name for a package's name. The renders are kept for the check that follows.
    pub fn wanted_tags(
        &self,
        input: &Input<'_>,
        overrides: &Overrides,
        project_of: impl Fn(&str) -> Option<String>,
    ) -> Result<Vec<WantedTags>> {
        let mut wanted: Vec<WantedTags> = Vec::new();
        // The check itself reports what is wrong with the settings.
        let Ok(plan) = Plan::new(input, overrides) else {
            return Ok(wanted);
        };
        let loader = self.loader(&plan);
        for target in &plan.targets {
            let name = target.package.name();
            let is_known = wanted.iter().any(|known| known.package == name);
            if let Some(project) = project_of(&name)
                && !is_known
            {
                wanted.extend(WantedTags::of(
                    &loader.load_target(target)?,
                    input,
                    &project,
                ));
            }
        }
        Ok(wanted)
    }

    /// The objects of each package under its default profile, and those of the cluster. A
    /// discovered chart that does not render is left out, unless there is no other.
    pub fn manifests(&self, input: &Input<'_>, overrides: &Overrides) -> Result<Manifests> {
        let plan = Plan::new(input, overrides)?;
        let loader = self.loader(&plan);
        let mut all = Manifests::default();
        let mut skipped = None;
        let mut has_package = false;
        for target in plan.installed_together() {
            let objects = match loader.load_head(target) {
                Err(package::Error::Package(failure) | package::Error::Refused(failure))
                    if target.is_discovered =>
                {
                    skipped.get_or_insert(failure);
                    continue;
                }
                loaded => loaded?,
            };
            if let Some(part) = objects.unread_cluster() {
                return Err(part.failure.clone().into());
            }
            has_package = true;
            all.extend(objects.cluster);
            all.extend(objects.rendered.manifests.clone());
        }
        if let Some(failure) = skipped
            && !has_package
        {
            return Err(failure.into());
        }
        Ok(all)
    }
}

fn unreadable_directories(input: &Input<'_>, overrides: &Overrides) -> Vec<Unchecked> {
    let mut paths = input.head.unreadable_directories.clone();
    for checkout in overrides.other_checkouts() {
        let unreadable = checkout.tree.unreadable_directories.iter();
        paths.extend(unreadable.map(|path| checkout.report_path(path)));
    }
    let why = "the current user does not have permission to read it";
    paths
        .iter()
        .map(|path| Unchecked::new(UncheckedKind::File, format!("`{path}`"), why))
        .collect()
}

/// Both sides use the same files of another checkout, so a gap that a change there has opened
/// counts as an old one.
fn checkouts_without_history(overrides: &Overrides) -> Vec<Unchecked> {
    let mut unchecked = Vec::new();
    let chart = overrides.package.as_ref().and_then(Package::checkout);
    let mut checkouts = Vec::from_iter(chart);
    if overrides.released.is_empty() {
        checkouts.extend(&overrides.source);
    }
    for checkout in checkouts {
        unchecked.push(Unchecked::new(
            UncheckedKind::Changes,
            format!("what has changed in `{}`", checkout.path),
            "it is another checkout, so the base was checked against its present files too",
        ));
    }
    unchecked
}
