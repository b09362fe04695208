//! Pull requests, and the commits that have been their heads.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::without_nul;
use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};
use crate::service::review::timeline::{Moment, Push, Sighting, Timeline};

#[derive(Clone, Debug)]
pub struct PullRequest {
    pub number: PullRequestNumber,
    pub title: String,
    pub author: String,
    pub open: bool,
    pub head_commit: CommitSha,
    pub head_branch: String,
    pub base_branch: String,
    pub merged_at: Option<DateTime<Utc>>,
}

/// Saves a pull request's current state. If its head has changed, that is recorded as a push.
pub async fn save(
    db: &PgPool,
    repository: RepositoryId,
    pull: &PullRequest,
    seen_at: DateTime<Utc>,
) -> Result<()> {
    sqlx::query!(
        "with saved as (
             insert into pull_requests
                 (repository_id, number, title, author, open, head_commit, head_branch, base_branch, merged_at)
             values ($1, $2, $3, $4, $5, $6, $7, $8, $9)
             on conflict (repository_id, number) do update
             set (title, author, open, head_commit, head_branch, base_branch, merged_at, updated_at)
                 = ($3, $4, $5, $6, $7, $8, $9, now())
         )
         insert into pushes (repository_id, pull_request, commit, seen_at)
         select $1, $2, $6, $10
         where $6 is distinct from (
             select commit from pushes where repository_id = $1 and pull_request = $2 order by id desc limit 1)",
        repository.0, pull.number.0, without_nul(&pull.title), pull.author, pull.open, pull.head_commit.0,
        without_nul(&pull.head_branch), without_nul(&pull.base_branch), pull.merged_at, seen_at,
    ).execute(db).await?;
    Ok(())
}

/// What GitHub says of a pull request that is closed.
pub struct Ending<'a> {
    pub closed_at: Option<DateTime<Utc>>,
    /// It is ignored unless the pull request was merged.
    pub merge_commit: Option<&'a CommitSha>,
}

pub async fn save_ending(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    ending: &Ending<'_>,
) -> Result<()> {
    sqlx::query!(
        "update pull_requests
         set closed_at = coalesce($3, closed_at, now()), merge_commit = case when merged_at is not null then $4 end
         where repository_id = $1 and number = $2",
        repository.0,
        number.0,
        ending.closed_at,
        ending.merge_commit as _,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// The head that we last saw.
pub async fn head_of(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<Option<CommitSha>> {
    let query = sqlx::query_scalar!(
        "select head_commit from pull_requests where repository_id = $1 and number = $2",
        repository.0,
        number.0,
    );
    Ok(query.fetch_optional(db).await?.map(CommitSha))
}

/// Lists the open pull requests that have, or once had, `commit` as their head.
pub async fn open_with_past_head(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
) -> Result<Vec<PullRequestNumber>> {
    let query = sqlx::query_scalar!(
        r#"select number as "number: PullRequestNumber" from pull_requests
           where repository_id = $1 and open
             and number in (select pull_request from pushes where repository_id = $1 and commit = $2)"#,
        repository.0,
        commit.0,
    );
    Ok(query.fetch_all(db).await?)
}

/// Finds the open pull request that most recently had `commit` as its head.
pub async fn find_open_by_commit(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
) -> Result<Option<PullRequest>> {
    let query = sqlx::query_as!(
        PullRequest,
        "select number, title, author, open, head_commit, head_branch, base_branch, merged_at
         from pushes join pull_requests pulls on (pulls.repository_id, number) = ($1, pushes.pull_request)
         where pushes.repository_id = $1 and commit = $2 and open order by pushes.id desc limit 1",
        repository.0, without_nul(commit),
    );
    Ok(query.fetch_optional(db).await?)
}

/// Records a push that a webhook reported, unless it is already recorded.
pub async fn add_push_event(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    push: &Push,
) -> Result<()> {
    sqlx::query!(
        "insert into push_events (repository_id, pull_request, commit, opening, happened_at, received_at)
         values ($1, $2, $3, $4, $5, $6) on conflict do nothing",
        repository.0, number.0, push.commit.0, push.opening, push.at.happened_at, push.at.received_at,
    ).execute(db).await?;
    Ok(())
}

/// Reads a pull request's heads: those that webhooks reported, and those that we saw in GitHub's API.
pub async fn timeline(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<Timeline> {
    let events = sqlx::query!(
        "select commit, opening, happened_at, received_at from push_events
         where repository_id = $1 and pull_request = $2",
        repository.0,
        number.0,
    )
    .fetch_all(db)
    .await?;
    let mut pushes = Vec::new();
    for event in events {
        pushes.push(Push {
            commit: CommitSha(event.commit),
            opening: event.opening,
            at: Moment {
                happened_at: event.happened_at,
                received_at: event.received_at,
            },
        });
    }
    let sightings = sqlx::query_as!(
        Sighting,
        "select commit, seen_at from pushes where repository_id = $1 and pull_request = $2 order by id",
        repository.0, number.0,
    ).fetch_all(db).await?;
    Ok(Timeline { pushes, sightings })
}
