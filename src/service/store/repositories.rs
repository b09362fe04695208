//! The configured repositories, and what GitHub has told us about each.

use anyhow::Result;
use sqlx::PgPool;

use crate::service::model::ids::{GitHubRepositoryId, InstallationId, RepositoryId};

/// The optional fields are `None` until GitHub has reported them.
#[derive(Clone, Debug)]
pub struct Repository {
    pub id: RepositoryId,
    pub name: String,
    pub github_id: Option<GitHubRepositoryId>,
    pub installation_id: Option<InstallationId>,
    pub private: Option<bool>,
    pub default_branch: Option<String>,
}

/// What one message from GitHub says about a repository. `None` leaves the stored value unchanged.
#[derive(Default)]
pub struct Facts<'a> {
    pub name: Option<&'a str>,
    pub github_id: Option<GitHubRepositoryId>,
    pub installation_id: Option<InstallationId>,
    pub private: Option<bool>,
    pub default_branch: Option<&'a str>,
}

/// Returns the id of a configured repository, and adds the repository if it is new. It is looked up
/// under all of its names, so it keeps its history when it is renamed in the config.
pub async fn register(db: &PgPool, name: &str, other_names: &[String]) -> Result<RepositoryId> {
    let mut names = vec![name.to_lowercase()];
    for other in other_names {
        names.push(other.to_lowercase());
    }
    let existing = sqlx::query_scalar!(
        "select id from repositories where configured_name = any($1) or lower(name) = any($1)
         order by configured_name = lower($2) desc, id limit 1",
        &names,
        name,
    )
    .fetch_optional(db)
    .await?;
    if let Some(id) = existing {
        return Ok(RepositoryId(id));
    }
    // Another replica may insert it first. The update changes nothing, but makes the id come back.
    let query = sqlx::query_scalar!(
        "insert into repositories (name, configured_name) values ($1, lower($1))
         on conflict (configured_name) do update set name = repositories.name returning id",
        name,
    );
    Ok(RepositoryId(query.fetch_one(db).await?))
}

pub async fn get(db: &PgPool, id: RepositoryId) -> Result<Repository> {
    let query = sqlx::query_as!(
        Repository,
        r#"select id, name, github_id as "github_id: _", installation_id as "installation_id: _",
                  private, default_branch
           from repositories where id = $1"#,
        id.0,
    );
    Ok(query.fetch_one(db).await?)
}

/// Finds a repository by GitHub's id if that is given, and otherwise by its current name on GitHub.
/// This finds one that was renamed after the config was written.
pub async fn find(
    db: &PgPool,
    github_id: Option<GitHubRepositoryId>,
    name: &str,
) -> Result<Option<RepositoryId>> {
    let query = sqlx::query_scalar!(
        "select id from repositories
         where case when $1::bigint is null then lower(name) = lower($2) else github_id = $1 end",
        github_id as _,
        super::without_nul(name),
    );
    Ok(query.fetch_optional(db).await?.map(RepositoryId))
}

pub async fn update(db: &PgPool, id: RepositoryId, facts: &Facts<'_>) -> Result<()> {
    // This runs for every webhook, so the row is written only if something differs.
    sqlx::query!(
        "update repositories
         set (name, github_id, installation_id, private, default_branch) = (
             coalesce($2, name), coalesce($3, github_id), coalesce($4, installation_id),
             coalesce($5, private), coalesce($6, default_branch))
         where id = $1 and (name, github_id, installation_id, private, default_branch) is distinct from (
             coalesce($2, name), coalesce($3, github_id), coalesce($4, installation_id),
             coalesce($5, private), coalesce($6, default_branch))",
        id.0, facts.name, facts.github_id as _, facts.installation_id as _, facts.private, facts.default_branch,
    ).execute(db).await?;
    Ok(())
}
