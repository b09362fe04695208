//! The writes that shadow mode withheld.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::Page;
use crate::service::model::ids::{PullRequestNumber, RepositoryId};

#[derive(Serialize, ToSchema)]
pub struct Withheld {
    pub id: i64,
    pub pull_request: Option<PullRequestNumber>,
    /// `comment`, `check_run`, `status`, `label`, `reaction`, `build` or `other`.
    pub kind: String,
    pub summary: String,
    /// The Markdown that would have been posted.
    pub body: Option<String>,
    pub created_at: DateTime<Utc>,
}

/// Lists the withheld writes of one pull request, or of the whole repository, newest first.
pub async fn list(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: Option<PullRequestNumber>,
    page: Page,
) -> Result<Vec<Withheld>> {
    let query = sqlx::query_as!(
        Withheld,
        r#"select id, pull_request as "pull_request: _", kind as "kind: _", summary, body, created_at
           from shadow_writes where repository_id = $1 and ($2::bigint is null or pull_request = $2) and id < $3
           order by id desc limit $4"#,
        repository.0,
        pull_request as _,
        page.before,
        page.limit,
    );
    Ok(query.fetch_all(db).await?)
}
