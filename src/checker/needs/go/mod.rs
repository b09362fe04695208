//! What Go programs need, read from their source.

mod cache;
mod coverage;
mod dependencies;
mod eval;
mod following;
mod markers;
mod models;
mod omissions;
mod outcomes;
mod processes;
mod repository;
mod shared;
mod syntax;
#[cfg(test)]
mod tests;
mod workers;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use sha2::Digest;

use crate::checker::needs::{CallSites, Doubt, GroupsByPackage, Need, OpenNeed, tools};
use crate::checker::package::Manifests;
use crate::checker::rbac::Account;
use crate::checker::source::Tree;
use crate::checker::source::path::shown;
use crate::checker::unchecked::{Unchecked, UncheckedKind};
use crate::checker::workload::{self, Runs, UnmatchedReason};
use cache::ParseCache;
pub use coverage::Coverage;
use dependencies::{Dependencies, Library};
pub use dependencies::{ModuleSource, ModuleStore, Proxy};
use following::{Followed, Follower};
pub use markers::RbacMarker;
pub use omissions::call_without_group;
use omissions::{unchecked_parts, unchecked_program};
use outcomes::Outcomes;
use processes::{Process, distinct_processes, programs_of};
use repository::{Closure, Repository};
use shared::SharedOutcomes;
pub use workers::Workers;

/// The evaluator's budget for all the programs of one package. One program may take half of it;
/// Kueue takes a quarter.
const MAX_STEPS: u64 = 12_000_000;
/// This many programs split what is left of the budget, and are evaluated at the same time. It does
/// not depend on the number of cores, so that every machine gives a program the same budget.
const BATCH_SIZE: usize = 2;
/// Each program is charged this much on top of its steps, which limits how many are evaluated.
const STEPS_PER_PROGRAM: u64 = 100_000;
/// With more programs than this, only those that a workload runs are parsed.
const MAX_PRELOADED: usize = 12;

/// What later checks can reuse.
#[derive(Default)]
pub struct Cache {
    parsed: ParseCache,
    outcomes: Outcomes,
}

/// A repository's Go code.
pub struct Program<'t> {
    repository: Repository<'t>,
    project: workload::Project<'t>,
    cache: &'t Cache,
    shared: SharedOutcomes,
    workers: &'t Workers,
    modules: &'t ModuleStore<'t>,
    /// The base's files, if this is the head of a change.
    base: Option<&'t Tree>,
}

/// A number of the evaluator's steps. Dependencies have a budget of their own, as large, so that
/// reading them never cuts a program's own analysis short.
#[derive(Clone, Copy, Debug, Default)]
struct Steps {
    own: u64,
    with_dependencies: u64,
}

impl Steps {
    /// What each program of the next batch may take, once these are spent.
    fn share_of_rest(self) -> Self {
        let share = |spent| MAX_STEPS.saturating_sub(spent) / BATCH_SIZE as u64;
        Self {
            own: share(self.own).saturating_sub(STEPS_PER_PROGRAM),
            with_dependencies: share(self.with_dependencies),
        }
    }
}

/// What the programs that one package runs need.
#[derive(Debug, Default)]
pub struct Analysis {
    pub needs: Vec<Need>,
    /// The needs that only the grants can settle. `confidence::resolve_open_needs` moves them to `needs`.
    pub open: Vec<OpenNeeds>,
    pub unchecked: Vec<Unchecked>,
    /// Accounts with a workload whose source was not found.
    pub without_source: Vec<Account>,
    pub coverage: Vec<Coverage>,
    /// The roles that any of the programs binds, by name.
    pub bound_roles: BTreeSet<String>,
    /// Those in any of the repository's packages that the programs import.
    pub markers: Vec<RbacMarker>,
    steps: Steps,
}

/// One program's open needs, with what is required to update its coverage.
#[derive(Debug)]
pub struct OpenNeeds {
    pub coverage: Coverage,
    pub needs: Vec<OpenNeed>,
    pub groups_by_package: GroupsByPackage,
    pub calls: CallSites,
}

