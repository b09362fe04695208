//! Builds' install instructions, and the recipes that they are made from.

use anyhow::Result;
use sqlx::PgPool;

use super::{to_jsonb, without_nul};
use crate::checker::recipe::Recipes;
use crate::service::model::InstallInstructions;
use crate::service::model::ids::{BuildId, RepositoryId};

pub async fn find(db: &PgPool, build: &BuildId) -> Result<Option<InstallInstructions>> {
    let json = sqlx::query_scalar!(
        "select install from builds where id = $1",
        without_nul(build)
    )
    .fetch_optional(db)
    .await?;
    Ok(json.flatten().map(serde_json::from_value).transpose()?)
}

pub async fn save(db: &PgPool, build: &BuildId, install: &InstallInstructions) -> Result<()> {
    sqlx::query!(
        "update builds set install = $2 where id = $1",
        without_nul(build),
        to_jsonb(install)?,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Leaves alone any instructions that another job has saved in the meantime.
pub async fn save_if_missing(
    db: &PgPool,
    build: &BuildId,
    install: &InstallInstructions,
) -> Result<()> {
    sqlx::query!(
        "update builds set install = $2 where id = $1 and install is null",
        without_nul(build),
        to_jsonb(install)?,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Also `None` for recipes that another release stored in another shape.
pub async fn find_recipes(
    db: &PgPool,
    repository: RepositoryId,
    commit: &str,
) -> Result<Option<Recipes>> {
    let json = sqlx::query_scalar!(
        "select recipes from install_recipes where repository_id = $1 and commit = $2",
        repository.0,
        commit,
    )
    .fetch_optional(db)
    .await?;
    Ok(json.and_then(|json| serde_json::from_value(json).ok()))
}

pub async fn save_recipes(
    db: &PgPool,
    repository: RepositoryId,
    commit: &str,
    recipes: &Recipes,
) -> Result<()> {
    sqlx::query!(
        "insert into install_recipes (repository_id, commit, recipes) values ($1, $2, $3)
         on conflict (repository_id, commit) do update set recipes = excluded.recipes, created_at = now()",
        repository.0,
        commit,
        to_jsonb(recipes)?,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn delete_recipes_older_than(db: &PgPool, days: u16) -> Result<()> {
    sqlx::query!(
        "delete from install_recipes where created_at < now() - make_interval(days => $1)",
        i32::from(days),
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Keeps a comment from the project's own template, whose commands the dashboard then shows.
pub async fn save_comment(db: &PgPool, build: &BuildId, body: &str) -> Result<()> {
    sqlx::query!(
        "update builds set comment = $2 where id = $1",
        super::without_nul(build),
        super::without_nul(body),
    )
    .execute(db)
    .await?;
    Ok(())
}
