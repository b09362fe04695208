//! Runs one job for graphile_worker, and tells it how the job ended.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use chrono::{DateTime, Utc};
use graphile_worker::{IntoTaskHandlerResult, TaskHandler, WorkerContext, WorkerOptions};
use serde::{Deserialize, Serialize};
use tracing::Instrument;

use super::crash_guard;
use crate::service::bot::{Bot, JobOutcome, Lagging};
use crate::service::metrics::METRICS;
use crate::service::store::jobs::{Job, Pool, enqueue};
use crate::service::{github, jobs, providers};

/// Makes a worker run the jobs of `pool`.
pub fn register(options: WorkerOptions, pool: Pool, bot: Arc<Bot>) -> WorkerOptions {
    let options = options.add_extension(SharedBot(bot));
    match pool {
        Pool::Comments => options.define_job::<CommentsTask>(),
        Pool::Check => options.define_job::<CheckTask>(),
    }
}

// graphile_worker wants a type for each task name.

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct CommentsTask(Job);

impl TaskHandler for CommentsTask {
    const IDENTIFIER: &'static str = Pool::Comments.task();

    async fn run(self, worker: WorkerContext) -> impl IntoTaskHandlerResult {
        handle(self.0, worker).await
    }
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct CheckTask(Job);

impl TaskHandler for CheckTask {
    const IDENTIFIER: &'static str = Pool::Check.task();

    async fn run(self, worker: WorkerContext) -> impl IntoTaskHandlerResult {
        handle(self.0, worker).await
    }
}

async fn handle(job: Job, worker: WorkerContext) -> Result<(), Failure> {
    let SharedBot(bot) = worker.get_ext().expect("the worker was given the bot");
    let span = tracing::info_span!(
        "job",
        id = worker.job().id(),
        delivery = job.delivery.as_deref()
    );
    let started = Instant::now();
    let work = Box::pin(run_or_postpone(bot, &job).instrument(span.clone()));
    // After a crash, the queue takes the attempt back and records an error instead.
    let was_tried_before = *worker.job().attempts() > 1 || worker.job().last_error().is_some();
    let result = if was_tried_before {
        crash_guard::run(bot, &job, *worker.job().id(), work).await
    } else {
        work.await
    };
    let outcome = if result.is_ok() { "done" } else { "failed" };
    METRICS.record_job(job.pool().task(), outcome, started.elapsed());
    result.map_err(|error| {
        let _entered = span.enter();
        tracing::warn!(
            work = job.work.kind(),
            lane = i64::from(job.lane),
            error = format!("{error:#}"),
            "job failed; it will be tried again"
        );
        Failure(error)
    })
}

/// A postponed job is added to the queue again, so waiting uses up none of its attempts.
async fn run_or_postpone(bot: &Bot, job: &Job) -> Result<()> {
    let until = match jobs::run(bot, job).await {
        Ok(JobOutcome::Done) => return Ok(()),
        Ok(JobOutcome::Postponed(until)) => {
            tracing::info!(%until, "job postponed");
            until
        }
        Err(error) => {
            let Some(until) = end_of_wait(&error) else {
                return Err(error);
            };
            tracing::info!(%until, reason = %error, "job postponed");
            until
        }
    };
    enqueue(&bot.db, job, Some(until)).await
}

/// If `error` only means that GitHub is not ready for us, when to try again.
fn end_of_wait(error: &anyhow::Error) -> Option<DateTime<Utc>> {
    if let Some(&github::Error::RateLimited { until }) = error.downcast_ref() {
        return Some(until);
    }
    if let Some(&providers::Error::RateLimited { until, .. }) = error.downcast_ref() {
        return Some(until);
    }
    error.downcast_ref().map(|lagging: &Lagging| lagging.until)
}

/// The queue stores an error's `Debug` form. This makes that one line that Postgres accepts.
struct Failure(anyhow::Error);

impl fmt::Debug for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{:#}", self.0).replace('\0', ""))
    }
}

/// A worker's extensions must be `Debug`, which [`Bot`] is not.
#[derive(Clone)]
struct SharedBot(Arc<Bot>);

impl fmt::Debug for SharedBot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Bot")
    }
}
