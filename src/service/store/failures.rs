//! The steps and tests that failed, and the history of each.

use anyhow::Result;
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::{to_jsonb, without_nul};
use crate::service::failure::explanation::{Explanation, Test};
use crate::service::model::State;
use crate::service::model::ids::{BuildId, RepositoryId};

/// How far back evidence of a flake is looked for.
pub const EVIDENCE_DAYS: i32 = 30;

/// Whether a step or a test failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
#[schema(as = FailureKind)]
pub enum Kind {
    Step,
    Test,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Test => "test",
        }
    }
}

pub struct NewFailure {
    pub name: String,
    /// The index of the step that failed, or that ran the test.
    pub step: usize,
}

/// Adds a finished build's failures of one kind. Then it works out again which failures of the
/// build's commit were flakes.
pub async fn add(db: &PgPool, build: &BuildId, kind: Kind, failures: &[NewFailure]) -> Result<()> {
    let mut steps = Vec::new();
    let mut names = Vec::new();
    for failure in failures {
        steps.push(i32::try_from(failure.step)?);
        names.push(without_nul(&failure.name));
    }
    sqlx::query!(
        "select from add_failures($1, $2, $3, $4)",
        without_nul(build),
        kind as _,
        &steps,
        &names,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// The name under which a test's failures are counted. The first package in which a name fails
/// keeps the bare name, and with it the history from logs that name no package.
pub async fn history_name(db: &PgPool, repository: RepositoryId, test: &Test) -> Result<String> {
    let Some(package) = &test.package else {
        return Ok(test.name.clone());
    };
    // The update changes nothing. It makes the statement return a row that already exists.
    let is_first = sqlx::query_scalar!(
        r#"insert into test_packages values ($1, $2, $3)
           on conflict (repository_id, name) do update set package = test_packages.package
           returning package = $3 as "is_first!""#,
        repository.0,
        without_nul(&test.name),
        without_nul(package),
    );
    if is_first.fetch_one(db).await? {
        Ok(test.name.clone())
    } else {
        Ok(test.qualified_name())
    }
}

/// A verdict that rests on another explanation is dropped.
pub async fn save_explanation(
    db: &PgPool,
    build: &BuildId,
    explanation: &Explanation,
) -> Result<()> {
    sqlx::query!(
        "update builds set explanation = $2, verdict = case when explanation = $2 then verdict end, updated_at = now()
         where id = $1",
        without_nul(build),
        to_jsonb(explanation)?,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Saves what a failure's comment concludes, so that the dashboard shows the same.
pub async fn save_verdict(db: &PgPool, build: &BuildId, verdict: &impl Serialize) -> Result<()> {
    sqlx::query!(
        "update builds set verdict = $2 where id = $1 and verdict is distinct from $2",
        without_nul(build),
        to_jsonb(verdict)?,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// How one step or test fared in other builds.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub name: String,
    /// How often it failed before.
    pub failures: i64,
    /// After how many of those failures it passed on the same commit.
    pub flakes: i64,
    pub failures_on_this_commit: i64,
    /// How many of the base branch's latest builds were looked at.
    pub base_builds: i64,
    /// In how many of those it failed.
    pub base_failures: i64,
    pub fails_in_latest_base: bool,
}

/// Has an entry for each test that failed in `build`, and for each step that failed without naming
/// a test.
pub async fn evidence(db: &PgPool, build: &BuildId, base_branch: &str) -> Result<Vec<Evidence>> {
    // Adding 0 to the repository keeps the planner on the commit's index.
    let evidence = sqlx::query_as!(
        Evidence,
        r#"with this as (select repository_id, commit, created_at from builds where id = $1),
           base as (
               select id, created_at from builds
               where repository_id = (select repository_id from this) and branch = $2
                 and pull_request is null and parent_id is null and status = any($4)
               order by created_at desc limit 10),
           same_commit as (
               select builds.id from builds join this using (commit)
               where builds.repository_id + 0 = this.repository_id and builds.created_at < this.created_at)
           select name, earlier.failures as "failures!", flakes as "flakes!",
                  on_this_commit as "failures_on_this_commit!", base_builds as "base_builds!",
                  base_failures as "base_failures!", fails_in_latest_base as "fails_in_latest_base!"
           from failures own,
           lateral (
               select count(*) as failures, count(passed_in) as flakes,
                      count(*) filter (where build_id in (select id from same_commit)) as on_this_commit
               from failures
               where (repository_id, kind, name) = (own.repository_id, own.kind, own.name) and build_id <> $1
                 and created_at between own.created_at - make_interval(days => $3) and own.created_at) earlier,
           lateral (
               select count(*) as base_builds, count(build_id) as base_failures,
                      coalesce((array_agg(build_id is not null order by base.created_at desc))[1], false)
                          as fails_in_latest_base
               from base left join failures on (build_id, kind, name) = (base.id, own.kind, own.name)) on_base
           where build_id = $1 and (kind = 'test' or not exists (
               select from failures where build_id = $1 and kind = 'test' and step = own.step))
           order by step, name"#,
        without_nul(build),
        without_nul(base_branch),
        EVIDENCE_DAYS,
        &State::words(&State::CODE_RESULTS),
    )
    .fetch_all(db)
    .await?;
    Ok(evidence)
}

/// Removes the log excerpts from the explanations of builds older than `days`. It also clears our
/// copies of those pull requests' comments that quote a log, which it finds by `marker`.
pub async fn delete_excerpts_older_than(db: &PgPool, days: u16, marker: &str) -> Result<()> {
    // Small batches keep each transaction short.
    loop {
        let batch = sqlx::query!(
            "with old as (
                 select id, repository_id, pull_request from builds
                 where explanation @? '$.causes[*].excerpt[*]' and created_at < now() - make_interval(days => $1)
                 limit 1000 for update skip locked
             ), posted as (
                 update comments set body = ''
                 where (repository_id, pull_request) in (select repository_id, pull_request from old)
                   and strpos(body, $2) > 0
             ), withheld as (
                 update shadow_writes set body = null, request = request - 'body'
                 where (repository_id, pull_request) in (select repository_id, pull_request from old)
                   and strpos(body, $2) > 0
             )
             update builds set explanation = jsonb_set(explanation, '{causes}', (
                 select jsonb_agg(cause - 'excerpt') from jsonb_array_elements(explanation -> 'causes') cause))
             where id in (select id from old)",
            i32::from(days),
            marker,
        )
        .execute(db)
        .await?;
        if batch.rows_affected() == 0 {
            return Ok(());
        }
    }
}
