//! Pull requests, their files and their reviews.

use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::error::Result;
use super::labels::Label;
use super::repo::Repo;
use super::repo::Repository;
use super::text::{escape, nullable};
use super::users::User;
use crate::service::model::ids::{CommitSha, GitHubReviewId, PullRequestNumber};

/// GitHub lists no more of a pull request's files than this.
const MAX_FILES: usize = 3000;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PullRequest {
    pub number: PullRequestNumber,
    pub state: String,
    pub title: String,
    #[serde(deserialize_with = "nullable")]
    pub body: String,
    #[serde(deserialize_with = "nullable")]
    pub user: User,
    pub head: Branch,
    pub base: Branch,
    pub labels: Vec<Label>,
    pub created_at: Option<DateTime<Utc>>,
    pub updated_at: Option<DateTime<Utc>>,
    pub merged_at: Option<DateTime<Utc>>,
    pub closed_at: Option<DateTime<Utc>>,
    /// Until the pull request is merged, this is only a trial merge.
    pub merge_commit_sha: Option<CommitSha>,
    /// GitHub leaves this out when it lists pull requests.
    pub changed_files: Option<usize>,
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        self.state != "closed"
    }

    pub fn label_names(&self) -> Vec<String> {
        self.labels.iter().map(|label| label.name.clone()).collect()
    }

    pub fn has_label(&self, name: &str) -> bool {
        let mut labels = self.labels.iter();
        labels.any(|label| label.name.eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: CommitSha,
    /// `None` once a fork is deleted.
    pub repo: Option<Repository>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ChangedFile {
    pub filename: String,
    pub previous_filename: Option<String>,
    pub additions: u64,
    pub deletions: u64,
}

#[derive(Clone, Debug)]
pub struct ChangedFiles {
    pub files: Vec<ChangedFile>,
    /// False when GitHub cut the list short.
    pub complete: bool,
}

impl ChangedFiles {
    /// A renamed file gives both its paths.
    pub fn paths(&self) -> Vec<&str> {
        let mut paths = Vec::new();
        for file in &self.files {
            paths.push(file.filename.as_str());
            paths.extend(file.previous_filename.as_deref());
        }
        paths
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Review {
    pub id: GitHubReviewId,
    #[serde(deserialize_with = "nullable")]
    pub user: User,
    #[serde(deserialize_with = "nullable")]
    pub body: String,
    pub state: ReviewState,
    pub commit_id: Option<CommitSha>,
    pub submitted_at: Option<DateTime<Utc>>,
}

/// The API spells these in capitals, and webhooks in lower case.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewState {
    #[serde(alias = "APPROVED")]
    Approved,
    #[serde(alias = "CHANGES_REQUESTED")]
    ChangesRequested,
    #[default]
    #[serde(other)]
    Other,
}

impl Repo {
    pub async fn pull_request(&self, number: PullRequestNumber) -> Result<PullRequest> {
        self.get(&format!("pulls/{number}")).await
    }

    /// Every open pull request, the newest first.
    pub async fn open_pull_requests(&self) -> Result<Vec<PullRequest>> {
        self.list("pulls?state=open").await
    }

    pub async fn recently_closed_pull_requests(&self) -> Result<Vec<PullRequest>> {
        self.recently_updated("closed").await
    }

    async fn recently_updated(&self, state: &str) -> Result<Vec<PullRequest>> {
        let path = format!("pulls?state={state}&sort=updated&direction=desc&per_page=100");
        self.get(&path).await
    }

    /// The pull requests that contain the commit, whether or not it is their head. One from a fork
    /// is found only if it is open and the commit is its head.
    pub async fn pull_requests_with(&self, commit: &CommitSha) -> Result<Vec<PullRequest>> {
        let path = format!("commits/{}/pulls", escape(commit));
        let pulls: Vec<PullRequest> = match self.list(&path).await {
            Err(error) if error.is_permanent() => Vec::new(),
            result => result?,
        };
        if !pulls.is_empty() {
            return Ok(pulls);
        }
        // GitHub finds nothing for a commit that is only in a fork.
        let mut pulls = self.recently_updated("open").await?;
        pulls.retain(|pull| pull.head.sha == *commit);
        Ok(pulls)
    }

    pub async fn changed_files(&self, pull: &PullRequest) -> Result<ChangedFiles> {
        let files: Vec<ChangedFile> = self.list(&format!("pulls/{}/files", pull.number)).await?;
        let complete = match pull.changed_files {
            Some(count) => files.len() >= count,
            None => files.len() < MAX_FILES,
        };
        Ok(ChangedFiles { files, complete })
    }
}
