//! Runs a build again when its failure is a known flake, once for each commit and trigger.

use anyhow::Result;

use crate::service::bot::{Context, JobOutcome};
use crate::service::builds::RequestOutcome;
use crate::service::builds::request::BuildRequest;
use crate::service::comments::Slot;
use crate::service::github::pulls::PullRequest;
use crate::service::model::Build;
use crate::service::model::ids::{BuildId, PullRequestNumber};
use crate::service::store::jobs::Work;

/// Adds the job that retries `build`, if it is due a retry. Returns whether it is being retried or
/// has been.
pub async fn request_retry(
    context: &Context<'_>,
    pull: &PullRequest,
    build: &Build,
    builds_of_head: &[Build],
) -> Result<bool> {
    let request = build_request(context, pull);
    for start in request.starts_of_head().await? {
        if start.cause == request.cause && start.trigger == build.trigger() {
            // The one retry is used up, on this build or on an earlier one.
            return Ok(start.retry_of.as_ref() == Some(&build.id));
        }
    }
    if !build.is_for_pull_request() || !is_latest_of_its_trigger(build, builds_of_head) {
        return Ok(false);
    }
    let work = Work::RetryFlake {
        build: build.id.clone(),
        pull_request: pull.number,
    };
    context.enqueue(pull.number, work, None).await?;
    Ok(true)
}

pub async fn run(
    context: &Context<'_>,
    id: &BuildId,
    number: PullRequestNumber,
) -> Result<JobOutcome> {
    let Some(pull) = context.open_pull_request(number).await? else {
        return Ok(JobOutcome::Done);
    };
    let history = context.history();
    let builds_of_head = history.of_commit(number, &pull.head.sha).await?;
    let Some(build) = builds_of_head.iter().find(|build| build.id == *id) else {
        return Ok(JobOutcome::Done);
    };
    let request = build_request(context, &pull);
    let starts = request.starts_of_head().await?;
    // If this job has run before, the newer build may be the one that it started.
    let has_begun = starts
        .iter()
        .any(|start| start.cause == request.cause && start.trigger == build.trigger());
    if !has_begun && !is_latest_of_its_trigger(build, &builds_of_head) {
        return Ok(JobOutcome::Done);
    }
    match request.retry(build).await? {
        RequestOutcome::Accepted(_) => Ok(JobOutcome::Done),
        RequestOutcome::Postponed(until) => Ok(JobOutcome::Postponed(until)),
        RequestOutcome::Refused(reason) => {
            let body = format!("The flaky build was not run again. {reason}");
            Slot::new(context, number, &format!("flake:{id}"))
                .post_once(None, &body)
                .await
        }
    }
}

fn build_request<'a>(context: &'a Context<'a>, pull: &'a PullRequest) -> BuildRequest<'a> {
    BuildRequest {
        context,
        pull,
        cause: format!("flake:{}:{}", pull.number, pull.head.sha),
        requester: "a known flake",
        is_limited: false,
    }
}

/// Whether no later build of the same trigger has run or is about to.
fn is_latest_of_its_trigger(build: &Build, builds_of_head: &[Build]) -> bool {
    for other in builds_of_head.iter().rev() {
        if other.trigger() == build.trigger() && (other.has_run() || other.is_active()) {
            return other.id == build.id;
        }
    }
    false
}
