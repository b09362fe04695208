//! The builds that we have asked a provider to start, or are about to.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::without_nul;
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber, RepositoryId};

/// Identifies one request for one build.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub repository: RepositoryId,
    /// What asked for it, such as `command:12`.
    pub cause: &'a str,
    pub trigger: &'a str,
}

/// See [`Start`] for the fields.
pub struct NewStart<'a> {
    pub pull_request: PullRequestNumber,
    pub commit: &'a CommitSha,
    pub retry_of: Option<&'a BuildId>,
    pub is_limited: bool,
    pub known_builds: Vec<BuildId>,
    /// Counts from 1.
    pub call_number: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum State {
    /// The call is under way, or got no clear answer.
    Calling,
    Started,
    Refused,
}

pub struct Start {
    pub cause: String,
    pub trigger: String,
    pub retry_of: Option<BuildId>,
    /// Whether it counts against the retries that an author without write access may ask for.
    pub is_limited: bool,
    /// The builds of this commit and trigger that existed before the call.
    pub known_builds: Vec<BuildId>,
    pub state: State,
    /// How many calls have been made.
    pub calls: i32,
    /// Until then, the latest call may still take effect.
    pub settles_at: DateTime<Utc>,
    pub created_at: DateTime<Utc>,
}

/// The starts for one commit of a pull request, except those that were refused.
pub async fn of_commit(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    commit: &CommitSha,
) -> Result<Vec<Start>> {
    let starts = sqlx::query_as!(
        Start,
        r#"select cause, trigger, retry_of as "retry_of: _", capped as is_limited, known as "known_builds: _",
                  state as "state: _", calls, settles_at, created_at
           from starts where repository_id = $1 and pull_request = $2 and commit = $3 and state <> 'refused'"#,
        repository.0,
        pull_request.0,
        commit.0,
    )
    .fetch_all(db)
    .await?;
    Ok(starts)
}

/// Takes the sole right to make the call, for the time of `lease`. Returns `false` if another
/// worker has taken it.
pub async fn claim(
    db: &PgPool,
    key: Key<'_>,
    start: &NewStart<'_>,
    lease: Duration,
) -> Result<bool> {
    let claimed = sqlx::query!(
        "insert into starts (repository_id, cause, trigger, pull_request, commit, retry_of, capped, known, settles_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, now() + $10::interval)
         on conflict (repository_id, cause, trigger) do update
         set state = 'calling', known = excluded.known, calls = $9, settles_at = excluded.settles_at
         where starts.state = 'refused' or (starts.state = 'calling' and starts.calls = $9 - 1)",
        key.repository.0,
        key.cause,
        without_nul(key.trigger),
        start.pull_request.0,
        start.commit.0,
        start.retry_of as _,
        start.is_limited,
        &start.known_builds as _,
        start.call_number,
        lease as _,
    )
    .execute(db)
    .await?;
    Ok(claimed.rows_affected() == 1)
}

/// Records what came of a call, and until when it may still take effect.
pub async fn update(
    db: &PgPool,
    key: Key<'_>,
    state: State,
    settles_at: DateTime<Utc>,
) -> Result<()> {
    sqlx::query!(
        "update starts set state = $4, settles_at = $5 where repository_id = $1 and cause = $2 and trigger = $3",
        key.repository.0,
        key.cause,
        without_nul(key.trigger),
        state as _,
        settles_at,
    )
    .execute(db)
    .await?;
    Ok(())
}
