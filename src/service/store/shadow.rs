//! What shadow mode withheld, and the traces of it that must go when a repository goes live.

use anyhow::Result;
use serde_json::Value;
use sqlx::PgPool;

use super::{json, text};
use crate::service::model::ids::{PullRequestNumber, RepositoryId};

pub struct Withheld<'a> {
    pub repository: Option<RepositoryId>,
    pub pull_request: Option<PullRequestNumber>,
    pub kind: &'a str,
    pub summary: &'a str,
    pub body: Option<&'a str>,
    pub call: &'a str,
    pub request: &'a Value,
}

/// Returns the row's id. A label or status that never appears is asked for at every event, so a
/// repeat of the latest write to the same place shares its row.
pub async fn record(db: &PgPool, write: &Withheld<'_>) -> Result<i64> {
    Ok(sqlx::query_scalar(
        "with repeated as (
             select id from (
                 select id, request from shadow_writes
                 where (repository_id = $1 or $1 is null and repository_id is null)
                   and (pull_request = $2 or $2 is null and pull_request is null)
                   and call = $6 and $3 in ('label', 'status', 'other')
                   and request->'context' is not distinct from $7->'context'
                 order by id desc limit 1
             ) latest where request = $7
         ), added as (
             insert into shadow_writes (repository_id, pull_request, kind, summary, body, call, request)
             select $1, $2, $3, $4, $5, $6, $7 where not exists (select from repeated)
             returning id
         )
         select id from repeated union all select id from added",
    )
    .bind(write.repository)
    .bind(write.pull_request)
    .bind(write.kind)
    .bind(text(write.summary))
    .bind(write.body.map(text))
    .bind(write.call)
    .bind(json(write.request)?)
    .fetch_one(db)
    .await?)
}

pub async fn enter(db: &PgPool, repository: RepositoryId) -> Result<()> {
    sqlx::query(
        "update repositories set shadow_since = now() where id = $1 and shadow_since is null",
    )
    .bind(repository)
    .execute(db)
    .await?;
    Ok(())
}

/// Forgets having sent what was only recorded, so that the next event sends it.
pub async fn leave(db: &PgPool, repository: RepositoryId) -> Result<()> {
    const UNDO: [&str; 10] = [
        "delete from comments where repository_id = $1 and github_id < 0",
        // Comments from before the shadow, which GitHub still has as they were then.
        "update comments c set body = '' from shadow_writes w
         where c.repository_id = $1 and (w.repository_id, w.pull_request) = ($1, c.pull_request)
           and w.call like 'PATCH %/issues/comments/' || c.github_id",
        "update comments c set collapsed = false from shadow_writes w
         where c.repository_id = $1 and (w.repository_id, w.pull_request) = ($1, c.pull_request)
           and w.request #>> '{variables,id}' = c.node_id",
        "update checks c set published = false from shadow_writes w
         where c.repository_id = $1 and (w.repository_id, w.pull_request) = ($1, c.pull_request)
           and w.kind in ('check_run', 'status') and w.created_at >= c.created_at",
        "update reviews set published = false where repository_id = $1",
        // A label that never appeared looked as if someone had taken it off.
        "update votes set (applied, lapsed) = (false, false) from repositories r
         where r.id = $1 and repository_id = $1 and topic like 'label:%' and received_at >= r.shadow_since",
        // No build was started or approved, and none must be on the strength of an old command.
        "delete from starts using repositories r where r.id = $1 and repository_id = $1 and created_at >= r.shadow_since",
        "delete from permits using repositories r where r.id = $1 and repository_id = $1 and created_at >= r.shadow_since",
        "delete from approvals a using builds b, repositories r
         where r.id = $1 and b.repository_id = $1 and b.id = a.build_id and a.created_at >= r.shadow_since",
        "update repositories set shadow_since = null where id = $1",
    ];
    let mut transaction = db.begin().await?;
    let was_in_shadow = sqlx::query(
        "select from repositories where id = $1 and shadow_since is not null for update",
    )
    .bind(repository)
    .fetch_optional(&mut *transaction)
    .await?;
    if was_in_shadow.is_some() {
        for statement in UNDO {
            sqlx::query(statement)
                .bind(repository)
                .execute(&mut *transaction)
                .await?;
        }
    }
    Ok(transaction.commit().await?)
}
