//! GitHub's identifiers, as our own types.

use crate::service::github::pulls::PullRequest;
use crate::service::github::repo::Repository;
use crate::service::model::ids::{CommitSha, GitHubRepositoryId, PullRequestNumber};

impl PullRequest {
    pub fn number(&self) -> PullRequestNumber {
        PullRequestNumber(self.number)
    }

    pub fn head_commit(&self) -> CommitSha {
        CommitSha(self.head.sha.clone())
    }
}

impl Repository {
    /// `None` if the payload had no id.
    pub fn github_id(&self) -> Option<GitHubRepositoryId> {
        if self.id > 0 {
            Some(GitHubRepositoryId(self.id))
        } else {
            None
        }
    }
}
