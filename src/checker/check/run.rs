//! The stages of a check, in order: plan, load, inspect, compare, and apply the waivers.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::load::{self, Loader};
use super::plan::Plan;
use super::request::{Input, Overrides};
use super::{
    compare, experiments, explore, failures, inspect, lost_coverage, unused_settings, waivers,
};
use crate::checker::needs::{Need, go};
use crate::checker::package::{self, Manifests, Renderer};
use crate::checker::patch::Patch;
use crate::checker::report::{DEFAULT_PROFILE, Report};
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// Runs checks, and keeps what later ones can reuse.
pub struct Checker {
    renderer: Renderer,
    go: go::Cache,
    go_modules: Option<go::ModuleSource>,
}

#[derive(Default)]
pub struct Checked {
    pub report: Report,
    /// Every need of the head, whether it is met or not.
    pub needs: Vec<Need>,
}

impl Checker {
    /// Renders are also kept under `cache_dir`, if there is one.
    pub fn new(cache_dir: Option<PathBuf>) -> Self {
        Self {
            renderer: Renderer::new(cache_dir.map(|root| root.join("renders"))),
            go: go::Cache::default(),
            go_modules: None,
        }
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
            Ok(plan) => checked = self.follow(&plan)?,
            Err(failure) => checked.report.failures.push(failure),
        }
        input.require_intact()?;
        let unchecked = &mut checked.report.unchecked;
        unchecked.extend(unreadable_directories(input, overrides));
        if input.base.is_some() {
            unchecked.extend(checkouts_without_history(overrides));
        }
        Ok(checked)
    }

    fn follow(&self, plan: &Plan<'_>) -> Result<Checked> {
        let Checked { mut report, needs } = self.check_targets(plan)?;
        let settings = &plan.settings;
        if plan.overrides.explore || settings.head.explore {
            let check_alone = |target| -> Result<Report> {
                let mut alone = Plan::new(plan.input, plan.overrides)?;
                alone.targets = vec![target];
                Ok(self.check_targets(&alone)?.report)
            };
            explore::add_to_report(&mut report, &self.loader(plan), &check_alone)?;
        }
        waivers::apply(
            &mut report,
            &settings.head,
            settings.base.as_ref(),
            plan.overrides,
        );
        report.patch = Patch::for_errors(&report.findings, plan.input.head).diff();
        Ok(Checked { report, needs })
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
        if !plan.targets.is_empty() {
            let workers = go::Workers::start()?;
            let modules = go::ModuleStore::new(self.go_modules.as_ref());
            let loaded = load::load(plan, &self.renderer, &self.go, &workers, &modules)?;
            let inspected = workers.run(|| inspect::inspect(plan, &loaded));
            let loader = self.loader(plan);
            let deadline = Instant::now() + experiments::MAX_TIME;
            for (target, mut inspected) in loaded.targets.iter().zip(inspected) {
                if let Some(failure) = failures::skippable(target, &loaded) {
                    failures::add_skipped(&mut report, plan.input, target, failure);
                    continue;
                }
                failures::add_shortcomings(&mut report, target);
                workers.run(|| {
                    experiments::settle_hidden_rules(&loader, target, &mut inspected, deadline)
                })?;
                if let Ok(head) = &mut inspected.head {
                    needs.append(&mut head.needs);
                }
                lost_coverage::mark(plan, &mut inspected);
                compare::add_to_report(&mut report, inspected);
            }
            unused_settings::add_to_report(&mut report, plan, &loaded);
        }
        report.sort_and_merge();
        Ok(Checked { report, needs })
    }

    /// The objects of each package under its default profile, and those of the cluster. A
    /// discovered chart that does not render is left out, unless there is no other.
    pub fn manifests(&self, input: &Input<'_>, overrides: &Overrides) -> Result<Manifests> {
        let plan = Plan::new(input, overrides)?;
        let loader = self.loader(&plan);
        let mut all = Manifests::default();
        let mut skipped = None;
        let mut has_package = false;
        for target in &plan.targets {
            if target.profile != DEFAULT_PROFILE {
                continue;
            }
            let objects = match loader.load_head(target) {
                Err(package::Error::Package(failure)) if target.is_discovered => {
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
    for checkout in overrides.other_checkouts() {
        unchecked.push(Unchecked::new(
            UncheckedKind::Changes,
            format!("what has changed in `{}`", checkout.path),
            "it is another checkout, so the base was checked against its present files too",
        ));
    }
    unchecked
}
