//! The review's status. GitHub keeps it by commit, so pull requests with the same head, or twins,
//! share one, and it passes only when all their reviews do.

use anyhow::Result;
use chrono::Utc;

use crate::service::bot::Context;
use crate::service::bot::workers::Postpone;
use crate::service::config::review::Feature;
use crate::service::github::statuses::{CommitStatus, State};
use crate::service::model::ids::PullRequestNumber;
use crate::service::store::reviews::{self, Review};

/// Branch protection names it, so it must never change.
const STATUS_NAME: &str = "bowsprit/review";

/// Keeps the review, and sets its status unless GitHub has it.
pub async fn run(context: &Context<'_>, number: PullRequestNumber, review: &Review) -> Result<()> {
    let (db, repository) = (context.db, context.repository.id);
    let shown = reviews::get_published(db, repository, number).await?;
    let is_shown =
        shown.is_some_and(|shown| shown.commit == review.commit && shown.status == review.status);
    let Some(own) = review.status.as_ref().filter(|_| !is_shown) else {
        return reviews::save_published(db, repository, number, review).await;
    };
    // GitHub lists the files of whatever the head is by then, which may not be this commit.
    if own.passed && context.github.pull_request(number.0).await?.head_commit() != review.commit {
        return Err(Postpone(Utc::now()).into());
    }
    reviews::save_unpublished(db, repository, number, review).await?;
    let lacking_twin =
        || reviews::find_incomplete_with_same_commit(db, repository, number, &review.commit);
    let twin = lacking_twin().await?;
    let (state, description) = match twin {
        _ if !own.passed => (State::Pending, own.description.clone()),
        Some(twin) => (
            State::Pending,
            format!("#{twin} has the same commit, and its review is not complete."),
        ),
        None => (State::Success, own.description.clone()),
    };
    let target_url = context.pull_request_link(number);
    let status = CommitStatus {
        context: STATUS_NAME.to_owned(),
        state,
        description,
        target_url,
    };
    match context.github.set_status(&review.commit, &status).await {
        Err(error) if error.is_permanent() => {
            tracing::warn!(%error, "cannot set the review status; grant write access to commit statuses");
            return Ok(());
        }
        other => other?,
    }
    // A twin runs in another lane, and we may have just written over its newer status.
    if own.passed && lacking_twin().await? != twin {
        return Err(Postpone(Utc::now()).into());
    }
    reviews::save_published(db, repository, number, review).await
}

/// After a pull request has closed or moved on, gives its twins their own status back.
pub async fn release_twins(context: &Context<'_>, number: PullRequestNumber) -> Result<()> {
    if context.settings.reviews(Feature::Hold) {
        for twin in
            reviews::unpublish_with_same_commit(context.db, context.repository.id, number).await?
        {
            context.request_review(twin).await?;
        }
    }
    Ok(())
}
