//! Deliveries and jobs, for admins.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::Stretch;
use crate::service::model::ids::{DeliveryId, JobId, RepositoryId};

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Delivery {
    pub id: i64,
    pub repository: String,
    /// `github` or `cloud_build`.
    pub source: String,
    /// GitHub's delivery id, or a hash of Cloud Build's message. Logs name it.
    pub external_id: DeliveryId,
    pub event: String,
    pub received_at: DateTime<Utc>,
    pub processed_at: Option<DateTime<Utc>>,
}

/// Newest first.
pub async fn deliveries(
    db: &PgPool,
    repositories: &[RepositoryId],
    stretch: Stretch,
) -> Result<Vec<Delivery>> {
    let query = concat!(
        "select id, source, external_id, event, received_at, processed_at,
                (select name from repositories where id = d.repository_id) as repository from ",
        newest!("deliveries"),
        " d order by id desc"
    );
    stretch.fetch(db, query, repositories).await
}

/// A job that has not yet succeeded.
#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Job {
    pub id: JobId,
    pub repository: String,
    /// What it does: its `kind`, and that kind's fields. A build is given by its id.
    #[schema(value_type = Object)]
    pub work: Value,
    /// The `external_id` of the delivery that led to it.
    pub delivery: Option<DeliveryId>,
    pub running: bool,
    pub attempts: i16,
    /// Why its last attempt failed.
    pub error: Option<String>,
    /// Null once it has used up its attempts.
    pub next_attempt_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
}

/// Those that have failed or those that have not, or both, newest first. The queue's public view
/// leaves out the payload, so this reads its table.
pub async fn jobs(
    db: &PgPool,
    repositories: &[RepositoryId],
    failed: Option<bool>,
    stretch: Stretch,
) -> Result<Vec<Job>> {
    Ok(sqlx::query_as(
        "select id, (select name from repositories where id::text = payload ->> 'repository') as repository,
                jsonb_set_lax(payload::jsonb -> 'work', '{build}', payload::jsonb #> '{work,build,id}',
                              false, 'return_target') as work,
                payload ->> 'delivery' as delivery,
                locked_at is not null as running, attempts, last_error as error, created_at,
                case when attempts < max_attempts then run_at end as next_attempt_at
         from graphile_worker._private_jobs
         where ($2 is null or (last_error is not null) = $2) and id < $3
           and payload ->> 'repository' = any($1::text[])
         order by id desc limit $4",
    )
    .bind(repositories)
    .bind(failed)
    .bind(stretch.before)
    .bind(stretch.limit)
    .fetch_all(db)
    .await?)
}

pub async fn repository_of_job(db: &PgPool, id: JobId) -> Result<Option<RepositoryId>> {
    let found: Option<Option<RepositoryId>> = sqlx::query_scalar(
        "select (payload ->> 'repository')::integer from graphile_worker._private_jobs where id = $1",
    )
    .bind(id)
    .fetch_optional(db)
    .await?;
    Ok(found.flatten())
}

/// Makes a job due now, with all its attempts. Gives `false` if it is running or done.
pub async fn retry(db: &PgPool, id: JobId) -> Result<bool> {
    let done =
        sqlx::query("select from graphile_worker.reschedule_jobs(array[$1], now(), attempts => 0)")
            .bind(id)
            .fetch_optional(db)
            .await?;
    Ok(done.is_some())
}
