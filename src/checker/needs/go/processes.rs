//! Which programs a chart's accounts run, and how each is started.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::builds::Builds;
use super::entry::{Chooser, Entry};
use super::library::Invocation;
use super::repository::{Repository, shown};
use crate::checker::package::{Container, Manifests, Workload};
use crate::checker::rbac::Account;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// Finding each one's program takes a search of the repository, and a chart can render any number.
const MAX_CONTAINERS: usize = 200;

/// An account that runs a `main` package, where no workload shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Runs {
    pub account: Account,
    /// The package's directory.
    pub package: String,
}

/// One program, as one account starts it.
pub struct Process<'t> {
    pub main: &'t str,
    pub chosen_by: String,
    pub invocation: Invocation,
}

#[derive(Default)]
pub struct Processes<'t> {
    pub known: Vec<Process<'t>>,
    /// The containers whose source was not found, and their accounts.
    pub unchecked: Vec<Unchecked>,
    pub without_source: Vec<Account>,
}

impl<'t> Processes<'t> {
    pub fn find(
        repository: &Repository<'t>,
        builds: &Builds<'t>,
        manifests: &Manifests,
        runs: &[Runs],
    ) -> Result<Self> {
        let chooser = Chooser::new(repository, builds);
        let mut containers = containers(manifests);
        let surplus = containers.split_off(containers.len().min(MAX_CONTAINERS));
        let by_name = |one: &Container| {
            chooser
                .is_own(&one.image)
                .then(|| chooser.choose(one, false))
                .flatten()
        };
        let is_any_named = containers
            .iter()
            .any(|(_, container)| by_name(container).is_some());
        let trusted = trusted_image(&containers, is_any_named);
        let told = runs
            .iter()
            .map(|runs| Ok((&runs.account, main_at(repository, &runs.package)?)));
        let told: Vec<_> = told.collect::<Result<_>>()?;
        let mut all = Self::default();
        for (workload, container) in surplus {
            all.add_unchecked(
                workload,
                container,
                format!("only a chart's first {MAX_CONTAINERS} containers are read"),
            );
        }
        for (workload, container) in containers {
            let entry = if trusted == Some(&container.image) {
                (chooser.choose(container, false))
                    .or_else(|| chooser.choose(container, true))
                    .or_else(|| chooser.choose_on_trust(container).filter(|_| !is_any_named))
            } else {
                by_name(container)
            };
            let mut overrides = told
                .iter()
                .filter(|(account, _)| **account == workload.account)
                .peekable();
            let is_overridden = overrides.peek().is_some();
            match entry {
                Some(entry) if !is_overridden || overrides.any(|(_, main)| *main == entry.main) => {
                    all.add(entry, workload, container, manifests);
                    for entry in container
                        .hooks
                        .iter()
                        .filter_map(|line| chooser.choose_for_hook(container, line))
                    {
                        all.add(entry, workload, container, manifests);
                    }
                }
                _ if is_overridden => {}
                _ => {
                    let hint = format!(
                        "if it is here, name it with `--runs {}=PACKAGE`",
                        workload.account
                    );
                    all.add_unchecked(
                        workload,
                        container,
                        format!("no Go source was found for its image; {hint}"),
                    );
                }
            }
        }
        for (account, main) in told {
            if !all
                .known
                .iter()
                .any(|known| known.main == main && known.invocation.account == *account)
            {
                let invocation = Invocation::assumed(account.clone());
                all.known.push(Process {
                    main,
                    chosen_by: "`runs`".into(),
                    invocation,
                });
            }
        }
        let has_siblings = all
            .known
            .iter()
            .any(|process| process.main != all.known[0].main);
        all.known
            .iter_mut()
            .for_each(|process| process.invocation.has_siblings = has_siblings);
        Ok(all)
    }

    fn add(
        &mut self,
        entry: Entry<'t>,
        workload: &Workload,
        container: &Container,
        manifests: &Manifests,
    ) {
        let nearby = manifests
            .config_maps
            .iter()
            .filter(|map| map.namespace == workload.account.namespace);
        let mounted: Vec<_> = nearby
            .filter(|map| workload.config_maps.contains(&map.name))
            .collect();
        let mut invocation = Invocation::new(
            workload.account.clone(),
            &entry.words,
            container.env.clone(),
            &mounted,
        );
        invocation.program = entry.program;
        if !self
            .known
            .iter()
            .any(|known| known.main == entry.main && known.invocation == invocation)
        {
            self.known.push(Process {
                main: entry.main,
                chosen_by: entry.chosen_by,
                invocation,
            });
        }
    }

    fn add_unchecked(
        &mut self,
        Workload {
            account,
            kind,
            name,
            ..
        }: &Workload,
        container: &Container,
        why: String,
    ) {
        self.without_source.push(account.clone());
        self.unchecked.push(Unchecked {
            kind: UncheckedKind::Container,
            what: format!("container {} of {kind} {name}", container.name),
            why,
        });
    }
}

/// Those of all workloads but Helm's tests.
fn containers(manifests: &Manifests) -> Vec<(&Workload, &Container)> {
    let tests = manifests
        .objects
        .iter()
        .filter(|object| object.hooks.iter().any(|hook| hook.starts_with("test")));
    let tests: BTreeSet<_> = tests.map(|object| (&object.kind, &object.name)).collect();
    let workloads = manifests
        .workloads
        .iter()
        .filter(|one| !tests.contains(&(&one.kind, &one.name)));
    workloads
        .flat_map(|workload| workload.containers.iter().map(move |one| (workload, one)))
        .collect()
}

/// The image that is the project's whatever it is called: the only one, or failing any that is known
/// for the project's, the only operator's outside the chart's dependencies.
fn trusted_image<'m>(
    containers: &[(&Workload, &'m Container)],
    is_any_named: bool,
) -> Option<&'m str> {
    let only = |fits: &dyn Fn(&Workload, &str) -> bool| {
        let fitting = containers
            .iter()
            .filter(|(workload, one)| !Chooser::is_tool(&one.image) && fits(workload, &one.image));
        let mut images: BTreeSet<_> = fitting.map(|(_, one)| one.image.as_str()).collect();
        images.pop_first().filter(|_| images.is_empty())
    };
    let depth = |workload: &Workload| workload.origin.path.matches("charts/").count();
    let top = containers.iter().map(|(workload, _)| depth(workload)).min();
    only(&|_, _| true).or_else(|| {
        only(&|workload, image| Some(depth(workload)) == top && Chooser::is_operator(image))
            .filter(|_| !is_any_named)
    })
}

fn main_at<'t>(repository: &Repository<'t>, package: &str) -> Result<&'t str> {
    let directory = package.trim_start_matches("./").trim_end_matches('/');
    let directory = repository
        .directory_of(package)
        .unwrap_or(if directory == "." { "" } else { directory });
    repository
        .mains
        .iter()
        .copied()
        .find(|main| *main == directory)
        .with_context(|| {
            let nearest = repository
                .mains
                .iter()
                .min_by_key(|main| strsim::levenshtein(main, directory));
            let hint = nearest.map_or("the repository has none".into(), |main| {
                format!("the nearest is `{}`", shown(main))
            });
            format!(
                "`{package}`, given in `runs`, is not the directory of a Go `main` package; {hint}"
            )
        })
}
