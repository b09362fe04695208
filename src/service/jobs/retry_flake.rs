//! Runs a build again, once for each commit and trigger, when its failure is a known flake.

use anyhow::Result;

use crate::service::bot::{Context, JobOutcome};
use crate::service::builds::start::Order;
use crate::service::builds::{has_run, is_active, trigger_of};
use crate::service::comments::Slot;
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::{BuildId, PullRequestNumber};
use crate::service::providers::cloud_build::Build;
use crate::service::store::jobs::Work;

/// Asks for the retry if `build` is due one, and tells whether it is or was.
pub async fn request(
    context: &Context<'_>,
    pull: &PullRequest,
    build: &Build,
    siblings: &[Build],
) -> Result<bool> {
    let order = order(context, pull);
    let starts = order.starts().await?;
    if let Some(start) = starts
        .iter()
        .find(|start| start.cause == order.cause && start.trigger == trigger_of(build))
    {
        return Ok(start.retry_of.as_ref() == Some(&build.build_id()));
    }
    if !build.is_for_pull_request() || !is_last_word(build, siblings) {
        return Ok(false);
    }
    let work = Work::RetryFlake {
        build: build.build_id(),
        pull_request: pull.number,
    };
    context
        .enqueue(pull.number, work, None)
        .await
        .map(|()| true)
}

pub async fn run(
    context: &Context<'_>,
    id: &BuildId,
    number: PullRequestNumber,
) -> Result<JobOutcome> {
    let Some(pull) = context
        .pull_request(number)
        .await?
        .filter(PullRequest::is_open)
    else {
        return Ok(JobOutcome::Done);
    };
    let builds = context.history().of_commit(number, &pull.head.sha).await?;
    let Some(build) = builds.iter().find(|build| build.build_id() == *id) else {
        return Ok(JobOutcome::Done);
    };
    let order = order(context, &pull);
    let has_begun = order
        .starts()
        .await?
        .iter()
        .any(|start| start.cause == order.cause);
    if (has_begun || is_last_word(build, &builds))
        && let Err(refusal) = order.retry(build).await?
    {
        let body = format!("The flaky build was not run again. {refusal}");
        return Slot::new(context, number, &format!("flake:{id}"))
            .post_once(None, &body)
            .await;
    }
    Ok(JobOutcome::Done)
}

fn order<'a>(context: &'a Context<'a>, pull: &'a PullRequest) -> Order<'a> {
    let cause = format!("flake:{}:{}", pull.number, pull.head.sha);
    Order {
        context,
        pull,
        cause,
        by: "a known flake",
        capped: false,
    }
}

/// Whether nobody has built the commit again since.
fn is_last_word(build: &Build, siblings: &[Build]) -> bool {
    let counts = |other: &&Build| {
        trigger_of(other) == trigger_of(build) && (has_run(other) || is_active(other))
    };
    siblings
        .iter()
        .rfind(counts)
        .is_some_and(|last| last.id == build.id)
}
