//! What a command consists of, what it is given and what it returns.

use anyhow::Result;
use chrono::{DateTime, Utc};
use futures_util::future::BoxFuture;

use super::message::Message;
use super::parse::Line;
use crate::service::bot::{Context, JobOutcome};
use crate::service::github::pulls::PullRequest;
use crate::service::github::users::Permission;
use crate::service::model::ids::CommandId;
use crate::service::review::votes::{Topic, Vote};
use crate::service::{config, store};

pub struct Command {
    /// As it is typed, without the slash.
    pub usage: &'static str,
    pub summary: &'static str,
    /// Who may use it, in words.
    pub who: &'static str,
    /// Whether `/name` means this command in a repository with these settings.
    pub(super) answers_to: fn(settings: &config::Repository, name: &str) -> bool,
    pub(super) guard: fn(&config::Repository, &Line) -> Guard,
    pub(super) run: for<'a> fn(&'a Invocation<'a>) -> BoxFuture<'a, Result<Outcome>>,
}

impl Command {
    /// The first word of its usage.
    pub(super) fn name(&self) -> &'static str {
        self.usage.split(' ').next().unwrap_or_default()
    }

    pub fn is_enabled(&self, settings: &config::Repository) -> bool {
        let answers_to = |name: &str| (self.answers_to)(settings, name);
        // The label command has no fixed name: each family of labels gives it one.
        answers_to(self.name()) || settings.labels.keys().any(|family| answers_to(family))
    }
}

/// The checks that a command must pass before it runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    None,
    RateLimited,
    /// Rate-limited, and also refused if the head has changed since the command was written.
    CommitBound,
}

/// One use of a command.
pub struct Invocation<'a> {
    pub context: &'a Context<'a>,
    pub id: CommandId,
    pub pull: &'a PullRequest,
    pub author: &'a str,
    pub permission: Permission,
    pub name: &'a str,
    pub arguments: &'a str,
    pub message: &'a Message<'a>,
    pub line: &'a Line,
    /// Together, these identify the command among those on the pull request.
    pub origin: &'a str,
    pub position: i32,
    /// Every command, for `/help`.
    pub all_commands: &'static [Command],
}

pub enum Outcome {
    Accepted,
    /// With the reason, as a sentence of Markdown.
    Refused(String),
    /// The command is unfinished, and should run again at this time.
    Postponed(DateTime<Utc>),
}

impl Outcome {
    pub fn refused(reason: impl Into<String>) -> Self {
        Self::Refused(reason.into())
    }
}

impl From<JobOutcome> for Outcome {
    fn from(outcome: JobOutcome) -> Self {
        match outcome {
            JobOutcome::Done => Self::Accepted,
            JobOutcome::Postponed(until) => Self::Postponed(until),
        }
    }
}

impl Invocation<'_> {
    pub fn is_by_writer(&self) -> bool {
        self.permission >= Permission::Write
    }

    pub fn is_by_pull_author(&self) -> bool {
        self.author.eq_ignore_ascii_case(&self.pull.user.login)
    }

    /// Records the author's vote for or against `topic`.
    pub async fn vote(&self, topic: Topic, in_favour: bool) -> Result<()> {
        let vote = Vote {
            origin: self.origin.to_owned(),
            position: self.position,
            ..self.message.vote(self.pull, topic, in_favour)
        };
        let context = self.context;
        store::votes::add(context.db, context.repository.id, self.pull.number, &vote).await
    }
}
