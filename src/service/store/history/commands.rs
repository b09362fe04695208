//! The slash commands that people typed.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::Page;
use crate::service::model::ids::{BuildId, CommandId, CommitSha, PullRequestNumber, RepositoryId};

#[derive(Clone, Copy, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum CommandOutcome {
    Pending,
    Accepted,
    Refused,
}

#[derive(Serialize, ToSchema)]
pub struct Command {
    pub id: CommandId,
    pub repository: String,
    pub pull_request: PullRequestNumber,
    /// The command's name, without the slash.
    pub name: String,
    pub arguments: String,
    pub author: String,
    pub commit: CommitSha,
    pub outcome: CommandOutcome,
    /// Why it was refused, as Markdown.
    pub reason: Option<String>,
    /// The build that it started.
    pub build: Option<BuildId>,
    pub created_at: DateTime<Utc>,
}

/// Lists commands, newest first.
pub async fn list(db: &PgPool, repositories: &[RepositoryId], page: Page) -> Result<Vec<Command>> {
    let query = sqlx::query_as!(
        Command,
        r#"select id, (select name from repositories where id = c.repository_id) as "repository!", pull_request,
                  name, arguments, author, commit, outcome as "outcome: _", reason, build_id as "build: _", created_at
           from (select newest.* from unnest($1::integer[]) repository, lateral (
                     select * from commands
                     where (repository_id, id) < (repository, $2) and repository_id >= repository
                     order by repository_id desc, id desc limit $3) newest
                 order by id desc limit $3) c
           order by id desc"#,
        repositories as _,
        page.before,
        page.limit,
    );
    Ok(query.fetch_all(db).await?)
}

/// Lists a pull request's commands, newest first.
pub async fn of_pull_request(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    limit: i64,
) -> Result<Vec<Command>> {
    let query = sqlx::query_as!(
        Command,
        r#"select id, (select name from repositories where id = c.repository_id) as "repository!", pull_request,
                  name, arguments, author, commit, outcome as "outcome: _", reason, build_id as "build: _", created_at
           from commands c where repository_id = $1 and pull_request = $2 order by id + 0 desc limit $3"#,
        repository.0,
        number.0,
        limit,
    );
    Ok(query.fetch_all(db).await?)
}
