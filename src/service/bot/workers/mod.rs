//! Runs the queue's jobs until told to stop.

mod fetcher;

use std::fmt;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use fetcher::Fetcher;
use graphile_worker::{
    IntoTaskHandlerResult, TaskHandler, WorkerContext, WorkerOptions, WorkerRecoveryConfig,
};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{Bot, housekeeping, jobs, shadow, sweep};
use crate::service::github;
use crate::service::metrics::METRICS;
use crate::service::store::jobs::{Job, Pool, enqueue};

const HEARTBEAT: Duration = Duration::from_secs(2);
/// A worker that has been silent this long is taken for dead, and its jobs go to others.
const SILENCE: Duration = Duration::from_secs(12);
/// Cloud Run sends SIGKILL ten seconds after SIGTERM.
const DRAIN: Duration = Duration::from_secs(8);
const HANDING_BACK: Duration = Duration::from_millis(1500);

/// Not a failure: the job should run again at that time.
#[derive(Debug, thiserror::Error)]
#[error("postponed until {0}")]
pub struct Postpone(pub DateTime<Utc>);

impl Postpone {
    pub fn soon() -> Self {
        Self(Utc::now() + TimeDelta::seconds(3))
    }
}

pub async fn run(bot: Arc<Bot>, stop: CancellationToken) {
    let work = async {
        tokio::join!(
            keep_running::<false>(&bot, &stop),
            keep_running::<true>(&bot, &stop),
            stop.run_until_cancelled(sweep::run(&bot)),
            stop.run_until_cancelled(housekeeping::run(&bot))
        )
    };
    // Without Postgres, the queue would try for minutes to hand its jobs back.
    let deadline = async {
        stop.cancelled().await;
        tokio::time::sleep(DRAIN + HANDING_BACK).await;
    };
    tokio::select! {
        _ = work => {}
        () = deadline => tracing::warn!("some jobs were not handed back; they resume as after a crash"),
    }
}

/// The queue's worker ends when Postgres goes away, so it is built again until that is back.
async fn keep_running<const CHECKS: bool>(bot: &Arc<Bot>, stop: &CancellationToken) {
    while !stop.is_cancelled() {
        if let Err(error) = run_worker::<CHECKS>(bot, stop).await {
            tracing::warn!(
                error = format!("{error:#}"),
                "the workers stopped; starting them again"
            );
            stop.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1)))
                .await;
        }
    }
}

async fn run_worker<const CHECKS: bool>(bot: &Arc<Bot>, stop: &CancellationToken) -> Result<()> {
    let workers = Task::<CHECKS>::POOL.workers();
    let recovery = WorkerRecoveryConfig::default()
        .enabled(true)
        .heartbeat_interval(HEARTBEAT)
        .sweep_interval(HEARTBEAT)
        .sweep_threshold(SILENCE)
        .recovery_delay(Duration::ZERO);
    let stop = stop.child_token();
    let fetcher = Fetcher::new(Task::<CHECKS>::POOL, stop.clone());
    let worker = fetcher
        .configure(WorkerOptions::default())
        .pg_pool(bot.db.clone())
        .concurrency(workers)
        .worker_recovery(recovery)
        .listen_os_shutdown_signals(false)
        .shutdown_signal(stop.clone().cancelled_owned())
        .shutdown_grace_period(DRAIN)
        .shutdown_interrupted_job_retry_delay(Duration::ZERO)
        .add_extension(Shared(bot.clone()))
        .define_job::<Task<CHECKS>>()
        .init()
        .await?;
    let mut working = pin!(worker.run());
    tokio::select! {
        outcome = &mut working => Ok(outcome?),
        Err(error) = fetcher.keep_moving(&bot.db) => {
            // The worker's own listener has probably gone too, and it would never listen again.
            stop.cancel();
            working.await?;
            Err(error)
        }
    }
}

/// A job, as the queue hands it to the check workers or to the others.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Task<const CHECKS: bool>(Job);

impl<const CHECKS: bool> Task<CHECKS> {
    const POOL: Pool = if CHECKS { Pool::Check } else { Pool::Comments };
}

impl<const CHECKS: bool> TaskHandler for Task<CHECKS> {
    const IDENTIFIER: &'static str = Self::POOL.task();

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let Shared(bot) = context.get_ext().expect("the worker was given the bot");
        let span = tracing::info_span!(
            "job",
            id = context.job().id(),
            delivery = self.0.delivery.as_deref()
        );
        attempt(bot, &self.0).instrument(span).await
    }
}

async fn attempt(bot: &Bot, job: &Job) -> Result<(), Failure> {
    let started = Instant::now();
    let outcome = match shadow::within(job, jobs::run(bot, job)).await {
        Err(error) if resumes_at(&error).is_some() => {
            tracing::info!(reason = %error, "job postponed");
            enqueue(&bot.db, job, resumes_at(&error)).await
        }
        other => other,
    };
    METRICS.attempted(
        job.pool().task(),
        if outcome.is_ok() { "done" } else { "failed" },
        started.elapsed(),
    );
    outcome.map_err(|error| {
        tracing::warn!(
            work = job.work.kind(),
            lane = i64::from(job.lane),
            error = format!("{error:#}"),
            "job failed; it will be tried again"
        );
        Failure(error)
    })
}

fn resumes_at(error: &anyhow::Error) -> Option<DateTime<Utc>> {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Postpone(until)), _) | (_, Some(github::Error::RateLimited { until })) => {
            Some(*until)
        }
        _ => None,
    }
}

/// The queue stores an error's `Debug` form; this makes that one readable line.
struct Failure(anyhow::Error);

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{:#}", self.0).replace('\0', ""))
    }
}

#[derive(Clone)]
struct Shared(Arc<Bot>);

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Bot")
    }
}
