//! The periodic searches for what never reached us.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::text;
use crate::service::model::ids::{DeliveryAttemptId, DeliveryId, RepositoryId};

/// After this many, asking GitHub again is of no use.
const MAX_REDELIVERIES: i32 = 5;

#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Deliveries,
    Builds { repository: RepositoryId },
}

impl Subject {
    fn name(self) -> String {
        match self {
            Self::Deliveries => "deliveries".to_owned(),
            Self::Builds { repository } => format!("builds:{repository}"),
        }
    }
}

/// Notes that a server is watching, if none has before.
pub async fn watch(db: &PgPool, subject: Subject) -> Result<()> {
    let query = sqlx::query("insert into sweeps (name) values ($1) on conflict do nothing");
    query.bind(subject.name()).execute(db).await?;
    Ok(())
}

pub async fn watching_since(db: &PgPool, subject: Subject) -> Result<Option<DateTime<Utc>>> {
    let query = sqlx::query_scalar("select watching_since from sweeps where name = $1");
    Ok(query.bind(subject.name()).fetch_optional(db).await?)
}

/// Takes the turn to sweep, unless a replica did within `interval`. Gives the time up to which
/// earlier sweeps saw everything.
pub async fn take_turn(
    db: &PgPool,
    subject: Subject,
    interval: Duration,
) -> Result<Option<DateTime<Utc>>> {
    let query = sqlx::query_scalar(
        "insert into sweeps (name, started_at) values ($1, now())
         on conflict (name) do update set started_at = now()
         where sweeps.started_at is null or sweeps.started_at <= now() - $2
         returning covered_until",
    );
    Ok(query
        .bind(subject.name())
        .bind(interval)
        .fetch_optional(db)
        .await?)
}

pub async fn cover(db: &PgPool, subject: Subject, until: DateTime<Utc>) -> Result<()> {
    let query = sqlx::query(
        "update sweeps set covered_until = greatest(covered_until, $2) where name = $1",
    );
    query.bind(subject.name()).bind(until).execute(db).await?;
    Ok(())
}

/// Whether a webhook whose latest `attempt` failed is still missing, and worth asking for.
pub async fn needs_redelivery(
    db: &PgPool,
    guid: &DeliveryId,
    attempt: DeliveryAttemptId,
) -> Result<bool> {
    let query = sqlx::query_scalar(
        "select not exists (select from deliveries where source = 'github' and external_id = $1)
            and not exists (select from redeliveries where guid = $1 and (attempt = $2 or times >= $3))",
    );
    Ok(query
        .bind(text(guid))
        .bind(attempt)
        .bind(MAX_REDELIVERIES)
        .fetch_one(db)
        .await?)
}

pub async fn note_redelivery(
    db: &PgPool,
    guid: &DeliveryId,
    attempt: DeliveryAttemptId,
) -> Result<()> {
    let query = sqlx::query(
        "with pruned as (delete from redeliveries where created_at < now() - interval '8 days' and guid <> $1)
         insert into redeliveries (guid, attempt) values ($1, $2)
         on conflict (guid) do update set attempt = $2, times = redeliveries.times + 1",
    );
    query.bind(text(guid)).bind(attempt).execute(db).await?;
    Ok(())
}
