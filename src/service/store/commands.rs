//! The slash commands that people typed, and what came of each.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use sqlx::PgPool;

use super::text;
use crate::service::model::ids::{BuildId, CommandId, CommitSha, PullRequestNumber, RepositoryId};

pub struct NewCommand<'a> {
    pub repository: RepositoryId,
    pub pull_request: PullRequestNumber,
    pub origin: &'a str,
    pub position: i32,
    pub name: &'a str,
    pub arguments: &'a str,
    pub author: &'a str,
    pub commit: &'a CommitSha,
    pub created_at: DateTime<Utc>,
}

/// Records a command. Gives its id, unless it has already been accepted or refused.
pub async fn start(db: &PgPool, command: &NewCommand<'_>) -> Result<Option<CommandId>> {
    Ok(sqlx::query_scalar(
        "insert into commands (repository_id, pull_request, origin, position, name, arguments, author, commit,
                               created_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9)
         on conflict (repository_id, origin, position) do update set outcome = 'pending'
         where commands.outcome = 'pending'
         returning id",
    )
    .bind(command.repository)
    .bind(command.pull_request)
    .bind(command.origin)
    .bind(command.position)
    .bind(command.name)
    .bind(text(command.arguments))
    .bind(command.author)
    .bind(command.commit)
    .bind(command.created_at)
    .fetch_optional(db)
    .await?)
}

pub async fn accept(db: &PgPool, id: CommandId) -> Result<()> {
    close(db, id, None).await
}

pub async fn refuse(db: &PgPool, id: CommandId, reason: &str) -> Result<()> {
    close(db, id, Some(reason)).await
}

async fn close(db: &PgPool, id: CommandId, refusal: Option<&str>) -> Result<()> {
    sqlx::query(
        "update commands set outcome = case when $2 is null then 'accepted' else 'refused' end, reason = $2
         where id = $1",
    )
    .bind(id)
    .bind(refusal.map(text))
    .execute(db)
    .await?;
    Ok(())
}

/// In how many other comments the same person used the same command here, in the `window` before it.
pub async fn count_recent_uses(
    db: &PgPool,
    command: &NewCommand<'_>,
    window: TimeDelta,
) -> Result<i64> {
    Ok(sqlx::query_scalar(
        "select count(distinct origin) from commands
         where (repository_id, pull_request, author, name) = ($1, $2, $3, $4)
           and origin <> $5 and outcome = 'accepted' and created_at > $6",
    )
    .bind(command.repository)
    .bind(command.pull_request)
    .bind(command.author)
    .bind(command.name)
    .bind(command.origin)
    .bind(command.created_at - window)
    .fetch_one(db)
    .await?)
}

pub async fn set_build(db: &PgPool, id: CommandId, build: &BuildId) -> Result<()> {
    sqlx::query("update commands set build_id = $2 where id = $1")
        .bind(id)
        .bind(build)
        .execute(db)
        .await?;
    Ok(())
}

/// Ties each `/gcbrun` that has no build yet to the first one of its commit that followed it.
/// Either may arrive first, so this runs after both.
pub async fn link_to_builds(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<()> {
    sqlx::query(
        "update commands set build_id = (
             select id from builds
             where (repository_id, pull_request, commit) = ($1, $2, commands.commit) and parent_id is null
               and created_at >= commands.created_at
               and not exists (
                   select from commands other
                   where (repository_id, pull_request, build_id) = ($1, $2, builds.id))
             order by created_at limit 1)
         where repository_id = $1 and pull_request = $2 and name = 'gcbrun' and outcome <> 'refused'
           and build_id is null",
    )
    .bind(repository)
    .bind(pull_request)
    .execute(db)
    .await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub struct BuildRequest {
    pub id: CommandId,
    pub pull_request: PullRequestNumber,
    pub commit: CommitSha,
    pub author: String,
    /// Whether no build has run since, and it is not too late to say so.
    pub unanswered: bool,
}

/// The accepted `/gcbrun` commands that are older than `patience` and not yet followed up.
pub async fn build_requests_to_follow_up(
    db: &PgPool,
    repository: RepositoryId,
    patience: Duration,
) -> Result<Vec<BuildRequest>> {
    let query = sqlx::query_as(
        "select id, pull_request, commit, author,
                outcome = 'accepted' and created_at > now() - interval '1 day' and not exists (
                    select from builds
                    where (repository_id, pull_request) = ($1, commands.pull_request)
                      and (created_at >= commands.created_at
                           or commit = commands.commit and coalesce(finished_at >= commands.created_at, true))
                ) as unanswered
         from commands
         where repository_id = $1 and name = 'gcbrun' and not followed_up and outcome <> 'pending'
           and created_at < now() - $2
         limit 100",
    );
    Ok(query.bind(repository).bind(patience).fetch_all(db).await?)
}

pub async fn mark_followed_up(db: &PgPool, command: CommandId) -> Result<()> {
    sqlx::query("update commands set followed_up = true where id = $1")
        .bind(command)
        .execute(db)
        .await?;
    Ok(())
}
