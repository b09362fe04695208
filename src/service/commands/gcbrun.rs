//! `/gcbrun`.

use anyhow::Result;

use super::{Command, Guard, Invocation, Outcome};
use crate::service::builds::request::BuildRequest;
use crate::service::builds::{RequestOutcome, approve, discover};
use crate::service::config::Mode;
use crate::service::model::Provider;
use crate::service::store;

pub const COMMAND: Command = Command {
    usage: "gcbrun",
    summary: "Builds the current commit, and checks its RBAC again.",
    who: "People with write access",
    answers_to: |settings, name| {
        let has_only_actions = settings.actions.is_some() && settings.cloud_build_project.is_none();
        name == "gcbrun" && !has_only_actions
    },
    guard: |settings, _| match settings.builds.mode {
        // Cloud Build obeys the comment by itself, so we could not refuse it.
        Mode::CloudBuild => Guard::None,
        Mode::Approval | Mode::Manual => Guard::CommitBound,
    },
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    if !invocation.is_by_writer() {
        return Ok(Outcome::refused(
            "Only people with write access can start a build. Please ask a maintainer.",
        ));
    }
    let context = invocation.context;
    let (number, head) = (invocation.pull.number, &invocation.pull.head.sha);
    let request = build_request(invocation);
    context.request_check(number, &request.cause).await?;
    let outcomes = match context.settings.builds.mode {
        Mode::CloudBuild => {
            // Cloud Build starts the build. Starting one here would double it.
            store::commands::link_to_builds(context.db, context.repository.id, number).await?;
            return Ok(Outcome::Accepted);
        }
        Mode::Approval => {
            discover::current_builds(context, number, head).await?;
            request.permit_all_triggers(Provider::CloudBuild).await?;
            approve::run(context, number).await?
        }
        Mode::Manual => {
            discover::current_builds(context, number, head).await?;
            request.run_manual_triggers().await?
        }
    };
    finish(invocation, outcomes).await
}

pub(super) fn build_request<'a>(invocation: &Invocation<'a>) -> BuildRequest<'a> {
    BuildRequest {
        context: invocation.context,
        pull: invocation.pull,
        cause: format!("command:{}", invocation.id),
        requester: invocation.author,
        is_limited: !invocation.is_by_writer(),
    }
}

/// Combines the outcomes for each trigger, and links the command to the first build that it led
/// to. The command is refused only if it was refused for every trigger.
pub(super) async fn finish(
    invocation: &Invocation<'_>,
    outcomes: Vec<RequestOutcome>,
) -> Result<Outcome> {
    let mut is_accepted = outcomes.is_empty();
    let mut builds = Vec::new();
    let mut refusals = Vec::new();
    for outcome in outcomes {
        match outcome {
            RequestOutcome::Accepted(build) => {
                is_accepted = true;
                builds.extend(build);
            }
            RequestOutcome::Refused(reason) if refusals.contains(&reason) => {}
            RequestOutcome::Refused(reason) => refusals.push(reason),
            RequestOutcome::Postponed(until) => return Ok(Outcome::Postponed(until)),
        }
    }
    if let Some(build) = builds.first() {
        store::commands::set_build(invocation.context.db, invocation.id, build).await?;
    }
    if is_accepted {
        return Ok(Outcome::Accepted);
    }
    Ok(Outcome::Refused(refusals.join(" ")))
}
