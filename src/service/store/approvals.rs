//! Approving builds that wait for it.
//!
//! A permit records that a trusted person allowed a commit to be built. An approval records the
//! pending build on which we used a permit.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::without_nul;
use crate::service::model::Provider;
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber, RepositoryId};

pub struct NewPermit<'a> {
    pub repository: RepositoryId,
    /// The command or push that granted it, such as `command:123`.
    pub cause: &'a str,
    pub provider: Provider,
    /// `None` permits one build for every trigger.
    pub trigger: Option<&'a str>,
    pub pull_request: PullRequestNumber,
    pub commit: &'a CommitSha,
    pub granted_by: &'a str,
}

pub struct Permit {
    pub provider: Provider,
    /// Empty if it applies to every trigger.
    pub trigger: String,
    pub commit: CommitSha,
    pub granted_by: String,
    pub created_at: DateTime<Utc>,
}

pub struct Approval {
    pub build_id: BuildId,
    /// Whether the provider is known to have received it.
    pub sent: bool,
    pub created_at: DateTime<Utc>,
}

/// Stores a permit, unless one with the same cause and trigger exists.
pub async fn grant(db: &PgPool, permit: &NewPermit<'_>) -> Result<()> {
    sqlx::query!(
        "insert into permits (repository_id, cause, trigger, pull_request, commit, granted_by, provider)
         values ($1, $2, $3, $4, $5, $6, $7) on conflict do nothing",
        permit.repository.0,
        permit.cause,
        without_nul(permit.trigger.unwrap_or_default()),
        permit.pull_request.0,
        permit.commit.0,
        permit.granted_by,
        permit.provider as _,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Lists the permits of the last day for an open pull request's head commit, newest first.
pub async fn permits_for_head(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<Vec<Permit>> {
    let query = sqlx::query_as!(
        Permit,
        r#"select provider as "provider: _", trigger, commit, granted_by, created_at from permits
         where repository_id = $1 and pull_request = $2 and created_at > now() - interval '1 day'
           and commit = (select head_commit from pull_requests where repository_id = $1 and number = $2 and open)
         order by created_at desc"#,
        repository.0,
        pull_request.0,
    );
    Ok(query.fetch_all(db).await?)
}

pub async fn of_builds(db: &PgPool, builds: &[BuildId]) -> Result<Vec<Approval>> {
    let query = sqlx::query_as!(
        Approval,
        "select build_id, sent, created_at from approvals where build_id = any($1)",
        builds as _
    );
    Ok(query.fetch_all(db).await?)
}

/// Records that we are about to approve `build`, so that a repeated job picks the same build.
pub async fn mark_sending(db: &PgPool, build: &BuildId) -> Result<()> {
    sqlx::query!(
        "insert into approvals (build_id, sent) values ($1, false)
         on conflict (build_id) do update set sent = false",
        build.0,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn mark_sent(db: &PgPool, build: &BuildId) -> Result<()> {
    sqlx::query!(
        "insert into approvals (build_id, sent) values ($1, true)
         on conflict (build_id) do update set sent = true",
        build.0,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn delete(db: &PgPool, build: &BuildId) -> Result<()> {
    sqlx::query!("delete from approvals where build_id = $1", build.0)
        .execute(db)
        .await?;
    Ok(())
}
