//! Our records of the open pull requests, which the sweep compares with GitHub's.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};

pub struct Record {
    pub number: PullRequestNumber,
    pub head_commit: CommitSha,
    pub base_branch: String,
    pub head_seen_at: DateTime<Utc>,
    /// Whether the head has been checked, and GitHub shows a verdict that is valid for it.
    pub is_checked: bool,
    pub is_reviewed: bool,
    /// Whether its review has taken a `do-not-merge/` label into account.
    pub is_held: bool,
}

/// Lists the pull requests that we believe to be open.
pub async fn list(db: &PgPool, repository: RepositoryId) -> Result<Vec<Record>> {
    // The verdict that is shown may be that of another pull request with the same head. It is valid
    // while that one is open, unless it hides this one's failure. A review status that GitHub has
    // refused is tried again after an hour.
    let query = sqlx::query_as!(
        Record,
        r#"select pull.number, pull.head_commit, pull.base_branch,
                  coalesce((select max(seen_at) from pushes where repository_id = $1 and pull_request = pull.number),
                           pull.updated_at) as "head_seen_at!",
                  exists (
                      select from (select passed from checks c
                                   where (c.repository_id, c.pull_request, c.base_branch, c.commit)
                                       = ($1, pull.number, pull.base_branch, pull.head_commit)
                                   order by id desc limit 1) own,
                                  check_runs run
                      join checks shown on shown.id = run.check_id
                      left join pull_requests source on (source.repository_id, source.number) = ($1, shown.pull_request)
                      where (run.repository_id, run.commit) = ($1, pull.head_commit) and run.confirmed
                        and (own.passed or not shown.passed)
                        and (shown.pull_request is null or source.open and source.head_commit = pull.head_commit)
                  ) as "is_checked!",
                  (review.state ->> 'commit' = pull.head_commit
                   and (review.published or review.updated_at > now() - interval '1 hour')) is true as "is_reviewed!",
                  (review.state ->> 'held' = 'true') is true as "is_held!"
           from pull_requests pull
           left join reviews review on (review.repository_id, review.pull_request) = ($1, pull.number)
           where pull.repository_id = $1 and pull.open"#,
        repository.0,
    );
    Ok(query.fetch_all(db).await?)
}

/// The jobs in the queue that would check or review one pull request.
pub struct QueuedWork {
    pub number: PullRequestNumber,
    pub has_catch_up: bool,
    pub last_added_at: DateTime<Utc>,
}

pub async fn queued_work(db: &PgPool, repository: RepositoryId) -> Result<Vec<QueuedWork>> {
    let query = sqlx::query_as!(
        QueuedWork,
        r#"select (payload ->> 'lane')::bigint as "number!: _", max(created_at) as "last_added_at!",
                  bool_or(payload #>> '{work,kind}' = 'catch_up') as "has_catch_up!"
           from (select payload, created_at from graphile_worker._private_jobs
                 union all
                 select payload, run_at from overflow_jobs) jobs
           where payload ->> 'repository' = $1::integer::text
             and payload #>> '{work,kind}' in ('catch_up', 'check_pull_request', 'review_pull_request')
           group by 1"#,
        repository.0,
    );
    Ok(query.fetch_all(db).await?)
}

/// The queue waits up to six hours between a job's attempts, and gives up after four days. A merge
/// waits for these jobs, so they are tried again within ten minutes, for as long as they fail.
pub async fn hurry_failed_jobs(db: &PgPool, repository: RepositoryId) -> Result<()> {
    sqlx::query!(
        "select from graphile_worker.reschedule_jobs(array(
             select id from graphile_worker._private_jobs
             where last_error is not null and attempts < max_attempts and run_at > now() + interval '10 minutes'
               and payload ->> 'repository' = $1::integer::text
               and payload #>> '{work,kind}' in ('catch_up', 'check_pull_request', 'check_merge_group',
                                                 'refresh_check', 'review_pull_request', 'review_merge_groups')
         ), now() + interval '10 minutes', attempts => 7)",
        repository.0,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Whether we have seen one of the pull request's heads replace another since `time`.
pub async fn has_moved_since(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    time: DateTime<Utc>,
) -> Result<bool> {
    let query = sqlx::query_scalar!(
        r#"select (count(*) > 1 and max(seen_at) >= $3) is true as "has_moved!" from pushes
           where repository_id = $1 and pull_request = $2"#,
        repository.0,
        number.0,
        time,
    );
    Ok(query.fetch_one(db).await?)
}

/// Records that GitHub no longer has the pull request.
pub async fn mark_deleted(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<()> {
    sqlx::query!(
        "update pull_requests set open = false where repository_id = $1 and number = $2",
        repository.0,
        number.0,
    )
    .execute(db)
    .await?;
    Ok(())
}