impl Analysis {
    fn extend(&mut self, other: Self) {
        self.needs.extend(other.needs);
        self.open.extend(other.open);
        self.unchecked.extend(other.unchecked);
        self.without_source.extend(other.without_source);
        self.coverage.extend(other.coverage);
        self.bound_roles.extend(other.bound_roles);
        self.markers.extend(other.markers);
        self.steps.own += other.steps.own + STEPS_PER_PROGRAM;
        self.steps.with_dependencies += other.steps.with_dependencies;
    }
}

impl<'t> Program<'t> {
    /// Parses the code. This needs no package, so it can run while helm does.
    pub fn load(
        tree: &'t Tree,
        cache: &'t Cache,
        workers: &'t Workers,
        modules: &'t ModuleStore<'t>,
    ) -> Self {
        workers.run(|| {
            let repository = Repository::new(tree, &cache.parsed);
            if repository.product_mains().count() <= MAX_PRELOADED {
                for main in repository.product_mains() {
                    // The repository keeps the packages that this parses.
                    repository.closure(main);
                }
            }
            Self {
                project: workload::Project::read(programs_of(&repository)),
                repository,
                cache,
                shared: SharedOutcomes::default(),
                workers,
                modules,
                base: None,
            }
        })
    }

    /// Leaves out the dependencies that cannot be read at the base, whose needs would all seem new.
    pub fn compare_with(&mut self, base: &Self) {
        self.base = Some(base.repository.tree);
    }

    /// The needs of each account that runs this code, under one render of a package.
    pub fn analyse(&self, manifests: &Manifests, runs: &[Runs]) -> Result<Analysis> {
        let mut matches = workload::match_containers(&self.project, manifests, runs)?;
        let tools = tools::analyse(manifests, &mut matches);
        let mut analysis = Analysis {
            needs: tools.needs,
            unchecked: tools.unchecked,
            without_source: tools.without_source,
            ..Analysis::default()
        };
        analysis.unchecked.extend(self.project.unread_builds());
        for container in &matches.unmatched {
            let (what, why) = (container.what(), container.why());
            let unchecked = Unchecked::new(UncheckedKind::Container, what, why);
            analysis.unchecked.push(unchecked);
            if container.reason != UnmatchedReason::Sidecar {
                let account = container.workload.account.clone();
                analysis.without_source.push(account);
            }
        }
        for batch in
            distinct_processes(matches.matched, manifests, &self.project).chunks(BATCH_SIZE)
        {
            let max_steps = analysis.steps.share_of_rest();
            for part in self.analyse_batch(batch, manifests, max_steps)? {
                analysis.extend(part);
            }
        }
        analysis.unchecked.sort();
        analysis.unchecked.dedup();
        Ok(analysis)
    }

    /// A panic in the evaluator fails this package alone, since another try would panic too.
    fn analyse_batch(
        &self,
        batch: &[Process<'_, 't>],
        manifests: &Manifests,
        max_steps: Steps,
    ) -> Result<Vec<Analysis>> {
        let analyse = |process| self.analyse_process(process, manifests, max_steps);
        let analyse_all = || self.workers.run(|| batch.par_iter().map(analyse).collect());
        catch_unwind(AssertUnwindSafe(analyse_all))
            .map_err(|_| anyhow!("the analysis of the Go code failed"))
    }

