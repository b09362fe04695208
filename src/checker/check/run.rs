//! One check from start to end: plan, render and read the code side by side, inspect, compare.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::compare::{self, Base};
use super::inspect::{self, Objects};
use super::plan::{self, DEFAULT_PROFILE, File, Overrides, Standing, Target};
use super::{Checker, Input, waivers};
use crate::checker::confidence::Companions;
use crate::checker::needs::Need;
use crate::checker::needs::go::Program;
use crate::checker::package::Failure;
use crate::checker::package::{self, Document, Manifests, Release, Rendered};
use crate::checker::report::Report;
use crate::checker::rules::{Inspection, Installer};
use crate::checker::settings::{self, Settings};
use crate::checker::source::Tree;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// Following Go's syntax and calls recurses deeply.
const STACK_BYTES: usize = 64 << 20;

pub struct Run<'a> {
    checker: &'a Checker,
    input: &'a Input<'a>,
    overrides: &'a Overrides,
    settings: Settings,
    base_settings: Option<Settings>,
    targets: Vec<Target>,
    unchecked: Vec<Unchecked>,
}

type Outcome<T> = Result<T, Failure>;

impl<'a> Run<'a> {
    pub fn plan(
        checker: &'a Checker,
        input: &'a Input<'a>,
        overrides: &'a Overrides,
    ) -> Outcome<Self> {
        let mut settings = settings_of(input.head, input, overrides)?;
        let mut targets = plan::targets(input.head, &settings, overrides)?;
        let (mut base_settings, mut unchecked) = (None, Vec::new());
        if let Some(base) = input.base {
            // A change must be able to mend settings that the base has broken.
            let mut old = settings_of(base, input, overrides).unwrap_or_else(|_| settings.clone());
            // A change chooses its merge base, and must not escape a prohibition by starting from before it.
            let newest = input
                .base_tip
                .and_then(|tip| settings_of(tip, input, overrides).ok());
            old.prohibitions
                .extend(newest.into_iter().flat_map(|newest| newest.prohibitions));
            let old_targets = plan::targets(base, &old, overrides).unwrap_or_default();
            let gone = plan::inherit(&mut targets, old_targets, input.head, base);
            unchecked.extend(
                gone.into_iter()
                    .filter(|chart| targets.iter().all(|it| it.chart != *chart))
                    .map(|chart| Unchecked {
                        kind: UncheckedKind::Package,
                        what: format!("`{chart}`"),
                        why: "this change removes it".into(),
                    }),
            );
            settings
                .prohibitions
                .extend(old.prohibitions.iter().cloned());
            settings.owner_references = Some(
                [&settings, &old]
                    .iter()
                    .any(|it| it.owner_references != Some(false)),
            );
            base_settings = Some(Settings {
                owner_references: settings.owner_references,
                ..old
            });
        }
        Ok(Self {
            checker,
            input,
            overrides,
            settings,
            base_settings,
            targets,
            unchecked,
        })
    }

    pub fn manifests(self) -> Result<Manifests> {
        let mut all = Manifests::default();
        for target in self
            .targets
            .iter()
            .filter(|target| target.profile == DEFAULT_PROFILE)
        {
            let objects = self.load(target, &target.chart, &[self.input.head])?;
            all.extend(objects.cluster);
            all.extend(objects.rendered.manifests.clone());
        }
        Ok(all)
    }

    pub fn check(mut self) -> Result<(Report, Vec<Need>)> {
        let mut report = Report {
            unchecked: std::mem::take(&mut self.unchecked),
            ..Report::default()
        };
        let mut needs = Vec::new();
        for (target, (head, base)) in self.targets.iter().zip(self.inspect_all()?) {
            if !report.charts.contains(&target.chart) {
                report.charts.push(target.chart.clone());
            }
            match head {
                Ok(mut head) => {
                    needs.append(&mut head.needs);
                    compare::add(&mut report, target, head, base);
                }
                Err(failure) => add_failure(&mut report, target, failure, &base),
            }
        }
        report.sort_and_merge();
        waivers::apply(
            &mut report,
            &self.settings,
            self.base_settings.as_ref(),
            self.overrides,
        );
        Ok((report, needs))
    }

