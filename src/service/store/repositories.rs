//! The repositories served, and what GitHub has said of them.

use anyhow::Result;
use sqlx::PgPool;

use crate::service::model::ids::{GitHubRepositoryId, InstallationId, RepositoryId};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Repository {
    pub id: RepositoryId,
    pub name: String,
    pub github_id: Option<GitHubRepositoryId>,
    pub installation_id: Option<InstallationId>,
    pub private: Option<bool>,
    pub default_branch: Option<String>,
}

/// What one message from GitHub says of a repository. `None` leaves a field as it is.
#[derive(Default)]
pub struct Facts<'a> {
    pub name: Option<&'a str>,
    pub github_id: Option<GitHubRepositoryId>,
    pub installation_id: Option<InstallationId>,
    pub private: Option<bool>,
    pub default_branch: Option<&'a str>,
}

/// The id of a configured repository. It keeps its history when the config takes its new name.
pub async fn register(db: &PgPool, name: &str, other_names: &[String]) -> Result<RepositoryId> {
    let names: Vec<String> = other_names
        .iter()
        .map(String::as_str)
        .chain([name])
        .map(str::to_lowercase)
        .collect();
    let known = sqlx::query_scalar(
        "select id from repositories where configured_name = any($1) or lower(name) = any($1)
         order by configured_name = lower($2) desc, id limit 1",
    )
    .bind(&names)
    .bind(name)
    .fetch_optional(db)
    .await?;
    if let Some(id) = known {
        return Ok(id);
    }
    Ok(sqlx::query_scalar(
        "insert into repositories (name, configured_name) values ($1, lower($1))
         on conflict (configured_name) do update set name = repositories.name returning id",
    )
    .bind(name)
    .fetch_one(db)
    .await?)
}

pub async fn get(db: &PgPool, id: RepositoryId) -> Result<Repository> {
    Ok(sqlx::query_as("select * from repositories where id = $1")
        .bind(id)
        .fetch_one(db)
        .await?)
}

/// Finds a repository that was renamed after the config was written.
pub async fn find(
    db: &PgPool,
    github_id: Option<GitHubRepositoryId>,
    name: &str,
) -> Result<Option<RepositoryId>> {
    Ok(sqlx::query_scalar(
        "select id from repositories
         where case when $1 is null then lower(name) = lower($2) else github_id = $1 end",
    )
    .bind(github_id)
    .bind(super::text(name))
    .fetch_optional(db)
    .await?)
}

pub async fn update(db: &PgPool, id: RepositoryId, facts: &Facts<'_>) -> Result<()> {
    sqlx::query(
        "update repositories
         set (name, github_id, installation_id, private, default_branch) = (
             coalesce($2, name), coalesce($3, github_id), coalesce($4, installation_id),
             coalesce($5, private), coalesce($6, default_branch))
         where id = $1 and (name, github_id, installation_id, private, default_branch) is distinct from (
             coalesce($2, name), coalesce($3, github_id), coalesce($4, installation_id),
             coalesce($5, private), coalesce($6, default_branch))",
    )
    .bind(id)
    .bind(facts.name)
    .bind(facts.github_id)
    .bind(facts.installation_id)
    .bind(facts.private)
    .bind(facts.default_branch)
    .execute(db)
    .await?;
    Ok(())
}
