//! Reads the files of the commit that a build built.

use anyhow::Result;

use crate::checker::source::{Mirror, Tree};
use crate::service::bot::Context;
use crate::service::model::Build;
use crate::service::model::ids::{CommitSha, PullRequestNumber};

pub struct BuiltCommit {
    pub hash: String,
    source: Source,
}

/// What to fetch if the mirror does not have the commit.
enum Source {
    Nothing,
    Branch(String),
    PullRequest {
        number: PullRequestNumber,
        base_branch: String,
    },
}

impl BuiltCommit {
    /// `None` if the build does not name its commit.
    pub fn of(
        context: &Context<'_>,
        build: &Build,
        pull_request: Option<PullRequestNumber>,
    ) -> Option<Self> {
        let default_branch = context.repository.default_branch.as_deref();
        let or_default =
            |branch: Option<&str>| branch.or(default_branch).unwrap_or("main").to_owned();
        let source = match pull_request {
            Some(number) => Source::PullRequest {
                number,
                base_branch: or_default(build.base_branch.as_deref()),
            },
            // Its branch may be a fork's `OWNER:BRANCH`, which git would take for a refspec.
            None if build.is_for_pull_request() => Source::Branch(or_default(None)),
            None => Source::Branch(or_default(build.branch.as_deref())),
        };
        Some(Self {
            hash: build.commit_hash()?.to_owned(),
            source,
        })
    }

    pub fn already_fetched(commit: &CommitSha) -> Self {
        Self {
            hash: commit.to_string(),
            source: Source::Nothing,
        }
    }

    /// Blocks while it fetches.
    pub fn read(&self, mirror: &Mirror) -> Result<Tree> {
        let git = mirror.git();
        if git.commit(&self.hash).is_err() {
            match &self.source {
                Source::Nothing => {}
                Source::Branch(branch) => _ = mirror.fetch_branch(branch)?,
                Source::PullRequest {
                    number,
                    base_branch,
                } => _ = mirror.fetch_pull_request(number.0, &self.hash, base_branch)?,
            }
        }
        Tree::of_commit(&git, &self.hash)
    }
}
