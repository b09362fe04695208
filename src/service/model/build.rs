//! A build, in our own terms. Each provider's adapter makes these from the provider's JSON.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::build_source::{BuildSource, GLOBAL_LOCATION, Provider};
use super::build_state::State;
use super::ids::{BuildId, CommitSha, PullRequestNumber};

/// One attempt at building one commit. A pull request controls much of its text.
///
/// Its JSON is stored, in `builds.details` and in waiting jobs. So never rename a field, and give
/// a new one a default.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Build {
    /// Unique among all providers and attempts.
    pub id: BuildId,
    pub provider: Provider,
    /// What the provider calls it. Where the provider reruns a build in place, all attempts share
    /// this.
    pub external_id: String,
    /// Counts from 1. It stays 1 where the provider makes a new build for each retry.
    pub attempt: u32,
    /// See [`BuildSource::project`].
    pub project: String,
    pub location: Option<String>,

    pub state: State,
    /// The provider's remark on the state.
    pub state_detail: Option<String>,
    /// The provider's account of a failure.
    pub failure_detail: Option<String>,
    /// The index of the step that the provider's account blames.
    pub reported_failed_step: Option<usize>,
    pub approval: Approval,

    pub event: BuildEvent,
    pub trigger_id: Option<String>,
    /// History is kept by this name, so two providers of one repository must not use the same one.
    pub trigger_name: Option<String>,
    /// `OWNER/NAME`.
    pub repository: Option<String>,
    /// The repository without its owner, which is all that some builds say.
    pub repository_short_name: Option<String>,
    /// A build for a pull request may lack the number. It is then found by the commit.
    pub pull_request: Option<PullRequestNumber>,
    pub commit: Option<CommitSha>,
    /// Where the provider tells that the branch is in a fork, this is `OWNER:BRANCH`.
    pub branch: Option<String>,
    pub base_branch: Option<String>,
    /// The build that started this one.
    pub parent: Option<BuildId>,
    /// The Kubernetes cluster that it tests on.
    pub cluster: Option<String>,

    pub created_at: Option<DateTime<Utc>>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,

    #[serde(default)]
    pub steps: Vec<Step>,
    /// The names of the images that it pushed.
    #[serde(default)]
    pub images: Vec<String>,
    /// The values that it was started with, which templates read as `build.substitutions`.
    #[serde(default)]
    pub variables: BTreeMap<String, String>,

    /// The provider's page for the build.
    pub log_url: Option<String>,
    pub log_download_url: Option<String>,
    /// Where the log is kept, in a form that only the provider's adapter reads.
    pub log_key: Option<String>,
}

/// What set a build off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BuildEvent {
    PullRequest,
    Tag,
    /// A push to a branch, a person, or something that the provider does not tell.
    Other,
}

/// Whether a build that needs somebody's approval has got it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    NotRequired,
    Granted,
    /// It is still waiting, or it was rejected.
    NotGranted,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Step {
    /// The name that its author gave it.
    pub name: Option<String>,
    /// What it runs, such as a container image.
    pub runs: String,
    pub state: State,
    pub exit_code: Option<i32>,
    /// Whether the build goes on after this step's failure.
    pub may_fail: bool,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    /// What the provider calls it, where each step has a log of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub external_id: Option<String>,
    /// Where a step is made of smaller ones, as a workflow's job is: the first of them that failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_part: Option<Box<Step>>,
}

/// One line of a build's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogLine<'a> {
    /// The index of the step that printed it, if the log tells.
    pub step: Option<usize>,
    pub text: &'a str,
}

impl Build {
    /// A first attempt, of which nothing more is known.
    pub fn new(provider: Provider, id: &str, state: State) -> Self {
        Self {
            id: BuildId::from(id),
            provider,
            external_id: id.to_owned(),
            attempt: 1,
            project: String::new(),
            location: None,
            state,
            state_detail: None,
            failure_detail: None,
            reported_failed_step: None,
            approval: Approval::NotRequired,
            event: BuildEvent::Other,
            trigger_id: None,
            trigger_name: None,
            repository: None,
            repository_short_name: None,
            pull_request: None,
            commit: None,
            branch: None,
            base_branch: None,
            parent: None,
            cluster: None,
            created_at: None,
            started_at: None,
            finished_at: None,
            steps: Vec::new(),
            images: Vec::new(),
            variables: BTreeMap::new(),
            log_url: None,
            log_download_url: None,
            log_key: None,
        }
    }

    pub fn source(&self) -> BuildSource {
        BuildSource {
            provider: self.provider,
            project: self.project.clone(),
            location: self.location.as_deref().unwrap_or(GLOBAL_LOCATION).into(),
        }
    }

    /// Its commit, if that is a hash. A build may give any text, and this is passed to git.
    pub fn commit_hash(&self) -> Option<&str> {
        let commit: &str = self.commit.as_deref()?;
        let is_hexadecimal = commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_hexadecimal && (4..=64).contains(&commit.len())).then_some(commit)
    }

    /// The trigger's name, or else its id. It is empty for a build that no trigger started.
    pub fn trigger(&self) -> &str {
        match (&self.trigger_name, &self.trigger_id) {
            (Some(name), _) => name,
            (None, Some(id)) => id,
            (None, None) => "",
        }
    }

    /// Whether a pull request set it off. A branch's build can share its commit with a pull
    /// request, which anyone can open, and must not be started or stopped on that one's behalf.
    pub fn is_for_pull_request(&self) -> bool {
        self.event == BuildEvent::PullRequest
    }

    /// Whether it is waiting or running.
    pub fn is_active(&self) -> bool {
        !self.state.is_finished() && self.finished_at.is_none()
    }

    pub fn is_awaiting_approval(&self) -> bool {
        self.state == State::AwaitingApproval
    }

    /// Whether the build's code has run, which shows that somebody allowed it to.
    pub fn has_run(&self) -> bool {
        if self.approval == Approval::NotGranted || self.state == State::Expired {
            return false;
        }
        let has_ended = |step: &Step| matches!(step.state, State::Passed | State::Failed);
        self.started_at.is_some() || self.steps.iter().any(has_ended)
    }

    /// Whether it ended without running and without failing, as when a workflow's conditions do
    /// not hold.
    pub fn was_skipped(&self) -> bool {
        self.state == State::Cancelled && !self.has_run()
    }

    pub fn duration(&self) -> Option<TimeDelta> {
        Some(self.finished_at? - self.started_at?)
    }
}

impl Step {
    pub fn failed_part_name(&self) -> Option<&str> {
        self.failed_part.as_ref()?.name.as_deref()
    }

    pub fn duration(&self) -> Option<TimeDelta> {
        Some(self.finished_at? - self.started_at?)
    }
}
