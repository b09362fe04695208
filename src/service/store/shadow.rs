//! Shadow mode: the writes that it withheld, and the clean-up when a repository goes live.

use anyhow::Result;
use serde_json::Value;
use sqlx::{PgConnection, PgPool};

use super::sweeps::{self, Subject};
use super::{to_jsonb, without_nul};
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

/// Records a withheld write, and returns its row's id.
///
/// A withheld label or status never appears on GitHub, so every event asks for it again. Such a
/// repeat of the latest write to the same place is not recorded twice.
pub async fn record(db: &PgPool, write: &Withheld<'_>) -> Result<i64> {
    let query = sqlx::query_scalar!(
        r#"with repeated as (
               select id from (
                   select id, request from shadow_writes
                   where (repository_id = $1 or $1 is null and repository_id is null)
                     and (pull_request = $2 or $2 is null and pull_request is null)
                     and call = $6 and $3::text in ('label', 'status', 'other')
                     and request -> 'context' is not distinct from $7::jsonb -> 'context'
                   order by id desc limit 1
               ) latest where request = $7
           ), added as (
               insert into shadow_writes (repository_id, pull_request, kind, summary, body, call, request)
               select $1, $2, $3, $4, $5, $6, $7 where not exists (select from repeated)
               returning id
           )
           select id as "id!" from repeated union all select id from added"#,
        write.repository as _,
        write.pull_request as _,
        write.kind as _,
        without_nul(write.summary),
        write.body.map(without_nul),
        write.call,
        to_jsonb(write.request)?,
    );
    Ok(query.fetch_one(db).await?)
}

/// Records when a repository entered shadow mode, unless it is in that mode already.
pub async fn enter(db: &PgPool, repository: RepositoryId) -> Result<()> {
    sqlx::query!(
        "update repositories set shadow_since = now() where id = $1 and shadow_since is null",
        repository.0
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Takes a repository out of shadow mode. Whatever was withheld is marked as not sent, so that the
/// next event sends it.
pub async fn leave(db: &PgPool, repository: RepositoryId) -> Result<()> {
    let mut transaction = db.begin().await?;
    let in_shadow = sqlx::query!(
        "select from repositories where id = $1 and shadow_since is not null for update",
        repository.0
    )
    .fetch_optional(&mut *transaction)
    .await?;
    if in_shadow.is_some() {
        reset_comments(&mut transaction, repository).await?;
        reset_statuses_and_labels(&mut transaction, repository).await?;
        delete_build_requests(&mut transaction, repository).await?;
        sweeps::restart_watching(&mut transaction, Subject::PullRequests { repository }).await?;
        sqlx::query!(
            "update repositories set shadow_since = null where id = $1",
            repository.0
        )
        .execute(&mut *transaction)
        .await?;
    }
    Ok(transaction.commit().await?)
}

async fn reset_comments(db: &mut PgConnection, repository: RepositoryId) -> Result<()> {
    // A comment that was never posted has a negative id.
    sqlx::query!(
        "delete from comments where repository_id = $1 and github_id < 0",
        repository.0
    )
    .execute(&mut *db)
    .await?;
    // Comments from before shadow mode are on GitHub, but without the edits that were withheld.
    sqlx::query!(
        "update comments c set body = '' from shadow_writes w
         where c.repository_id = $1 and (w.repository_id, w.pull_request) = ($1, c.pull_request)
           and w.call like 'PATCH %/issues/comments/' || c.github_id",
        repository.0,
    )
    .execute(&mut *db)
    .await?;
    sqlx::query!(
        "update comments c set collapsed = false from shadow_writes w
         where c.repository_id = $1 and (w.repository_id, w.pull_request) = ($1, c.pull_request)
           and w.request #>> '{variables,id}' = c.node_id",
        repository.0,
    )
    .execute(db)
    .await?;
    Ok(())
}

async fn reset_statuses_and_labels(db: &mut PgConnection, repository: RepositoryId) -> Result<()> {
    sqlx::query!(
        "update checks c set published = false from shadow_writes w
         where c.repository_id = $1 and (w.repository_id, w.pull_request) = ($1, c.pull_request)
           and w.kind in ('check_run', 'status') and w.created_at >= c.created_at",
        repository.0,
    )
    .execute(&mut *db)
    .await?;
    sqlx::query!(
        "delete from check_runs using repositories r
         where r.id = $1 and repository_id = $1 and updated_at >= r.shadow_since",
        repository.0,
    )
    .execute(&mut *db)
    .await?;
    sqlx::query!(
        "update merge_groups set review_status = null where repository_id = $1",
        repository.0
    )
    .execute(&mut *db)
    .await?;
    sqlx::query!(
        "update reviews set published = false where repository_id = $1",
        repository.0
    )
    .execute(&mut *db)
    .await?;
    // A withheld label never appeared, which looked as if someone had removed it by hand.
    sqlx::query!(
        "update votes set (applied, lapsed) = (false, false) from repositories r
         where r.id = $1 and repository_id = $1 and topic like 'label:%' and received_at >= r.shadow_since",
        repository.0,
    ).execute(db).await?;
    Ok(())
}

/// No build was started or approved in shadow mode, and an old command must not start one now.
async fn delete_build_requests(db: &mut PgConnection, repository: RepositoryId) -> Result<()> {
    sqlx::query!(
        "delete from starts using repositories r
         where r.id = $1 and repository_id = $1 and created_at >= r.shadow_since",
        repository.0,
    )
    .execute(&mut *db)
    .await?;
    sqlx::query!(
        "delete from permits using repositories r
         where r.id = $1 and repository_id = $1 and created_at >= r.shadow_since",
        repository.0,
    )
    .execute(&mut *db)
    .await?;
    sqlx::query!(
        "delete from approvals a using builds b, repositories r
         where r.id = $1 and b.repository_id = $1 and b.id = a.build_id and a.created_at >= r.shadow_since",
        repository.0,
    ).execute(db).await?;
    Ok(())
}
