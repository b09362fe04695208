//! What shadow mode kept from being sent.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use crate::service::model::ids::{PullRequestNumber, RepositoryId};

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Withheld {
    pub pull_request: Option<PullRequestNumber>,
    /// `comment`, `check_run`, `status`, `label`, `reaction`, `build` or `other`.
    pub kind: String,
    pub summary: String,
    /// The Markdown that people would have read.
    pub body: Option<String>,
    pub created_at: DateTime<Utc>,
}

/// Newest first, of one pull request or of all.
pub async fn list(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: Option<PullRequestNumber>,
    limit: i64,
) -> Result<Vec<Withheld>> {
    Ok(sqlx::query_as(
        "select pull_request, kind, summary, body, created_at from shadow_writes
         where repository_id = $1 and ($2 is null or pull_request = $2) order by id desc limit $3",
    )
    .bind(repository)
    .bind(pull_request)
    .bind(limit)
    .fetch_all(db)
    .await?)
}
