//! Decides what a GitHub event calls for.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::publish_check::CHECK_NAME;
use super::{review, steer_builds};
use crate::service::bot::Context;
use crate::service::bot::commands::{self, Message, Source};
use crate::service::config::review::Feature;
use crate::service::github::Event;
use crate::service::github::comments::Comment;
use crate::service::github::event::{CommentAction, PullAction, ReviewAction, Webhook};
use crate::service::github::pulls::PullRequest;
use crate::service::github::repo::Repository;
use crate::service::model::ids::{
    CommitSha, GitHubCommentId, GitHubReviewId, InstallationId, PullRequestNumber,
};
use crate::service::review::timeline::{Moment, Push};
use crate::service::store;
use crate::service::store::jobs::{Lane, Work};

pub async fn run(context: Context<'_>, webhook: Webhook, received_at: DateTime<Utc>) -> Result<()> {
    if is_namesake(&context, &webhook.repository) {
        tracing::warn!(
            from = webhook.repository.full_name,
            served = context.repository.name,
            "ignored an event of another repository that has taken an earlier name; put the present one in the config"
        );
        return Ok(());
    }
    let context = with_current_facts(context, &webhook).await?;
    steer_builds::on_webhook(&context, &webhook).await?;
    match webhook.event {
        Event::PullRequest {
            action,
            pull,
            base_changed,
        } => {
            pull_request(&context, action, &pull, base_changed, received_at).await?;
        }
        Event::Comment {
            action,
            number,
            comment,
        } => {
            comment_event(
                &context,
                action,
                PullRequestNumber(number),
                Source::Comment(GitHubCommentId(comment.id)),
                &comment,
                received_at,
            )
            .await?;
        }
        Event::ReviewComment {
            action,
            pull,
            comment,
        } => {
            let source = Source::ReviewComment(GitHubCommentId(comment.id));
            comment_event(
                &context,
                action,
                pull.number(),
                source,
                &comment,
                received_at,
            )
            .await?;
        }
        Event::Review {
            action: ReviewAction::Submitted,
            pull,
            review,
        } => {
            commands::run(
                &context,
                pull.number(),
                &Message::review(&review, received_at),
            )
            .await?;
        }
        Event::Review {
            action: ReviewAction::Dismissed,
            pull,
            review,
        } => {
            withdraw(
                &context,
                pull.number(),
                Source::Review(GitHubReviewId(review.id)),
            )
            .await?;
        }
        Event::Push { branch } => {
            if context.settings.reviews(Feature::Approve) {
                context
                    .enqueue(
                        Lane::Repository,
                        Work::ReviewBranch {
                            branch: branch.clone(),
                        },
                        None,
                    )
                    .await?;
            }
            if context.repository.default_branch.as_ref() == Some(&branch) {
                context
                    .enqueue(Lane::Repository, Work::CheckBranch { branch }, None)
                    .await?;
            }
        }
        Event::Rerun { commit, name } if name.as_deref().is_none_or(|name| name == CHECK_NAME) => {
            // The event lists no pull request of a fork, so our own record decides.
            if let Some(number) = store::pull_requests::find_by_commit(
                context.db,
                context.repository.id,
                &CommitSha(commit),
            )
            .await?
            {
                let request = format!("rerun:{}", context.delivery.as_deref().unwrap_or_default());
                context.request_check(number, request).await?;
            }
        }
        _ => {}
    }
    Ok(())
}

async fn pull_request(
    context: &Context<'_>,
    action: PullAction,
    pull: &PullRequest,
    base_changed: bool,
    received_at: DateTime<Utc>,
) -> Result<()> {
    let (db, repository, number) = (context.db, context.repository.id, pull.number());
    if matches!(action, PullAction::Opened | PullAction::Synchronize) && !pull.head.sha.is_empty() {
        // First, so that a command behind this event learns of it even if GitHub fails below.
        let at = Moment {
            happened_at: pull.updated_at,
            received_at,
        };
        let push = Push {
            commit: pull.head_commit(),
            opening: action == PullAction::Opened,
            at,
        };
        store::pull_requests::add_push_event(db, repository, number, &push).await?;
    }
    if matches!(action, PullAction::Labeled | PullAction::Unlabeled) {
        let mut labels: Vec<_> = pull.labels.iter().map(|label| label.name.clone()).collect();
        labels.sort();
        // Most of these are the echo of our own change.
        let is_known = store::reviews::get(db, repository, number)
            .await?
            .is_some_and(|review| review.labels == labels);
        return if is_known {
            Ok(())
        } else {
            context.request_review(number).await
        };
    }

    context.pull_request(number).await?;
    if matches!(action, PullAction::Closed | PullAction::Synchronize) {
        review::release_twins(context, number).await?;
    }
    let has_new_head = matches!(
        action,
        PullAction::Opened | PullAction::Reopened | PullAction::Synchronize
    );
    if has_new_head || base_changed {
        context.request_check(number, "push").await?;
        context.request_review(number).await?;
    }
    if has_new_head {
        commands::run(context, number, &Message::description(pull, received_at)).await?;
    }
    Ok(())
}

async fn comment_event(
    context: &Context<'_>,
    action: CommentAction,
    number: PullRequestNumber,
    source: Source,
    comment: &Comment,
    received_at: DateTime<Utc>,
) -> Result<()> {
    match action {
        CommentAction::Created => {
            commands::run(
                context,
                number,
                &Message::comment(source, comment, received_at),
            )
            .await
        }
        CommentAction::Deleted => withdraw(context, number, source).await,
        CommentAction::Edited => Ok(()),
    }
}

/// Takes back any `lgtm` or approval that was given there.
async fn withdraw(context: &Context<'_>, number: PullRequestNumber, source: Source) -> Result<()> {
    if !context.settings.reviews(Feature::Lgtm) && !context.settings.takes_approvals() {
        return Ok(());
    }
    store::votes::withdraw(context.db, context.repository.id, number, &source.origin()).await?;
    context.request_review(number).await
}

/// A name that our repository has left is free for anyone's, whose writers are not ours.
fn is_namesake(context: &Context<'_>, sender: &Repository) -> bool {
    let ours = &context.repository;
    ours.github_id
        .is_some_and(|id| sender.github_id().is_some_and(|sent| sent != id))
        && !sender.full_name.eq_ignore_ascii_case(&ours.name)
}

/// Keeps the repository's name, visibility and installation as the event gives them.
async fn with_current_facts<'a>(context: Context<'a>, webhook: &Webhook) -> Result<Context<'a>> {
    let mut said = webhook.repository.clone();
    // An old event can arrive late. Only GitHub's present answer may make a repository public, or
    // give it another name: builds under the present one would be dropped.
    let is_opened = context.repository.private == Some(true) && said.private == Some(false);
    if is_opened || said.full_name != context.repository.name {
        match context.bot.github.repo(&said.full_name).repository().await {
            Ok(present) if is_opened || !present.full_name.is_empty() => said = present,
            Err(error) if is_opened || !error.is_permanent() => return Err(error.into()),
            _ => {}
        }
    } else {
        // Another lane may be saving a new name, or that it has turned private, at this moment.
        said.full_name.clear();
        said.private
            .take_if(|private| Some(*private) == context.repository.private);
    }
    context
        .learn(&said, webhook.installation.map(InstallationId))
        .await?;
    Ok(
        Context::new(context.bot, context.repository.id, context.delivery.clone())
            .await?
            .unwrap_or(context),
    )
}
