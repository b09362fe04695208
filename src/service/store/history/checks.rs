//! RBAC checks, and where the base branch's permissions came from.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::Stretch;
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

#[derive(Clone, Serialize, ToSchema, sqlx::FromRow)]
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
    /// The messages of its first findings.
    pub headlines: Vec<String>,
    pub created_at: DateTime<Utc>,
}

/// Selects [`Check`]s from the rows named `c` that follow.
macro_rules! select_checks {
    ($($rest:expr),+) => {
        concat!(
            "select c.id, (select name from repositories where id = c.repository_id) as repository,
                    c.pull_request, c.base_branch, c.commit, c.errors, c.warnings, c.created_at,
                    (select title from pull_requests
                     where (repository_id, number) = (c.repository_id, c.pull_request)) as title,
                    case when c.errors > 0 then 'failed' when not c.passed then 'unchecked'
                         when c.report -> 'charts' = '[]' then 'nothing_to_check' else 'passed' end as verdict,
                    case when c.errors + c.warnings = 0 then '{}' else array(
                        select message #>> '{}' from jsonb_path_query(
                            c.report, '$.findings[*] ? (@.severity != \"note\").message') message limit 3)
                    end as headlines ",
            $($rest),+
        )
    };
}

/// Newest first.
pub async fn list(
    db: &PgPool,
    repositories: &[RepositoryId],
    stretch: Stretch,
) -> Result<Vec<Check>> {
    stretch
        .fetch(
            db,
            select_checks!("from ", newest!("checks"), " c order by id desc"),
            repositories,
        )
        .await
}

/// The newest few of each of these pull requests, newest first.
pub async fn of_pull_requests(
    db: &PgPool,
    repository: RepositoryId,
    numbers: &[PullRequestNumber],
    each: i64,
) -> Result<Vec<Check>> {
    Ok(sqlx::query_as(select_checks!(
        "from unnest($2) number, lateral (
             select * from checks where repository_id = $1 and pull_request = number
             order by id + 0 desc limit $3) c
         order by id desc"
    ))
    .bind(repository)
    .bind(numbers)
    .bind(each)
    .fetch_all(db)
    .await?)
}

/// The newest check of each repository's default branch.
pub async fn of_base_branches(db: &PgPool, repositories: &[RepositoryId]) -> Result<Vec<Check>> {
    Ok(sqlx::query_as(select_checks!(
        "from repositories r, lateral (
             select * from checks
             where repository_id = r.id and base_branch = r.default_branch and pull_request is null
             order by id desc limit 1) c
         where r.id = any($1)"
    ))
    .bind(repositories)
    .fetch_all(db)
    .await?)
}

#[derive(sqlx::FromRow)]
pub struct Stored {
    #[sqlx(flatten)]
    pub check: Check,
    /// Without its grants.
    pub report: Value,
}

pub async fn find(
    db: &PgPool,
    repositories: &[RepositoryId],
    id: CheckId,
) -> Result<Option<Stored>> {
    Ok(sqlx::query_as(select_checks!(
        ", report - 'grants' as report from checks c where id = $2 and repository_id = any($1)"
    ))
    .bind(repositories)
    .bind(id)
    .fetch_optional(db)
    .await?)
}

/// Each grant of a check, with the last pull request that added it and was merged into its branch.
pub async fn grants(
    db: &PgPool,
    check: CheckId,
) -> Result<Vec<(Value, Option<PullRequestNumber>)>> {
    Ok(sqlx::query_as(
        "select permission, (
             select pull_request from added_grants
             where repository_id = c.repository_id and key = grant_key(permission) and (
                 select merged_at is not null and base_branch = c.base_branch from pull_requests
                 where (repository_id, number) = (c.repository_id, added_grants.pull_request))
             order by pull_request desc limit 1)
         from checks c, jsonb_array_elements(report -> 'grants') permission where id = $1",
    )
    .bind(check)
    .fetch_all(db)
    .await?)
}
