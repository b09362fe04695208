//! Pull requests and their pushes.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::Stretch;
use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct PullRequest {
    pub number: PullRequestNumber,
    pub title: String,
    pub author: String,
    /// `open`, `merged` or `closed`.
    pub state: String,
    pub head_commit: CommitSha,
    pub head_branch: String,
    pub base_branch: String,
    /// The status of each trigger's newest build of the head.
    pub build_statuses: Vec<String>,
    pub updated_at: DateTime<Utc>,
}

/// Selects [`PullRequest`]s from the rows named `p` that follow.
macro_rules! select_pull_requests {
    ($rest:literal) => {
        concat!(
            "select p.*, case when open then 'open' when merged_at is null then 'closed' else 'merged' end as state,
                    array(select distinct on (trigger) status from builds
                          where (repository_id, pull_request) = (p.repository_id, p.number)
                            and commit = p.head_commit and parent_id is null
                          order by trigger, created_at desc) as build_statuses ",
            $rest
        )
    };
}

/// The open or the closed ones, highest number first.
pub async fn list(
    db: &PgPool,
    repository: RepositoryId,
    open: bool,
    stretch: Stretch,
) -> Result<Vec<PullRequest>> {
    Ok(sqlx::query_as(select_pull_requests!(
        "from pull_requests p where repository_id = $1 and open = $2 and number < $3
         order by number desc limit $4"
    ))
    .bind(repository)
    .bind(open)
    .bind(stretch.before)
    .bind(stretch.limit)
    .fetch_all(db)
    .await?)
}

pub async fn find(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<Option<PullRequest>> {
    Ok(sqlx::query_as(select_pull_requests!(
        "from pull_requests p where repository_id = $1 and number = $2"
    ))
    .bind(repository)
    .bind(number)
    .fetch_optional(db)
    .await?)
}

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Push {
    pub commit: CommitSha,
    pub created_at: DateTime<Utc>,
}

/// Newest first.
pub async fn pushes(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    limit: i64,
) -> Result<Vec<Push>> {
    Ok(sqlx::query_as(
        "select commit, seen_at as created_at from pushes where repository_id = $1 and pull_request = $2
         order by id + 0 desc limit $3",
    )
    .bind(repository)
    .bind(number)
    .bind(limit)
    .fetch_all(db)
    .await?)
}
