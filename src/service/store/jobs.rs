//! The job queue: graphile_worker's tables, and what we put in them.

use std::convert::Infallible;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::postgres::PgListener;
use sqlx::{PgExecutor, PgPool};

use crate::service::model::ids::{BuildId, CommitSha, DeliveryId, PullRequestNumber, RepositoryId};

/// Where the queue announces new jobs.
const CHANNEL: &str = "jobs:insert";

/// What a job does. Waiting jobs outlive an upgrade, so this JSON is a stored format.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Work {
    /// Acts on the job's `delivery`.
    Delivery,
    /// Comments on a finished build.
    AnnounceBuild {
        build: BuildId,
        pull_request: PullRequestNumber,
    },
    /// Acts on a `cloud_build::Build` that was found by asking.
    RecordBuild {
        build: serde_json::Value,
    },
    ExplainBuild {
        build: BuildId,
        attempt: usize,
    },
    RetryFlake {
        build: BuildId,
        pull_request: PullRequestNumber,
    },
    BuildPush {
        pull_request: PullRequestNumber,
        commit: CommitSha,
        pusher: String,
    },
    ApproveBuilds {
        pull_request: PullRequestNumber,
    },
    CancelSuperseded {
        pull_request: PullRequestNumber,
    },
    ReportMissingBuild {
        pull_request: PullRequestNumber,
        commit: CommitSha,
        author: String,
    },
    CheckPullRequest {
        pull_request: PullRequestNumber,
        request: String,
    },
    CheckBranch {
        branch: String,
    },
    ReviewPullRequest {
        pull_request: PullRequestNumber,
    },
    /// Reviews the pull requests to a branch whose OWNERS may have changed.
    ReviewBranch {
        branch: String,
    },
}

impl Work {
    /// Its `kind`, for logs. Its fields can hold a build's substitutions, and so secrets.
    pub fn kind(&self) -> String {
        let json = serde_json::to_value(self).unwrap_or_default();
        json["kind"].as_str().unwrap_or_default().to_owned()
    }
}

/// Within a repository, the jobs of one lane run one at a time.
///
/// It is stored as the pull request's number, or as 0 for the repository's own lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "i64", into = "i64")]
pub enum Lane {
    /// For work that is not about a pull request.
    Repository,
    PullRequest(PullRequestNumber),
}

impl Lane {
    pub fn pull_request(self) -> Option<PullRequestNumber> {
        match self {
            Self::Repository => None,
            Self::PullRequest(number) => Some(number),
        }
    }
}

impl From<PullRequestNumber> for Lane {
    fn from(number: PullRequestNumber) -> Self {
        Self::PullRequest(number)
    }
}

impl From<Option<PullRequestNumber>> for Lane {
    fn from(number: Option<PullRequestNumber>) -> Self {
        number.map_or(Self::Repository, Self::PullRequest)
    }
}

impl From<i64> for Lane {
    fn from(stored: i64) -> Self {
        if stored > 0 {
            Self::PullRequest(PullRequestNumber(stored))
        } else {
            Self::Repository
        }
    }
}

impl From<Lane> for i64 {
    fn from(lane: Lane) -> Self {
        match lane {
            Lane::Repository => 0,
            Lane::PullRequest(number) => number.0,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub repository: RepositoryId,
    pub lane: Lane,
    /// The delivery that led to this job, by its external id.
    pub delivery: Option<DeliveryId>,
    pub work: Work,
}

/// A set of workers. Slow checks have their own, so that they never hold up a comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    Comments,
    Check,
}

impl Pool {
    pub const fn task(self) -> &'static str {
        match self {
            Self::Comments => "talk",
            Self::Check => "check",
        }
    }

    /// Each repository gets this many serial queues. Being fixed, they need no pruning.
    const fn queues(self) -> i64 {
        match self {
            Self::Comments => 6,
            Self::Check => 2,
        }
    }

    /// More than one repository can occupy, so that a busy one cannot starve another.
    pub const fn workers(self) -> usize {
        self.queues() as usize * 3 / 2
    }
}

