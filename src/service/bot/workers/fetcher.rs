//! When a pool of workers looks for jobs: as soon as one may be there, and otherwise once a second.
//!
//! Left alone, graphile_worker's fetcher repeats an empty fetch in a tight loop, and its own pause
//! misses news that arrives during a fetch. So we hold it in a hook, and listen for ourselves.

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

/// Nothing announces that a job has fallen due.
const POLL: Duration = Duration::from_secs(1);
/// A fetch locks every free queue for a moment, and another pool's or replica's then skips them. So
/// an empty fetch is repeated after this long, and after twice as long each time, up to [`POLL`].
const FIRST_WAIT: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(300);

pub struct Fetcher {
    pool: Pool,
    stop: CancellationToken,
    news: Notify,
    queue_freed: Notify,
    /// `None` after a fetch that found jobs.
    lull: Mutex<Option<Lull>>,
}

/// A run of empty fetches.
struct Lull {
    fetch_began: Instant,
    next_wait: Duration,
}

impl Fetcher {
    pub fn new(pool: Pool, stop: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            pool,
            stop,
            news: Notify::new(),
            queue_freed: Notify::new(),
            lull: Mutex::default(),
        })
    }

    /// One fetcher serves the whole pool. A fetch that finds nothing reads the whole backlog, so
    /// workers that each fetched for themselves would keep Postgres busy with that alone.
    pub fn configure(self: &Arc<Self>, options: WorkerOptions) -> WorkerOptions {
        // A race can leave it waiting on an empty cache, until this time is up.
        let cache = LocalQueueConfig::default()
            .with_size(self.pool.workers())
            .with_ttl(POLL);
        let this = self.clone();
        options
            .poll_interval(POLL)
            .local_queue(cache)
            .on(LocalQueueGetJobsComplete, move |fetch| {
                this.clone().rest(fetch.jobs_count)
            })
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
        let mut lull = self.lull.lock().await;
        let (cost, wait) = (lull.take()).map_or((Duration::ZERO, FIRST_WAIT), |lull| {
            (lull.fetch_began.elapsed(), lull.next_wait)
        });
        if fetched > 0 {
            return;
        }
        let heard = self
            .stop
            .run_until_cancelled(timeout(wait, self.news.notified()))
            .await;
        // Most news is of comments. They go first, and their backlog makes each look for checks dear.
        if self.pool == Pool::Check {
            sleep(LONGEST_PAUSE.min(cost * 10)).await;
        }
        let next_wait = if matches!(heard, Some(Ok(()))) {
            FIRST_WAIT
        } else {
            POLL.min(wait * 2)
        };
        *lull = Some(Lull {
            fetch_began: Instant::now(),
            next_wait,
        });
    }

    fn on_end<Event>(self: &Arc<Self>) -> impl Fn(Event) -> Ready<()> + Clone + use<Event> {
        let this = self.clone();
        move |_| {
            this.queue_freed.notify_one();
            ready(())
        }
    }
}
