//! Flakes: the failures that went away when the same commit was built again.

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use crate::service::model::ids::{BuildId, RepositoryId};
use crate::service::store::failures::Kind;

/// What one flaky step or test has cost.
#[derive(Clone, Serialize, ToSchema)]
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

/// The failures of one step or test over a period. See [`Cost`] for the fields.
pub struct Sums {
    pub kind: Kind,
    name: String,
    trigger: Option<String>,
    failures: i64,
    reruns: i64,
    seconds_lost: i64,
    /// This and the next two are the parts of a step's sums for which its tests are to blame.
    pub test_failures: i64,
    test_reruns: i64,
    test_seconds_lost: i64,
}

impl Sums {
    pub fn whole(&self) -> Cost {
        Cost {
            kind: self.kind,
            name: self.name.clone(),
            trigger: self.trigger.clone(),
            failures: self.failures,
            reruns: self.reruns,
            seconds_lost: self.seconds_lost,
        }
    }

    /// A step fails whenever one of its tests does, so as a whole it would outrank them all.
    pub fn without_its_tests(&self) -> Cost {
        Cost {
            failures: self.failures - self.test_failures,
            reruns: self.reruns - self.test_reruns,
            seconds_lost: self.seconds_lost - self.test_seconds_lost,
            ..self.whole()
        }
    }
}

/// Builds a query for the [`Sums`] of repository `$1` since day `$2`. `$rest` ends the query that sums
/// `failure_days`. This is a macro because `query_as!` takes only string literals.
macro_rules! select_sums {
    ($rest:literal, $($arguments:tt)*) => {
        sqlx::query_as!(
            Sums,
            r#"select kind as "kind!: _", name as "name!", sum(failures) as "failures!", sum(flakes) as "reruns!",
                      sum(seconds_lost)::bigint as "seconds_lost!", sum(test_failures) as "test_failures!",
                      sum(test_flakes) as "test_reruns!", sum(test_seconds_lost)::bigint as "test_seconds_lost!",
                      (select trigger from builds where id = (
                           select build_id from failures
                           where (repository_id, kind, name) = ($1, days.kind, days.name)
                           order by created_at desc limit 1)) as trigger
            "# + $rest,
            $($arguments)*
        )
    };
}

/// The steps and tests that have flaked since that day, by name.
pub async fn sums_of_flaky(
    db: &PgPool,
    repository: RepositoryId,
    since: NaiveDate,
) -> Result<Vec<Sums>> {
    // Only the month in which the period starts is summed by day.
    let query = select_sums!(
        "from (select kind, name, failures, flakes, seconds_lost, test_failures, test_flakes, test_seconds_lost
               from failure_days
               where repository_id = $1 and day >= $2
                 and day < (date_trunc('month', $2::date::timestamp) + interval '1 month')::date
               union all
               select kind, name, failures, flakes, seconds_lost, test_failures, test_flakes, test_seconds_lost
               from failure_months where repository_id = $1 and month > $2) days
         group by kind, name having sum(flakes) > 0 order by name, kind",
        repository.0,
        since,
    );
    Ok(query.fetch_all(db).await?)
}

/// Returns `None` for a step or test that has never failed, in the period or before it.
pub async fn sums_of(
    db: &PgPool,
    repository: RepositoryId,
    kind: Kind,
    name: &str,
    since: NaiveDate,
) -> Result<Option<Sums>> {
    let query = select_sums!(
        "from (select kind, name, failures, flakes, seconds_lost, test_failures, test_flakes, test_seconds_lost
               from failure_days where repository_id = $1 and day >= $2 and kind = $3 and name = $4
               union all (select kind, name, 0, 0, 0, 0, 0, 0 from failures
                          where repository_id = $1 and kind = $3 and name = $4 order by created_at limit 1)) days
         group by kind, name",
        repository.0,
        since,
        kind as _,
        name,
    );
    Ok(query.fetch_optional(db).await?)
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
    /// For a step, whether one of its tests failed.
    pub has_failed_test: bool,
}

pub async fn failures(db: &PgPool, builds: &[BuildId]) -> Result<Vec<Failure>> {
    let failures = sqlx::query_as!(
        Failure,
        r#"select build_id, kind as "kind: _", name, passed_in as "passed_in: _", has_failed_test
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
