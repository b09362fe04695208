//! The repositories, and a cheap way to notice that something has happened in one.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use crate::service::model::ids::RepositoryId;

#[derive(Clone, Serialize, ToSchema)]
pub struct Repository {
    #[serde(skip)]
    pub id: RepositoryId,
    /// `OWNER/NAME`.
    pub name: String,
    /// True for a private repository, and for one whose visibility GitHub has not reported yet.
    pub private: bool,
    pub default_branch: Option<String>,
    /// When the repository entered shadow mode. Null if it is live.
    pub shadow_since: Option<DateTime<Utc>>,
}

impl Repository {
    pub fn ids(repositories: &[Self]) -> Vec<RepositoryId> {
        let ids = repositories.iter().map(|repository| repository.id);
        ids.collect()
    }
}

/// Lists repositories in the order of `ids`.
pub async fn list(db: &PgPool, ids: &[RepositoryId]) -> Result<Vec<Repository>> {
    let query = sqlx::query_as!(
        Repository,
        r#"select id, name, private is not false as "private!", default_branch, shadow_since
           from repositories where id = any($1) order by array_position($1, id)"#,
        ids as _,
    );
    Ok(query.fetch_all(db).await?)
}

#[derive(Clone, PartialEq, Eq)]
pub struct Activity {
    pub repository: RepositoryId,
    pub private: bool,
    /// Changes whenever something that the dashboard shows of the repository is added or updated.
    pub fingerprint: String,
}

pub async fn activity(db: &PgPool, ids: &[RepositoryId]) -> Result<Vec<Activity>> {
    // Transactions can commit in another order than they started in, so the newest row is not enough.
    let query = sqlx::query_as!(
        Activity,
        r#"select id as repository, private is not false as "private!", md5(array(
               select started_at from changes where repository_id = r.id order by started_at desc limit 200
           )::text) as "fingerprint!"
           from repositories r where id = any($1) order by id"#,
        ids as _,
    );
    Ok(query.fetch_all(db).await?)
}

/// Deletes the records of changes that every live page has long since seen.
pub async fn delete_old_changes(db: &PgPool) -> Result<()> {
    sqlx::query!("delete from changes where started_at < now() - interval '10 minutes'")
        .execute(db)
        .await?;
    Ok(())
}
