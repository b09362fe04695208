//! The verdicts of RBAC checks.

use anyhow::Result;
use serde::Serialize;
use sqlx::PgPool;
use sqlx::types::Json;

use super::Stored;
use crate::service::model::ids::{CheckId, CommitSha, PullRequestNumber, RepositoryId};

/// What a check is of, and what asked for it.
pub struct Subject<'a> {
    pub repository: RepositoryId,
    pub pull_request: Option<PullRequestNumber>,
    pub base_branch: &'a str,
    pub commit: &'a CommitSha,
    pub request: &'a str,
}

pub struct Verdict<'a, Report> {
    pub base_commit: Option<&'a CommitSha>,
    pub passed: bool,
    pub errors: usize,
    pub warnings: usize,
    pub report: &'a Report,
}

pub struct Check<Report> {
    pub id: CheckId,
    pub report: Report,
    pub published: bool,
}

pub async fn save(
    db: &PgPool,
    subject: &Subject<'_>,
    verdict: &Verdict<'_, impl Serialize>,
) -> Result<CheckId> {
    Ok(sqlx::query_scalar(
        "insert into checks (repository_id, pull_request, base_branch, commit, request, base_commit, passed,
                             errors, warnings, report)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) returning id",
    )
    .bind(subject.repository)
    .bind(subject.pull_request)
    .bind(subject.base_branch)
    .bind(subject.commit)
    .bind(subject.request)
    .bind(verdict.base_commit)
    .bind(verdict.passed)
    .bind(i32::try_from(verdict.errors)?)
    .bind(i32::try_from(verdict.warnings)?)
    .bind(super::json(verdict.report)?)
    .fetch_one(db)
    .await?)
}

/// The check that answers this request: its own, or a later one of the same commit and base. After
/// a check of anything else there is none, so that going back to an old commit is reported afresh.
pub async fn find_for_request<Report: Stored>(
    db: &PgPool,
    subject: &Subject<'_>,
) -> Result<Option<Check<Report>>> {
    let row: Option<(CheckId, Json<Report>, bool)> = sqlx::query_as(
        "with ours as not materialized (
             select * from checks
             where repository_id = $1 and (pull_request = $2 or $2 is null and pull_request is null and base_branch = $3)
         )
         select id, report, published from ours
         where id = (select max(id) from ours) and base_branch = $3 and commit = $4
           and ($5 = 'push' or exists (select from ours where request = $5))",
    )
    .bind(subject.repository)
    .bind(subject.pull_request)
    .bind(subject.base_branch)
    .bind(subject.commit)
    .bind(subject.request)
    .fetch_optional(db)
    .await?;
    Ok(row.map(|(id, Json(report), published)| Check {
        id,
        report,
        published,
    }))
}

/// The report of the latest check of a pull request at `commit`.
pub async fn latest_report<Report: Stored>(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    base_branch: &str,
    commit: &CommitSha,
) -> Result<Option<Report>> {
    let report: Option<Json<Report>> = sqlx::query_scalar(
        "select report from checks
         where (repository_id, pull_request, base_branch, commit) = ($1, $2, $3, $4) order by id desc limit 1",
    )
    .bind(repository)
    .bind(pull_request)
    .bind(base_branch)
    .bind(commit)
    .fetch_optional(db)
    .await?;
    Ok(report.map(|Json(report)| report))
}

pub async fn mark_published(db: &PgPool, id: CheckId) -> Result<()> {
    sqlx::query("update checks set published = true where id = $1")
        .bind(id)
        .execute(db)
        .await?;
    Ok(())
}
