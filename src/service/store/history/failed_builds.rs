//! The builds in which one test or step failed.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde_json::Value;
use sqlx::PgPool;

use super::build_list::Position;
use crate::service::model::ids::{BuildId, RepositoryId};
use crate::service::store::failures::Kind;

pub struct Filter<'a> {
    pub repository: RepositoryId,
    pub kind: Kind,
    pub name: &'a str,
    pub since: DateTime<Utc>,
    /// The last build of the previous page.
    pub after: Option<Position>,
}

pub struct FailedBuild {
    pub build_id: BuildId,
    pub created_at: DateTime<Utc>,
    pub passed_in: Option<BuildId>,
    pub explanation: Option<Value>,
}

/// Newest first.
pub async fn list(db: &PgPool, filter: &Filter<'_>, limit: i64) -> Result<Vec<FailedBuild>> {
    let after = filter.after.as_ref();
    let query = sqlx::query_as!(
        FailedBuild,
        r#"select build_id, created_at, passed_in as "passed_in: _",
                  (select explanation from builds where id = build_id)
           from failures
           where repository_id = $1 and kind = $2 and name = $3 and created_at >= $4
             and ($5::timestamptz is null or (created_at, build_id) < ($5, $6))
           order by created_at desc, build_id desc limit $7"#,
        filter.repository.0,
        filter.kind as _,
        filter.name,
        filter.since,
        after.map(|position| position.created_at),
        after.map(|position| position.id.0.as_str()),
        limit,
    );
    Ok(query.fetch_all(db).await?)
}

/// The build just before the previous page. See [`super::previous_page`].
pub async fn previous_page(
    db: &PgPool,
    filter: &Filter<'_>,
    limit: i64,
) -> Result<Option<Position>> {
    let Some(after) = &filter.after else {
        return Ok(None);
    };
    let query = sqlx::query_as!(
        Position,
        "select created_at, build_id as id from failures
         where repository_id = $1 and kind = $2 and name = $3 and (created_at, build_id) >= ($4, $5)
         order by created_at, build_id offset $6 limit 1",
        filter.repository.0,
        filter.kind as _,
        filter.name,
        after.created_at,
        after.id.0,
        limit - 1,
    );
    Ok(query.fetch_optional(db).await?)
}
