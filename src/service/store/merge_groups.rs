//! The entries of merge queues.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::without_nul;
use crate::service::model::MergeGroup;
use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};

pub struct OpenGroup {
    pub group: MergeGroup,
    /// The description of the review status that GitHub is known to show.
    pub review_status: Option<String>,
    pub created_at: DateTime<Utc>,
}

/// Saves a group, unless it is known already. It also deletes the groups that no queue would still
/// be waiting for.
pub async fn add(db: &PgPool, repository: RepositoryId, group: &MergeGroup) -> Result<()> {
    sqlx::query!(
        "with pruned as (delete from merge_groups where created_at < now() - interval '7 days')
         insert into merge_groups
             (repository_id, head_commit, head_branch, parent_commit, base_branch, pull_request, open)
         values ($1, $2, $3, $4, $5, $6, true) on conflict do nothing",
        repository.0,
        group.head_commit.0,
        without_nul(&group.head_branch),
        group.parent_commit.0,
        without_nul(&group.base_branch),
        group.pull_request.0,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn close(db: &PgPool, repository: RepositoryId, commit: &CommitSha) -> Result<()> {
    sqlx::query!(
        "update merge_groups set open = false where repository_id = $1 and head_commit = $2",
        repository.0,
        commit.0,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Lists the groups that are in a queue, oldest first.
pub async fn open(db: &PgPool, repository: RepositoryId) -> Result<Vec<OpenGroup>> {
    let query = sqlx::query!(
        "select head_commit, head_branch, parent_commit, base_branch, pull_request, review_status, created_at
         from merge_groups where repository_id = $1 and open order by created_at",
        repository.0,
    );
    let mut groups = Vec::new();
    for row in query.fetch_all(db).await? {
        groups.push(OpenGroup {
            group: MergeGroup {
                head_commit: CommitSha(row.head_commit),
                head_branch: row.head_branch,
                parent_commit: CommitSha(row.parent_commit),
                base_branch: row.base_branch,
                pull_request: PullRequestNumber(row.pull_request),
            },
            review_status: row.review_status,
            created_at: row.created_at,
        });
    }
    Ok(groups)
}

pub async fn find_open(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
) -> Result<Option<OpenGroup>> {
    let mut groups = open(db, repository).await?.into_iter();
    Ok(groups.find(|open| open.group.head_commit == *commit))
}

/// `None` records that we do not know what GitHub shows.
pub async fn set_review_status(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
    description: Option<&str>,
) -> Result<()> {
    sqlx::query!(
        "update merge_groups set review_status = $3 where repository_id = $1 and head_commit = $2",
        repository.0,
        commit.0,
        description,
    )
    .execute(db)
    .await?;
    Ok(())
}
