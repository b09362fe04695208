//! The slash commands that people typed.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::Stretch;
use crate::service::model::ids::{BuildId, CommandId, CommitSha, PullRequestNumber, RepositoryId};

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Command {
    pub id: CommandId,
    pub repository: String,
    pub pull_request: PullRequestNumber,
    /// Without the slash.
    pub name: String,
    pub arguments: String,
    pub author: String,
    pub commit: CommitSha,
    /// `pending`, `accepted` or `refused`.
    pub outcome: String,
    /// Why it was refused, as Markdown.
    pub reason: Option<String>,
    /// The build that it led to.
    pub build: Option<BuildId>,
    pub created_at: DateTime<Utc>,
}

/// Selects [`Command`]s from the rows named `c` that follow.
macro_rules! select_commands {
    ($($rest:expr),+) => {
        concat!(
            "select c.*, c.build_id as build,
                    (select name from repositories where id = c.repository_id) as repository ",
            $($rest),+
        )
    };
}

/// Newest first.
pub async fn list(
    db: &PgPool,
    repositories: &[RepositoryId],
    stretch: Stretch,
) -> Result<Vec<Command>> {
    stretch
        .fetch(
            db,
            select_commands!("from ", newest!("commands"), " c order by id desc"),
            repositories,
        )
        .await
}

/// Newest first.
pub async fn of_pull_request(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    limit: i64,
) -> Result<Vec<Command>> {
    Ok(sqlx::query_as(select_commands!(
        "from commands c where repository_id = $1 and pull_request = $2 order by id + 0 desc limit $3"
    ))
    .bind(repository)
    .bind(number)
    .bind(limit)
    .fetch_all(db)
    .await?)
}
