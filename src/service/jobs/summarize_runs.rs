//! Keeps a pull request's one comment about its workflow runs up to date.
//!
//! A commit has many workflows, and a comment for each would bury the conversation. So the comment
//! is posted at the first failure, and after that it is only edited.

use anyhow::Result;

use super::announce_build;
use crate::service::bot::{Context, JobOutcome};
use crate::service::build_comment::{FailedRun, RunSummary};
use crate::service::comments::Slot;
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::PullRequestNumber;
use crate::service::store::comments::{self, Key};
use crate::service::store::jobs::Work;

/// The dashboard looks for a build's comment under the keys that start with `builds:`. No trigger's
/// name has a slash.
const KEY: &str = "builds:actions/all";

/// Asks for the comment to be brought up to date, if there is one.
pub async fn enqueue_if_posted(
    context: &Context<'_>,
    pull_request: PullRequestNumber,
) -> Result<()> {
    let key = Key {
        repository: context.repository.id,
        pull_request,
        key: KEY,
    };
    if comments::find(context.db, key).await?.is_none() {
        return Ok(());
    }
    let work = Work::SummarizeRuns { pull_request };
    context.enqueue(pull_request, work, None).await
}

pub async fn run(context: &Context<'_>, number: PullRequestNumber) -> Result<JobOutcome> {
    match context.open_pull_request(number).await? {
        Some(pull) => update(context, &pull).await,
        None => Ok(JobOutcome::Done),
    }
}

pub async fn update(context: &Context<'_>, pull: &PullRequest) -> Result<JobOutcome> {
    let history = context.history();
    let builds_of_head = history.of_commit(pull.number, &pull.head.sha).await?;
    let summary = RunSummary::new(&pull.head.sha, &builds_of_head);
    let mut failures = Vec::new();
    for build in summary.failed() {
        let mut diagnosis = announce_build::diagnose(context, pull, build, &builds_of_head).await?;
        diagnosis.is_running_again = summary.is_running_again(build);
        failures.push(FailedRun { build, diagnosis });
    }
    let body = summary.markdown(&failures, &context.bot.config);
    let slot = Slot::new(context, pull.number, KEY);
    if failures.is_empty() {
        slot.edit(&body).await
    } else {
        slot.set(&body).await
    }
}
