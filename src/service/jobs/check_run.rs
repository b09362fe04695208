//! Writes a commit's RBAC check on GitHub: as a check run, or with a token as a commit status.
//!
//! Each run is created once, however often its job is repeated. It is recorded with an id of our
//! own before it is sent. If we never learn how the call ended, we look for that id on GitHub.

use std::time::Duration;

use anyhow::Result;

use crate::service::bot::Context;
use crate::service::gate::Decision;
use crate::service::model::effect::{
    Annotation, CheckRun, CommitStatus, Conclusion, ExistingRun, GitHubEffect, StatusState,
};
use crate::service::model::ids::{CheckId, CheckRunId, CommitSha};
use crate::service::secret;
use crate::service::store::check_runs::{self, Lock, Shown, StoredRun};

/// Branch protection rules refer to this name, so it must never change.
pub const CHECK_NAME: &str = "bowsprit/rbac";
/// How long a write that seemed to fail gets to appear in GitHub's list.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// What a commit's check should say.
#[derive(Default)]
pub struct Content {
    /// The check whose verdict this is.
    pub check: Option<CheckId>,
    /// The part of the title that does not come from that check.
    pub note: String,
    /// `None` while it is pending.
    pub conclusion: Option<Conclusion>,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Annotation>,
    pub details_url: Option<String>,
}

/// A commit's check, which no other job can write while this exists.
pub struct LockedCheck<'a> {
    context: &'a Context<'a>,
    commit: &'a CommitSha,
    stored: Option<StoredRun>,
    _lock: Lock,
}

impl<'a> LockedCheck<'a> {
    pub async fn new(context: &'a Context<'a>, commit: &'a CommitSha) -> Result<Self> {
        let (db, repository) = (context.db, context.repository.id);
        let lock = check_runs::lock(db, repository, commit).await?;
        Ok(Self {
            context,
            commit,
            stored: check_runs::get(db, repository, commit).await?,
            _lock: lock,
        })
    }

    pub fn is_pending(&self) -> bool {
        self.stored.as_ref().is_some_and(|run| !run.shown.complete)
    }

    /// Makes the check say `content`, unless it already does.
    pub async fn show(&self, content: Content) -> Result<()> {
        let shown = Shown {
            check: content.check,
            note: content.note.clone(),
            complete: content.conclusion.is_some(),
        };
        let mut external_id = secret::random()?;
        let mut existing = None;
        if let Some(stored) = &self.stored {
            if stored.confirmed && stored.shown == shown {
                return Ok(());
            }
            existing = self.run_to_update(stored, &shown).await?;
            if existing.is_some() {
                external_id.clone_from(&stored.external_id);
            }
        }

        let mut record = StoredRun {
            external_id,
            github_id: None,
            shown,
            confirmed: false,
        };
        self.save(&record).await?;
        // Only an App can create check runs.
        if self.context.bot.github.is_app() {
            record.github_id = self.send_run(content, &record, existing).await?;
        } else {
            self.send_status(content).await?;
        }
        record.confirmed = true;
        self.save(&record).await
    }

    async fn save(&self, record: &StoredRun) -> Result<()> {
        let context = self.context;
        check_runs::save(context.db, context.repository.id, self.commit, record).await
    }

    /// The run on GitHub that can be made to say `wanted`. A completed run cannot be reopened, and
    /// its annotations cannot be removed, so then it takes a new one.
    async fn run_to_update(
        &self,
        stored: &StoredRun,
        wanted: &Shown,
    ) -> Result<Option<ExistingRun>> {
        if stored.confirmed {
            if stored.shown.complete {
                return Ok(None);
            }
            let pending_run = |id| ExistingRun { id, annotations: 0 };
            return Ok(stored.github_id.map(pending_run));
        }
        if !self.context.bot.github.is_app() {
            return Ok(None);
        }

        tokio::time::sleep(SETTLING_TIME).await;
        let github = &self.context.github;
        let runs = match github.check_runs(self.commit, CHECK_NAME).await {
            // We will never get the list, and a second run is better than no verdict.
            Err(error) if error.is_permanent() => return Ok(None),
            result => result?,
        };
        for run in runs {
            let is_usable = !run.is_complete() || stored.shown == *wanted;
            if run.external_id == stored.external_id && is_usable {
                return Ok(Some(ExistingRun {
                    id: run.id,
                    annotations: run.output.annotations_count,
                }));
            }
        }
        Ok(None)
    }

    /// Returns the run's id, or `None` in shadow mode.
    async fn send_run(
        &self,
        content: Content,
        record: &StoredRun,
        existing: Option<ExistingRun>,
    ) -> Result<Option<CheckRunId>> {
        let run = CheckRun {
            name: CHECK_NAME.to_owned(),
            commit: self.commit.clone(),
            external_id: record.external_id.clone(),
            existing,
            conclusion: content.conclusion,
            title: content.title,
            summary: content.summary,
            annotations: content.annotations,
            details_url: content.details_url,
        };
        match self.context.submit(run).await? {
            Decision::Send(cleared) => {
                Ok(Some(self.context.github.write_check_run(cleared).await?))
            }
            Decision::Withheld(_) => Ok(None),
        }
    }

    async fn send_status(&self, content: Content) -> Result<()> {
        let state = match content.conclusion {
            Some(Conclusion::Success | Conclusion::Neutral) => StatusState::Success,
            Some(Conclusion::Failure) => StatusState::Failure,
            Some(Conclusion::Cancelled) | None => StatusState::Pending,
        };
        let status = CommitStatus {
            name: CHECK_NAME.to_owned(),
            commit: self.commit.clone(),
            state,
            description: content.title,
            target_url: content.details_url,
        };
        self.context.write(GitHubEffect::SetStatus(status)).await
    }
}
