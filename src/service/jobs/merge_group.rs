//! Follows the entries of a merge queue, and runs the RBAC check on their commits.

use anyhow::Result;
use chrono::{TimeDelta, Utc};

use super::check::{self, Change};
use super::show_check;
use crate::service::bot::{Context, JobOutcome};
use crate::service::github;
use crate::service::model::MergeGroup;
use crate::service::model::ids::CommitSha;
use crate::service::store::checks::Subject;
use crate::service::store::jobs::Work;
use crate::service::store::merge_groups::{self, OpenGroup};

/// A group's branch that is missing for longer than this has been deleted, and is not just lagging.
const MAX_BRANCH_LAG: TimeDelta = TimeDelta::seconds(30);

pub async fn created(context: &Context<'_>, group: &MergeGroup) -> Result<JobOutcome> {
    merge_groups::add(context.db, context.repository.id, group).await?;
    request_check(context, group, "push").await?;
    // The group's review status follows from this review.
    context.request_review(group.pull_request).await?;
    Ok(JobOutcome::Done)
}

/// The group was merged, or taken out of the queue.
pub async fn destroyed(context: &Context<'_>, group: &MergeGroup) -> Result<JobOutcome> {
    // This webhook can overtake the one that announces the group.
    merge_groups::add(context.db, context.repository.id, group).await?;
    merge_groups::close(context.db, context.repository.id, &group.head_commit).await?;
    let commit = group.head_commit.clone();
    let work = Work::RefreshCheck { commit };
    context.enqueue(group.pull_request, work, None).await?;
    Ok(JobOutcome::Done)
}

pub async fn request_check(context: &Context<'_>, group: &MergeGroup, request: &str) -> Result<()> {
    let work = Work::CheckMergeGroup {
        commit: group.head_commit.clone(),
        request: request.to_owned(),
    };
    context.enqueue(group.pull_request, work, None).await
}

/// A queue can be set to require checks only on the last of the groups that it merges together. So
/// a group is compared with the base branch, and not with the group before it.
pub async fn check(context: &Context<'_>, commit: &CommitSha, request: &str) -> Result<JobOutcome> {
    let Some(open) = merge_groups::find_open(context.db, context.repository.id, commit).await?
    else {
        return Ok(JobOutcome::Done);
    };
    let group = &open.group;
    // It is stored as a check of the group's own branch, since the base branch may never get it.
    let subject = Subject {
        repository: context.repository.id,
        pull_request: None,
        base_branch: &group.head_branch,
        commit,
        request,
    };
    let change = Change {
        reference: format!("refs/heads/{}", group.head_branch),
        base_branch: &group.base_branch,
    };
    match check::find_or_run(context, &subject, &change).await {
        Ok(finished) => {
            show_check::verdict(context, commit, &finished).await?;
            Ok(JobOutcome::Done)
        }
        Err(error) => {
            if is_deleted(context, &open).await {
                return destroyed(context, group).await;
            }
            Err(error)
        }
    }
}

/// Whether the group has left the queue without our hearing of it.
async fn is_deleted(context: &Context<'_>, open: &OpenGroup) -> bool {
    if Utc::now() - open.created_at < MAX_BRANCH_LAG {
        return false;
    }
    match context.github.branch_head(&open.group.head_branch).await {
        Ok(tip) => tip != open.group.head_commit,
        Err(error) => matches!(error, github::Error::NotFound { .. }),
    }
}
