//! Builds, each in the furthest state that we know of.
//!
//! In these queries, `progress < 5` means "not finished"; see [`State::progress`].

use std::time::Duration;

use anyhow::Result;
use sqlx::error::BoxDynError;
use sqlx::postgres::{PgHasArrayType, PgTypeInfo, PgValueRef};
use sqlx::types::Json;
use sqlx::{PgPool, Postgres};

use super::{to_jsonb, without_nul};
use crate::service::failure::explanation::Explanation;
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber, RepositoryId};
use crate::service::model::{Build, Provider, State};

pub struct NewBuild<'a> {
    pub build: &'a Build,
    pub repository: RepositoryId,
    /// The pull request that the build belongs to, which the build itself may not name.
    pub pull_request: Option<PullRequestNumber>,
    pub failed_step: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveOutcome {
    Saved,
    /// A later state of the build was already stored, and was kept.
    Outdated,
}

/// A stored build is replaced by a state that is further along, or by the same state again. The
/// first state that ends it is final. Images that were read from its log outlast a repeated message.
pub async fn save(db: &PgPool, new: &NewBuild<'_>) -> Result<SaveOutcome> {
    let build = new.build;
    let images: Vec<_> = build.images.iter().map(|name| without_nul(name)).collect();
    // Migration 6 says why `data` is cleared.
    let saved = sqlx::query!(
        "insert into builds (id, repository_id, pull_request, commit, branch, trigger, parent_id, status, progress,
                             failed_step, images, created_at, started_at, finished_at, provider, details, author)
         values ($1, $2, $3, $4, $5, nullif($6, ''), $7, $8, $9, $10, $11, coalesce($12, now()), $13, $14, $15, $16,
                 (select author from pull_requests where repository_id = $2 and number = $3))
         on conflict (id) do update
         set pull_request = coalesce(builds.pull_request, excluded.pull_request),
             author = coalesce(builds.author, excluded.author),
             commit = coalesce(builds.commit, excluded.commit),
             branch = coalesce(builds.branch, excluded.branch),
             trigger = coalesce(excluded.trigger, builds.trigger),
             status = excluded.status, progress = excluded.progress,
             failed_step = excluded.failed_step,
             images = coalesce(nullif(excluded.images, '{}'), builds.images),
             -- We store a rerun that we ask for under our own time, until GitHub tells us its time.
             created_at = case when builds.provider = 'actions' and builds.progress < 5
                               then excluded.created_at else builds.created_at end,
             started_at = excluded.started_at, finished_at = excluded.finished_at,
             details = excluded.details || jsonb_build_object(
                 'images', coalesce(nullif(excluded.images, '{}'), builds.images)),
             data = null, updated_at = now()
         where builds.progress < excluded.progress
            or builds.status = excluded.status
            or (builds.progress = excluded.progress and excluded.progress < 5)",
        without_nul(&build.id),
        new.repository.0,
        new.pull_request as _,
        build.commit.as_deref().map(without_nul),
        build.branch.as_deref().map(without_nul),
        without_nul(build.trigger()),
        build.parent.as_deref().map(without_nul),
        without_nul(build.state.as_str()),
        build.state.progress(),
        new.failed_step.map(without_nul),
        &images,
        build.created_at,
        build.started_at,
        build.finished_at,
        build.provider as _,
        to_jsonb(build)?,
    )
    .execute(db)
    .await?;
    if saved.rows_affected() == 0 {
        return Ok(SaveOutcome::Outdated);
    }
    Ok(SaveOutcome::Saved)
}

/// A stored build, with what we have learnt of it.
pub struct Recorded {
    pub build: Build,
    pub pull_request: Option<PullRequestNumber>,
    pub explanation: Option<Explanation>,
}

pub async fn get(db: &PgPool, repository: RepositoryId, id: &BuildId) -> Result<Option<Recorded>> {
    let row = sqlx::query!(
        r#"select details as "details: Json<Build>", pull_request as "pull_request: PullRequestNumber",
                  explanation as "explanation: Json<Explanation>"
           from builds where id = $1 and repository_id = $2"#,
        without_nul(id),
        repository.0,
    )
    .fetch_optional(db)
    .await?;
    Ok(row.map(|row| Recorded {
        build: row.details.0,
        pull_request: row.pull_request,
        explanation: row.explanation.map(|json| json.0),
    }))
}

/// Returns `None` for a build that is not stored.
pub async fn state(db: &PgPool, id: &BuildId) -> Result<Option<State>> {
    let status = sqlx::query_scalar!("select status from builds where id = $1", without_nul(id))
        .fetch_optional(db)
        .await?;
    Ok(status.map(State::from))
}

