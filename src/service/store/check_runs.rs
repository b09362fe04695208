//! What the RBAC check shows on each commit.

use anyhow::Result;
use sqlx::{PgPool, Postgres, Transaction};

use super::without_nul;
use crate::service::model::ids::{CheckId, CheckRunId, CommitSha, PullRequestNumber, RepositoryId};

/// Identifies what a commit's check says. If this is unchanged, nothing needs to be sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    /// The check whose verdict it is.
    pub check: Option<CheckId>,
    /// What the title says beside the verdict, or in place of one.
    pub note: String,
    pub complete: bool,
}

pub struct StoredRun {
    pub external_id: String,
    pub github_id: Option<CheckRunId>,
    pub shown: Shown,
    /// False if the last write may or may not have reached GitHub.
    pub confirmed: bool,
}

/// Until this is dropped, no other job writes the commit's check.
pub struct Lock {
    _transaction: Transaction<'static, Postgres>,
}

pub async fn lock(db: &PgPool, repository: RepositoryId, commit: &CommitSha) -> Result<Lock> {
    let mut transaction = db.begin().await?;
    sqlx::query!(
        "select from pg_advisory_xact_lock($1, hashtext($2))",
        repository.0,
        commit.0,
    )
    .execute(&mut *transaction)
    .await?;
    Ok(Lock {
        _transaction: transaction,
    })
}

pub async fn get(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
) -> Result<Option<StoredRun>> {
    let query = sqlx::query!(
        "select external_id, github_id, check_id, note, complete, confirmed from check_runs
         where repository_id = $1 and commit = $2",
        repository.0,
        commit.0,
    );
    let Some(row) = query.fetch_optional(db).await? else {
        return Ok(None);
    };
    Ok(Some(StoredRun {
        external_id: row.external_id,
        github_id: row.github_id.map(CheckRunId),
        shown: Shown {
            check: row.check_id.map(CheckId),
            note: row.note,
            complete: row.complete,
        },
        confirmed: row.confirmed,
    }))
}

pub async fn save(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
    run: &StoredRun,
) -> Result<()> {
    sqlx::query!(
        "insert into check_runs (repository_id, commit, external_id, github_id, check_id, note, complete, confirmed)
         values ($1, $2, $3, $4, $5, $6, $7, $8)
         on conflict (repository_id, commit) do update
         set (external_id, github_id, check_id, note, complete, confirmed, updated_at)
             = ($3, $4, $5, $6, $7, $8, now())",
        repository.0, commit.0, run.external_id, run.github_id as _, run.shown.check as _,
        without_nul(&run.shown.note), run.shown.complete, run.confirmed,
    ).execute(db).await?;
    Ok(())
}

/// An open pull request or merge group that has a given commit as its head.
pub struct Candidate {
    pub pull_request: PullRequestNumber,
    pub base_branch: String,
    /// Its newest check at that commit and against that base.
    pub check: Option<CheckId>,
    pub failed: bool,
}

/// Lists all that would be merged on the strength of `commit`'s check.
pub async fn candidates(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
) -> Result<Vec<Candidate>> {
    let query = sqlx::query_as!(
        Candidate,
        r#"select candidate.number as "pull_request!: _", candidate.base_branch as "base_branch!",
                  checks.id as "check?: _", checks.passed is false as "failed!"
           from (select number, base_branch, (
                     select max(id) from checks c
                     where (c.repository_id, c.pull_request, c.base_branch, c.commit)
                         = ($1, pull.number, pull.base_branch, $2)) as check_id
                 from pull_requests pull where repository_id = $1 and head_commit = $2 and open
                 union all
                 select pull_request, base_branch, (
                     select max(id) from checks c
                     where c.pull_request is null
                       and (c.repository_id, c.base_branch, c.commit) = ($1, entry.head_branch, $2))
                 from merge_groups entry where repository_id = $1 and head_commit = $2 and open) candidate
           left join checks on checks.id = candidate.check_id
           order by candidate.number"#,
        repository.0,
        commit.0,
    );
    Ok(query.fetch_all(db).await?)
}

/// Lists the heads that a pull request has left behind, by a push or by closing, and whose checks
/// are still pending or still matter to another pull request.
pub async fn left_behind_by(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<Vec<CommitSha>> {
    let query = sqlx::query_scalar!(
        r#"select commit as "commit: CommitSha" from check_runs run
           where repository_id = $1
             and commit in (select commit from pushes where repository_id = $1 and pull_request = $2
                            except
                            select head_commit from pull_requests where repository_id = $1 and number = $2 and open)
             and (not complete or exists (
                 select from pull_requests where repository_id = $1 and head_commit = run.commit and open))"#,
        repository.0,
        number.0,
    );
    Ok(query.fetch_all(db).await?)
}
