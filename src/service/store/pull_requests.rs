//! Pull requests, and the commits that have been their heads.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::text;
use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};
use crate::service::review::timeline::{Moment, Push, Sighting, Timeline};

#[derive(Clone, Debug, sqlx::FromRow)]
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

/// Saves the present state, and adds the head to the pushes if it is new.
pub async fn save(
    db: &PgPool,
    repository: RepositoryId,
    pull: &PullRequest,
    seen_at: DateTime<Utc>,
) -> Result<()> {
    sqlx::query(
        "with saved as (
             insert into pull_requests
                 (repository_id, number, title, author, open, head_commit, head_branch, base_branch, merged_at)
             values ($1, $2, $3, $4, $5, $6, $7, $8, $10)
             on conflict (repository_id, number) do update
             set (title, author, open, head_commit, head_branch, base_branch, merged_at, updated_at)
                 = ($3, $4, $5, $6, $7, $8, $10, now())
         )
         insert into pushes (repository_id, pull_request, commit, seen_at)
         select $1, $2, $6, $9
         where $6 is distinct from (
             select commit from pushes where repository_id = $1 and pull_request = $2 order by id desc limit 1)",
    )
    .bind(repository)
    .bind(pull.number)
    .bind(text(&pull.title))
    .bind(&pull.author)
    .bind(pull.open)
    .bind(&pull.head_commit)
    .bind(text(&pull.head_branch))
    .bind(text(&pull.base_branch))
    .bind(seen_at)
    .bind(pull.merged_at)
    .execute(db)
    .await?;
    Ok(())
}

/// The pull request that most recently had `commit` as its head.
pub async fn find_by_commit(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
) -> Result<Option<PullRequestNumber>> {
    Ok(sqlx::query_scalar(
        "select pull_request from pushes where repository_id = $1 and commit = $2 order by id desc limit 1",
    )
    .bind(repository)
    .bind(commit)
    .fetch_optional(db)
    .await?)
}

/// An open pull request that has had `commit` as its head.
pub async fn find_open_by_commit(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
) -> Result<Option<PullRequest>> {
    let query = sqlx::query_as(
        "select pulls.*
         from pushes join pull_requests pulls on (pulls.repository_id, number) = ($1, pushes.pull_request)
         where pushes.repository_id = $1 and commit = $2 and open order by pushes.id desc limit 1",
    );
    Ok(query
        .bind(repository)
        .bind(text(commit))
        .fetch_optional(db)
        .await?)
}

/// Keeps a webhook's news of a head. Safe to repeat.
pub async fn add_push_event(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    push: &Push,
) -> Result<()> {
    sqlx::query(
        "insert into push_events (repository_id, pull_request, commit, opening, happened_at, received_at)
         values ($1, $2, $3, $4, $5, $6) on conflict do nothing",
    )
    .bind(repository)
    .bind(number)
    .bind(&push.commit)
    .bind(push.opening)
    .bind(push.at.happened_at)
    .bind(push.at.received_at)
    .execute(db)
    .await?;
    Ok(())
}

/// All that we know of a pull request's heads.
pub async fn timeline(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<Timeline> {
    type PushRow = (CommitSha, bool, Option<DateTime<Utc>>, DateTime<Utc>);
    let pushes: Vec<PushRow> = sqlx::query_as(
        "select commit, opening, happened_at, received_at from push_events
         where repository_id = $1 and pull_request = $2",
    )
    .bind(repository)
    .bind(number)
    .fetch_all(db)
    .await?;
    let sightings: Vec<(CommitSha, DateTime<Utc>)> = sqlx::query_as(
        "select commit, seen_at from pushes where repository_id = $1 and pull_request = $2 order by id",
    )
    .bind(repository)
    .bind(number)
    .fetch_all(db)
    .await?;
    let pushes = pushes
        .into_iter()
        .map(|(commit, opening, happened_at, received_at)| Push {
            commit,
            opening,
            at: Moment {
                happened_at,
                received_at,
            },
        });
    let sightings = sightings
        .into_iter()
        .map(|(commit, seen_at)| Sighting { commit, seen_at });
    Ok(Timeline {
        pushes: pushes.collect(),
        sightings: sightings.collect(),
    })
}
