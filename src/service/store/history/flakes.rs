//! Failures that went away on a rerun of the same commit.

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use crate::service::model::ids::{BuildId, RepositoryId};

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Cost {
    /// `step` or `test`.
    pub kind: String,
    pub name: String,
    /// The trigger of its latest failure.
    pub trigger: Option<String>,
    pub failures: i64,
    /// The failures after which the same commit passed.
    pub reruns: i64,
    /// How long the builds ran that it spoiled.
    pub seconds_lost: i64,
}

/// The dearest `each` steps and as many tests, by the time or the reruns that they cost.
pub async fn ranked(
    db: &PgPool,
    repository: RepositoryId,
    since: NaiveDate,
    by_time: bool,
    each: i64,
) -> Result<Vec<Cost>> {
    Ok(sqlx::query_as(
        "select *, (select trigger from builds where id = (
                        select build_id from failures
                        where (repository_id, kind, name) = ($1, ranked.kind, ranked.name)
                        order by created_at desc limit 1))
         from (select *, row_number() over (
                   partition by kind
                   order by case when $3 then seconds_lost else reruns end desc, seconds_lost desc, name) as place
               from (select kind, name, sum(failures) as failures, sum(flakes) as reruns,
                            sum(seconds_lost)::bigint as seconds_lost
                     from failure_days where repository_id = $1 and day >= $2
                     group by kind, name having sum(flakes) > 0) sums) ranked
         where place <= $4 order by kind, place",
    )
    .bind(repository)
    .bind(since)
    .bind(by_time)
    .bind(each)
    .fetch_all(db)
    .await?)
}

/// How many commits passed, once for each trigger, and how many of them needed a rerun.
pub async fn passes(db: &PgPool, repository: RepositoryId, since: NaiveDate) -> Result<(i64, i64)> {
    Ok(sqlx::query_as(
        "select coalesce(sum(passes), 0), coalesce(sum(needed_rerun), 0) from pass_days
         where repository_id = $1 and day >= $2",
    )
    .bind(repository)
    .bind(since)
    .fetch_one(db)
    .await?)
}

/// A step or a test that failed in a build.
#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Failure {
    #[serde(skip)]
    pub build_id: BuildId,
    /// `step` or `test`.
    pub kind: String,
    pub name: String,
    /// The later build of the same commit in which it passed, which makes this failure a flake.
    pub passed_in: Option<BuildId>,
}

pub async fn failures(db: &PgPool, builds: &[BuildId]) -> Result<Vec<Failure>> {
    Ok(sqlx::query_as(
        "select build_id, kind, name, passed_in from failures where build_id = any($1) order by kind, name",
    )
    .bind(builds)
    .fetch_all(db)
    .await?)
}

/// How often each of a build's failures has been a flake since then, as its kind, name and count.
pub async fn record(
    db: &PgPool,
    build: &BuildId,
    since: NaiveDate,
) -> Result<Vec<(String, String, i64)>> {
    Ok(sqlx::query_as(
        "select kind, name, sum(flakes) from failures join failure_days using (repository_id, kind, name)
         where build_id = $1 and day >= $2 group by kind, name",
    )
    .bind(build)
    .bind(since)
    .fetch_all(db)
    .await?)
}
