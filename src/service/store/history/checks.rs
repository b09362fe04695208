//! RBAC checks.

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::Page;
use crate::checker::report::{Grant, Report};
use crate::service::model::ids::{CheckId, CommitSha, PullRequestNumber, RepositoryId};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    /// The chart or the settings could not be read.
    Unchecked,
    /// The repository has no chart.
    NothingToCheck,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct Check {
    pub id: CheckId,
    pub repository: String,
    /// Null for a push to the base branch.
    pub pull_request: Option<PullRequestNumber>,
    /// The pull request's title.
    pub title: Option<String>,
    pub base_branch: String,
    pub commit: CommitSha,
    pub verdict: Verdict,
    pub errors: i32,
    pub warnings: i32,
    /// The messages of its first three errors and warnings.
    pub headlines: Vec<String>,
    pub created_at: DateTime<Utc>,
}

/// Builds a query for [`Check`]s. `$from` is the rest of the SQL, in which the rows of `checks` are
/// named `c`. This is a macro because `query_as!` takes only string literals.
macro_rules! select_checks {
    ($from:literal, $($arguments:tt)*) => {
        sqlx::query_as!(
            Check,
            r#"select c.id, (select name from repositories where id = c.repository_id) as "repository!",
                      c.pull_request as "pull_request: _", c.base_branch, c.commit, c.errors, c.warnings, c.created_at,
                      (select title from pull_requests
                       where (repository_id, number) = (c.repository_id, c.pull_request)) as title,
                      case when c.errors > 0 then 'failed'
                           when not c.passed and c.report -> 'failures' = '[]' then 'failed'
                           when not c.passed then 'unchecked'
                           when c.report -> 'charts' = '[]' then 'nothing_to_check'
                           else 'passed'
                      end as "verdict!: _",
                      case when c.errors + c.warnings = 0 then '{}' else array(
                          select message #>> '{}' from jsonb_path_query(
                              c.report, '$.findings[*] ? (@.severity != "note").message') message limit 3)
                      end as "headlines!"
            "# + $from,
            $($arguments)*
        )
    };
}

/// Lists checks, newest first.
pub async fn list(db: &PgPool, repositories: &[RepositoryId], page: Page) -> Result<Vec<Check>> {
    let query = select_checks!(
        "from (select newest.* from unnest($1::integer[]) repository, lateral (
                   select * from checks
                   where (repository_id, id) < (repository, $2) and repository_id >= repository
                   order by repository_id desc, id desc limit $3) newest
               order by id desc limit $3) c
         order by id desc",
        repositories as _,
        page.before,
        page.limit,
    );
    Ok(query.fetch_all(db).await?)
}

/// Lists up to `limit_each` of the newest checks of each pull request, newest first.
pub async fn of_pull_requests(
    db: &PgPool,
    repository: RepositoryId,
    numbers: &[PullRequestNumber],
    limit_each: i64,
) -> Result<Vec<Check>> {
    let query = select_checks!(
        "from unnest($2::bigint[]) number, lateral (
             select * from checks where repository_id = $1 and pull_request = number
             order by id + 0 desc limit $3) c
         order by id desc",
        repository.0,
        numbers as _,
        limit_each,
    );
    Ok(query.fetch_all(db).await?)
}

/// Lists the newest check of each repository's default branch.
pub async fn of_base_branches(db: &PgPool, repositories: &[RepositoryId]) -> Result<Vec<Check>> {
    let query = select_checks!(
        "from repositories r, lateral (
             select * from checks
             where repository_id = r.id and base_branch = r.default_branch and pull_request is null
             order by id desc limit 1) c
         where r.id = any($1)",
        repositories as _,
    );
    Ok(query.fetch_all(db).await?)
}

/// Finds the newest check of a branch that could read everything, and so lists all its grants.
pub async fn last_with_verdict(
    db: &PgPool,
    repository: RepositoryId,
    branch: &str,
) -> Result<Option<Check>> {
    let query = select_checks!(
        "from checks c where repository_id = $1 and base_branch = $2 and pull_request is null
           and (passed or coalesce(report -> 'failures', '[]') = '[]')
         order by id desc limit 1",
        repository.0,
        branch,
    );
    Ok(query.fetch_optional(db).await?)
}

pub async fn find(
    db: &PgPool,
    repositories: &[RepositoryId],
    id: CheckId,
) -> Result<Option<Check>> {
    let query = select_checks!(
        "from checks c where repository_id = any($1) and id = $2",
        repositories as _,
        id.0
    );
    Ok(query.fetch_optional(db).await?)
}

/// Reads a check's report as JSON, without its grants, which are the bulk of it.
pub async fn report_without_grants(db: &PgPool, check: &Check) -> Result<Value> {
    let query = sqlx::query_scalar!(
        r#"select report - 'grants' as "report!" from checks where id = $1"#,
        check.id.0
    );
    Ok(query.fetch_one(db).await?)
}

pub async fn grants(db: &PgPool, check: CheckId) -> Result<Vec<Grant>> {
    let query = sqlx::query_scalar!(
        r#"select coalesce(report -> 'grants', '[]') as "grants!" from checks where id = $1"#,
        check.0
    );
    serde_json::from_value(query.fetch_one(db).await?).context("a stored grant is unreadable")
}

pub struct StoredChanges {
    pub id: CheckId,
    /// It has only the changes, and what tells whether they are complete.
    pub report: Report,
}

pub async fn changes(db: &PgPool, checks: &[CheckId]) -> Result<Vec<StoredChanges>> {
    let query = sqlx::query!(
        r#"select id, (select jsonb_object_agg(key, value) from jsonb_each(report)
                       where key in ('changes', 'failures', 'unchecked')) as report
           from checks where id = any($1)"#,
        checks as _,
    );
    let mut found = Vec::new();
    for row in query.fetch_all(db).await? {
        let report = row.report.map(serde_json::from_value).transpose();
        found.push(StoredChanges {
            id: CheckId(row.id),
            report: report
                .context("a stored report is unreadable")?
                .unwrap_or_default(),
        });
    }
    Ok(found)
}
