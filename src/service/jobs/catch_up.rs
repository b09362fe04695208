//! Does what a pull request's webhooks would have done, when the sweep finds that it was not done.

use anyhow::Result;
use chrono::Utc;

use super::{review, show_check};
use crate::service::bot::{Context, JobOutcome};
use crate::service::commands::{self, Message};
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::PullRequestNumber;
use crate::service::store::jobs::{Publishing, Work};
use crate::service::store::open_heads;
use crate::service::store::sweeps::{self, Subject};

pub async fn run(context: &Context<'_>, number: PullRequestNumber) -> Result<JobOutcome> {
    let pull = context.pull_request(number).await?;
    if pull.is_none() {
        open_heads::mark_deleted(context.db, context.repository.id, number).await?;
    }
    show_check::refresh_earlier_heads(context, number).await?;
    review::refresh_others_with_same_commit(context, number).await?;
    let Some(pull) = pull.filter(PullRequest::is_open) else {
        return Ok(JobOutcome::Done);
    };

    let publishing = if is_from_before_we_started(context, &pull).await? {
        Publishing::VerdictOnly
    } else {
        Publishing::Everything
    };
    let check = Work::CheckPullRequest {
        pull_request: number,
        request: "push".to_owned(),
        publishing,
    };
    context.enqueue(number, check, None).await?;
    context.request_review_as(number, publishing).await?;
    if publishing == Publishing::VerdictOnly {
        return Ok(JobOutcome::Done);
    }
    commands::run(context, number, &Message::description(&pull, Utc::now())).await
}

/// Whether it was opened before we first watched the repository, and has not been pushed to since.
async fn is_from_before_we_started(context: &Context<'_>, pull: &PullRequest) -> Result<bool> {
    let (db, repository) = (context.db, context.repository.id);
    let Some(start) = sweeps::watching_since(db, Subject::PullRequests { repository }).await?
    else {
        return Ok(true);
    };
    if pull.created_at >= Some(start) {
        return Ok(false);
    }
    if pull.updated_at < Some(start) {
        return Ok(true);
    }
    let has_moved = open_heads::has_moved_since(db, repository, pull.number, start).await?;
    Ok(!has_moved)
}
