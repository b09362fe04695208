//! What the latest webhook said about each pull request.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::without_nul;
use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};

pub struct Announcement {
    pub head_commit: CommitSha,
    /// The head that a push replaced.
    pub previous_commit: Option<CommitSha>,
    pub base_branch: String,
    pub open: bool,
    /// By GitHub's clock.
    pub happened_at: DateTime<Utc>,
    pub received_at: DateTime<Utc>,
}

/// Saves `announcement`, unless a later one is stored.
pub async fn save(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    announcement: &Announcement,
) -> Result<()> {
    sqlx::query!(
        "insert into announcements
             (repository_id, pull_request, head_commit, previous_commit, base_branch, open, happened_at, received_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8)
         on conflict (repository_id, pull_request) do update
         set (head_commit, previous_commit, base_branch, open, happened_at, received_at) = ($3, $4, $5, $6, $7, $8)
         where (announcements.happened_at, announcements.received_at) < ($7, $8)",
        repository.0, number.0, without_nul(&announcement.head_commit),
        announcement.previous_commit.as_deref().map(without_nul), without_nul(&announcement.base_branch),
        announcement.open, announcement.happened_at, announcement.received_at,
    ).execute(db).await?;
    Ok(())
}

pub async fn latest(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<Option<Announcement>> {
    let query = sqlx::query_as!(
        Announcement,
        r#"select head_commit, previous_commit as "previous_commit: _", base_branch, open, happened_at, received_at
           from announcements where repository_id = $1 and pull_request = $2"#,
        repository.0,
        number.0,
    );
    Ok(query.fetch_optional(db).await?)
}
