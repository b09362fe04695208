//! The repositories, and a sign of whether anything has happened in them.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use crate::service::model::ids::RepositoryId;

#[derive(Clone, Serialize, ToSchema, sqlx::FromRow)]
pub struct Repository {
    #[serde(skip)]
    pub id: RepositoryId,
    /// `OWNER/NAME`.
    pub name: String,
    /// Also true until GitHub has said which it is.
    pub private: bool,
    pub default_branch: Option<String>,
    /// Since when Bowsprit has only recorded what it would post. Null if it is live.
    pub shadow_since: Option<DateTime<Utc>>,
}

pub async fn list(db: &PgPool, ids: &[RepositoryId]) -> Result<Vec<Repository>> {
    Ok(sqlx::query_as(
        "select id, name, private is not false as private, default_branch, shadow_since
         from repositories where id = any($1) order by array_position($1, id)",
    )
    .bind(ids)
    .fetch_all(db)
    .await?)
}

#[derive(Clone, PartialEq, Eq, sqlx::FromRow)]
pub struct Pulse {
    pub id: RepositoryId,
    pub private: bool,
    /// Changes whenever a recent build, check or command does.
    pub beat: String,
}

/// A row's `xmin` is the transaction that last wrote it.
pub async fn pulses(db: &PgPool, ids: &[RepositoryId]) -> Result<Vec<Pulse>> {
    Ok(sqlx::query_as(
        "select id, private is not false as private, array(
             (select xmin from builds where repository_id = r.id and parent_id is null
              order by created_at desc, id desc limit 50)
             union all (select xmin from builds where repository_id = r.id and progress < 5
                        order by updated_at desc limit 200)
             union all (select xmin from checks where repository_id = r.id order by id desc limit 5)
             union all (select xmin from commands where repository_id = r.id order by id desc limit 5)
         )::text as beat
         from repositories r where id = any($1) order by id",
    )
    .bind(ids)
    .fetch_all(db)
    .await?)
}
