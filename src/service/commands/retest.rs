//! `/retest [TRIGGER]`.

use std::collections::BTreeSet;

use anyhow::Result;

use super::gcbrun::{order, outcome};
use super::{Command, Guard, Invocation, Outcome};
use crate::markdown;
use crate::service::builds::{discover, has_run, is_active, trigger_of};
use crate::service::providers::cloud_build::{Build, Status};

/// How often an author without write access may retry one commit.
const AUTHOR_RETESTS: usize = 3;

pub const COMMAND: Command = Command {
    usage: "retest [TRIGGER]",
    summary: "Runs the failed builds of the present commit again.",
    who: "People with write access, and the author up to three times for a commit that has been built",
    answers_to: |settings, name| settings.cloud_build_project.is_some() && name == "retest",
    guard: |_, _| Guard::CommitBound,
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    let (pull, order) = (invocation.pull, order(invocation));
    let refuse = |why: &str| Ok(Outcome::Refused(why.to_owned()));
    if !invocation.is_by_writer() && !invocation.is_by_pull_author() {
        return refuse("Only the author and people with write access can retry a build.");
    }
    let (own, others): (Vec<_>, Vec<_>) = order
        .starts()
        .await?
        .into_iter()
        .partition(|start| start.cause == order.cause);
    let used: BTreeSet<_> = others
        .iter()
        .filter(|start| start.capped)
        .map(|start| &start.cause)
        .collect();
    if order.capped && used.len() >= AUTHOR_RETESTS {
        return refuse(
            "This commit has had all the retries that its author may ask for. Please ask a maintainer.",
        );
    }

    let builds = discover::builds_of(invocation.context, pull.number, &pull.head.sha).await?;
    let all: BTreeSet<_> = builds.iter().map(trigger_of).collect();
    let wanted = invocation.arguments;
    let is_wanted =
        |trigger: &&str| ["", "all"].contains(&wanted) || trigger.eq_ignore_ascii_case(wanted);
    let triggers: Vec<_> = all.iter().copied().filter(is_wanted).collect();
    if all.is_empty() {
        return refuse(NEVER_RAN);
    } else if triggers.is_empty() {
        let names: Vec<_> = all.iter().map(|name| markdown::code(name)).collect();
        return refuse(&format!(
            "This commit has no build of that trigger, only of {}.",
            names.join(", ")
        ));
    }

    let mut started = Vec::new();
    for trigger in triggers {
        let builds: Vec<_> = builds
            .iter()
            .filter(|build| trigger_of(build) == trigger)
            .collect();
        // A command that is resumed goes on with the build that it began with.
        let resumed = own.iter().filter_map(|start| start.retry_of.as_ref());
        let resumed = resumed
            .filter_map(|id| builds.iter().copied().find(|build| build.build_id() == *id))
            .next();
        started.push(
            match resumed.map_or_else(|| choose(&builds, invocation.is_by_writer()), Ok) {
                Ok(failed) => order.retry(failed).await?,
                Err(why) => Err(why.to_owned()),
            },
        );
    }
    outcome(invocation, started).await
}

const NEVER_RAN: &str = "No build of this commit has run, so there is none to retry. Someone with write access has to start one.";

/// The build to retry among one trigger's, oldest first.
fn choose<'a>(builds: &[&'a Build], is_writer: bool) -> Result<&'a Build, &'static str> {
    match builds.iter().rfind(|build| has_run(build)) {
        _ if builds
            .iter()
            .any(|build| is_active(build) && build.status != Status::Pending) =>
        {
            Err("A build of this commit is already under way.")
        }
        None => Err(NEVER_RAN),
        Some(last) if last.status == Status::Success => {
            Err("This commit has no failed build to retry.")
        }
        // Whoever cancelled it may have had a reason.
        Some(last) if last.status == Status::Cancelled && !is_writer => {
            Err("The last build was cancelled, so only people with write access can retry it.")
        }
        Some(last) if !last.is_for_pull_request() && !is_writer => Err(
            "That build was not started for this pull request, so only people with write access can retry it.",
        ),
        Some(last) => Ok(last),
    }
}
