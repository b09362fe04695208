//! Flakes: the failures that went away when the same commit was built again.

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use crate::service::model::ids::{BuildId, RepositoryId};
use crate::service::store::failures::Kind;

/// What one flaky step or test has cost.
#[derive(Serialize, ToSchema)]
pub struct Cost {
    pub kind: Kind,
    pub name: String,
    /// The trigger of its latest failure.
    pub trigger: Option<String>,
    pub failures: i64,
    /// The failures after which the same commit passed.
    pub reruns: i64,
    /// The total running time of the builds in which it flaked.
    pub seconds_lost: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RankBy {
    TimeLost,
    Reruns,
}

/// The `limit_for_each` most costly steps, and then as many tests.
pub async fn ranked(
    db: &PgPool,
    repository: RepositoryId,
    since: NaiveDate,
    rank_by: RankBy,
    limit_for_each: i64,
) -> Result<Vec<Cost>> {
    let costs = sqlx::query_as!(
        Cost,
        r#"with sums as (
               select kind, name, sum(failures) as failures, sum(flakes) as reruns,
                      sum(seconds_lost)::bigint as seconds_lost
               from failure_days where repository_id = $1 and day >= $2
               group by kind, name having sum(flakes) > 0
           ), ranked as (
               select *, row_number() over (
                   partition by kind
                   order by case when $3 then seconds_lost else reruns end desc, seconds_lost desc, name) as place
               from sums
           )
           select kind as "kind!: _", name as "name!", failures as "failures!", reruns as "reruns!",
                  seconds_lost as "seconds_lost!",
                  (select trigger from builds where id = (
                       select build_id from failures
                       where (repository_id, kind, name) = ($1, ranked.kind, ranked.name)
                       order by created_at desc limit 1)) as trigger
           from ranked where place <= $4 order by kind, place"#,
        repository.0,
        since,
        rank_by == RankBy::TimeLost,
        limit_for_each,
    )
    .fetch_all(db)
    .await?;
    Ok(costs)
}

/// A commit counts once for each trigger that it passed.
pub struct Passes {
    pub commits: i64,
    pub needed_rerun: i64,
}

pub async fn passes(db: &PgPool, repository: RepositoryId, since: NaiveDate) -> Result<Passes> {
    let passes = sqlx::query_as!(
        Passes,
        r#"select coalesce(sum(passes), 0) as "commits!", coalesce(sum(needed_rerun), 0) as "needed_rerun!"
           from pass_days where repository_id = $1 and day >= $2"#,
        repository.0,
        since,
    )
    .fetch_one(db)
    .await?;
    Ok(passes)
}

/// A step or a test that failed in a build.
#[derive(Serialize, ToSchema)]
pub struct Failure {
    #[serde(skip)]
    pub build_id: BuildId,
    pub kind: Kind,
    pub name: String,
    /// The later build of the same commit in which it passed, which makes this failure a flake.
    pub passed_in: Option<BuildId>,
}

pub async fn failures(db: &PgPool, builds: &[BuildId]) -> Result<Vec<Failure>> {
    let failures = sqlx::query_as!(
        Failure,
        r#"select build_id, kind as "kind: _", name, passed_in as "passed_in: _"
           from failures where build_id = any($1) order by kind, name"#,
        builds as _,
    )
    .fetch_all(db)
    .await?;
    Ok(failures)
}

pub struct FlakeCount {
    pub kind: Kind,
    pub name: String,
    pub flakes: i64,
}

/// How often each step and test that failed in `build` has flaked since that day.
pub async fn flake_counts(
    db: &PgPool,
    build: &BuildId,
    since: NaiveDate,
) -> Result<Vec<FlakeCount>> {
    let counts = sqlx::query_as!(
        FlakeCount,
        r#"select kind as "kind!: _", name as "name!", sum(flakes) as "flakes!"
           from failures join failure_days using (repository_id, kind, name)
           where build_id = $1 and day >= $2 group by kind, name"#,
        build.0,
        since,
    )
    .fetch_all(db)
    .await?;
    Ok(counts)
}
