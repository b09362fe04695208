//! Merge groups, as webhooks describe them.

use serde::Deserialize;

use crate::service::model::MergeGroup;
use crate::service::model::ids::{CommitSha, PullRequestNumber};

#[derive(Deserialize)]
pub(super) struct MergeGroupJson {
    head_sha: CommitSha,
    head_ref: String,
    base_sha: CommitSha,
    base_ref: String,
}

impl MergeGroupJson {
    /// `None` if its branch does not name a pull request.
    pub fn into_group(self) -> Option<MergeGroup> {
        Some(MergeGroup {
            pull_request: pull_request_of(&self.head_ref)?,
            head_branch: branch_of(&self.head_ref),
            base_branch: branch_of(&self.base_ref),
            head_commit: self.head_sha,
            parent_commit: self.base_sha,
        })
    }
}

fn branch_of(reference: &str) -> String {
    let name = reference.strip_prefix("refs/heads/");
    name.unwrap_or(reference).to_owned()
}

/// The payload has the number only in the branch's name, which ends in `/pr-NUMBER-SHA`.
fn pull_request_of(reference: &str) -> Option<PullRequestNumber> {
    let (_, ending) = reference.rsplit_once("/pr-")?;
    let (number, _sha) = ending.split_once('-')?;
    number.parse().ok()
}
