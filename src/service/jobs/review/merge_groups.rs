//! The review status of merge groups. A group passes only while all its pull requests do.

use anyhow::Result;

use super::status::STATUS_NAME;
use crate::service::bot::{Context, JobOutcome};
use crate::service::config::review::Feature;
use crate::service::github;
use crate::service::model::MergeGroup;
use crate::service::model::effect::{CommitStatus, GitHubEffect, StatusState};
use crate::service::model::ids::PullRequestNumber;
use crate::service::store::jobs::{Lane, Work};
use crate::service::store::merge_groups::{self, OpenGroup};
use crate::service::store::reviews;

/// Has [`update`] run if a queue has any entry. It runs in the repository's lane, so that two pull
/// requests' jobs cannot overwrite each other's status.
pub(super) async fn request_update(context: &Context<'_>) -> Result<()> {
    if !context.settings.reviews(Feature::Hold) {
        return Ok(());
    }
    let groups = merge_groups::open(context.db, context.repository.id).await?;
    if !groups.is_empty() {
        let work = Work::ReviewMergeGroups;
        context.enqueue(Lane::Repository, work, None).await?;
    }
    Ok(())
}

pub async fn update(context: &Context<'_>) -> Result<JobOutcome> {
    let groups = merge_groups::open(context.db, context.repository.id).await?;
    for open in &groups {
        let status = status_of(context, &open.group, &groups).await?;
        if open.review_status.as_ref() != Some(&status.description) {
            publish(context, status).await?;
        }
    }
    Ok(JobOutcome::Done)
}

/// The group's own pull request, and those of the groups ahead of it in the queue.
fn pull_requests_in(group: &MergeGroup, all: &[OpenGroup]) -> Vec<PullRequestNumber> {
    let mut numbers = vec![group.pull_request];
    let mut parent = &group.parent_commit;
    while let Some(ahead) = all.iter().find(|open| open.group.head_commit == *parent) {
        if numbers.contains(&ahead.group.pull_request) {
            break;
        }
        numbers.push(ahead.group.pull_request);
        parent = &ahead.group.parent_commit;
    }
    numbers
}

/// A failure makes GitHub take the group out of the queue, whereas pending makes it wait.
async fn status_of(
    context: &Context<'_>,
    group: &MergeGroup,
    all: &[OpenGroup],
) -> Result<CommitStatus> {
    let mut status = CommitStatus {
        name: STATUS_NAME.to_owned(),
        commit: group.head_commit.clone(),
        state: StatusState::Success,
        description: "Approved and ready to merge.".to_owned(),
        target_url: context.pull_request_link(group.pull_request),
    };
    for number in pull_requests_in(group, all) {
        let review = reviews::get(context.db, context.repository.id, number).await?;
        let review = review.unwrap_or_default();
        match review.status {
            Some(own) if own.passed => {}
            Some(own) if !review.waiting => {
                status.state = StatusState::Failure;
                status.description = format!("#{number} does not pass review. {}", own.description);
                status.target_url = context.pull_request_link(number);
                break;
            }
            _ => {
                status.state = StatusState::Pending;
                status.description = format!("Waiting for the review of #{number}.");
            }
        }
    }
    Ok(status)
}

async fn publish(context: &Context<'_>, status: CommitStatus) -> Result<()> {
    let (db, repository) = (context.db, context.repository.id);
    let (commit, description) = (status.commit.clone(), status.description.clone());
    // The write may take effect even if it seems to fail, so forget the old status first.
    merge_groups::set_review_status(db, repository, &commit, None).await?;
    match context.write(GitHubEffect::SetStatus(status)).await {
        Ok(()) => {
            merge_groups::set_review_status(db, repository, &commit, Some(&description)).await
        }
        Err(error) if github::is_permanent(&error) => {
            tracing::warn!(%error, "cannot set a merge group's review status");
            Ok(())
        }
        Err(error) => Err(error),
    }
}
