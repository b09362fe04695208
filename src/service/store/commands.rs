//! The slash commands that people typed, and the outcome of each.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use sqlx::PgPool;

use super::without_nul;
use crate::service::model::ids::{BuildId, CommandId, CommitSha, PullRequestNumber, RepositoryId};

pub struct NewCommand<'a> {
    pub repository: RepositoryId,
    pub pull_request: PullRequestNumber,
    /// Where it was typed, such as `comment:123`.
    pub origin: &'a str,
    /// Its index among the commands of that origin.
    pub position: i32,
    pub name: &'a str,
    pub arguments: &'a str,
    pub author: &'a str,
    pub commit: &'a CommitSha,
    pub created_at: DateTime<Utc>,
}

/// Records a command as pending and returns its id. Returns `None` if an earlier attempt has already
/// accepted or refused it.
pub async fn start(db: &PgPool, command: &NewCommand<'_>) -> Result<Option<CommandId>> {
    let query = sqlx::query_scalar!(
        "insert into commands
             (repository_id, pull_request, origin, position, name, arguments, author, commit, created_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9)
         on conflict (repository_id, origin, position) do update set outcome = 'pending'
         where commands.outcome = 'pending'
         returning id",
        command.repository.0, command.pull_request.0, command.origin, command.position, command.name,
        without_nul(command.arguments), command.author, command.commit.0, command.created_at,
    );
    Ok(query.fetch_optional(db).await?.map(CommandId))
}

pub async fn accept(db: &PgPool, id: CommandId) -> Result<()> {
    sqlx::query!(
        "update commands set outcome = 'accepted', reason = null where id = $1",
        id.0
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn refuse(db: &PgPool, id: CommandId, reason: &str) -> Result<()> {
    sqlx::query!(
        "update commands set outcome = 'refused', reason = $2 where id = $1",
        id.0,
        without_nul(reason)
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Counts the other comments on this pull request in which the same person used the same command
/// successfully, during the `window` before this one.
pub async fn count_recent_uses(
    db: &PgPool,
    command: &NewCommand<'_>,
    window: TimeDelta,
) -> Result<i64> {
    let query = sqlx::query_scalar!(
        r#"select count(distinct origin) as "count!" from commands
           where (repository_id, pull_request, author, name) = ($1, $2, $3, $4)
             and origin <> $5 and outcome = 'accepted' and created_at > $6"#,
        command.repository.0,
        command.pull_request.0,
        command.author,
        command.name,
        command.origin,
        command.created_at - window,
    );
    Ok(query.fetch_one(db).await?)
}

/// Records the build that a command started.
pub async fn set_build(db: &PgPool, id: CommandId, build: &BuildId) -> Result<()> {
    sqlx::query!(
        "update commands set build_id = $2 where id = $1",
        id.0,
        build.0
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Links each `/gcbrun` that has no build yet to the first later build of the same commit. We may
/// hear of the command or of the build first, so call this after each.
pub async fn link_to_builds(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<()> {
    sqlx::query!(
        "update commands set build_id = (
             select id from builds
             where (repository_id, pull_request, commit) = ($1, $2, commands.commit) and parent_id is null
               and provider = 'cloud-build' and created_at >= commands.created_at
               and not exists (
                   select from commands other
                   where (repository_id, pull_request, build_id) = ($1, $2, builds.id))
             order by created_at limit 1)
         where repository_id = $1 and pull_request = $2 and name = 'gcbrun' and outcome <> 'refused'
           and build_id is null",
        repository.0, pull_request.0,
    ).execute(db).await?;
    Ok(())
}

/// A `/gcbrun` command.
pub struct BuildRequest {
    pub id: CommandId,
    pub pull_request: PullRequestNumber,
    pub commit: CommitSha,
    pub author: String,
    /// Whether it was accepted within the last day, and no build has run since.
    pub unanswered: bool,
}

/// Lists the `/gcbrun` commands that are older than `min_age` and have not been followed up yet.
pub async fn build_requests_to_follow_up(
    db: &PgPool,
    repository: RepositoryId,
    min_age: Duration,
) -> Result<Vec<BuildRequest>> {
    let query = sqlx::query_as!(
        BuildRequest,
        r#"select id, pull_request, commit, author,
                  outcome = 'accepted' and created_at > now() - interval '1 day' and not exists (
                      select from builds
                      where (repository_id, pull_request) = ($1, commands.pull_request) and provider = 'cloud-build'
                        and (created_at >= commands.created_at
                             or commit = commands.commit and coalesce(finished_at >= commands.created_at, true))
                  ) as "unanswered!"
           from commands
           where repository_id = $1 and name = 'gcbrun' and not followed_up and outcome <> 'pending'
             and created_at < now() - $2::interval
           limit 100"#,
        repository.0,
        min_age as _,
    );
    Ok(query.fetch_all(db).await?)
}

pub async fn mark_followed_up(db: &PgPool, id: CommandId) -> Result<()> {
    sqlx::query!("update commands set followed_up = true where id = $1", id.0)
        .execute(db)
        .await?;
    Ok(())
}
