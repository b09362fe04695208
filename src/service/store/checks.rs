//! The results of RBAC checks.

use anyhow::Result;
use serde::Serialize;
use sqlx::PgPool;

use super::Stored;
use crate::service::model::ids::{CheckId, CommitSha, PullRequestNumber, RepositoryId};

/// What is checked, and why.
pub struct Subject<'a> {
    pub repository: RepositoryId,
    /// `None` for a push to the base branch.
    pub pull_request: Option<PullRequestNumber>,
    pub base_branch: &'a str,
    pub commit: &'a CommitSha,
    /// What asked for the check: `push`, or the id of a command or of a re-run.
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
    /// Whether the verdict has been sent to GitHub, with any comment that it calls for.
    pub published: bool,
}

pub async fn save(
    db: &PgPool,
    subject: &Subject<'_>,
    verdict: &Verdict<'_, impl Serialize>,
) -> Result<CheckId> {
    let query = sqlx::query_scalar!(
        "insert into checks (repository_id, pull_request, base_branch, commit, request, base_commit, passed,
                             errors, warnings, report)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) returning id",
        subject.repository.0, subject.pull_request as _, subject.base_branch, subject.commit.0, subject.request,
        verdict.base_commit as _, verdict.passed, i32::try_from(verdict.errors)?, i32::try_from(verdict.warnings)?,
        super::to_jsonb(verdict.report)?,
    );
    Ok(CheckId(query.fetch_one(db).await?))
}

/// Finds a stored check that already satisfies this request, so that it need not run again.
///
/// Only the newest check of the pull request or branch counts, and only if it has the same commit
/// and base. So a pull request that goes back to an earlier commit is checked and reported again.
pub async fn find_for_request<Report: Stored>(
    db: &PgPool,
    subject: &Subject<'_>,
) -> Result<Option<Check<Report>>> {
    let row = sqlx::query!(
        "with earlier as not materialized (
             select * from checks
             where repository_id = $1
               and (pull_request = $2 or $2 is null and pull_request is null and base_branch = $3)
         )
         select id, report, published from earlier
         where id = (select max(id) from earlier) and base_branch = $3 and commit = $4
           and ($5 = 'push' or exists (select from earlier where request = $5))",
        subject.repository.0,
        subject.pull_request as _,
        subject.base_branch,
        subject.commit.0,
        subject.request,
    )
    .fetch_optional(db)
    .await?;
    let Some(row) = row else {
        return Ok(None);
    };
    Ok(Some(Check {
        id: CheckId(row.id),
        report: serde_json::from_value(row.report)?,
        published: row.published,
    }))
}

/// Finds the report of the newest check of a pull request at `commit`.
pub async fn latest_report<Report: Stored>(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    base_branch: &str,
    commit: &CommitSha,
) -> Result<Option<Report>> {
    let query = sqlx::query_scalar!(
        "select report from checks
         where (repository_id, pull_request, base_branch, commit) = ($1, $2, $3, $4)
         order by id desc limit 1",
        repository.0,
        pull_request.0,
        base_branch,
        commit.0,
    );
    match query.fetch_optional(db).await? {
        Some(report) => Ok(Some(serde_json::from_value(report)?)),
        None => Ok(None),
    }
}

pub async fn report<Report: Stored>(db: &PgPool, id: CheckId) -> Result<Report> {
    let query = sqlx::query_scalar!("select report from checks where id = $1", id.0);
    Ok(serde_json::from_value(query.fetch_one(db).await?)?)
}

pub async fn mark_published(db: &PgPool, id: CheckId) -> Result<()> {
    sqlx::query!("update checks set published = true where id = $1", id.0)
        .execute(db)
        .await?;
    Ok(())
}
