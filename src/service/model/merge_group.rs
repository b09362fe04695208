//! An entry of a merge queue.

use super::ids::{CommitSha, PullRequestNumber};

/// A commit that adds one pull request to the base branch and to the entries ahead of it. GitHub
/// merges it once the required checks have passed on that commit.
#[derive(Clone, Debug)]
pub struct MergeGroup {
    pub head_commit: CommitSha,
    /// A temporary branch, named `gh-readonly-queue/BASE/pr-NUMBER-SHA`.
    pub head_branch: String,
    /// The tip of the base branch, or the head of the entry before this one.
    pub parent_commit: CommitSha,
    pub base_branch: String,
    pub pull_request: PullRequestNumber,
}
