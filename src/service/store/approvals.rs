//! Who let which commit through, and the pending builds that we approved for them.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::text;
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber, RepositoryId};

pub struct NewPermit<'a> {
    pub repository: RepositoryId,
    pub cause: &'a str,
    /// `None` for all triggers.
    pub trigger: Option<&'a str>,
    pub pull_request: PullRequestNumber,
    pub commit: &'a CommitSha,
    pub granted_by: &'a str,
}

#[derive(sqlx::FromRow)]
pub struct Permit {
    /// Empty for all triggers.
    pub trigger: String,
    pub commit: CommitSha,
    pub granted_by: String,
    pub created_at: DateTime<Utc>,
}

#[derive(sqlx::FromRow)]
pub struct Approval {
    pub build_id: BuildId,
    pub sent: bool,
    pub created_at: DateTime<Utc>,
}

/// Granting the same again changes nothing.
pub async fn grant(db: &PgPool, permit: &NewPermit<'_>) -> Result<()> {
    sqlx::query(
        "insert into permits (repository_id, cause, trigger, pull_request, commit, granted_by)
         values ($1, $2, $3, $4, $5, $6) on conflict do nothing",
    )
    .bind(permit.repository)
    .bind(permit.cause)
    .bind(text(permit.trigger.unwrap_or_default()))
    .bind(permit.pull_request)
    .bind(permit.commit)
    .bind(permit.granted_by)
    .execute(db)
    .await?;
    Ok(())
}

/// The last day's permits for a pull request's head, newest first.
pub async fn permits_for_head(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<Vec<Permit>> {
    let query = sqlx::query_as(
        "select * from permits
         where repository_id = $1 and pull_request = $2 and created_at > now() - interval '1 day'
           and commit = (select head_commit from pull_requests where repository_id = $1 and number = $2 and open)
         order by created_at desc",
    );
    Ok(query
        .bind(repository)
        .bind(pull_request)
        .fetch_all(db)
        .await?)
}

pub async fn of_builds(db: &PgPool, builds: &[BuildId]) -> Result<Vec<Approval>> {
    Ok(
        sqlx::query_as("select * from approvals where build_id = any($1)")
            .bind(builds)
            .fetch_all(db)
            .await?,
    )
}

pub async fn mark_sending(db: &PgPool, build: &BuildId) -> Result<()> {
    save(db, build, false).await
}

pub async fn mark_sent(db: &PgPool, build: &BuildId) -> Result<()> {
    save(db, build, true).await
}

async fn save(db: &PgPool, build: &BuildId, sent: bool) -> Result<()> {
    let query = sqlx::query(
        "insert into approvals values ($1, $2) on conflict (build_id) do update set sent = $2",
    );
    query.bind(build).bind(sent).execute(db).await?;
    Ok(())
}

pub async fn delete(db: &PgPool, build: &BuildId) -> Result<()> {
    sqlx::query("delete from approvals where build_id = $1")
        .bind(build)
        .execute(db)
        .await?;
    Ok(())
}
