//! Connects the Go analysis to `workload`: lists the repository's programs for it, and turns its
//! matches into processes to evaluate.

use super::eval::Invocation;
use super::repository::Repository;
use crate::checker::needs::implied::election_setting;
use crate::checker::package::Manifests;
use crate::checker::workload::{CsiService, GoModule, Match, Programs, Project};

/// One program, as one account starts it.
pub struct Process<'m, 't> {
    pub matched: Match<'m, 't>,
    pub invocation: Invocation,
}

impl<'t> Process<'_, 't> {
    /// The directory of its `main` package.
    pub fn main(&self) -> &'t str {
        self.matched.choice.main
    }
}

pub fn programs_of<'t>(repository: &Repository<'t>) -> Programs<'t> {
    let directories = repository.mains.iter().chain(&[""]);
    let mut modules: Vec<GoModule> = Vec::new();
    for module in directories.filter_map(|directory| repository.module_of(directory)) {
        if modules
            .iter()
            .all(|known| known.directory != module.directory)
        {
            modules.push(GoModule {
                directory: module.directory.clone(),
                path: module.path.clone(),
            });
        }
    }
    Programs {
        tree: repository.tree,
        mains: repository.mains.clone(),
        modules,
    }
}

/// Containers that start the same program in the same way give one process.
pub fn distinct_processes<'m, 't>(
    matches: Vec<Match<'m, 't>>,
    manifests: &Manifests,
    project: &Project<'t>,
) -> Vec<Process<'m, 't>> {
    let has_several_programs = matches
        .windows(2)
        .any(|pair| pair[0].choice.main != pair[1].choice.main);
    let mut processes: Vec<Process<'_, '_>> = Vec::new();
    for matched in matches {
        let mut invocation = invocation_of(&matched, manifests);
        invocation.has_siblings = has_several_programs;
        invocation
            .linked_variables
            .clone_from(project.linked_variables());
        let known = processes
            .iter_mut()
            .find(|known| known.main() == matched.choice.main && known.invocation == invocation);
        match known {
            Some(known) if known.matched.confirmed_by.is_none() => {
                known.matched.confirmed_by = matched.confirmed_by;
            }
            Some(_) => {}
            None => processes.push(Process {
                matched,
                invocation,
            }),
        }
    }
    processes
}

fn invocation_of(matched: &Match<'_, '_>, manifests: &Manifests) -> Invocation {
    let account = matched.account;
    let Some(launch) = &matched.launch else {
        return Invocation::assumed(account.clone());
    };
    let config_maps: Vec<_> = manifests
        .config_maps
        .iter()
        .filter(|map| map.namespace == account.namespace)
        .filter(|map| launch.workload.config_maps.contains(&map.name))
        .collect();
    let mut invocation = Invocation::new(
        account.clone(),
        &launch.command.arguments,
        launch.container.env.clone(),
        &config_maps,
    );
    for secret in &manifests.secret_settings {
        if secret.namespace == account.namespace && launch.workload.secrets.contains(&secret.name) {
            invocation.add_secret(secret);
        }
    }
    invocation.turns_election_on = election_setting(launch.container).is_some();
    invocation.unused_csi_service = CsiService::unused_by(launch, manifests);
    invocation.program.clone_from(&launch.command.program);
    invocation
}
