//! Webhooks and pushes, as they arrived.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, anyhow};
use chrono::{DateTime, Utc};
use sqlx::PgPool;
use tokio::sync::{mpsc, oneshot};

use super::jobs::{Job, Lane, Work};
use crate::service::model::ids::{DeliveryId, RepositoryId};

const MAX_BATCH: usize = 32;
/// Inside the ten seconds that GitHub and Pub/Sub wait for an answer.
const COMMIT_TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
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

#[derive(sqlx::FromRow)]
pub struct Delivery {
    pub source: Source,
    pub event: String,
    pub body: Vec<u8>,
    pub received_at: DateTime<Utc>,
}

type Waiting = (NewDelivery, oneshot::Sender<Result<bool>>);

/// Stores deliveries. Those that arrive during one commit share the next, since adding jobs costs
/// much the same for one as for many.
pub struct Inbox(mpsc::Sender<Waiting>);

impl Inbox {
    pub fn start(db: PgPool) -> Self {
        let (sender, mut receiver) = mpsc::channel::<Waiting>(MAX_BATCH);
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while receiver.recv_many(&mut batch, MAX_BATCH).await > 0 {
                let (deliveries, replies): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                let mut stored = within_timeout(commit(&db, &deliveries)).await;
                for (delivery, reply) in deliveries.iter().zip(replies) {
                    let is_new = stored
                        .as_mut()
                        .map(|stored| stored.remove(&delivery.external_id));
                    let _ = reply.send(is_new.map_err(|error| anyhow!("{error:#}")));
                }
            }
        });
        Self(sender)
    }

    /// Returns once the delivery and its job are committed together. A repeat gives `false`.
    pub async fn accept(&self, delivery: NewDelivery) -> Result<bool> {
        let (reply, stored) = oneshot::channel();
        within_timeout(async {
            self.0
                .send((delivery, reply))
                .await
                .map_err(|_| anyhow!("the service is stopping"))?;
            stored.await?
        })
        .await
    }
}

async fn within_timeout<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(COMMIT_TIMEOUT, work)
        .await
        .map_err(|_| anyhow!("Postgres did not answer in time"))?
}

/// Gives the external ids of the deliveries that are new.
async fn commit(db: &PgPool, deliveries: &[NewDelivery]) -> Result<HashSet<DeliveryId>> {
    fn column<'a, Row, T>(rows: &'a [Row], field: impl Fn(&'a Row) -> T) -> Vec<T> {
        rows.iter().map(field).collect()
    }
    let jobs = column(deliveries, |delivery| Job {
        repository: delivery.repository,
        lane: delivery.lane,
        delivery: Some(delivery.external_id.clone()),
        work: Work::Delivery,
    });
    let (stored, _): (Vec<DeliveryId>, i64) = sqlx::query_as(
        "with stored as (
             insert into deliveries (source, external_id, repository_id, event, body)
             select * from unnest($1::text[], $2::text[], $3::integer[], $4::text[], $5::bytea[])
             on conflict do nothing returning external_id
         )
         select array(select external_id from stored), count(*) from graphile_worker.add_jobs(array(
             select (task, job::json, queue, null, null, null, null, null)::graphile_worker.job_spec
             from unnest($2::text[], $6::text[], $7::text[], $8::text[]) as new (external_id, task, job, queue)
             where external_id in (select external_id from stored)))",
    )
    .bind(column(deliveries, |delivery| delivery.source))
    .bind(column(deliveries, |delivery| delivery.external_id.clone()))
    .bind(column(deliveries, |delivery| delivery.repository))
    .bind(column(deliveries, |delivery| super::text(&delivery.event)))
    .bind(column(deliveries, |delivery| delivery.body.as_slice()))
    .bind(column(&jobs, |job| job.pool().task()))
    .bind(jobs.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?)
    .bind(column(&jobs, Job::queue))
    .fetch_one(db)
    .await?;
    Ok(stored.into_iter().collect())
}

pub async fn find_unprocessed(db: &PgPool, external_id: &DeliveryId) -> Result<Option<Delivery>> {
    Ok(sqlx::query_as(
        "select source, event, body, received_at from deliveries
         where source in ('github', 'cloud_build') and external_id = $1 and processed_at is null",
    )
    .bind(external_id)
    .fetch_optional(db)
    .await?)
}

pub async fn mark_processed(db: &PgPool, source: Source, id: &DeliveryId) -> Result<()> {
    sqlx::query(
        "update deliveries set processed_at = now() where source = $1 and external_id = $2",
    )
    .bind(source)
    .bind(id)
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes the deliveries that were dealt with more than `days` ago. One that was not stays.
pub async fn delete_older_than(db: &PgPool, days: u16) -> Result<()> {
    let delete = "delete from deliveries where id in (
                      select id from deliveries where processed_at < now() - make_interval(days => $1)
                      limit 5000 for update skip locked)";
    while sqlx::query(delete)
        .bind(i32::from(days))
        .execute(db)
        .await?
        .rows_affected()
        > 0
    {}
    Ok(())
}
