//! The queries that only workflow runs need. The runs themselves are stored as builds.

use anyhow::Result;
use sqlx::PgPool;

use super::pull_requests::PullRequest;
use super::without_nul;
use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};

/// The open pull requests that have had `commit` as their head, from a branch of that name in any
/// repository.
pub async fn pull_requests_with_head(
    db: &PgPool,
    repository: RepositoryId,
    branch: &str,
    commit: &CommitSha,
) -> Result<Vec<PullRequest>> {
    let query = sqlx::query_as!(
        PullRequest,
        "select number, title, author, open, head_commit, head_branch, base_branch, merged_at
         from pull_requests
         where repository_id = $1 and head_branch = $2 and open
           and number in (select pull_request from pushes where repository_id = $1 and commit = $3)",
        repository.0,
        without_nul(branch),
        without_nul(commit),
    );
    Ok(query.fetch_all(db).await?)
}

pub struct Head {
    pub number: PullRequestNumber,
    pub commit: CommitSha,
}

/// A random sample of the open pull requests' heads on which a workflow has failed, and has not run
/// since. GitHub reruns no workflow after 30 days.
pub async fn sample_of_failing_heads(
    db: &PgPool,
    repository: RepositoryId,
    size: i64,
) -> Result<Vec<Head>> {
    let query = sqlx::query_as!(
        Head,
        "select number, head_commit as commit from pull_requests pulls
         where repository_id = $1 and open and exists (
             select from builds failed
             where (repository_id, pull_request, commit) = ($1, pulls.number, pulls.head_commit)
               and provider = 'actions' and is_failure(status) and created_at > now() - interval '30 days'
               and not exists (
                   select from builds later
                   where (repository_id, pull_request, commit) = ($1, pulls.number, pulls.head_commit)
                     and trigger = failed.trigger and created_at > failed.created_at))
         order by random() limit $2",
        repository.0,
        size,
    );
    Ok(query.fetch_all(db).await?)
}
