//! Runs the queue's jobs, the sweeps and the housekeeping until told to stop.

mod crash_guard;
mod fetcher;
mod housekeeping;
mod open_pulls;
mod overflow;
mod redeliver;
mod sweep;
mod task;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use fetcher::Fetcher;
use graphile_worker::{WorkerOptions, WorkerRecoveryConfig};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::service::bot::Bot;
use crate::service::store::jobs::Pool;

const HEARTBEAT: Duration = Duration::from_secs(2);
/// A worker without a heartbeat for this long is considered dead, and its jobs go to others.
const DEAD_AFTER: Duration = Duration::from_secs(12);
/// How long running jobs get to finish at shutdown, and then how long the queue gets to take back
/// the rest. Cloud Run sends SIGKILL ten seconds after SIGTERM.
const FINISH_TIMEOUT: Duration = Duration::from_secs(8);
const RELEASE_TIMEOUT: Duration = Duration::from_millis(1500);

pub async fn run(bot: Arc<Bot>, stop: CancellationToken) {
    let queue_changed = Notify::new();
    let work = async {
        tokio::join!(
            keep_running(Pool::Comments, &bot, &queue_changed, &stop),
            keep_running(Pool::Check, &bot, &queue_changed, &stop),
            stop.run_until_cancelled(overflow::run(&bot.db, &queue_changed)),
            stop.run_until_cancelled(sweep::run(&bot)),
            stop.run_until_cancelled(housekeeping::run(&bot))
        )
    };
    // If Postgres is down, the queue would spend minutes trying to release its jobs.
    let deadline = async {
        stop.cancelled().await;
        tokio::time::sleep(FINISH_TIMEOUT + RELEASE_TIMEOUT).await;
    };
    tokio::select! {
        _ = work => {}
        () = deadline => tracing::warn!("some jobs were not released; they will resume as after a crash"),
    }
}

/// graphile_worker stops when it loses Postgres, so we restart it until Postgres is back.
async fn keep_running(
    pool: Pool,
    bot: &Arc<Bot>,
    queue_changed: &Notify,
    stop: &CancellationToken,
) {
    while !stop.is_cancelled() {
        if let Err(error) = run_pool(pool, bot, queue_changed, stop).await {
            tracing::warn!(
                error = format!("{error:#}"),
                "the workers stopped; starting them again"
            );
            stop.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1)))
                .await;
        }
    }
}

async fn run_pool(
    pool: Pool,
    bot: &Arc<Bot>,
    queue_changed: &Notify,
    stop: &CancellationToken,
) -> Result<()> {
    let recovery = WorkerRecoveryConfig::default()
        .enabled(true)
        .heartbeat_interval(HEARTBEAT)
        .sweep_interval(HEARTBEAT)
        .sweep_threshold(DEAD_AFTER)
        .recovery_delay(Duration::ZERO);
    let stop = stop.child_token();
    let options = WorkerOptions::default()
        .pg_pool(bot.db.clone())
        .concurrency(pool.workers())
        .worker_recovery(recovery)
        .listen_os_shutdown_signals(false)
        .shutdown_signal(stop.clone().cancelled_owned())
        .shutdown_grace_period(FINISH_TIMEOUT)
        .shutdown_interrupted_job_retry_delay(Duration::ZERO);
    let fetcher = Fetcher::new(pool, stop.clone());
    let options = task::register(fetcher.configure(options), pool, bot.clone());
    let worker = options.init().await?;

    let mut working = pin!(worker.run());
    tokio::select! {
        result = &mut working => Ok(result?),
        Err(error) = fetcher.listen(&bot.db, queue_changed) => {
            // The worker has probably lost its own listener too, and would never reconnect it.
            stop.cancel();
            working.await?;
            Err(error)
        }
    }
}
