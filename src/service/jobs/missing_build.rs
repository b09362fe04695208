//! Tells a command's author that the build they asked for never started.

use anyhow::Result;

use crate::service::bot::{Context, JobOutcome};
use crate::service::comments::Slot;
use crate::service::model::ids::{CommitSha, PullRequestNumber};

pub async fn run(
    context: &Context<'_>,
    number: PullRequestNumber,
    commit: &CommitSha,
    author: &str,
) -> Result<JobOutcome> {
    let Some(pull) = context.open_pull_request(number).await? else {
        return Ok(JobOutcome::Done);
    };
    if pull.head.sha != *commit {
        return Ok(JobOutcome::Done);
    }
    let body = format!(
        "@{author} No build of {commit} has started since your command. Cloud Build may have missed it, \
         so please repeat it. If that starts no build either, check that the trigger is enabled and that \
         its filters match this pull request's base branch and files."
    );
    Slot::new(context, number, &format!("no-build:{commit}"))
        .post_once(None, &body)
        .await
}
