//! Says that no build followed a command that should have started one.

use anyhow::Result;

use crate::service::bot::{Context, JobOutcome};
use crate::service::comments::Slot;
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::{CommitSha, PullRequestNumber};

pub async fn run(
    context: &Context<'_>,
    number: PullRequestNumber,
    commit: &CommitSha,
    author: &str,
) -> Result<JobOutcome> {
    let is_current = |pull: &PullRequest| pull.is_open() && pull.head.sha == *commit;
    if !context
        .pull_request(number)
        .await?
        .as_ref()
        .is_some_and(is_current)
    {
        return Ok(JobOutcome::Done);
    }
    let body = format!(
        "@{author} No build of {commit} has followed your command. Cloud Build may have missed it, so please \
         give it again. If that starts none either, check that the trigger is enabled and that its filters \
         match this pull request's base branch and files."
    );
    Slot::new(context, number, &format!("no-build:{commit}"))
        .post_once(None, &body)
        .await
}
