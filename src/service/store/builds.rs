//! Builds, each in its furthest known state.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgPool;
use sqlx::types::Json;

use super::{Stored, json, text};
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber, RepositoryId};

pub struct NewBuild<'a, Data> {
    pub id: &'a BuildId,
    pub repository: RepositoryId,
    pub pull_request: Option<PullRequestNumber>,
    pub commit: Option<CommitSha>,
    pub branch: Option<&'a str>,
    pub trigger: Option<&'a str>,
    pub parent_id: Option<BuildId>,
    pub status: &'a str,
    pub progress: i16,
    pub failed_step: Option<&'a str>,
    pub images: Vec<&'a str>,
    pub created_at: Option<DateTime<Utc>>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    pub data: &'a Data,
}

/// Saves a build, unless a later state of it is already there, and tells whether it did.
pub async fn save(db: &PgPool, build: &NewBuild<'_, impl Serialize>) -> Result<bool> {
    let saved = sqlx::query(
        "insert into builds (id, repository_id, pull_request, commit, branch, trigger, parent_id, status,
                             progress, failed_step, images, created_at, started_at, finished_at, data, author)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, coalesce($12, now()), $13, $14, $15,
                 (select author from pull_requests where repository_id = $2 and number = $3))
         on conflict (id) do update
         set (pull_request, author, commit, branch, trigger)
             = (coalesce(builds.pull_request, $3), coalesce(builds.author, excluded.author),
                coalesce(builds.commit, $4), coalesce(builds.branch, $5), coalesce($6, builds.trigger)),
             (status, progress, failed_step, images, started_at, finished_at, data, updated_at)
             = ($8, $9, $10, $11, $13, $14, $15, now())
         where builds.progress < $9 or builds.status = $8 or builds.progress = $9 and $9 < 5",
    )
    .bind(text(build.id))
    .bind(build.repository)
    .bind(build.pull_request)
    .bind(build.commit.as_deref().map(text))
    .bind(build.branch.map(text))
    .bind(build.trigger.map(text))
    .bind(build.parent_id.as_deref().map(text))
    .bind(text(build.status))
    .bind(build.progress)
    .bind(build.failed_step.map(text))
    .bind(build.images.iter().copied().map(text).collect::<Vec<_>>())
    .bind(build.created_at)
    .bind(build.started_at)
    .bind(build.finished_at)
    .bind(json(build.data)?)
    .execute(db)
    .await?;
    Ok(saved.rows_affected() == 1)
}

pub struct Recorded<Data, Explanation> {
    pub data: Data,
    pub pull_request: Option<PullRequestNumber>,
    pub explanation: Option<Explanation>,
}

pub async fn get<Data: Stored, Explanation: Stored>(
    db: &PgPool,
    repository: RepositoryId,
    id: &BuildId,
) -> Result<Option<Recorded<Data, Explanation>>> {
    type Row<Data, Explanation> = (
        Json<Data>,
        Option<PullRequestNumber>,
        Option<Json<Explanation>>,
    );
    let row: Option<Row<Data, Explanation>> = sqlx::query_as(
        "select data, pull_request, explanation from builds where id = $1 and repository_id = $2",
    )
    .bind(text(id))
    .bind(repository)
    .fetch_optional(db)
    .await?;
    Ok(row.map(|(Json(data), pull_request, explanation)| Recorded {
        data,
        pull_request,
        explanation: explanation.map(|Json(explanation)| explanation),
    }))
}

/// The status and progress of a build that is on record.
pub async fn state(db: &PgPool, id: &BuildId) -> Result<Option<(String, i16)>> {
    let query = sqlx::query_as("select status, progress from builds where id = $1");
    Ok(query.bind(text(id)).fetch_optional(db).await?)
}

/// The builds of one commit of a pull request, oldest first.
pub async fn of_commit<Data: Stored>(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    commit: &CommitSha,
) -> Result<Vec<Data>> {
    let query = sqlx::query_scalar(
        "select data from builds
         where repository_id = $1 and pull_request = $2 and commit = $3 and parent_id is null
         order by created_at, finished_at, updated_at",
    );
    Ok(unwrapped(
        query
            .bind(repository)
            .bind(pull_request)
            .bind(text(commit))
            .fetch_all(db)
            .await?,
    ))
}

/// A pull request's builds that have not ended. With `superseded_by`, only those of its earlier heads.
pub async fn unfinished_of_pull_request<Data: Stored>(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    superseded_by: Option<&CommitSha>,
) -> Result<Vec<Data>> {
    let query = sqlx::query_scalar(
        "select data from builds
         where repository_id = $1 and pull_request = $2 and progress < 5 and parent_id is null
           and ($3 is null or commit <> $3 and commit in (
               select commit from pushes where repository_id = $1 and pull_request = $2))",
    );
    Ok(unwrapped(
        query
            .bind(repository)
            .bind(pull_request)
            .bind(superseded_by)
            .fetch_all(db)
            .await?,
    ))
}

/// Some of the builds that have not ended and of which nothing was heard for `silence`.
pub async fn silent<Data: Stored>(
    db: &PgPool,
    repository: RepositoryId,
    silence: Duration,
) -> Result<Vec<Data>> {
    // Builds that nobody approves pile up, and must not crowd out the running ones.
    let query = sqlx::query_scalar(
        "select data from builds
         where repository_id = $1 and progress < 5 and updated_at < now() - $2
           and updated_at > now() - interval '60 days'
         order by status = 'PENDING', random() limit 50",
    );
    Ok(unwrapped(
        query.bind(repository).bind(silence).fetch_all(db).await?,
    ))
}

pub async fn children<Data: Stored>(db: &PgPool, parent: &BuildId) -> Result<Vec<Data>> {
    let query =
        sqlx::query_scalar("select data from builds where parent_id = $1 order by finished_at, id");
    Ok(unwrapped(query.bind(text(parent)).fetch_all(db).await?))
}

/// The locations of a repository's latest builds.
pub async fn locations(db: &PgPool, repository: RepositoryId) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "select distinct location from (
             select substring(data ->> 'name' from '/locations/([^/]+)/') as location from builds
             where repository_id = $1 and created_at > now() - interval '30 days'
             order by created_at desc limit 200) latest
         where location is not null",
    );
    Ok(query.bind(repository).fetch_all(db).await?)
}

fn unwrapped<Data>(rows: Vec<Json<Data>>) -> Vec<Data> {
    rows.into_iter().map(|Json(data)| data).collect()
}

/// Names the author on builds that arrived before their pull request was known.
pub async fn fill_in_author(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    author: &str,
) -> Result<()> {
    sqlx::query(
        "update builds set author = $3 where repository_id = $1 and pull_request = $2 and author is null",
    )
    .bind(repository)
    .bind(pull_request)
    .bind(author)
    .execute(db)
    .await?;
    Ok(())
}
