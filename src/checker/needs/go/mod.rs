//! What Go programs need, read from their source.

mod builds;
mod cache;
mod entry;
mod eval;
mod library;
mod markers;
mod outcomes;
mod processes;
mod repository;
mod syntax;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use bumpalo::Bump;
use serde::{Deserialize, Serialize};
use sha2::Digest;

use crate::checker::needs::Need;
use crate::checker::package::Manifests;
use crate::checker::rbac::{Account, Policy, User};
use crate::checker::source::Tree;
use crate::checker::unchecked::{Unchecked, UncheckedKind};
use builds::Builds;
use cache::ParseCache;
use eval::{Machine, Outcome, World};
use library::{Catalog, Library};
use outcomes::Outcomes;
pub use processes::Runs;
use processes::{Process, Processes};
use repository::{Closure, Repository, shown};

/// The evaluator recurses as the program does, to a bound that fits in this several times over.
const STACK_BYTES: usize = 64 << 20;
/// The programs of one chart share this many of the evaluator's steps. One may take half; Kueue takes a quarter.
const MAX_STEPS: u64 = 12_000_000;
/// Programs that are evaluated side by side. It is fixed, so that every machine gives them the same steps.
const AT_ONCE: usize = 2;
/// What starting on a program counts for, which bounds their number.
const PROGRAM_STEPS: u64 = 100_000;
/// With more programs than this, only those that a workload runs are parsed.
const MAX_PRELOADED: usize = 12;

/// What one check leaves for the next.
#[derive(Default)]
pub struct Cache {
    parsed: ParseCache,
    outcomes: Outcomes,
}

/// A repository's Go code. Loading needs no chart, so it can run while helm does.
pub struct Program<'t> {
    repository: Repository<'t>,
    builds: Builds<'t>,
    outcomes: &'t Outcomes,
}

#[derive(Debug, Default)]
pub struct Analysis {
    pub needs: Vec<Need>,
    pub unchecked: Vec<Unchecked>,
    /// Accounts with a workload whose source was not found.
    pub without_source: Vec<Account>,
    pub coverage: Vec<Coverage>,
    /// The roles that any of the programs binds, by name.
    pub bound_roles: BTreeSet<String>,
    steps: u64,
}

impl Analysis {
    fn extend(&mut self, other: Self) {
        self.needs.extend(other.needs);
        self.unchecked.extend(other.unchecked);
        self.without_source.extend(other.without_source);
        self.coverage.extend(other.coverage);
        self.bound_roles.extend(other.bound_roles);
        self.steps += other.steps + PROGRAM_STEPS;
    }
}

/// How much of one program that an account runs was understood.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Coverage {
    pub account: Account,
    /// The directory of the `main` package.
    pub package: String,
    /// Completes "chosen by …", as in "its image's name".
    pub chosen_by: String,
    /// Calls to the API server whose verb and resource are known.
    pub resolved: usize,
    /// Those whose resource is not, and parts of the program that could not be read.
    pub unresolved: usize,
}

impl<'t> Program<'t> {
    pub fn load(tree: &'t Tree, cache: &'t Cache) -> Self {
        let repository = Repository::new(tree, &cache.parsed);
        if repository.product_mains().count() <= MAX_PRELOADED {
            repository
                .product_mains()
                .for_each(|main| drop(repository.closure(main)));
        }
        let builds = if repository.mains.is_empty() {
            Builds::default()
        } else {
            Builds::read(&repository)
        };
        Self {
            repository,
            builds,
            outcomes: &cache.outcomes,
        }
    }

    /// The needs of each account that runs this code under one render of the chart.
    pub fn analyse(&self, manifests: &Manifests, runs: &[Runs]) -> Result<Analysis> {
        let Processes {
            known: processes,
            unchecked,
            without_source,
        } = Processes::find(&self.repository, &self.builds, manifests, runs)?;
        let mut analysis = Analysis {
            unchecked,
            without_source,
            ..Analysis::default()
        };
        let policy = manifests.policy();
        for batch in processes.chunks(AT_ONCE) {
            let share = (MAX_STEPS.saturating_sub(analysis.steps) / AT_ONCE as u64)
                .saturating_sub(PROGRAM_STEPS);
            let parts = std::thread::scope(|scope| {
                let spawn = |process| {
                    let (thread, policy) =
                        (std::thread::Builder::new().stack_size(STACK_BYTES), &policy);
                    thread.spawn_scoped(scope, move || {
                        self.evaluate(process, manifests, policy, share)
                    })
                };
                let threads: Vec<_> = batch.iter().map(spawn).collect();
                let parts: Vec<_> = threads
                    .into_iter()
                    .map(|thread| thread.ok()?.join().ok())
                    .collect();
                parts
                    .into_iter()
                    .collect::<Option<Vec<_>>>()
                    .context("the analysis of the Go code failed")
            })?;
            parts.into_iter().for_each(|part| analysis.extend(part));
        }
        analysis.unchecked.sort();
        analysis.unchecked.dedup();
        Ok(analysis)
    }

