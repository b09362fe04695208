//! The daily sums of builds.

use anyhow::Result;
use chrono::NaiveDate;
use sqlx::PgPool;

use crate::service::model::ids::RepositoryId;

/// One repository's builds on one day.
pub struct Sums {
    pub repository_id: RepositoryId,
    pub day: NaiveDate,
    pub passed: i64,
    pub failed: i64,
    /// The number of passing builds whose times are in `run_seconds`.
    pub timed: i64,
    pub run_seconds: i64,
    /// The number of builds whose waits are in `queue_seconds`.
    pub started: i64,
    pub queue_seconds: i64,
}

/// Sums the builds of one trigger, or of all. A day without builds has no row.
pub async fn days(
    db: &PgPool,
    repositories: &[RepositoryId],
    since: NaiveDate,
    trigger: Option<&str>,
) -> Result<Vec<Sums>> {
    let days = sqlx::query_as!(
        Sums,
        r#"select repository_id, day, sum(passed) as "passed!", sum(failed) as "failed!",
                  sum(timed) as "timed!", sum(run_seconds)::bigint as "run_seconds!",
                  sum(started) as "started!", sum(queue_seconds)::bigint as "queue_seconds!"
           from build_days where repository_id = any($1) and day >= $2 and ($3::text is null or trigger = $3)
           group by repository_id, day"#,
        repositories as _,
        since,
        trigger,
    )
    .fetch_all(db)
    .await?;
    Ok(days)
}

/// The names of the triggers that have had a result since that day, sorted.
pub async fn triggers(
    db: &PgPool,
    repositories: &[RepositoryId],
    since: NaiveDate,
) -> Result<Vec<String>> {
    let names = sqlx::query_scalar!(
        "select distinct trigger from build_days
         where repository_id = any($1) and day >= $2 and trigger <> '' order by trigger limit 100",
        repositories as _,
        since,
    )
    .fetch_all(db)
    .await?;
    Ok(names)
}
