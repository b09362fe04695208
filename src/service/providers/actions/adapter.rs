//! The provider interface, as calls to GitHub's API.

use async_trait::async_trait;
use chrono::{DateTime, SubsecRound, TimeDelta, Utc};

use super::convert::{add_jobs, build_of, other_attempt};
use super::logs::Downloader;
use super::paging::Position;
use super::timeouts;
use crate::service::gate::Cleared;
use crate::service::github::actions::{RunAction, RunSearch, WorkflowRun};
use crate::service::github::{self, GitHub, Repo};
use crate::service::model::{Build, BuildEffect, State};
use crate::service::providers::adapter::{Adapter, Listing, LogExtent, OnLine, Page};
use crate::service::providers::error::{Error, Result};

pub(super) const VENDOR: &str = "GitHub";
/// GitHub deletes a run that nobody has approved for this long.
const HELD_RUN_LIFETIME: TimeDelta = TimeDelta::days(30);

pub struct Actions {
    /// `None` in an import that needs no GitHub credentials.
    github: Option<GitHub>,
    downloader: Downloader,
}

impl Actions {
    pub fn new(github: Option<GitHub>) -> anyhow::Result<Self> {
        Ok(Self {
            github,
            downloader: Downloader::new()?,
        })
    }

    fn repo(&self, name: &str) -> Result<Repo> {
        match &self.github {
            Some(github) => Ok(github.repo(name)),
            None => Err(Error::NoCredentials {
                vendor: VENDOR,
                cause: "none are configured".to_owned(),
                cure: "set github.app_id and github.private_key, or github.token",
            }),
        }
    }
}

#[async_trait]
impl Adapter for Actions {
    async fn list(&self, listing: &Listing<'_>, page_token: Option<&str>) -> Result<Page> {
        let repository = &listing.source.project;
        let position = Position::of_token(page_token);
        // A new attempt keeps its run's time of creation, so a commit's runs are listed at any age.
        let since = match listing.commit {
            Some(_) => DateTime::UNIX_EPOCH,
            None => listing.since,
        };
        let search = RunSearch {
            created: &position.range(since),
            commit: listing.commit,
            page: position.page,
        };
        let page = self.repo(repository)?.workflow_runs(&search).await?;
        let runs = page.workflow_runs.iter();
        Ok(Page {
            builds: runs.filter_map(|run| build_of(run, repository)).collect(),
            next_token: position.after(&page).map(|next| next.token()),
        })
    }

    async fn refresh(&self, build: &Build) -> Result<Build> {
        let repo = self.repo(&build.project)?;
        let latest = match repo.workflow_run(&build.external_id).await {
            Err(github::Error::NotFound { .. }) if has_lapsed(build) => {
                return Ok(ended(build.clone(), "Nobody approved this run."));
            }
            result => result?,
        };
        if latest.run_attempt.unwrap_or(1) == build.attempt {
            return Ok(updated(build, &latest));
        }
        let run = repo
            .workflow_run_attempt(&build.external_id, build.attempt)
            .await?;
        let current = updated(build, &run);
        // An approval can start a new attempt, and leave this one held for ever.
        if current.is_awaiting_approval() {
            return Ok(ended(current, "It was approved, and ran as a new attempt."));
        }
        Ok(current)
    }

    async fn add_steps(&self, build: &mut Build) -> Result<()> {
        if !build.state.is_finished() || !build.has_run() {
            return Ok(());
        }
        let repo = self.repo(&build.project)?;
        match repo.workflow_jobs(&build.external_id, build.attempt).await {
            Ok(mut jobs) => {
                if build.state != State::Passed {
                    timeouts::mark(&repo, &mut jobs).await?;
                }
                add_jobs(build, jobs);
            }
            // The result is worth keeping without them.
            Err(error) if error.is_permanent() => {
                tracing::warn!(%error, "cannot list a run's jobs; grant read access to Actions");
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn previous_attempt(&self, build: &Build) -> Option<Build> {
        if build.attempt <= 1 {
            return None;
        }
        Some(other_attempt(build, build.attempt - 1, State::Unknown))
    }

    async fn read_log(
        &self,
        build: &Build,
        max_bytes: usize,
        on_line: &mut OnLine<'_>,
    ) -> Result<LogExtent> {
        let repo = self.repo(&build.project)?;
        self.downloader
            .read_jobs(&repo, build, max_bytes, on_line)
            .await
    }

    async fn carry_out(&self, cleared: &Cleared<BuildEffect<'_>>) -> Result<Option<Build>> {
        let (build, action) = match *cleared.effect() {
            BuildEffect::Retry(build) => (build, RunAction::RerunFailedJobs),
            BuildEffect::Cancel(build) => (build, RunAction::Cancel),
            BuildEffect::Approve { build, .. } => (build, RunAction::Approve),
            // Actions has no triggers to start, and a held run can only be left as it is.
            BuildEffect::Start(_) | BuildEffect::Reject { .. } => return Ok(None),
        };
        let repo = self.repo(&build.project)?;
        let sent = repo.act_on_run(cleared, &build.external_id, action).await;
        match (action, sent) {
            (RunAction::RerunFailedJobs, Ok(())) => Ok(Some(next_attempt(build))),
            // This is the answer for a run that has already ended.
            (RunAction::Cancel, Err(github::Error::Refused { status: 409, .. })) => Ok(None),
            (_, Ok(())) => Ok(None),
            (_, Err(error)) => Err(error.into()),
        }
    }
}

/// `run` is the present state of `build`. Once its pull request is closed, it no longer names that.
fn updated(build: &Build, run: &WorkflowRun) -> Build {
    let Some(mut current) = build_of(run, &build.project) else {
        return build.clone();
    };
    if build.pull_request.is_some() {
        current.pull_request = build.pull_request;
        current.base_branch = build.base_branch.clone();
    }
    current
}

fn has_lapsed(build: &Build) -> bool {
    let is_old = |created_at: DateTime<Utc>| Utc::now() - created_at > HELD_RUN_LIFETIME;
    build.is_awaiting_approval() && build.created_at.is_some_and(is_old)
}

fn ended(held: Build, reason: &str) -> Build {
    Build {
        state: State::Cancelled,
        state_detail: Some(reason.to_owned()),
        finished_at: held.created_at,
        ..held
    }
}

/// GitHub's reply to a rerun is empty. Storing the attempt at once lets the sweep ask about it,
/// even if all its webhooks are lost.
fn next_attempt(build: &Build) -> Build {
    // History orders attempts by this time, so it must be later even if our clock is behind.
    let earliest = build.created_at.map(|time| time + TimeDelta::seconds(1));
    Build {
        created_at: earliest.max(Some(Utc::now().trunc_subsecs(0))),
        ..other_attempt(build, build.attempt + 1, State::Queued)
    }
}

impl From<github::Error> for Error {
    fn from(error: github::Error) -> Self {
        let vendor = VENDOR;
        let refused = |call, status, message| Self::Refused {
            vendor,
            call,
            status,
            message,
        };
        match error {
            github::Error::NotFound { call } => Self::NotFound { vendor, call },
            github::Error::SlowDown { wait } => Self::RateLimited {
                vendor,
                until: Utc::now() + wait,
            },
            github::Error::Locked { call, message } => refused(call, 403, message),
            github::Error::Refused {
                call,
                status,
                message,
            } => refused(call, status, message),
            github::Error::RateLimited { until } => Self::RateLimited { vendor, until },
            github::Error::Transient { call, message }
            | github::Error::Unauthorized { call, message } => Self::Transient {
                vendor,
                call,
                message,
            },
        }
    }
}
