//! Webhooks from GitHub and messages from Cloud Build, stored as they arrived.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, anyhow};
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgPool;
use tokio::sync::{mpsc, oneshot};
use utoipa::ToSchema;

use super::jobs::{Job, Lane, Work};
use crate::service::model::ids::{DeliveryId, RepositoryId};

const MAX_BATCH: usize = 32;
/// GitHub and Pub/Sub wait ten seconds for a response, so this must be below that.
const COMMIT_TIMEOUT: Duration = Duration::from_secs(8);

/// Who sent a delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[schema(as = DeliverySource)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Source {
    Github,
    CloudBuild,
}

pub struct NewDelivery {
    pub source: Source,
    pub external_id: DeliveryId,
    pub repository: RepositoryId,
    pub lane: Lane,
    pub event: String,
    pub body: Vec<u8>,
}

pub struct Delivery {
    pub source: Source,
    pub event: String,
    pub body: Vec<u8>,
    pub received_at: DateTime<Utc>,
}

/// What happened to a delivery that was given to the [`Inbox`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receipt {
    Stored,
    /// A delivery with this id was stored before.
    Duplicate,
}

/// Stores deliveries in batches: those that arrive during one commit share the next. Adding many
/// jobs to the queue costs about as much as adding one.
pub struct Inbox(mpsc::Sender<Submission>);

struct Submission {
    delivery: NewDelivery,
    reply: oneshot::Sender<Result<Receipt>>,
}

impl Inbox {
    pub fn start(db: PgPool) -> Self {
        let (sender, receiver) = mpsc::channel(MAX_BATCH);
        tokio::spawn(store_batches(db, receiver));
        Self(sender)
    }

    /// Returns once the delivery and the job that will process it are committed together.
    pub async fn accept(&self, delivery: NewDelivery) -> Result<Receipt> {
        let (reply, receipt) = oneshot::channel();
        with_timeout(async {
            if self.0.send(Submission { delivery, reply }).await.is_err() {
                return Err(anyhow!("the service is stopping"));
            }
            receipt.await?
        })
        .await
    }
}

async fn store_batches(db: PgPool, mut receiver: mpsc::Receiver<Submission>) {
    let mut batch = Vec::new();
    while receiver.recv_many(&mut batch, MAX_BATCH).await > 0 {
        let mut inserted = with_timeout(insert_with_jobs(&db, &batch)).await;
        for Submission { delivery, reply } in batch.drain(..) {
            let receipt = match &mut inserted {
                // The id is removed so that a second copy in the same batch counts as a duplicate.
                Ok(new_ids) => {
                    if new_ids.remove(&delivery.external_id) {
                        Ok(Receipt::Stored)
                    } else {
                        Ok(Receipt::Duplicate)
                    }
                }
                Err(error) => Err(anyhow!("{error:#}")),
            };
            // The request may have timed out, and then nobody is waiting for the reply.
            let _ = reply.send(receipt);
        }
    }
}

async fn with_timeout<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    match tokio::time::timeout(COMMIT_TIMEOUT, work).await {
        Ok(result) => result,
        Err(_) => Err(anyhow!("Postgres did not answer in time")),
    }
}

/// A batch with one array for each column, which is how `unnest` takes many rows.
#[derive(Default)]
struct Columns<'a> {
    sources: Vec<Source>,
    ids: Vec<&'a DeliveryId>,
    repositories: Vec<RepositoryId>,
    events: Vec<String>,
    bodies: Vec<&'a [u8]>,
    tasks: Vec<&'static str>,
    jobs: Vec<String>,
    queues: Vec<String>,
}

/// Inserts the deliveries that are new, adds a job for each, and returns their ids.
async fn insert_with_jobs(db: &PgPool, batch: &[Submission]) -> Result<HashSet<DeliveryId>> {
    let mut columns = Columns::default();
    for Submission { delivery, .. } in batch {
        let job = Job {
            repository: delivery.repository,
            lane: delivery.lane,
            delivery: Some(delivery.external_id.clone()),
            work: Work::Delivery,
        };
        columns.sources.push(delivery.source);
        columns.ids.push(&delivery.external_id);
        columns.repositories.push(delivery.repository);
        columns.events.push(super::without_nul(&delivery.event));
        columns.bodies.push(&delivery.body);
        columns.tasks.push(job.pool().task());
        columns.jobs.push(serde_json::to_string(&job)?);
        columns.queues.push(job.queue());
    }
    let row = sqlx::query!(
        r#"with stored as (
               insert into deliveries (source, external_id, repository_id, event, body)
               select * from unnest($1::text[], $2::text[], $3::integer[], $4::text[], $5::bytea[])
               on conflict do nothing returning external_id
           )
           select array(select external_id from stored) as "new_ids!", count(*) as jobs_added
           from graphile_worker.add_jobs(array(
               select (task, job::json, queue, null, null, null, null, null)::graphile_worker.job_spec
               from unnest($2::text[], $6::text[], $7::text[], $8::text[]) as new (external_id, task, job, queue)
               where external_id in (select external_id from stored)))"#,
        columns.sources as _, columns.ids as _, columns.repositories as _, &columns.events,
        columns.bodies as _, columns.tasks as _, &columns.jobs, &columns.queues,
    ).fetch_one(db).await?;
    Ok(row.new_ids.into_iter().map(DeliveryId).collect())
}

/// Keeps a delivery that no job can process, for an admin to look at. It belongs to no repository.
pub async fn save_unusable(
    db: &PgPool,
    source: Source,
    id: &DeliveryId,
    body: &[u8],
) -> Result<()> {
    sqlx::query!(
        "insert into deliveries (source, external_id, repository_id, event, body, processed_at)
         values ($1, $2, 0, 'unusable', $3, now()) on conflict do nothing",
        source as _,
        id.0,
        body,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn find_unprocessed(db: &PgPool, id: &DeliveryId) -> Result<Option<Delivery>> {
    // Listing the sources lets Postgres use the index on (source, external_id).
    let query = sqlx::query_as!(
        Delivery,
        r#"select source as "source: _", event, body, received_at from deliveries
           where source in ('github', 'cloud_build') and external_id = $1 and processed_at is null"#,
        id.0,
    );
    Ok(query.fetch_optional(db).await?)
}

pub async fn mark_processed(db: &PgPool, source: Source, id: &DeliveryId) -> Result<()> {
    sqlx::query!(
        "update deliveries set processed_at = now() where source = $1 and external_id = $2",
        source as _,
        id.0,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes the deliveries that were processed more than `days` ago. Unprocessed ones are kept.
pub async fn delete_older_than(db: &PgPool, days: u16) -> Result<()> {
    loop {
        let deleted = sqlx::query!(
            "delete from deliveries where id in (
                 select id from deliveries where processed_at < now() - make_interval(days => $1)
                 limit 5000 for update skip locked)",
            i32::from(days),
        )
        .execute(db)
        .await?;
        if deleted.rows_affected() == 0 {
            return Ok(());
        }
    }
}
