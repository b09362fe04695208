//! The state of the periodic searches for builds, webhooks and pull requests that never reached us.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::{PgConnection, PgPool};

use super::without_nul;
use crate::service::model::ids::{DeliveryAttemptId, DeliveryId, RepositoryId};

/// GitHub is asked to send one webhook again at most this often.
const MAX_REDELIVERIES: i32 = 5;

/// What a sweep looks for.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Deliveries,
    Builds { repository: RepositoryId },
    PullRequests { repository: RepositoryId },
}

impl Subject {
    fn name(self) -> String {
        match self {
            Self::Deliveries => "deliveries".to_owned(),
            Self::Builds { repository } => format!("builds:{repository}"),
            Self::PullRequests { repository } => format!("pull_requests:{repository}"),
        }
    }
}

/// Records that a server is watching `subject` from now on, unless one has before.
pub async fn start_watching(db: &PgPool, subject: Subject) -> Result<()> {
    sqlx::query!(
        "insert into sweeps (name) values ($1) on conflict do nothing",
        subject.name(),
    )
    .execute(db)
    .await?;
    Ok(())
}

/// From now on, what happened earlier counts as having happened before we watched `subject`.
pub(super) async fn restart_watching(db: &mut PgConnection, subject: Subject) -> Result<()> {
    sqlx::query!(
        "update sweeps set watching_since = now() where name = $1",
        subject.name(),
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn watching_since(db: &PgPool, subject: Subject) -> Result<Option<DateTime<Utc>>> {
    let since = sqlx::query_scalar!(
        "select watching_since from sweeps where name = $1",
        subject.name(),
    )
    .fetch_optional(db)
    .await?;
    Ok(since)
}

/// Takes the turn to sweep, and returns the time up to which earlier sweeps saw everything. Returns
/// `None` if a replica took a turn less than `min_gap` ago.
pub async fn take_turn(
    db: &PgPool,
    subject: Subject,
    min_gap: Duration,
) -> Result<Option<DateTime<Utc>>> {
    let covered_until = sqlx::query_scalar!(
        "insert into sweeps (name, started_at) values ($1, now())
         on conflict (name) do update set started_at = now()
         where sweeps.started_at is null or sweeps.started_at <= now() - $2::interval
         returning covered_until",
        subject.name(),
        min_gap as _,
    )
    .fetch_optional(db)
    .await?;
    Ok(covered_until)
}

/// Records that a sweep has seen everything up to `until`.
pub async fn mark_covered(db: &PgPool, subject: Subject, until: DateTime<Utc>) -> Result<()> {
    sqlx::query!(
        "update sweeps set covered_until = greatest(covered_until, $2) where name = $1",
        subject.name(),
        until,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Whether a webhook whose latest `attempt` failed is still missing, and is worth asking for.
pub async fn needs_redelivery(
    db: &PgPool,
    delivery: &DeliveryId,
    attempt: DeliveryAttemptId,
) -> Result<bool> {
    let is_needed = sqlx::query_scalar!(
        r#"select not exists (select from deliveries where source = 'github' and external_id = $1)
              and not exists (select from redeliveries where guid = $1 and (attempt = $2 or times >= $3))
              as "is_needed!""#,
        without_nul(delivery),
        attempt.0,
        MAX_REDELIVERIES,
    )
    .fetch_one(db)
    .await?;
    Ok(is_needed)
}

/// Records that we asked for a webhook again. It also deletes the records that are too old for
/// GitHub to redeliver.
pub async fn note_redelivery(
    db: &PgPool,
    delivery: &DeliveryId,
    attempt: DeliveryAttemptId,
) -> Result<()> {
    sqlx::query!(
        "with pruned as (delete from redeliveries where created_at < now() - interval '8 days' and guid <> $1)
         insert into redeliveries (guid, attempt) values ($1, $2)
         on conflict (guid) do update set attempt = $2, times = redeliveries.times + 1",
        without_nul(delivery),
        attempt.0,
    )
    .execute(db)
    .await?;
    Ok(())
}
