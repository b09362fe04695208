//! Decides what to do about a webhook from GitHub.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::check_run::CHECK_NAME;
use super::{merge_group, record_run, review, show_check, steer_builds};
use crate::service::bot::{Context, JobOutcome};
use crate::service::commands::{self, Message, Source};
use crate::service::config::review::Feature;
use crate::service::github::Event;
use crate::service::github::comments::Comment;
use crate::service::github::event::{
    CommentAction, PullAction, PullRequestEvent, ReviewAction, Webhook,
};
use crate::service::github::pulls::{PullRequest, Review};
use crate::service::github::repo::Repository;
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::review::timeline::{Moment, Push};
use crate::service::store;
use crate::service::store::announcements::{self, Announcement};
use crate::service::store::jobs::{Lane, Work};

pub async fn run(
    mut context: Context<'_>,
    webhook: Webhook,
    received_at: DateTime<Utc>,
) -> Result<JobOutcome> {
    if took_our_old_name(&context, &webhook.repository) {
        tracing::warn!(
            from = webhook.repository.full_name,
            served = context.repository.name,
            "ignored an event from another repository that now has this one's old name; put the current name in the config"
        );
        return Ok(JobOutcome::Done);
    }
    let repository = facts_to_save(&context, &webhook.repository).await?;
    context
        .save_repository(&repository, webhook.installation)
        .await?;
    context.reload_repository().await?;
    steer_builds::on_webhook(&context, &webhook).await?;

    let handler = Handler {
        context: &context,
        received_at,
    };
    match webhook.event {
        Event::PullRequest(event) => handler.pull_request(&event).await,
        Event::Comment {
            action,
            number,
            comment,
        } => {
            let source = Source::Comment(comment.id);
            handler.comment(action, number, source, &comment).await
        }
        Event::ReviewComment {
            action,
            number,
            comment,
        } => {
            let source = Source::ReviewComment(comment.id);
            handler.comment(action, number, source, &comment).await
        }
        Event::Review {
            action,
            number,
            review,
        } => handler.review(action, number, &review).await,
        Event::Push { branch } => handler.push(branch).await,
        Event::Rerun { commit, name } => handler.rerun(&commit, name.as_deref()).await,
        Event::MergeGroupCreated(group) => merge_group::created(&context, &group).await,
        Event::MergeGroupDestroyed(group) => merge_group::destroyed(&context, &group).await,
        Event::WorkflowRun(run) => record_run::run(context, &run).await,
        Event::RepositoryChanged | Event::Other => Ok(JobOutcome::Done),
    }
}

/// After our repository is renamed, anyone can create one with its old name. We must not obey the
/// people who have write access there.
fn took_our_old_name(context: &Context<'_>, sender: &Repository) -> bool {
    let ours = &context.repository;
    let (Some(our_id), Some(sender_id)) = (ours.github_id, sender.id) else {
        return false;
    };
    sender_id != our_id && !sender.full_name.eq_ignore_ascii_case(&ours.name)
}

/// Which of an event's facts about the repository are safe to save.
///
/// An old event can arrive late. So before we make a repository public we ask GitHub, and likewise
/// before we rename it, because builds under its current name would then be dropped.
async fn facts_to_save(context: &Context<'_>, in_event: &Repository) -> Result<Repository> {
    let stored = &context.repository;
    let github = context.bot.github.repo(&in_event.full_name);
    if stored.private == Some(true) && in_event.private == Some(false) {
        return Ok(github.repository().await?);
    }
    if in_event.full_name != stored.name {
        return match github.repository().await {
            Ok(current) if !current.full_name.is_empty() => Ok(current),
            Err(error) if !error.is_permanent() => Err(error.into()),
            _ => Ok(in_event.clone()),
        };
    }
    // Leave out what has not changed. At this moment, a job in another lane may be saving a new
    // name, or that the repository is now private.
    let mut changes = in_event.clone();
    changes.full_name.clear();
    if changes.private == stored.private {
        changes.private = None;
    }
    Ok(changes)
}

struct Handler<'a> {
    context: &'a Context<'a>,
    received_at: DateTime<Utc>,
}

