//! The review's commit status.
//!
//! GitHub keeps statuses by commit, so pull requests that have the same head share one status. It
//! passes only when all their reviews do.

use anyhow::Result;
use chrono::Utc;

use crate::service::bot::{Context, JobOutcome};
use crate::service::config::review::Feature;
use crate::service::github;
use crate::service::model::effect::{CommitStatus, GitHubEffect, StatusState};
use crate::service::model::ids::PullRequestNumber;
use crate::service::store::reviews::{self, Review};

/// Branch protection rules refer to this name, so it must never change.
pub const STATUS_NAME: &str = "bowsprit/review";

/// Saves the review, and sets its status unless GitHub already shows it.
pub async fn publish(
    context: &Context<'_>,
    number: PullRequestNumber,
    review: &Review,
) -> Result<JobOutcome> {
    let (db, repository, commit) = (context.db, context.repository.id, &review.commit);
    let published = reviews::get_published(db, repository, number).await?;
    let is_unchanged = published
        .is_some_and(|published| published.commit == *commit && published.status == review.status);
    let status = match &review.status {
        Some(status) if !is_unchanged => status,
        _ => {
            reviews::save_published(db, repository, number, review).await?;
            return Ok(JobOutcome::Done);
        }
    };
    // GitHub lists the changed files of the head at that moment. If the head has moved, we may have
    // judged this commit by another commit's files, so start again.
    if status.passed && context.github.pull_request(number).await?.head.sha != *commit {
        return Ok(JobOutcome::Postponed(Utc::now()));
    }
    reviews::save_unpublished(db, repository, number, review).await?;

    let find_blocker = || reviews::find_incomplete_with_same_commit(db, repository, number, commit);
    let blocker = find_blocker().await?;
    let mut shown = CommitStatus {
        name: STATUS_NAME.to_owned(),
        commit: commit.clone(),
        state: StatusState::Pending,
        description: status.description.clone(),
        target_url: context.pull_request_link(number),
    };
    if status.passed {
        match blocker {
            Some(other) => {
                shown.description =
                    format!("#{other} has the same commit, and its review is not complete.");
            }
            None => shown.state = StatusState::Success,
        }
    }
    match context.write(GitHubEffect::SetStatus(shown)).await {
        Err(error) if github::is_permanent(&error) => {
            tracing::warn!(%error, "cannot set the review status; grant write access to commit statuses");
            return Ok(JobOutcome::Done);
        }
        result => result?,
    }
    // The other pull request's job runs in another lane, and we may have just overwritten a newer
    // status of its own.
    if status.passed && find_blocker().await? != blocker {
        return Ok(JobOutcome::Postponed(Utc::now()));
    }
    reviews::save_published(db, repository, number, review).await?;
    Ok(JobOutcome::Done)
}

/// After a pull request has closed or moved to a new head, it no longer blocks the others that had
/// the same head. This has their status set again.
pub async fn refresh_others_with_same_commit(
    context: &Context<'_>,
    number: PullRequestNumber,
) -> Result<()> {
    if !context.settings.reviews(Feature::Hold) {
        return Ok(());
    }
    let repository = context.repository.id;
    for other in reviews::unpublish_with_same_commit(context.db, repository, number).await? {
        context.request_review(other).await?;
    }
    Ok(())
}