impl Job {
    pub fn pool(&self) -> Pool {
        match self.work {
            Work::CheckPullRequest { .. }
            | Work::CheckBranch { .. }
            | Work::ExplainBuild { .. } => Pool::Check,
            _ => Pool::Comments,
        }
    }

    pub(super) fn queue(&self) -> String {
        let pool = self.pool();
        format!(
            "{}:{}:{}",
            pool.task(),
            self.repository,
            i64::from(self.lane).rem_euclid(pool.queues())
        )
    }
}

pub(super) async fn migrate(pool: PgPool) -> Result<()> {
    let options = graphile_worker::WorkerOptions::default()
        .pg_pool(pool.clone())
        .listen_os_shutdown_signals(false);
    options
        .init()
        .await
        .context("cannot set up the job queue")?;
    pool.close().await;
    Ok(())
}

/// Adds `job`, to run at `at` or at once.
pub async fn enqueue(db: impl PgExecutor<'_>, job: &Job, at: Option<DateTime<Utc>>) -> Result<()> {
    sqlx::query("select from graphile_worker.add_job($1, $2::json, $3, $4)")
        .bind(job.pool().task())
        .bind(super::json(job)?)
        .bind(job.queue())
        .bind(at)
        .execute(db)
        .await?;
    Ok(())
}

/// Makes the workers of every replica look for jobs, as adding one does.
pub async fn wake_workers(db: &PgPool) -> Result<()> {
    sqlx::query(r#"select pg_notify($1, '{"count":1}')"#)
        .bind(CHANNEL)
        .execute(db)
        .await?;
    Ok(())
}

/// Calls `heard` whenever a job may have been added, until the connection is lost. It has one of its
/// own, and takes none of `db`'s.
pub async fn listen(db: &PgPool, heard: impl Fn()) -> Result<Infallible> {
    let mut listener = PgListener::connect_with(&super::pool(&db.connect_options())).await?;
    // It would try in a tight loop while a socket's file is gone.
    listener.eager_reconnect(false);
    listener.listen(CHANNEL).await?;
    loop {
        heard();
        listener
            .try_recv()
            .await?
            .context("Postgres closed the connection")?;
    }
}

#[derive(sqlx::FromRow)]
pub struct Backlog {
    pub due: i64,
    /// How long the oldest due job has waited.
    pub wait_seconds: i64,
    pub failing: i64,
}

pub async fn backlog(db: &PgPool, pool: Pool) -> Result<Backlog> {
    Ok(sqlx::query_as(
        "select count(*) filter (where is_due) as due,
                coalesce(extract(epoch from now() - min(run_at) filter (where is_due)), 0)::bigint as wait_seconds,
                count(last_error) as failing
         from (select *, run_at <= now() and locked_at is null and attempts < max_attempts as is_due
               from graphile_worker.jobs where task_identifier = $1) as jobs",
    )
    .bind(pool.task())
    .fetch_one(db)
    .await?)
}

/// Deletes the jobs that used up their attempts more than `days` ago, and the deliveries that they
/// never dealt with.
pub async fn delete_abandoned(db: &PgPool, days: u16) -> Result<()> {
    let query = sqlx::query(
        "with deleted as (
             select payload from graphile_worker.complete_jobs(array(
                 select id from graphile_worker.jobs
                 where attempts >= max_attempts and run_at < now() - make_interval(days => $1))))
         delete from deliveries
         where source in ('github', 'cloud_build') and processed_at is null
           and external_id = any(array(select payload ->> 'delivery' from deleted where payload #>> '{work,kind}' = 'delivery'))",
    );
    query.bind(i32::from(days)).execute(db).await?;
    Ok(())
}

/// Frees the jobs of all workers, without waiting for their silence. Only for a database that no
/// other replica can be using.
pub async fn release_all(db: &PgPool) -> Result<()> {
    sqlx::query(
        "select graphile_worker.force_unlock_workers(array(
             select distinct locked_by from graphile_worker.jobs where locked_by is not null))",
    )
    .execute(db)
    .await?;
    Ok(())
}
