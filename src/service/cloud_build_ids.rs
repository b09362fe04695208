//! Cloud Build's identifiers, as our own types.

use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber};
use crate::service::providers::cloud_build::Build;

impl Build {
    pub fn build_id(&self) -> BuildId {
        BuildId(self.id.clone())
    }

    pub fn commit_sha(&self) -> Option<CommitSha> {
        self.commit().map(CommitSha::from)
    }

    pub fn pull_request_number(&self) -> Option<PullRequestNumber> {
        self.pull_request().map(PullRequestNumber)
    }
}
