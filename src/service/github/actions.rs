//! The workflows, runs and jobs of GitHub Actions.

use chrono::{DateTime, Utc};
use serde::Deserialize;
use url::Url;

use super::error::{Error, Result};
use super::pulls::PullRequest;
use super::repo::{Repo, Repository};
use super::text::{escape, nullable};
use super::transport::Request;
use crate::service::model::ids::CommitSha;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Workflow {
    /// Such as `.github/workflows/ci.yml`.
    pub path: String,
    /// `active`, or the reason why it is disabled.
    pub state: String,
}

/// One attempt of a workflow run. A list or a webhook has the latest attempt.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct WorkflowRun {
    pub id: i64,
    pub run_attempt: Option<u32>,
    #[serde(deserialize_with = "nullable")]
    pub name: String,
    pub path: String,
    /// What set it off, such as `push`.
    pub event: String,
    #[serde(flatten)]
    pub progress: Progress,
    pub head_sha: CommitSha,
    pub head_branch: Option<String>,
    /// `None` once a fork is deleted.
    pub head_repository: Option<Repository>,
    pub repository: Repository,
    /// The open pull requests from a branch of this name, in any repository. It leaves out those
    /// from forks.
    #[serde(deserialize_with = "nullable")]
    pub pull_requests: Vec<Option<PullRequest>>,
    pub html_url: Option<String>,
    /// When the first attempt was created.
    pub created_at: Option<DateTime<Utc>>,
    /// When this attempt was created.
    pub run_started_at: Option<DateTime<Utc>>,
    pub updated_at: Option<DateTime<Utc>>,
}

/// How far a run, a job or a step has come.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Progress {
    #[serde(deserialize_with = "nullable")]
    pub status: String,
    /// Empty until the status is `completed`.
    #[serde(deserialize_with = "nullable")]
    pub conclusion: String,
}

/// A job, or one of its steps. A step has no id and no steps.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Job {
    pub id: Option<i64>,
    pub name: String,
    #[serde(flatten)]
    pub progress: Progress,
    pub started_at: Option<DateTime<Utc>>,
    pub completed_at: Option<DateTime<Utc>>,
    #[serde(deserialize_with = "nullable")]
    pub steps: Vec<Job>,
}

/// A remark of the runner's, or of a step's, on a job.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct JobAnnotation {
    #[serde(deserialize_with = "nullable")]
    pub message: String,
}

/// The newest runs that match a search.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RunPage {
    /// How many runs match, on all pages.
    pub total_count: usize,
    pub workflow_runs: Vec<WorkflowRun>,
}

pub struct RunSearch<'a> {
    /// A range of times in GitHub's search syntax, such as `>=TIME` or `TIME..TIME`.
    pub created: &'a str,
    pub commit: Option<&'a CommitSha>,
    /// Counts from 1.
    pub page: usize,
}

/// A change to a run.
#[derive(Clone, Copy)]
pub enum RunAction {
    /// Starts a new attempt, with the jobs that failed and those that depend on them.
    RerunFailedJobs,
    Cancel,
    /// Lets a fork's held run begin.
    Approve,
}

impl Repo {
    pub async fn workflows(&self) -> Result<Vec<Workflow>> {
        self.list("actions/workflows").await
    }

    pub async fn workflow_runs(&self, search: &RunSearch<'_>) -> Result<RunPage> {
        let (created, page) = (escape(search.created), search.page);
        let mut path = format!("actions/runs?created={created}&per_page=100&page={page}");
        if let Some(commit) = search.commit {
            path += &format!("&head_sha={}", escape(commit));
        }
        self.get(&path).await
    }

    /// The run's latest attempt.
    pub async fn workflow_run(&self, run: &str) -> Result<WorkflowRun> {
        self.get(&format!("actions/runs/{run}")).await
    }

    pub async fn workflow_run_attempt(&self, run: &str, attempt: u32) -> Result<WorkflowRun> {
        self.get(&format!("actions/runs/{run}/attempts/{attempt}"))
            .await
    }

    pub async fn workflow_jobs(&self, run: &str, attempt: u32) -> Result<Vec<Job>> {
        self.list(&format!("actions/runs/{run}/attempts/{attempt}/jobs"))
            .await
    }

    /// A job is also a check run, with the same id.
    pub async fn job_annotations(&self, job: i64) -> Result<Vec<JobAnnotation>> {
        self.list(&format!("check-runs/{job}/annotations")).await
    }

    /// A link to the job's log, which lasts for a minute. It is on another host and carries its own
    /// signature, so it must be fetched without our token, and must not be logged.
    pub async fn job_log_link(&self, job: &str) -> Result<Url> {
        let path = self.path(&format!("actions/jobs/{job}/logs"));
        let request = Request::download(self.github.url(&path));
        let response = self.github.send(self.caller(), &request).await?;
        let location = response.headers().get(http::header::LOCATION);
        let link = location.and_then(|location| request.url().join(location.to_str().ok()?).ok());
        link.ok_or_else(|| Error::transient(&request, anyhow::anyhow!("the reply has no link")))
    }

    /// The pull requests, open or closed, from the branch `OWNER:BRANCH`. The newest is first.
    pub async fn pull_requests_from(&self, head: &str) -> Result<Vec<PullRequest>> {
        // One page is enough, and a fork's `main` can have had very many.
        self.get(&format!("pulls?state=all&head={}", escape(head)))
            .await
    }
}
