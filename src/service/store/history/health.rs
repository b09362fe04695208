//! The daily sums of builds.

use anyhow::Result;
use chrono::NaiveDate;
use sqlx::PgPool;

use crate::service::model::ids::RepositoryId;

#[derive(sqlx::FromRow)]
pub struct Sums {
    pub repository_id: RepositoryId,
    pub day: NaiveDate,
    pub passed: i64,
    pub failed: i64,
    /// How many passing builds `run_seconds` sums.
    pub timed: i64,
    pub run_seconds: i64,
    /// How many builds `queue_seconds` sums.
    pub started: i64,
    pub queue_seconds: i64,
}

/// Of one trigger or of all. A day without builds has no row.
pub async fn days(
    db: &PgPool,
    repositories: &[RepositoryId],
    since: NaiveDate,
    trigger: Option<&str>,
) -> Result<Vec<Sums>> {
    Ok(sqlx::query_as(
        "select repository_id, day, sum(passed) as passed, sum(failed) as failed, sum(timed) as timed,
                sum(run_seconds)::bigint as run_seconds, sum(started) as started,
                sum(queue_seconds)::bigint as queue_seconds
         from build_days where repository_id = any($1) and day >= $2 and ($3 is null or trigger = $3)
         group by repository_id, day",
    )
    .bind(repositories)
    .bind(since)
    .bind(trigger)
    .fetch_all(db)
    .await?)
}

/// The triggers that have had a result since then, by name.
pub async fn triggers(
    db: &PgPool,
    repositories: &[RepositoryId],
    since: NaiveDate,
) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar(
        "select distinct trigger from build_days
         where repository_id = any($1) and day >= $2 and trigger <> '' order by trigger limit 100",
    )
    .bind(repositories)
    .bind(since)
    .fetch_all(db)
    .await?)
}
