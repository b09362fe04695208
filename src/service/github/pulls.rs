//! Pull requests, their files and their reviews.

use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::error::Result;
use super::labels::Label;
use super::repo::Repo;
use super::repo::Repository;
use super::text::{escape, nullable};
use super::users::User;

/// GitHub lists no more of a pull request's files than this.
const MAX_FILES: usize = 3000;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PullRequest {
    pub number: i64,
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
    /// Absent from lists.
    pub changed_files: Option<usize>,
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        self.state != "closed"
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: String,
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

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Review {
    pub id: i64,
    #[serde(deserialize_with = "nullable")]
    pub user: User,
    #[serde(deserialize_with = "nullable")]
    pub body: String,
    #[serde(deserialize_with = "lower_case")]
    /// `approved`, `changes_requested`, `commented`, `dismissed` or `pending`.
    pub state: String,
    pub commit_id: Option<String>,
    pub submitted_at: Option<DateTime<Utc>>,
}

/// The API spells a review's state in capitals, and webhooks do not.
fn lower_case<'de, D: serde::Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Ok(String::deserialize(input)?.to_lowercase())
}

impl Repo {
    pub async fn pull_request(&self, number: i64) -> Result<PullRequest> {
        self.get(&format!("pulls/{number}")).await
    }

    /// Those that contain the commit, whether or not it is their head.
    pub async fn pull_requests_with(&self, commit: &str) -> Result<Vec<PullRequest>> {
        self.list(&format!("commits/{}/pulls", escape(commit)))
            .await
    }

    pub async fn changed_files(&self, pull: &PullRequest) -> Result<ChangedFiles> {
        let files: Vec<ChangedFile> = self.list(&format!("pulls/{}/files", pull.number)).await?;
        let complete = pull
            .changed_files
            .map_or(files.len() < MAX_FILES, |count| files.len() >= count);
        Ok(ChangedFiles { files, complete })
    }
}