    fn evaluate(
        &self,
        process: &Process<'t>,
        manifests: &Manifests,
        policy: &Policy,
        max_steps: u64,
    ) -> Analysis {
        let Process {
            main,
            chosen_by,
            invocation,
        } = process;
        let whole = |why: &str| Unchecked {
            kind: UncheckedKind::Program,
            what: format!("the program in {}", shown(main)),
            why: why.into(),
        };
        if max_steps == 0 {
            return Analysis {
                without_source: vec![invocation.account.clone()],
                unchecked: vec![whole(
                    "the chart's programs are together too large to follow",
                )],
                ..Analysis::default()
            };
        }
        let closure = self.repository.closure(main);
        let outcome = self.run(process, &closure, manifests, policy, max_steps);

        let mut unchecked = Vec::new();
        unchecked.extend(
            outcome
                .is_none()
                .then(|| whole("its `main` function was not found")),
        );
        let outcome = outcome.unwrap_or_default();
        unchecked.extend(
            (outcome.exhausted || closure.truncated)
                .then(|| whole("it is too large to follow in full")),
        );
        for (path, file) in closure.packages.iter().flat_map(|package| &package.files) {
            unchecked.extend(file.problem.iter().map(|why| Unchecked {
                kind: UncheckedKind::File,
                what: (*path).into(),
                why: why.clone(),
            }));
        }
        let mut found = outcome.found;
        unchecked.extend(found.unresolved.iter().map(|location| Unchecked {
            kind: UncheckedKind::Call,
            what: format!("the API call at {location}"),
            why: "the source does not show which resource it is for".into(),
        }));
        let is_all_foreign = found.has_foreign_clients && found.resolved == 0;
        unchecked.extend(
            is_all_foreign
                .then(|| whole("its only clients seem to have credentials other than the pod's")),
        );
        unchecked.extend(found.borrowers.iter().map(|package| Unchecked {
            kind: UncheckedKind::Library,
            what: format!("the library {package}"),
            why: "it is given a client, and its source is not in the repository".into(),
        }));
        markers::weigh(
            &mut found,
            &invocation.account,
            &self.repository,
            &closure,
            main,
        );
        let coverage = vec![Coverage {
            account: invocation.account.clone(),
            package: shown(main).into(),
            chosen_by: chosen_by.clone(),
            resolved: found.resolved,
            unresolved: unchecked.len(),
        }];
        let (needs, bound_roles, steps) = (found.needs, found.bound_roles, outcome.steps);
        Analysis {
            needs,
            unchecked,
            coverage,
            bound_roles,
            steps,
            ..Analysis::default()
        }
    }

    fn run(
        &self,
        Process {
            main, invocation, ..
        }: &Process<'t>,
        closure: &Closure<'t>,
        manifests: &Manifests,
        policy: &Policy,
        max_steps: u64,
    ) -> Option<Outcome> {
        let module = self.repository.module_of(main);
        let rules: Vec<_> = manifests
            .roles
            .iter()
            .flat_map(|role| &role.rules)
            .collect();
        let held: Vec<_> = policy
            .rules_for(&User::from(&invocation.account))
            .iter()
            .map(|bound| bound.rule)
            .collect();
        let key = closure.digest(self.repository.tree).map(|code| {
            let inputs = format!("{:?}", (module, invocation, &manifests.crds, &rules, &held));
            code.chain_update(inputs).finalize().into()
        });
        self.outcomes.get_or_evaluate(key, max_steps, || {
            let resources = manifests.resources();
            let catalog = Catalog::new(&resources, &rules, closure);
            let library = Library::new(&catalog, invocation, module, &held);
            Machine::run(&Bump::new(), World::new(closure), library, max_steps)
        })
    }
}
