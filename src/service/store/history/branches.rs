//! The order of the default branches' commits, and the pull requests that were merged as them.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};

pub struct BranchCommits {
    pub repository_id: RepositoryId,
    /// Newest first.
    pub commits: Vec<CommitSha>,
    pub fetched_at: DateTime<Utc>,
}

/// A branch that has never been fetched is left out.
pub async fn commits(db: &PgPool, repositories: &[RepositoryId]) -> Result<Vec<BranchCommits>> {
    let query = sqlx::query_as!(
        BranchCommits,
        r#"select repository_id, commits as "commits: _", fetched_at
           from repositories join branch_commits on (repository_id, branch) = (id, default_branch)
           where id = any($1)"#,
        repositories as _,
    );
    Ok(query.fetch_all(db).await?)
}

pub struct Merge {
    pub commit: CommitSha,
    pub number: PullRequestNumber,
}

/// Finds the pull requests whose merge into `branch` made one of these commits.
pub async fn merges(
    db: &PgPool,
    repository: RepositoryId,
    branch: &str,
    commits: &[&CommitSha],
) -> Result<Vec<Merge>> {
    let query = sqlx::query_as!(
        Merge,
        r#"select merge_commit as "commit!", number from pull_requests
           where repository_id = $1 and base_branch = $2 and merge_commit = any($3) order by merged_at"#,
        repository.0,
        branch,
        commits as _,
    );
    Ok(query.fetch_all(db).await?)
}
