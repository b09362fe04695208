//! Matches all the containers of one package, and applies the user's `runs`.

use std::collections::BTreeSet;

use anyhow::Result;

use super::command::CommandLine;
use super::confirmation::{self, Confirmation, Lookup};
use super::container::{self, Started};
use super::images::{self, ImageEvidence};
use super::project::Project;
use super::strategies::{Choice, Evidence, Strategy};
use crate::checker::package::{Container, Manifests, Workload};
use crate::checker::rbac::Account;

/// Each container takes a search of the repository, and a chart can render any number of them.
const MAX_CONTAINERS: usize = 200;

/// The user's word that an account runs a `main` package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Runs {
    pub account: Account,
    /// The package's directory or import path.
    pub package: String,
    /// The change under test adds it. It then replaces no program that a container is seen to run,
    /// or a change could shrink its own check.
    pub is_new: bool,
}

#[derive(Default)]
pub struct Matches<'m, 't> {
    pub matched: Vec<Match<'m, 't>>,
    pub unmatched: Vec<Unmatched<'m>>,
}

/// An account runs a program of the repository.
pub struct Match<'m, 't> {
    pub account: &'m Account,
    pub choice: Choice<'t>,
    /// `None` if no container shows the program, and it is known from `runs` alone.
    pub launch: Option<Launch<'m>>,
    /// `None` if the match is a guess from names.
    pub confirmed_by: Option<Confirmation>,
}

/// Where and how a program is started.
pub struct Launch<'m> {
    pub workload: &'m Workload,
    pub container: &'m Container,
    pub image_evidence: ImageEvidence,
    pub command: CommandLine,
}

/// A container that runs no known program of the repository.
pub struct Unmatched<'m> {
    pub workload: &'m Workload,
    pub container: &'m Container,
    pub reason: UnmatchedReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnmatchedReason {
    NoSource,
    /// A well-known proxy or the like, which says nothing about what the account's controller needs.
    Sidecar,
    TooManyContainers,
}

pub fn describe_container(workload: &Workload, container: &Container) -> String {
    let Workload { kind, name, .. } = workload;
    format!("container {} of {kind} {name}", container.name)
}

impl Unmatched<'_> {
    pub fn what(&self) -> String {
        describe_container(self.workload, self.container)
    }

    pub fn why(&self) -> String {
        match self.reason {
            UnmatchedReason::NoSource => format!(
                "no Go source was found for its image; if it is here, name it with `--runs {}=PACKAGE`",
                self.workload.account
            ),
            UnmatchedReason::Sidecar => {
                "it is a well-known sidecar, whose own needs are not checked".to_owned()
            }
            UnmatchedReason::TooManyContainers => {
                format!("only a chart's first {MAX_CONTAINERS} containers are read")
            }
        }
    }
}

/// Fails if `runs` names something that is not a `main` package.
pub fn match_containers<'m, 't>(
    project: &Project<'t>,
    manifests: &'m Manifests,
    runs: &'m [Runs],
) -> Result<Matches<'m, 't>> {
    let declared = declared_programs(project, runs)?;
    let mut matches = Matches::default();
    let mut containers = containers_outside_tests(manifests);
    for (workload, container) in containers.split_off(containers.len().min(MAX_CONTAINERS)) {
        matches.add_unmatched(workload, container, UnmatchedReason::TooManyContainers);
    }

    let recognized = recognize(project, &containers);
    for ((workload, container), recognized) in containers.into_iter().zip(recognized) {
        let declared_mains: Vec<_> = declared
            .iter()
            .filter(|declared| *declared.account == workload.account)
            .map(|declared| declared.choice.main)
            .collect();
        // `runs` replaces whatever else the account's containers seem to run.
        let is_replaced = runs
            .iter()
            .any(|runs| runs.account == workload.account && !runs.is_new);
        match recognized {
            Some(mut recognized) if declared_mains.contains(&recognized.started.choice.main) => {
                recognized.confirmed_by = Some(Confirmation::Runs);
                matches.add_with_hooks(project, workload, container, recognized);
            }
            Some(recognized) if !is_replaced => {
                matches.add_with_hooks(project, workload, container, recognized);
            }
            None if declared_mains.is_empty() => {
                let reason = if images::is_sidecar(project, &container.image) {
                    UnmatchedReason::Sidecar
                } else {
                    UnmatchedReason::NoSource
                };
                matches.add_unmatched(workload, container, reason);
            }
            _ => {}
        }
    }

    for declared in declared {
        let is_same = |known: &Match<'_, '_>| {
            known.account == declared.account && known.choice.main == declared.choice.main
        };
        if !matches.matched.iter().any(is_same) {
            matches.matched.push(declared);
        }
    }
    Ok(matches)
}

