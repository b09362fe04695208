//! What GitHub stores.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, SubsecRound, Utc};
use serde_json::{Value, json};

use super::lag::Lag;
use crate::sim::git::Git;
use crate::sim::world::World;

pub const DEFAULT_BRANCH: &str = "main";

/// GitHub's clock shows whole seconds.
pub fn now() -> DateTime<Utc> {
    Utc::now().trunc_subsecs(0)
}

pub struct Repository {
    pub id: i64,
    pub name: String,
    pub former_names: Vec<String>,
    pub private: bool,
    pub git: Git,
    /// The head of the default branch.
    pub head: String,
    pub collaborators: BTreeMap<String, String>,
    pub labels: BTreeSet<String>,
    /// Pull request N is at N - 1.
    pub pulls: Vec<PullRequest>,
    pub check_runs: Vec<CheckRun>,
    pub statuses: Vec<CommitStatus>,
}

impl Repository {
    pub fn permission(&self, login: &str) -> &str {
        match self.collaborators.get(&login.to_lowercase()) {
            Some(permission) => permission,
            None if self.private => "none",
            None => "read",
        }
    }

    pub fn may_write(&self, login: &str) -> bool {
        matches!(self.permission(login), "write" | "admin")
    }
}

#[derive(Default)]
pub struct PullRequest {
    pub author: String,
    pub title: String,
    pub body: String,
    pub branch: String,
    pub head: String,
    pub base: String,
    pub base_branch: String,
    pub from_fork: bool,
    pub closed: bool,
    pub locked: bool,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    pub merged_at: Option<DateTime<Utc>>,
    pub closed_at: Option<DateTime<Utc>>,
    /// The commit that its merge put on `main`.
    pub merge_commit: Option<String>,
    pub labels: BTreeSet<String>,
    pub comments: Vec<Comment>,
    /// The comments on lines of the diff.
    pub review_comments: Vec<Comment>,
    pub reviews: Vec<Value>,
    pub files: Vec<Value>,
    pub lag: Lag,
}

/// A repository's index in `World::repositories`, and a pull request's number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PullId {
    pub repo: usize,
    pub number: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Comment {
    pub id: i64,
    pub author: String,
    pub body: String,
    pub minimized: bool,
    pub reactions: BTreeSet<String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

#[derive(Clone, Debug, Default)]
pub struct CheckRun {
    pub id: i64,
    pub name: String,
    pub head_sha: String,
    pub status: String,
    /// Empty until it completes.
    pub conclusion: String,
    pub title: String,
    pub summary: String,
    pub text: String,
    pub annotations: Vec<Value>,
    pub details_url: String,
    pub external_id: String,
}

#[derive(Clone, Debug)]
pub struct CommitStatus {
    pub sha: String,
    pub context: String,
    pub state: String,
    pub description: String,
    pub target_url: String,
}

impl World {
    /// Finds a repository by its present name or a former one, and returns its index.
    pub fn find_repository(&self, name: &str) -> Option<usize> {
        self.repositories.iter().position(|repository| {
            repository
                .former_names
                .iter()
                .chain([&repository.name])
                .any(|known| known.eq_ignore_ascii_case(name))
        })
    }

    pub fn pulls_newest_first(&self, repo: usize) -> impl Iterator<Item = PullId> {
        let count = self.repositories[repo].pulls.len();
        (1..=count).rev().map(move |number| PullId { repo, number })
    }

    pub fn pull(&self, id: PullId) -> &PullRequest {
        &self.repositories[id.repo].pulls[id.number - 1]
    }

    pub fn pull_mut(&mut self, id: PullId) -> &mut PullRequest {
        &mut self.repositories[id.repo].pulls[id.number - 1]
    }

    pub fn new_comment(&mut self, author: &str, body: &str) -> Comment {
        Comment {
            id: self.next_id(),
            author: author.to_owned(),
            body: body.to_owned(),
            created_at: now(),
            updated_at: now(),
            ..Comment::default()
        }
    }

    pub fn add_comment(&mut self, pull: PullId, author: &str, body: &str) -> Comment {
        let comment = self.new_comment(author, body);
        self.pull_mut(pull).comments.push(comment.clone());
        self.send_comment_webhook(pull, "created", &comment);
        self.build_on_comment(pull, author, body);
        comment
    }

    pub fn edit_comment(&mut self, pull: PullId, id: i64, body: &str) -> Comment {
        let comment = self
            .pull_mut(pull)
            .comments
            .iter_mut()
            .find(|comment| comment.id == id)
            .unwrap();
        comment.body = body.to_owned();
        comment.updated_at = now();
        let comment = comment.clone();
        self.send_comment_webhook(pull, "edited", &comment);
        comment
    }

    pub fn delete_comment(&mut self, pull: PullId, id: i64) {
        let comments = &mut self.pull_mut(pull).comments;
        let index = comments
            .iter()
            .position(|comment| comment.id == id)
            .unwrap();
        let comment = comments.remove(index);
        self.send_comment_webhook(pull, "deleted", &comment);
    }

    /// Also creates the label in the repository, as GitHub does.
    pub fn add_label(&mut self, pull: PullId, sender: &str, name: &str) {
        self.repositories[pull.repo].labels.insert(name.to_owned());
        if self.pull_mut(pull).labels.insert(name.to_owned()) {
            self.send_pull_webhook(pull, "labeled", sender, json!({"label": {"name": name}}));
        }
    }

    pub fn remove_label(&mut self, pull: PullId, sender: &str, name: &str) {
        if self.pull_mut(pull).labels.remove(name) {
            self.send_pull_webhook(pull, "unlabeled", sender, json!({"label": {"name": name}}));
        }
    }
}
