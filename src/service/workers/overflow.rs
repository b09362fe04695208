//! Moves jobs to and from the overflow table, which `store::overflow` explains.

use std::time::Duration;

use anyhow::Result;
use sqlx::PgPool;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::service::store::overflow;

const INTERVAL: Duration = Duration::from_secs(2);
/// A queue must not run empty between two refills.
const INTERVAL_WITH_OVERFLOW: Duration = Duration::from_millis(250);
/// Queues grow only when jobs are added. An idle replica still looks this often, in case it
/// missed a notification.
const INTERVAL_WHEN_IDLE: Duration = Duration::from_secs(30);

/// Never returns. `queue_changed` is notified whenever any replica adds or ends a job.
pub async fn run(db: &PgPool, queue_changed: &Notify) {
    loop {
        match move_jobs(db).await {
            Ok(Overflow::InUse) => sleep(INTERVAL_WITH_OVERFLOW).await,
            Ok(Overflow::Empty) => {
                sleep(INTERVAL).await;
                _ = timeout(INTERVAL_WHEN_IDLE, queue_changed.notified()).await;
            }
            Err(error) => {
                tracing::warn!(%error, "could not move jobs to or from the overflow table");
                sleep(INTERVAL).await;
            }
        }
    }
}

enum Overflow {
    Empty,
    InUse,
}

async fn move_jobs(db: &PgPool) -> Result<Overflow> {
    overflow::move_out(db).await?;
    if overflow::is_empty(db).await? {
        return Ok(Overflow::Empty);
    }
    overflow::move_back(db).await?;
    Ok(Overflow::InUse)
}
