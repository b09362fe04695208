//! Deliveries and jobs, for admins.
//!
//! graphile_worker's public view of the jobs has no payload, so these queries read its table.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::{Page, job_error};
use crate::service::model::ids::{DeliveryId, JobId, PullRequestNumber, RepositoryId};
use crate::service::store::deliveries::Source;

#[derive(Serialize, ToSchema)]
pub struct Delivery {
    pub id: i64,
    pub repository: String,
    pub source: Source,
    /// GitHub's delivery id, or a hash of Cloud Build's message. This is the id that the logs show.
    pub external_id: DeliveryId,
    pub event: String,
    pub received_at: DateTime<Utc>,
    pub processed_at: Option<DateTime<Utc>>,
}

/// Lists deliveries, newest first.
pub async fn deliveries(
    db: &PgPool,
    repositories: &[RepositoryId],
    page: Page,
) -> Result<Vec<Delivery>> {
    let query = sqlx::query_as!(
        Delivery,
        r#"select id, source as "source: _", external_id, event, received_at, processed_at,
                  (select name from repositories where id = d.repository_id) as "repository!"
           from (select newest.* from unnest($1::integer[]) repository, lateral (
                     select * from deliveries
                     where (repository_id, id) < (repository, $2) and repository_id >= repository
                     order by repository_id desc, id desc limit $3) newest
                 order by id desc limit $3) d
           order by id desc"#,
        repositories as _,
        page.before,
        page.limit,
    );
    Ok(query.fetch_all(db).await?)
}

/// A job that has not succeeded yet.
#[derive(Serialize, ToSchema)]
pub struct Job {
    pub id: JobId,
    pub repository: String,
    /// What the job does: its `kind`, and the fields of that kind. A build appears as its id.
    #[schema(value_type = Object)]
    pub work: Value,
    /// The `external_id` of the delivery that caused the job.
    pub delivery: Option<DeliveryId>,
    /// That delivery's event, such as `pull_request`.
    pub event: Option<String>,
    pub pull_request: Option<PullRequestNumber>,
    pub running: bool,
    pub attempts: i16,
    /// Why its last attempt failed.
    pub error: Option<String>,
    /// Null once it has used up its attempts.
    pub next_attempt_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JobFilter {
    All,
    Failed,
    NotFailed,
}

impl JobFilter {
    /// `None` means either way.
    pub(super) fn has_error(self) -> Option<bool> {
        match self {
            Self::All => None,
            Self::Failed => Some(true),
            Self::NotFailed => Some(false),
        }
    }
}

/// Lists jobs, newest first.
pub async fn jobs(
    db: &PgPool,
    repositories: &[RepositoryId],
    filter: JobFilter,
    page: Page,
) -> Result<Vec<Job>> {
    // A whole build in a job can hold secrets, so it is replaced with its id.
    let query = sqlx::query_as!(
        Job,
        r#"select id, (select name from repositories where id::text = payload ->> 'repository') as "repository!",
                  jsonb_set_lax(payload::jsonb -> 'work', '{build}', payload::jsonb #> '{work,build,id}',
                                false, 'return_target') as "work!",
                  payload ->> 'delivery' as "delivery: _",
                  (select event from deliveries
                   where source in ('github', 'cloud_build') and external_id = payload ->> 'delivery' limit 1),
                  nullif((payload ->> 'lane')::bigint, 0) as "pull_request: _",
                  locked_at is not null as "running!", attempts, last_error as error, created_at,
                  case when attempts < max_attempts then run_at end as next_attempt_at
           from graphile_worker._private_jobs
           where ($2::boolean is null or (last_error is not null) = $2) and id < $3
             and payload ->> 'repository' = any($1::integer[]::text[])
           order by id desc limit $4"#,
        repositories as _,
        filter.has_error(),
        page.before,
        page.limit,
    );
    let mut jobs = query.fetch_all(db).await?;
    for job in &mut jobs {
        job.error = job.error.as_deref().map(job_error::readable);
    }
    Ok(jobs)
}

pub async fn repository_of_job(db: &PgPool, id: JobId) -> Result<Option<RepositoryId>> {
    let query = sqlx::query_scalar!(
        "select (payload ->> 'repository')::integer from graphile_worker._private_jobs where id = $1",
        id.0,
    );
    Ok(query.fetch_optional(db).await?.flatten().map(RepositoryId))
}

/// Makes a job due now and resets its attempts. Returns `false` if it is running or has succeeded.
pub async fn retry(db: &PgPool, id: JobId) -> Result<bool> {
    crate::service::store::crashes::forget(db, id.0).await?;
    let query = sqlx::query!(
        "select from graphile_worker.reschedule_jobs(array[$1::bigint], now(), attempts => 0)",
        id.0
    );
    Ok(query.fetch_optional(db).await?.is_some())
}