    fn inspect_all(&self) -> Result<Vec<(Outcome<Inspection>, Base)>> {
        if self.targets.is_empty() {
            return Ok(Vec::new());
        }
        let Input { head, base, .. } = *self.input;
        let trees: Vec<&Tree> = [Some(head), base].into_iter().flatten().collect();
        let mut loads = Vec::new();
        for (index, target) in self.targets.iter().enumerate() {
            loads.push((index, 0, target.chart.clone(), trees.clone()));
            let old = base.and_then(|base| Some((plan::counterpart(target, head, base)?, base)));
            loads.extend(old.map(|(chart, base)| (index, 1, chart, vec![base, head])));
        }
        let (loaded, programs) = std::thread::scope(|scope| {
            let read = |tree| {
                (
                    Program::load(tree, &self.checker.go),
                    Companions::read(tree),
                )
            };
            let programs = scope.spawn(move || in_parallel(trees, read));
            let loaded = in_parallel(loads, |(index, side, chart, trees)| {
                (
                    index,
                    side,
                    split(self.load(&self.targets[index], &chart, &trees)),
                )
            });
            (
                loaded,
                programs
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });

        let mut objects: Vec<[Option<Outcome<Objects>>; 2]> =
            self.targets.iter().map(|_| [None, None]).collect();
        for (index, side, outcome) in loaded {
            objects[index][side] = Some(outcome?);
        }
        let all = [0, 1].map(|side| {
            let loaded = self
                .targets
                .iter()
                .zip(&objects)
                .filter_map(|(it, both)| Some((it, both[side].as_ref()?.as_ref().ok()?)));
            loaded.collect::<Vec<_>>()
        });
        // Where the base does not render, its code is held against the change's chart.
        let jobs = objects
            .iter()
            .zip(&self.targets)
            .flat_map(|([new, old], target)| {
                let new = new.as_ref().and_then(|new| new.as_ref().ok());
                let old = old.as_ref().and_then(|old| old.as_ref().ok().or(new));
                [(target, new, 0), (target, old, 1)]
            });
        let inspected = in_parallel(jobs.collect(), |(target, objects, side)| {
            let settings = self
                .base_settings
                .as_ref()
                .filter(|_| side == 1)
                .unwrap_or(&self.settings);
            let tree = if side == 1 { base? } else { head };
            let (program, companions) = &programs[side];
            let subject = inspect::Subject {
                companions,
                target,
                tree,
                settings,
                is_base: side == 1,
                all: &all[side],
            };
            Some(inspect::inspect(&subject, objects?, program))
        });

        let mut inspected = inspected.into_iter();
        let pair = |[new, old]: [Option<Outcome<Objects>>; 2]| {
            let (head, base) = (inspected.next().flatten(), inspected.next().flatten());
            let head = head
                .or(new.and_then(Result::err).map(Err))
                .expect("each target loads or fails");
            let base = match (old, base) {
                (None, _) if self.input.base.is_none() => Base::Absent,
                (None, _) => Base::Inspected(Inspection::default()),
                (Some(Ok(_)), Some(Ok(inspection))) => Base::Inspected(inspection),
                (Some(Err(failure)), code) => Base::Broken(failure, code.and_then(Result::ok)),
                (_, failed) => Base::Broken(failed.and_then(Result::err).expect("it failed"), None),
            };
            (head, base)
        };
        Ok(objects.into_iter().map(pair).collect())
    }

    /// Reads a target from `trees[0]`. Files that its settings name may come from the other tree.
    fn load(&self, target: &Target, chart: &str, trees: &[&Tree]) -> Result<Objects> {
        let install = &target.install;
        let is_head = std::ptr::eq(trees[0], self.input.head);
        if let Some(File::Given(given)) = install
            .manifests
            .iter()
            .find(|it| !is_head && matches!(it, File::Given(_)))
        {
            return Err(Failure::new(format!(
                "there is no version of {}, which is not in the repository",
                given.name
            ))
            .into());
        }
        let own = if target.standing == Standing::Own && is_head {
            &trees[..1]
        } else {
            trees
        };
        let read = |files: &[File]| -> Outcome<Vec<Document>> {
            Ok(files
                .iter()
                .map(|file| file.read(own))
                .collect::<Outcome<Vec<_>>>()?
                .concat())
        };
        let parse = |files: &[File], namespace: &str| {
            let manifests = package::parse(&read(files)?, namespace)?;
            match files.first().filter(|_| manifests.objects.is_empty()) {
                Some(file) => Err(Failure::in_file(
                    file.name(),
                    "this holds no Kubernetes objects",
                )),
                None => Ok(manifests),
            }
        };
        let release = Release {
            name: install
                .release
                .clone()
                .unwrap_or_else(|| default_release(trees[0], chart)),
            namespace: install.namespace.clone(),
            values: read(&install.values)?,
            set: install.set.clone(),
            kube_version: install.kube_version.clone(),
            api_versions: install.api_versions.clone(),
        };
        let renderer = &self.checker.renderer;
        let rendered = if install.manifests.is_empty() {
            renderer.render(
                trees[0],
                chart,
                &release,
                self.input.dependency_repositories,
            )?
        } else {
            Arc::new(Rendered {
                manifests: parse(&install.manifests, &install.namespace)?,
                ..Rendered::default()
            })
        };
        let mut installers = Vec::new();
        for installer in &target.installers {
            let files: Vec<_> = installer
                .cluster
                .iter()
                .cloned()
                .map(File::InTree)
                .collect();
            installers.push(Installer {
                user: installer.user.clone(),
                helm: installer
                    .helm
                    .map_or_else(|| renderer.helm_major_version(), Ok)?,
                create_namespace: installer.create_namespace,
                wait: installer.wait,
                cluster: parse(&files, "default")?,
            });
        }
        Ok(Objects {
            rendered,
            cluster: parse(&install.cluster, "default")?,
            installers,
            release: release.name,
        })
    }
}

fn settings_of(tree: &Tree, input: &Input<'_>, overrides: &Overrides) -> Outcome<Settings> {
    let own = match &overrides.config {
        Some(File::Given(Document { name, text })) => Some(Settings::parse(name, text)?),
        Some(File::InTree(path)) if tree.entry(path).is_some() => Settings::of_tree(tree, path)?,
        Some(File::InTree(path)) => Settings::of_tree(input.head, path)?,
        None => Settings::of_tree(tree, settings::FILE)?,
    };
    let settings = own.or_else(|| input.fallback.cloned()).unwrap_or_default();
    settings.validate()?;
    Ok(settings)
}

/// The chart's name, as far as helm allows that for a release.
fn default_release(tree: &Tree, chart: &str) -> String {
    let name = package::name_of(tree, chart)
        .unwrap_or_default()
        .to_lowercase();
    let name: String = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .take(53)
        .collect();
    Some(name.trim_matches('-'))
        .filter(|name| !name.is_empty())
        .unwrap_or("release")
        .to_owned()
}

fn add_failure(report: &mut Report, target: &Target, mut failure: Failure, base: &Base) {
    let excused = match target.standing {
        Standing::Own => false,
        Standing::Dropped => matches!(base, Base::Broken(..)),
        Standing::Redefined => true,
    };
    if excused {
        let what = format!("`{}` under the profile `{}`", target.chart, target.profile);
        report.unchecked.push(Unchecked {
            kind: UncheckedKind::Package,
            what,
            why: failure.to_string(),
        });
    } else if !report.failures.contains(&failure) {
        if target.profile != DEFAULT_PROFILE {
            failure.message = format!(
                "under the profile `{}`, {}",
                target.profile, failure.message
            );
        }
        report.failures.push(failure);
    }
}

/// Tells a fault of the tree from a fault of this machine.
fn split<T>(result: Result<T>) -> Result<Outcome<T>> {
    result.map(Ok).or_else(|error| error.downcast().map(Err))
}

/// Maps in order, on threads of its own: these jobs wait on helm and on each other, which would
/// starve a shared pool.
fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let threads = std::thread::available_parallelism()
        .map_or(2, usize::from)
        .clamp(2, 8)
        .min(items.len());
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || {
        std::iter::from_fn(next)
            .map(|(index, item)| (index, work(item)))
            .collect::<Vec<_>>()
    };
    let mut done = std::thread::scope(|scope| {
        let spawn = |_| {
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, drain)
                .ok()
        };
        let workers: Vec<_> = (0..threads).filter_map(spawn).collect();
        let joined = workers.into_iter().map(|it| {
            it.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        joined.flatten().collect::<Vec<_>>()
    });
    // Left over only if no thread could be started.
    done.extend(drain());
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