    fn analyse_process(
        &self,
        process: &Process<'_, 't>,
        manifests: &Manifests,
        max_steps: Steps,
    ) -> Analysis {
        let (main, account) = (process.main(), &process.invocation.account);
        let not_analysed = |why| Analysis {
            without_source: vec![account.clone()],
            unchecked: vec![unchecked_program(main, why)],
            ..Analysis::default()
        };
        if max_steps.own == 0 {
            return not_analysed("the package's programs are together too large to follow");
        }
        let closure = self.repository.closure(main);
        if self.repository.is_too_large() {
            return not_analysed("the repository's programs together have too much code to read");
        }
        let mut unchecked = Vec::new();
        let followed = self.run_with_dependencies(process, &closure, manifests, max_steps);
        if followed.is_none() {
            unchecked.push(unchecked_program(main, "its `main` function was not found"));
        }
        let followed = followed.unwrap_or_default();
        unchecked.extend(unchecked_parts(main, &closure, &followed));
        let marked = markers::needs(&followed, account, &self.repository, &closure, main);
        let outcome = followed.outcome;
        let mut needs = outcome.needs;
        needs.extend(marked.needs);
        if marked.is_truncated {
            unchecked.push(markers::unread(main));
        }
        let mut open_needs = outcome.open_needs;
        let confirmed_by = process.matched.confirmed_by;
        if confirmed_by.is_none() {
            let open = open_needs.iter_mut().map(|open| &mut open.need);
            for need in needs.iter_mut().chain(open) {
                need.doubts.insert(Doubt::UnconfirmedProgram);
            }
        }
        let workload::Match { choice, launch, .. } = &process.matched;
        let limits = unchecked
            .iter()
            .filter(|entry| entry.kind == UncheckedKind::Limit);
        let limits_reached = limits.count();
        let coverage = Coverage {
            account: account.clone(),
            package: shown(main).into(),
            chosen_by: choice.evidence.to_string(),
            strategy: Some(choice.strategy),
            image_evidence: launch.as_ref().map(|launch| launch.image_evidence),
            confirmed_by,
            resolved: outcome.calls.understood(),
            unresolved: unchecked.len() - limits_reached,
            limits_reached,
            dependencies: followed.modules,
        };
        Analysis {
            needs,
            open: vec![OpenNeeds {
                coverage: coverage.clone(),
                needs: open_needs,
                groups_by_package: outcome.groups_by_package,
                calls: outcome.calls,
            }],
            unchecked,
            without_source: Vec::new(),
            coverage: vec![coverage],
            bound_roles: outcome.bound_roles,
            markers: markers::all_in(&closure),
            steps: Steps {
                own: outcome.steps,
                with_dependencies: followed.steps,
            },
        }
    }

    /// `None` if the program has no `main` function.
    fn run_with_dependencies(
        &self,
        process: &Process<'_, 't>,
        closure: &Closure<'t>,
        manifests: &Manifests,
        max_steps: Steps,
    ) -> Option<Followed> {
        let invocation = &process.invocation;
        let module = self.repository.module_of(process.main());
        let own_code = closure.digest(self.repository.tree);
        // This reuses the outcome of an earlier check, if it can.
        let run = |program: &Closure<'_>, libraries: &[Library], max_steps: u64| {
            let evaluate = || {
                let crds: BTreeSet<_> = manifests
                    .crds
                    .iter()
                    .map(|crd| format!("{crd:?}"))
                    .collect();
                let digests: Vec<_> = libraries.iter().map(|library| library.digest).collect();
                let inputs = (process.main(), invocation, crds, digests, max_steps);
                self.shared.get_or_evaluate(format!("{inputs:?}"), || {
                    models::evaluate(
                        program,
                        module,
                        invocation,
                        &manifests.resources(),
                        max_steps,
                    )
                })
            };
            let Some(mut key) = own_code.clone() else {
                return evaluate();
            };
            key.update(format!("{:?}", (module, invocation, &manifests.crds)));
            for library in libraries {
                key.update(library.digest);
            }
            self.cache
                .outcomes
                .get_or_evaluate(key.finalize().into(), max_steps, evaluate)
        };

        let outcome = run(closure, &[], max_steps.own)?;
        if outcome.unknown_client_users.is_empty() {
            return Some(Followed {
                outcome,
                ..Followed::default()
            });
        }
        let directory = module.map_or("", |module| &module.directory);
        let dependencies_at = |tree| Dependencies::new(tree, directory, self.modules);
        let follower = Follower {
            program: closure,
            dependencies: dependencies_at(self.repository.tree),
            base: self.base.map(dependencies_at),
            cache: &self.cache.parsed,
        };
        Some(follower.follow(outcome, max_steps.with_dependencies, run))
    }
}