impl Handler<'_> {
    async fn pull_request(&self, event: &PullRequestEvent) -> Result<JobOutcome> {
        use PullAction::{Closed, Labeled, Opened, Reopened, Synchronize, Unlabeled};
        let context = self.context;
        let number = event.pull.number;
        if matches!(event.action, Labeled | Unlabeled) {
            return self.labels_changed(&event.pull).await;
        }
        if matches!(event.action, Opened | Synchronize) {
            // This comes first, so that a later command knows of the push even if GitHub fails below.
            self.record_push(event).await?;
        }
        let has_new_head = matches!(event.action, Opened | Reopened | Synchronize);
        if has_new_head || event.base_changed || event.action == Closed {
            self.record_announcement(event).await?;
        }

        // This saves the pull request's current state.
        context.pull_request(number).await?;
        if matches!(event.action, Closed | Synchronize) {
            show_check::refresh_earlier_heads(context, number).await?;
            review::refresh_others_with_same_commit(context, number).await?;
        }
        if has_new_head || event.base_changed {
            context.request_check(number, "push").await?;
            context.request_review(number).await?;
        }
        if !has_new_head {
            return Ok(JobOutcome::Done);
        }
        let description = Message::description(&event.pull, self.received_at);
        commands::run(context, number, &description).await
    }

    async fn record_push(&self, event: &PullRequestEvent) -> Result<()> {
        let (context, pull) = (self.context, &event.pull);
        if pull.head.sha.is_empty() {
            return Ok(());
        }
        let push = Push {
            commit: pull.head.sha.clone(),
            opening: event.action == PullAction::Opened,
            at: Moment {
                happened_at: pull.updated_at,
                received_at: self.received_at,
            },
        };
        store::pull_requests::add_push_event(context.db, context.repository.id, pull.number, &push)
            .await
    }

    /// From now on, jobs wait until GitHub's API shows what this event says.
    async fn record_announcement(&self, event: &PullRequestEvent) -> Result<()> {
        let (context, pull) = (self.context, &event.pull);
        if pull.head.sha.is_empty() {
            return Ok(());
        }
        let announcement = Announcement {
            head_commit: pull.head.sha.clone(),
            previous_commit: event.previous_head.clone(),
            base_branch: pull.base.name.clone(),
            open: pull.is_open(),
            happened_at: pull.updated_at.unwrap_or_default(),
            received_at: self.received_at,
        };
        announcements::save(
            context.db,
            context.repository.id,
            pull.number,
            &announcement,
        )
        .await
    }

    async fn labels_changed(&self, pull: &PullRequest) -> Result<JobOutcome> {
        let context = self.context;
        let mut labels = pull.label_names();
        labels.sort();
        // Most of these events only report a change that we made ourselves.
        let review = store::reviews::get(context.db, context.repository.id, pull.number).await?;
        if review.is_none_or(|review| review.labels != labels) {
            context.request_review(pull.number).await?;
        }
        Ok(JobOutcome::Done)
    }

    async fn comment(
        &self,
        action: CommentAction,
        number: PullRequestNumber,
        source: Source,
        comment: &Comment,
    ) -> Result<JobOutcome> {
        match action {
            CommentAction::Created => {
                let message = Message::comment(source, comment, self.received_at);
                commands::run(self.context, number, &message).await
            }
            CommentAction::Deleted => self.withdraw_votes(number, source).await,
            CommentAction::Edited => Ok(JobOutcome::Done),
        }
    }

    async fn review(
        &self,
        action: ReviewAction,
        number: PullRequestNumber,
        review: &Review,
    ) -> Result<JobOutcome> {
        match action {
            ReviewAction::Submitted => {
                let message = Message::review(review, self.received_at);
                commands::run(self.context, number, &message).await
            }
            ReviewAction::Dismissed => self.withdraw_votes(number, Source::Review(review.id)).await,
            ReviewAction::Edited => Ok(JobOutcome::Done),
        }
    }

    /// Withdraws any `lgtm` or approval that was given in `source`.
    async fn withdraw_votes(
        &self,
        number: PullRequestNumber,
        source: Source,
    ) -> Result<JobOutcome> {
        let context = self.context;
        if context.settings.reviews(Feature::Lgtm) || context.settings.takes_approvals() {
            let origin = source.origin();
            store::votes::withdraw(context.db, context.repository.id, number, &origin).await?;
            context.request_review(number).await?;
        }
        Ok(JobOutcome::Done)
    }

    async fn push(&self, branch: String) -> Result<JobOutcome> {
        let context = self.context;
        if context.settings.reviews(Feature::Approve) {
            let work = Work::ReviewBranch {
                branch: branch.clone(),
            };
            context.enqueue(Lane::Repository, work, None).await?;
        }
        if context.repository.default_branch.as_ref() == Some(&branch) {
            let work = Work::CheckBranch { branch };
            context.enqueue(Lane::Repository, work, None).await?;
        }
        Ok(JobOutcome::Done)
    }

    async fn rerun(&self, commit: &CommitSha, check_name: Option<&str>) -> Result<JobOutcome> {
        let context = self.context;
        if check_name.is_some_and(|name| name != CHECK_NAME) {
            return Ok(JobOutcome::Done);
        }
        let (db, repository) = (context.db, context.repository.id);
        let request = format!("rerun:{}", context.delivery.as_deref().unwrap_or_default());
        if let Some(open) = store::merge_groups::find_open(db, repository, commit).await? {
            merge_group::request_check(context, &open.group, &request).await?;
            return Ok(JobOutcome::Done);
        }
        // The event does not list pull requests from forks, so we use our own records.
        for number in store::pull_requests::open_with_past_head(db, repository, commit).await? {
            context.request_check(number, &request).await?;
        }
        Ok(JobOutcome::Done)
    }
}
