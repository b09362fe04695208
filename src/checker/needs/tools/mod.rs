//! What containers need that do not run the repository's Go: kubectl and well-known images.

mod budget;
mod commands;
mod flags;
mod images;
mod kubectl;
mod launch;
mod request;
mod shell;

use std::ptr;

use super::{Cause, Doubt, Need};
use crate::checker::package::{Container, Manifests, Workload};
use crate::checker::rbac::{Account, Resources};
use crate::checker::source::path::base_name;
use crate::checker::unchecked::{Unchecked, UncheckedKind};
use crate::checker::workload::{Matches, containers_outside_tests, describe_container};
use budget::Budget;
use commands::{Follower, KubectlRequest};
use kubectl::Surroundings;
use launch::Files;
use request::Request;

/// Each container takes a search of the package's ConfigMaps.
const MAX_CONTAINERS: usize = 200;
/// These are followed by a resource, so another program's arguments are unlikely to pass for them.
const TELLING_SUBCOMMANDS: [&str; 9] = [
    "annotate", "apply", "delete", "get", "label", "patch", "rollout", "scale", "wait",
];

#[derive(Default)]
pub struct ToolAnalysis {
    pub needs: Vec<Need>,
    pub unchecked: Vec<Unchecked>,
    /// The accounts that may need more than was found.
    pub without_source: Vec<Account>,
}

/// Takes the containers that run a known tool out of `matches.unmatched`, and answers for them.
pub fn analyse(manifests: &Manifests, matches: &mut Matches<'_, '_>) -> ToolAnalysis {
    let tools = Tools {
        manifests,
        resources: manifests.resources(),
        budget: Budget::default(),
    };
    let mut analysis = ToolAnalysis::default();
    for (workload, container) in containers_outside_tests(manifests)
        .into_iter()
        .take(MAX_CONTAINERS)
    {
        let mut launches = matches.matched.iter().flat_map(|matched| &matched.launch);
        let runs_own_program = launches.any(|launch| ptr::eq(launch.container, container));
        let reading = if runs_own_program {
            tools.read_commands(workload, container)
        } else {
            tools.read(workload, container)
        };
        analysis.needs.extend(reading.needs);
        if reading.extent != Extent::Nothing {
            matches
                .unmatched
                .retain(|unmatched| !ptr::eq(unmatched.container, container));
        }
        let why = match reading.extent {
            Extent::Partial(why) => why,
            Extent::BesideOtherPrograms if !runs_own_program => {
                "its kubectl commands were checked, but it runs other programs too"
            }
            _ => continue,
        };
        let what = describe_container(workload, container);
        analysis
            .unchecked
            .push(Unchecked::new(UncheckedKind::Container, what, why));
        analysis.without_source.push(workload.account.clone());
    }
    analysis
}

/// What was learnt about one container.
struct Reading {
    needs: Vec<Need>,
    extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// The container runs no tool that is known.
    Nothing,
    /// The tool may need more, for this reason.
    Partial(&'static str),
    BesideOtherPrograms,
    Whole,
}

struct Tools<'a> {
    manifests: &'a Manifests,
    resources: Resources,
    budget: Budget,
}

impl Tools<'_> {
    /// For a container that runs no program of the repository.
    fn read(&self, workload: &Workload, container: &Container) -> Reading {
        let arguments = launch::arguments(container);
        let Some(image) =
            images::look_up(&container.image, &arguments, &workload.account.namespace)
        else {
            let mut reading = self.read_commands(workload, container);
            if reading.extent == Extent::Nothing {
                reading
                    .needs
                    .extend(self.guess_kubectl(workload, container));
            }
            return reading;
        };
        let cause = Cause::Image {
            container: container.name.clone(),
            image: image.name,
        };
        let requests = image.requests.into_iter();
        Reading {
            needs: requests
                .map(|request| need(workload, request, cause.clone()))
                .collect(),
            extent: if image.is_known_version {
                Extent::Whole
            } else {
                Extent::Partial("its image is well known, but not in this version")
            },
        }
    }

    /// Projects build images such as `beacon-crds` whose entry point is kubectl. Only the arguments
    /// show that, so the container stays unchecked.
    fn guess_kubectl(&self, workload: &Workload, container: &Container) -> Vec<Need> {
        let subcommand = container.args.first().map_or("", String::as_str);
        if !container.command.is_empty() || !TELLING_SUBCOMMANDS.contains(&subcommand) {
            return Vec::new();
        }
        let as_kubectl = Container {
            command: vec!["kubectl".to_owned()],
            hooks: Vec::new(),
            ..container.clone()
        };
        let mut needs = self.read_commands(workload, &as_kubectl).needs;
        for need in &mut needs {
            need.doubts.insert(Doubt::AssumedKubectl);
        }
        needs
    }

    /// Finds the kubectl commands of any container, including those of its lifecycle hooks.
    fn read_commands(&self, workload: &Workload, container: &Container) -> Reading {
        let surroundings = Surroundings {
            namespace: &workload.account.namespace,
            resources: &self.resources,
            files: Files::of(workload, container, self.manifests),
            budget: &self.budget,
        };
        let follow = |words: &[String]| {
            Follower::new(&surroundings, launch::variables(container)).follow(words)
        };
        let mut found = follow(&command_line(container));
        for hook in &container.hooks {
            let in_hook = follow(hook);
            found.requests.extend(in_hook.requests);
            found.unknown = found.unknown.or(in_hook.unknown);
        }

        let extent = match found.unknown {
            Some(unknown) => Extent::Partial(unknown.reason()),
            None if !found.runs_kubectl => Extent::Nothing,
            None if found.runs_other_programs => Extent::BesideOtherPrograms,
            None => Extent::Whole,
        };
        let mut needs = Vec::new();
        for KubectlRequest {
            subcommand,
            request,
        } in found.requests
        {
            let container = container.name.clone();
            needs.push(need(
                workload,
                request,
                Cause::Kubectl {
                    container,
                    subcommand,
                },
            ));
        }
        Reading { needs, extent }
    }
}

/// An image called `kubectl` has that as its entry point, unless the arguments begin with a program.
fn command_line(container: &Container) -> Vec<String> {
    let mut words = launch::arguments(container);
    let image = base_name(&container.image)
        .split([':', '@'])
        .next()
        .unwrap_or_default();
    let starts_with_program = words.first().is_some_and(|word| {
        word.starts_with('/') || ["kubectl", "sh", "bash"].contains(&word.as_str())
    });
    if container.command.is_empty() && image.ends_with("kubectl") && !starts_with_program {
        words.insert(0, "kubectl".to_owned());
    }
    words
}

fn need(workload: &Workload, request: Request, cause: Cause) -> Need {
    Need {
        account: workload.account.clone(),
        permission: request.permission,
        scope: request.scope,
        name: request.name,
        cause: request.cause.unwrap_or(cause),
        doubts: request.doubts,
        location: workload.origin.clone(),
        call_path: Vec::new(),
    }
}