/// The builds of one commit of a pull request, oldest first. Child builds are left out.
pub async fn of_commit(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    commit: &CommitSha,
) -> Result<Vec<Build>> {
    let rows = sqlx::query_scalar!(
        r#"select details as "details: Json<Build>" from builds
           where repository_id = $1 and pull_request = $2 and commit = $3 and parent_id is null
           order by created_at, finished_at, updated_at"#,
        repository.0,
        pull_request.0,
        without_nul(commit),
    )
    .fetch_all(db)
    .await?;
    Ok(into_builds(rows))
}

/// A pull request's builds that have not ended. Child builds are left out.
pub async fn unfinished(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<Vec<Build>> {
    let rows = sqlx::query_scalar!(
        r#"select details as "details: Json<Build>" from builds
           where repository_id = $1 and pull_request = $2 and progress < 5 and parent_id is null"#,
        repository.0,
        pull_request.0,
    )
    .fetch_all(db)
    .await?;
    Ok(into_builds(rows))
}

/// The [`unfinished`] builds of the pull request's earlier heads. A commit that we have not seen as
/// its head is left out, because it may be newer than `head`.
pub async fn superseded(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    head: &CommitSha,
) -> Result<Vec<Build>> {
    let rows = sqlx::query_scalar!(
        r#"select details as "details: Json<Build>" from builds
           where repository_id = $1 and pull_request = $2 and progress < 5 and parent_id is null
             and commit <> $3
             and commit in (select commit from pushes where repository_id = $1 and pull_request = $2)"#,
        repository.0,
        pull_request.0,
        without_nul(head),
    )
    .fetch_all(db)
    .await?;
    Ok(into_builds(rows))
}

/// Up to 50 of the builds that have not ended, and of which nothing has been heard for `silence`.
pub async fn silent(
    db: &PgPool,
    repository: RepositoryId,
    silence: Duration,
) -> Result<Vec<Build>> {
    // Builds that nobody approves pile up. They go last, so as not to crowd out the running ones.
    let rows = sqlx::query_scalar!(
        r#"select details as "details: Json<Build>" from builds
           where repository_id = $1 and progress < 5
             and updated_at < now() - $2::interval and updated_at > now() - interval '60 days'
           order by status = $3, random() limit 50"#,
        repository.0,
        silence as _,
        State::AwaitingApproval.to_string(),
    )
    .fetch_all(db)
    .await?;
    Ok(into_builds(rows))
}

/// The builds that `parent` started, in the order in which they ended.
pub async fn children(db: &PgPool, parent: &BuildId) -> Result<Vec<Build>> {
    let rows = sqlx::query_scalar!(
        r#"select details as "details: Json<Build>" from builds
           where parent_id = $1 order by finished_at, id"#,
        without_nul(parent),
    )
    .fetch_all(db)
    .await?;
    Ok(into_builds(rows))
}

fn into_builds(rows: Vec<Json<Build>>) -> Vec<Build> {
    rows.into_iter().map(|json| json.0).collect()
}

pub struct Location {
    pub provider: Provider,
    pub location: String,
}

/// Where a repository's latest builds ran.
pub async fn recent_locations(db: &PgPool, repository: RepositoryId) -> Result<Vec<Location>> {
    let locations = sqlx::query_as!(
        Location,
        r#"select distinct provider as "provider: _", location as "location!"
           from (select provider, details ->> 'location' as location from builds
                 where repository_id = $1 and created_at > now() - interval '30 days'
                 order by created_at desc limit 200) latest
           where location <> ''"#,
        repository.0,
    )
    .fetch_all(db)
    .await?;
    Ok(locations)
}

/// Sets the author of the builds that arrived before their pull request was known.
pub async fn fill_in_author(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    author: &str,
) -> Result<()> {
    sqlx::query!(
        "update builds set author = $3 where repository_id = $1 and pull_request = $2 and author is null",
        repository.0,
        pull_request.0,
        author,
    )
    .execute(db)
    .await?;
    Ok(())
}

// A state is stored as its word. sqlx cannot derive that for an enum with a catch-all variant.

impl sqlx::Type<Postgres> for State {
    fn type_info() -> PgTypeInfo {
        <String as sqlx::Type<Postgres>>::type_info()
    }
}

impl PgHasArrayType for State {
    fn array_type_info() -> PgTypeInfo {
        String::array_type_info()
    }
}

impl sqlx::Decode<'_, Postgres> for State {
    fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
        <String as sqlx::Decode<Postgres>>::decode(value).map(Self::from)
    }
}
