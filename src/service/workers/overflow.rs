//! Moves jobs to and from the overflow table, which `store::overflow` explains.

use std::time::Duration;

use anyhow::Result;
use sqlx::PgPool;

use crate::service::store::overflow;

const INTERVAL: Duration = Duration::from_secs(2);
/// A queue must not run empty between two refills.
const INTERVAL_WITH_OVERFLOW: Duration = Duration::from_millis(250);

/// Never returns.
pub async fn run(db: &PgPool) {
    loop {
        let pause = move_jobs(db).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "could not move jobs to or from the overflow table");
            INTERVAL
        });
        tokio::time::sleep(pause).await;
    }
}

/// Returns how long to wait before the next time.
async fn move_jobs(db: &PgPool) -> Result<Duration> {
    overflow::move_out(db).await?;
    if overflow::is_empty(db).await? {
        return Ok(INTERVAL);
    }
    overflow::move_back(db).await?;
    Ok(INTERVAL_WITH_OVERFLOW)
}
