//! The job queue: graphile_worker's tables, and what we put in them.

use std::convert::Infallible;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::postgres::PgListener;
use sqlx::{PgExecutor, PgPool};

use crate::service::model::Build;
use crate::service::model::ids::{BuildId, CommitSha, DeliveryId, PullRequestNumber, RepositoryId};

/// The Postgres channel on which graphile_worker announces new jobs.
const CHANNEL: &str = "jobs:insert";

/// What a job does. Waiting jobs outlive an upgrade, so this JSON is a stored format.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Work {
    /// Processes the webhook or message that the job's `delivery` names.
    Delivery,
    /// Comments on a finished build.
    AnnounceBuild {
        build: BuildId,
        pull_request: PullRequestNumber,
    },
    /// Acts on a build that was found by asking its provider.
    RecordDiscoveredBuild {
        build: Box<Build>,
    },
    /// The same, with Cloud Build's own JSON. Only release 0.1.0 added these.
    RecordBuild {
        build: serde_json::Value,
    },
    ExplainBuild {
        build: BuildId,
        attempt: usize,
    },
    /// Works out how to install a passing build.
    PrepareInstall {
        build: BuildId,
        attempt: usize,
    },
    /// Renders a commit's packages, so that its builds' comments need not wait for that.
    DeriveRecipes {
        commit: CommitSha,
    },
    RetryFlake {
        build: BuildId,
        pull_request: PullRequestNumber,
    },
    /// Updates the comment about the head's workflow runs.
    SummarizeRuns {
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
        #[serde(default)]
        publishing: Publishing,
    },
    CheckMergeGroup {
        commit: CommitSha,
        request: String,
    },
    /// Updates the check of a commit that a pull request or a merge group has left.
    RefreshCheck {
        commit: CommitSha,
    },
    /// Makes up for a pull request's lost webhooks.
    CatchUp {
        pull_request: PullRequestNumber,
    },
    CheckBranch {
        branch: String,
    },
    ReviewPullRequest {
        pull_request: PullRequestNumber,
        #[serde(default)]
        publishing: Publishing,
    },
    ReviewMergeGroups,
    /// Reviews the pull requests to a branch whose OWNERS may have changed.
    ReviewBranch {
        branch: String,
    },
}

/// How much of a check or a review appears on the pull request.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Publishing {
    #[default]
    Everything,
    /// The check run or the status, and no comment or label. This notifies nobody.
    VerdictOnly,
}

impl Work {
    /// The variant's name, for logs. Never log the fields: a build's substitutions can hold secrets.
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
    /// The delivery that caused this job, directly or through other jobs.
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
    /// The pool's name in stored jobs and in metrics, so it must not change.
    pub const fn task(self) -> &'static str {
        match self {
            Self::Comments => "talk",
            Self::Check => "check",
        }
    }

    /// Each repository has this many serial queues, which its lanes share. The number is fixed so
    /// that queues do not pile up.
    const fn queues(self) -> i64 {
        match self {
            Self::Comments => 6,
            Self::Check => 2,
        }
    }

    /// Which of a repository's queues takes the lane's jobs, counting from 0.
    pub fn queue_of(self, lane: Lane) -> i64 {
        i64::from(lane).rem_euclid(self.queues())
    }

    /// There are more workers than one repository has queues, so a busy repository cannot starve
    /// the others.
    pub const fn workers(self) -> usize {
        self.queues() as usize * 3 / 2
    }
}

impl Job {
    pub fn pool(&self) -> Pool {
        match self.work {
            Work::CheckPullRequest { .. }
            | Work::CheckMergeGroup { .. }
            | Work::RefreshCheck { .. }
            | Work::CheckBranch { .. }
            | Work::PrepareInstall { .. }
            | Work::DeriveRecipes { .. }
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
            pool.queue_of(self.lane)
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

/// Adds `job` to the queue. It runs at the time `at`, or at once if that is `None`.
pub async fn enqueue(db: impl PgExecutor<'_>, job: &Job, at: Option<DateTime<Utc>>) -> Result<()> {
    sqlx::query!(
        "select from graphile_worker.add_job($1, $2::jsonb::json, $3, $4)",
        job.pool().task(),
        super::to_jsonb(job)?,
        job.queue(),
        at,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Makes the workers of every replica poll for jobs.
pub async fn wake_workers(db: &PgPool) -> Result<()> {
    sqlx::query!(r#"select pg_notify($1, '{"count":1}')"#, CHANNEL)
        .execute(db)
        .await?;
    Ok(())
}

/// Calls `on_notification` whenever a job may have been added. Returns only when the connection is
/// lost. It opens a connection of its own, so it does not occupy one of the pool's.
pub async fn listen(db: &PgPool, on_notification: impl Fn()) -> Result<Infallible> {
    let mut listener = PgListener::connect_with(&super::pool(&db.connect_options())).await?;
    // While the server's Unix socket is missing, sqlx would reconnect in a tight loop.
    listener.eager_reconnect(false);
    listener.listen(CHANNEL).await?;
    loop {
        on_notification();
        listener
            .try_recv()
            .await?
            .context("Postgres closed the connection")?;
    }
}

/// The state of one pool's part of the queue.
pub struct Backlog {
    /// How many jobs are ready to run and waiting for a worker.
    pub due: i64,
    /// How long the oldest of them has waited.
    pub wait_seconds: i64,
    /// How many jobs have failed at least once.
    pub failing: i64,
}

pub async fn backlog(db: &PgPool, pool: Pool) -> Result<Backlog> {
    let query = sqlx::query_as!(
        Backlog,
        r#"select count(*) filter (where is_due) as "due!",
                  coalesce(extract(epoch from now() - min(run_at) filter (where is_due)), 0)::bigint
                      as "wait_seconds!",
                  count(last_error) as "failing!"
           from (select run_at, last_error,
                        run_at <= now() and locked_at is null and attempts < max_attempts as is_due
                 from graphile_worker.jobs where task_identifier = $1
                 union all
                 select run_at, null, true from overflow_jobs where task = $1) as jobs"#,
        pool.task(),
    );
    Ok(query.fetch_one(db).await?)
}

/// Deletes the jobs that used up their attempts more than `days` ago, along with the deliveries
/// that they failed to process.
pub async fn delete_abandoned(db: &PgPool, days: u16) -> Result<()> {
    sqlx::query!(
        "with deleted as (
             select payload from graphile_worker.complete_jobs(array(
                 select id from graphile_worker.jobs
                 where attempts >= max_attempts and run_at < now() - make_interval(days => $1))))
         delete from deliveries
         where source in ('github', 'cloud_build') and processed_at is null
           and external_id = any(array(
               select payload ->> 'delivery' from deleted where payload #>> '{work,kind}' = 'delivery'))",
        i32::from(days),
    ).execute(db).await?;
    Ok(())
}

/// Unlocks every job at once, without waiting for its worker's heartbeat to time out. Call this only
/// for a database that no other replica can be using.
pub async fn release_all(db: &PgPool) -> Result<()> {
    sqlx::query!(
        "select graphile_worker.force_unlock_workers(array(
             select distinct locked_by from graphile_worker.jobs where locked_by is not null))",
    )
    .execute(db)
    .await?;
    Ok(())
}
