//! Effects: the changes that we ask an outside service to make.
//!
//! An effect is only data. A job submits it to the gate, which either clears it to be sent or, in
//! shadow mode, withholds it.

use serde::Serialize;
use serde_json::Value;

use super::ids::{CheckRunId, CommitSha, DeliveryAttemptId, GitHubCommentId, PullRequestNumber};

pub trait Effect {
    fn describe(&self) -> Description;
}

/// What shadow mode records in place of sending an effect.
#[derive(Debug)]
pub struct Description {
    pub kind: Kind,
    /// One line of plain text, such as `Post a comment`.
    pub summary: String,
    /// The Markdown that people would have read.
    pub body: Option<String>,
    /// `None` means the pull request of the job that submitted the effect.
    pub pull_request: Option<PullRequestNumber>,
    /// The API call, and the JSON that would have gone with it.
    pub call: String,
    pub request: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Comment,
    Reaction,
    CheckRun,
    Status,
    Label,
    Build,
    Other,
}

impl Kind {
    /// Its name in the database and in the API.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Comment => "comment",
            Self::Reaction => "reaction",
            Self::CheckRun => "check_run",
            Self::Status => "status",
            Self::Label => "label",
            Self::Build => "build",
            Self::Other => "other",
        }
    }
}

/// A change to a repository on GitHub.
#[derive(Debug)]
pub enum GitHubEffect {
    EditComment {
        comment: GitHubCommentId,
        body: String,
    },
    /// Collapses a comment as outdated.
    CollapseComment { node_id: String },
    /// Gives a thumbs up. This and the next are safe to repeat.
    ReactToComment(GitHubCommentId),
    /// Gives a thumbs up to a comment on a line of the diff.
    ReactToReviewComment(GitHubCommentId),
    /// Replaces any earlier status with the same commit and name.
    SetStatus(CommitStatus),
    /// GitHub creates any label that does not exist yet, if we may write issues.
    AddLabels {
        pull_request: PullRequestNumber,
        labels: Vec<String>,
    },
    /// Succeeds too if the label is already gone.
    RemoveLabel {
        pull_request: PullRequestNumber,
        label: String,
    },
}

/// Posts a comment. It is not a [`GitHubEffect`], because its sender needs GitHub's reply.
#[derive(Debug)]
pub struct NewComment {
    pub pull_request: PullRequestNumber,
    pub body: String,
}

/// Asks GitHub to deliver a webhook again. The App does this, outside any repository.
#[derive(Debug)]
pub struct Redelivery(pub DeliveryAttemptId);

/// Creates or updates a check run, which only an App may do. Its sender needs GitHub's reply.
#[derive(Debug)]
pub struct CheckRun {
    pub name: String,
    pub commit: CommitSha,
    pub external_id: String,
    /// The run to update. Without one, a new run is created.
    pub existing: Option<ExistingRun>,
    /// `None` while it is in progress.
    pub conclusion: Option<Conclusion>,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Annotation>,
    pub details_url: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct ExistingRun {
    pub id: CheckRunId,
    /// How many of the annotations it has already. GitHub would add them a second time.
    pub annotations: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    Success,
    Failure,
    Neutral,
    Cancelled,
}

impl Conclusion {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Failure => "failure",
            Self::Neutral => "neutral",
            Self::Cancelled => "cancelled",
        }
    }
}

#[derive(Debug)]
pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub level: AnnotationLevel,
    pub title: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AnnotationLevel {
    Notice,
    Warning,
    Failure,
}

#[derive(Debug)]
pub struct CommitStatus {
    pub name: String,
    pub commit: CommitSha,
    pub state: StatusState,
    pub description: String,
    pub target_url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusState {
    Pending,
    Success,
    Failure,
}

impl StatusState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Success => "success",
            Self::Failure => "failure",
        }
    }
}