impl<'m, 't> Matches<'m, 't> {
    fn add_with_hooks(
        &mut self,
        project: &Project<'t>,
        workload: &'m Workload,
        container: &'m Container,
        recognized: Recognized<'t>,
    ) {
        let mut programs = vec![recognized.started];
        for hook in &container.hooks {
            programs.extend(container::program_of_hook(project, container, hook));
        }
        for Started { choice, command } in programs {
            self.matched.push(Match {
                account: &workload.account,
                choice,
                launch: Some(Launch {
                    workload,
                    container,
                    image_evidence: recognized.image_evidence,
                    command,
                }),
                confirmed_by: recognized.confirmed_by,
            });
        }
    }

    fn add_unmatched(
        &mut self,
        workload: &'m Workload,
        container: &'m Container,
        reason: UnmatchedReason,
    ) {
        self.unmatched.push(Unmatched {
            workload,
            container,
            reason,
        });
    }
}

fn declared_programs<'m, 't>(
    project: &Project<'t>,
    runs: &'m [Runs],
) -> Result<Vec<Match<'m, 't>>> {
    let mut declared = Vec::new();
    for line in runs {
        declared.push(Match {
            account: &line.account,
            choice: Choice {
                main: project.programs.main_named_in_runs(&line.package)?,
                strategy: Strategy::Runs,
                evidence: Evidence::Runs,
            },
            launch: None,
            confirmed_by: Some(Confirmation::Runs),
        });
    }
    Ok(declared)
}

/// Helm's test hooks do not run as part of an install.
pub fn containers_outside_tests(manifests: &Manifests) -> Vec<(&Workload, &Container)> {
    let tests: BTreeSet<_> = manifests
        .objects
        .iter()
        .filter(|object| object.hooks.iter().any(|hook| hook.starts_with("test")))
        .map(|object| (&object.kind, &object.name))
        .collect();
    let mut containers = Vec::new();
    for workload in &manifests.workloads {
        if !tests.contains(&(&workload.kind, &workload.name)) {
            containers.extend(workload.containers.iter().map(|one| (workload, one)));
        }
    }
    containers
}

/// A container whose image is the project's, and whose program is known.
struct Recognized<'t> {
    image_evidence: ImageEvidence,
    started: Started<'t>,
    confirmed_by: Option<Confirmation>,
}

impl<'t> Recognized<'t> {
    fn new(
        project: &Project<'t>,
        container: &Container,
        image_evidence: ImageEvidence,
        started: Started<'t>,
        lookup: Lookup,
    ) -> Self {
        Self {
            image_evidence,
            confirmed_by: confirmation::confirm(project, &container.image, &started.choice, lookup),
            started,
        }
    }
}

/// What each of the containers runs, in their order.
fn recognize<'t>(
    project: &Project<'t>,
    containers: &[(&Workload, &Container)],
) -> Vec<Option<Recognized<'t>>> {
    let mut all: Vec<_> = containers
        .iter()
        .map(|(_, container)| recognize_by_name(project, container))
        .collect();
    let none_was_recognized = all.iter().all(Option::is_none);

    // A package is there to install the project, so one image may be its own under any name.
    let (image, image_evidence) = if let Some(image) = images::only_image(project, containers) {
        (image, ImageEvidence::OnlyImage)
    } else if none_was_recognized
        && let Some(image) = images::only_operator_image(project, containers)
    {
        (image, ImageEvidence::OnlyOperatorImage)
    } else {
        return all;
    };
    for ((workload, container), recognized) in containers.iter().zip(&mut all) {
        if recognized.is_some() || container.image != image {
            continue;
        }
        let mut started = container::program_of(project, container);
        let mut lookup = Lookup::ByOwnName;
        if started.is_none() {
            lookup = Lookup::AsOperatorImage;
            started = container::program_of_chart(project, workload, container)
                .or_else(|| container::program_of_operator_image(project, container))
                .or_else(|| container::program_above_chart(project, workload, container));
        }
        if started.is_none() && none_was_recognized {
            started = container::operator_under_another_name(project, container);
        }
        *recognized = started
            .map(|started| Recognized::new(project, container, image_evidence, started, lookup));
    }
    all
}

fn recognize_by_name<'t>(project: &Project<'t>, container: &Container) -> Option<Recognized<'t>> {
    if let Some(started) = container::program_of_ko_image(project, container) {
        return Some(Recognized {
            image_evidence: ImageEvidence::Built,
            started,
            confirmed_by: Some(Confirmation::Build),
        });
    }
    let evidence = images::evidence_in_name(project, &container.image)?;
    let mut lookup = Lookup::ByOwnName;
    let mut started = container::program_of(project, container);
    // If all that the repository builds runs one program, the image may be called anything.
    if started.is_none()
        && evidence == ImageEvidence::Built
        && confirmation::sole_program(project).is_some()
    {
        lookup = Lookup::AsOperatorImage;
        started = container::program_of_operator_image(project, container);
    }
    Some(Recognized::new(
        project, container, evidence, started?, lookup,
    ))
}
