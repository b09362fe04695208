//! The history of a base branch: the order of its commits, and where its permissions came from.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;
use sqlx::types::Json;

use crate::service::model::grant_history::GrantHistory;
use crate::service::model::ids::{CommitSha, RepositoryId};

/// Saves a branch's latest commits, newest first. Up to 200 in all are kept, so the commits that
/// were stored before follow them.
pub async fn save_commits(
    db: &PgPool,
    repository: RepositoryId,
    branch: &str,
    commits: &[CommitSha],
    fetched_at: DateTime<Utc>,
) -> Result<()> {
    sqlx::query!(
        "insert into branch_commits as stored values ($1, $2, $3, $4)
         on conflict (repository_id, branch) do update
         set fetched_at = $4,
             commits = ($3 || array(select older from unnest(stored.commits) older where older <> all($3)))[:200]",
        repository.0,
        branch,
        commits as _,
        fetched_at,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn grant_history(
    db: &PgPool,
    repository: RepositoryId,
    branch: &str,
) -> Result<Option<GrantHistory>> {
    let query = sqlx::query_scalar!(
        r#"select history as "history: Json<GrantHistory>" from branch_grants
           where repository_id = $1 and branch = $2"#,
        repository.0,
        branch,
    );
    Ok(query.fetch_optional(db).await?.map(|json| json.0))
}

pub async fn save_grant_history(
    db: &PgPool,
    repository: RepositoryId,
    branch: &str,
    history: &GrantHistory,
) -> Result<()> {
    sqlx::query!(
        "insert into branch_grants values ($1, $2, $3)
         on conflict (repository_id, branch) do update set history = $3",
        repository.0,
        branch,
        super::to_jsonb(history)?,
    )
    .execute(db)
    .await?;
    Ok(())
}
