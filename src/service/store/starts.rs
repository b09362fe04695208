//! The builds that we asked Cloud Build for, or are about to.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::text;
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber, RepositoryId};

/// Names one request for one build.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub repository: RepositoryId,
    pub cause: &'a str,
    pub trigger: &'a str,
}

pub struct NewStart<'a> {
    pub pull_request: PullRequestNumber,
    pub commit: &'a CommitSha,
    pub retry_of: Option<BuildId>,
    pub capped: bool,
    pub known: Vec<BuildId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum State {
    Calling,
    Started,
    Refused,
}

#[derive(sqlx::FromRow)]
pub struct Start {
    pub cause: String,
    pub trigger: String,
    pub retry_of: Option<BuildId>,
    pub capped: bool,
    pub known: Vec<BuildId>,
    pub state: State,
    pub calls: i32,
    pub settles_at: DateTime<Utc>,
    pub created_at: DateTime<Utc>,
}

/// Those of one commit of a pull request that were not refused.
pub async fn of_commit(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    commit: &CommitSha,
) -> Result<Vec<Start>> {
    let query = sqlx::query_as(
        "select * from starts where repository_id = $1 and pull_request = $2 and commit = $3 and state <> 'refused'",
    );
    Ok(query
        .bind(repository)
        .bind(pull_request)
        .bind(commit)
        .fetch_all(db)
        .await?)
}

/// Takes the sole right to make call number `call`, for `lease`.
pub async fn claim(
    db: &PgPool,
    key: Key<'_>,
    start: &NewStart<'_>,
    call: i32,
    lease: Duration,
) -> Result<bool> {
    let claimed = sqlx::query(
        "insert into starts (repository_id, cause, trigger, pull_request, commit, retry_of, capped, known, settles_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, now() + $10)
         on conflict (repository_id, cause, trigger) do update
         set (state, known, calls, settles_at) = ('calling', $8, $9, excluded.settles_at)
         where starts.state = 'refused' or starts.state = 'calling' and starts.calls = $9 - 1",
    )
    .bind(key.repository)
    .bind(key.cause)
    .bind(text(key.trigger))
    .bind(start.pull_request)
    .bind(start.commit)
    .bind(&start.retry_of)
    .bind(start.capped)
    .bind(&start.known)
    .bind(call)
    .bind(lease)
    .execute(db)
    .await?;
    Ok(claimed.rows_affected() == 1)
}

/// Notes what came of a call, and until when it may still take effect.
pub async fn settle(db: &PgPool, key: Key<'_>, state: State, at: DateTime<Utc>) -> Result<()> {
    sqlx::query("update starts set (state, settles_at) = ($4, $5) where (repository_id, cause, trigger) = ($1, $2, $3)")
        .bind(key.repository)
        .bind(key.cause)
        .bind(text(key.trigger))
        .bind(state)
        .bind(at)
        .execute(db)
        .await?;
    Ok(())
}
