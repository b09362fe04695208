//! How often each job's worker has died while running it.

use anyhow::Result;
use sqlx::PgPool;

pub async fn count(db: &PgPool, job_id: i64) -> Result<i32> {
    let query = sqlx::query_scalar!(
        "select count from unfinished_tries where job_id = $1",
        job_id
    );
    Ok(query.fetch_optional(db).await?.unwrap_or(0))
}

/// Counts a crash in advance. [`forget`] takes it back.
pub async fn record_start(db: &PgPool, job_id: i64) -> Result<()> {
    sqlx::query!(
        "insert into unfinished_tries (job_id, count) values ($1, 1)
         on conflict (job_id) do update set count = unfinished_tries.count + 1",
        job_id
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn forget(db: &PgPool, job_id: i64) -> Result<()> {
    sqlx::query!("delete from unfinished_tries where job_id = $1", job_id)
        .execute(db)
        .await?;
    Ok(())
}

pub async fn forget_deleted_jobs(db: &PgPool) -> Result<()> {
    sqlx::query!(
        "delete from unfinished_tries
         where not exists (select from graphile_worker.jobs where id = job_id)"
    )
    .execute(db)
    .await?;
    Ok(())
}
