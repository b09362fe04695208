//! Decides when a pool of workers fetches jobs: as soon as there may be one, and at least once a
//! second.
//!
//! By itself, graphile_worker repeats an empty fetch in a tight loop, and its own pause misses a
//! notification that arrives during a fetch. So we pause it in a hook, and listen for
//! notifications ourselves.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use graphile_worker::{
    JobComplete, JobFail, LocalQueueConfig, LocalQueueGetJobsComplete, WorkerOptions,
};
use sqlx::PgPool;
use tokio::sync::{Mutex, Notify};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::service::store::jobs::{self, Pool};

/// Postgres sends no notification when a delayed job becomes due, so we also poll.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A fetch briefly locks every free queue, so a fetch by another pool or replica can miss jobs. We
/// therefore repeat an empty fetch after this long, doubling the wait up to [`POLL_INTERVAL`].
const FIRST_WAIT: Duration = Duration::from_millis(20);
/// The most that the check pool waits in addition to that.
const MAX_CHECK_DELAY: Duration = Duration::from_millis(300);

pub struct Fetcher {
    pool: Pool,
    stop: CancellationToken,
    job_added: Notify,
    job_ended: Notify,
    /// `None` after a fetch that found jobs.
    backoff: Mutex<Option<Backoff>>,
}

/// The state of a run of empty fetches.
struct Backoff {
    fetch_started: Instant,
    next_wait: Duration,
}

impl Fetcher {
    pub fn new(pool: Pool, stop: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            pool,
            stop,
            job_added: Notify::new(),
            job_ended: Notify::new(),
            backoff: Mutex::default(),
        })
    }

    /// Makes one fetcher serve the whole pool. An empty fetch scans the whole backlog, so if each
    /// worker fetched for itself, that alone would keep Postgres busy.
    pub fn configure(self: &Arc<Self>, options: WorkerOptions) -> WorkerOptions {
        // A race in graphile_worker can leave it waiting on an empty local queue until this TTL.
        let local_queue = LocalQueueConfig::default()
            .with_size(self.pool.workers())
            .with_ttl(POLL_INTERVAL);
        let fetcher = self.clone();
        options
            .poll_interval(POLL_INTERVAL)
            .local_queue(local_queue)
            .on(LocalQueueGetJobsComplete, move |fetch| {
                fetcher.clone().wait_after_fetch(fetch.jobs_count)
            })
            .on(JobComplete, self.job_ended_hook())
            .on(JobFail, self.job_ended_hook())
    }

    /// Receives and sends the notifications that wake fetchers, and passes each that it receives on
    /// to `queue_changed`. Returns only if it loses Postgres.
    pub async fn listen(&self, db: &PgPool, queue_changed: &Notify) -> Result<Infallible> {
        // Postgres notifies us of a new job, but not that a finished job has freed its queue.
        let notify_others = async {
            loop {
                self.job_ended.notified().await;
                _ = jobs::wake_workers(db).await;
            }
        };
        let receive = jobs::listen(db, || {
            self.job_added.notify_one();
            queue_changed.notify_one();
        });
        tokio::select! {
            never = notify_others => never,
            result = receive => result.context("cannot listen for jobs"),
        }
    }

    async fn wait_after_fetch(self: Arc<Self>, jobs_fetched: usize) {
        let mut backoff = self.backoff.lock().await;
        let mut fetch_duration = Duration::ZERO;
        let mut wait = FIRST_WAIT;
        if let Some(previous) = backoff.take() {
            fetch_duration = previous.fetch_started.elapsed();
            wait = previous.next_wait;
        }
        if jobs_fetched > 0 {
            return;
        }

        let notified = timeout(wait, self.job_added.notified());
        let was_notified = matches!(self.stop.run_until_cancelled(notified).await, Some(Ok(())));
        // Most notifications are for comment jobs, and a long comment backlog makes each poll for
        // check jobs expensive, so poll less often.
        if self.pool == Pool::Check {
            sleep(MAX_CHECK_DELAY.min(fetch_duration * 10)).await;
        }
        let next_wait = if was_notified {
            FIRST_WAIT
        } else {
            POLL_INTERVAL.min(wait * 2)
        };
        *backoff = Some(Backoff {
            fetch_started: Instant::now(),
            next_wait,
        });
    }

    fn job_ended_hook<Event>(self: &Arc<Self>) -> impl Fn(Event) -> Ready<()> + Clone + use<Event> {
        let fetcher = self.clone();
        move |_| {
            fetcher.job_ended.notify_one();
            ready(())
        }
    }
}
