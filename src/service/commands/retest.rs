//! `/retest [TRIGGER]`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::gcbrun::{build_request, finish};
use super::{Command, Guard, Invocation, Outcome};
use crate::markdown;
use crate::service::builds::{RequestOutcome, discover};
use crate::service::config::RunCommand;
use crate::service::model::{Build, State};
use crate::service::store::starts::Start;

/// How often an author without write access may retry one commit.
const MAX_AUTHOR_RETESTS: usize = 3;
const NOTHING_HAS_RUN: &str = "No build of this commit has run, so there is none to retry. \
                               Someone with write access has to start one.";

pub const COMMAND: Command = Command {
    usage: "retest [TRIGGER]",
    summary: "Runs the failed builds of the current commit again.",
    who: "People with write access, and the author up to three times for a commit that has been built",
    answers_to: |settings, name| {
        name == "retest" && settings.allows_for_any_provider(RunCommand::Retest)
    },
    guard: |_, _| Guard::CommitBound,
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    if !invocation.is_by_writer() && !invocation.is_by_pull_author() {
        return refuse("Only the author and people with write access can retry a build.");
    }
    let request = build_request(invocation);
    let (own_starts, other_starts): (Vec<_>, Vec<_>) = request
        .starts_of_head()
        .await?
        .into_iter()
        .partition(|start| start.cause == request.cause);
    if request.is_limited && count_limited_requests(&other_starts) >= MAX_AUTHOR_RETESTS {
        return refuse(
            "This commit has had all the retries that its author may ask for. Please ask a maintainer.",
        );
    }

    let (context, pull) = (invocation.context, invocation.pull);
    let mut builds = discover::current_builds(context, pull.number, &pull.head.sha).await?;
    builds.retain(|build| {
        context.settings.allows(RunCommand::Retest, build.provider) && !build.was_skipped()
    });
    if builds.is_empty() {
        return refuse(NOTHING_HAS_RUN);
    }
    let mut by_trigger: BTreeMap<&str, Vec<&Build>> = BTreeMap::new();
    for build in &builds {
        by_trigger.entry(build.trigger()).or_default().push(build);
    }

    let mut outcomes = Vec::new();
    for (trigger, builds) in &by_trigger {
        if !is_wanted(trigger, invocation.arguments) {
            continue;
        }
        let outcome = match choose(invocation, builds, &own_starts) {
            Choice::Retry(build) => request.retry(build).await?,
            Choice::Refuse(reason) => RequestOutcome::refused(reason),
        };
        if let RequestOutcome::Postponed(until) = outcome {
            return Ok(Outcome::Postponed(until));
        }
        outcomes.push(outcome);
    }
    if outcomes.is_empty() {
        let names: Vec<_> = by_trigger.keys().map(|name| markdown::code(name)).collect();
        return refuse(&format!(
            "This commit has no build of that trigger, only of {}.",
            names.join(", ")
        ));
    }
    finish(invocation, outcomes).await
}

fn refuse(reason: &str) -> Result<Outcome> {
    Ok(Outcome::Refused(reason.to_owned()))
}

/// One request can start a build for each of several triggers. It counts once.
fn count_limited_requests(starts: &[Start]) -> usize {
    let mut causes = BTreeSet::new();
    for start in starts {
        if start.is_limited {
            causes.insert(&start.cause);
        }
    }
    causes.len()
}

/// The workflow `ci.yml (push)` also answers to `ci.yml` and to `ci`.
fn is_wanted(trigger: &str, argument: &str) -> bool {
    if argument.is_empty() || argument == "all" {
        return true;
    }
    let file = trigger.split(" (").next().unwrap_or(trigger);
    let stem = file.trim_end_matches(".yml").trim_end_matches(".yaml");
    [trigger, file, stem]
        .iter()
        .any(|name| name.eq_ignore_ascii_case(argument))
}

enum Choice<'a> {
    Retry(&'a Build),
    Refuse(&'static str),
}

/// Chooses among one trigger's builds, which are oldest first.
fn choose<'a>(
    invocation: &Invocation<'_>,
    builds: &[&'a Build],
    own_starts: &[Start],
) -> Choice<'a> {
    // A command that was interrupted goes on with the build that it had chosen.
    for start in own_starts {
        for build in builds {
            if start.retry_of.as_ref() == Some(&build.id) {
                return Choice::Retry(build);
            }
        }
    }
    let is_under_way = |build: &&Build| build.is_active() && !build.is_awaiting_approval();
    if builds.iter().any(is_under_way) {
        return Choice::Refuse("A build of this commit is already under way.");
    }
    // Retrying a build that never ran would run code that nobody has allowed.
    let Some(last) = builds.iter().rfind(|build| build.has_run()) else {
        return Choice::Refuse(NOTHING_HAS_RUN);
    };
    if last.state == State::Passed {
        return Choice::Refuse("This commit has no failed build to retry.");
    }
    if invocation.is_by_writer() {
        return Choice::Retry(last);
    }
    // Whoever cancelled it may have had a reason.
    if last.state == State::Cancelled {
        return Choice::Refuse(
            "The last build was cancelled, so only people with write access can retry it.",
        );
    }
    if !last.is_for_pull_request() {
        return Choice::Refuse(
            "That build was not started for this pull request, so only people with write access can retry it.",
        );
    }
    Choice::Retry(last)
}
