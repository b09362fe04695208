//! When a pool of workers looks for jobs: as soon as one may be there, and otherwise once a second.
//!
//! Left alone, graphile_worker's fetcher repeats an empty fetch in a tight loop, and its own pause
//! misses news that arrives during a fetch. So we hold it in a hook, and listen for ourselves.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use graphile_worker::{JobComplete, JobFail, LocalQueueConfig, LocalQueueGetJobsComplete, WorkerOptions};
use sqlx::PgPool;
use tokio::sync::{Mutex, Notify};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::store::jobs::{self, Pool};

/// Nothing announces that a job has fallen due.
const POLL: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(300);

pub struct Fetcher {
    pool: Pool,
    stop: CancellationToken,
    news: Notify,
    queue_freed: Notify,
    /// When the present fetch began, if it follows an empty one.
    began: Mutex<Option<Instant>>,
}

impl Fetcher {
    pub fn new(pool: Pool, stop: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            pool,
            stop,
            news: Notify::new(),
            queue_freed: Notify::new(),
            began: Mutex::default(),
        })
    }

    /// One fetcher serves the whole pool. A fetch that finds nothing reads the whole backlog, so
    /// workers that each fetched for themselves would keep Postgres busy with that alone.
    pub fn configure(self: &Arc<Self>, options: WorkerOptions) -> WorkerOptions {
        // A race can leave it waiting on an empty cache, until this time is up.
        let cache = LocalQueueConfig::default().with_size(self.pool.workers()).with_ttl(POLL);
        let this = self.clone();
        options
            .poll_interval(POLL)
            .local_queue(cache)
            .on(LocalQueueGetJobsComplete, move |fetch| this.clone().rest(fetch.jobs_count))
            .on(JobComplete, self.on_end())
            .on(JobFail, self.on_end())
    }

    /// Returns only when it can no longer listen.
    pub async fn keep_moving(&self, db: &PgPool) -> Result<Infallible> {
        // Postgres announces a new job, but not a serial queue that has come free.
        let announce = async {
            loop {
                self.queue_freed.notified().await;
                let _ = jobs::wake_workers(db).await;
            }
        };
        tokio::select! {
            never = announce => never,
            lost = jobs::listen(db, || self.news.notify_one()) => lost.context("cannot listen for jobs"),
        }
    }

    async fn rest(self: Arc<Self>, fetched: usize) {
        let mut began = self.began.lock().await;
        let cost = began.take().map(|began| began.elapsed());
        if fetched > 0 {
            return;
        }
        // Most news is of comments, whose backlog makes each look for checks dear.
        if let Some(cost) = cost.filter(|_| self.pool == Pool::Check) {
            sleep(LONGEST_PAUSE.min(cost * 20)).await;
        }
        self.stop.run_until_cancelled(timeout(POLL, self.news.notified())).await;
        *began = Some(Instant::now());
    }

    fn on_end<Event>(self: &Arc<Self>) -> impl Fn(Event) -> Ready<()> + Clone + use<Event> {
        let this = self.clone();
        move |_| {
            this.queue_freed.notify_one();
            ready(())
        }
    }
}
