//! Slash commands. To add one, write its file and list it in [`ALL`].

mod approve;
mod cancel;
mod gcbrun;
mod help;
mod hold;
mod label;
mod lgtm;
mod message;
pub mod parse;
mod rbac;
mod retest;
mod run;

use anyhow::Result;
use futures_util::future::BoxFuture;
pub(super) use message::{Message, Source};
use parse::Line;
pub(super) use run::run;

use super::Context;
use crate::service::github::pulls::PullRequest;
use crate::service::github::users::Permission;
use crate::service::model::ids::CommandId;
use crate::service::review::votes::Topic;
use crate::service::{config, store};

/// In the order of the help.
pub const ALL: &[Command] = &[
    gcbrun::COMMAND,
    retest::COMMAND,
    cancel::COMMAND,
    rbac::COMMAND,
    lgtm::COMMAND,
    approve::COMMAND,
    hold::COMMAND,
    label::COMMAND,
    help::COMMAND,
];

/// A command, with its help.
pub struct Command {
    /// As it is typed, without the slash.
    pub usage: &'static str,
    pub summary: &'static str,
    pub who: &'static str,
    /// Whether a repository with these settings takes this name for the command.
    pub answers_to: fn(&config::Repository, &str) -> bool,
    guard: fn(&config::Repository, &Line) -> Guard,
    run: for<'a> fn(&'a Invocation<'a>) -> BoxFuture<'a, Result<Outcome>>,
}

impl Command {
    pub fn is_on(&self, settings: &config::Repository) -> bool {
        let names = self
            .usage
            .split(' ')
            .take(1)
            .chain(settings.labels.keys().map(String::as_str));
        names
            .into_iter()
            .any(|name| (self.answers_to)(settings, name))
    }
}

/// On what grounds the runner refuses a command before it runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Guard {
    None,
    RateLimited,
    /// Rate-limited, and refused unless the head is the one that its author could have seen.
    CommitBound,
}

/// One use of a command.
struct Invocation<'a> {
    context: &'a Context<'a>,
    id: CommandId,
    pull: &'a PullRequest,
    author: &'a str,
    permission: Permission,
    name: &'a str,
    arguments: &'a str,
    message: &'a Message<'a>,
    line: &'a Line,
    origin: &'a str,
    position: i32,
}

enum Outcome {
    Accepted,
    /// With the reason, as a sentence of Markdown.
    Refused(String),
}

impl Invocation<'_> {
    fn is_by_writer(&self) -> bool {
        self.permission >= Permission::Write
    }

    fn is_by_pull_author(&self) -> bool {
        self.author.eq_ignore_ascii_case(&self.pull.user.login)
    }

    async fn vote(&self, topic: Topic, in_favour: bool) -> Result<()> {
        let mut vote = self.message.vote(self.pull, topic, in_favour);
        (vote.origin, vote.position) = (self.origin.to_owned(), self.position);
        store::votes::add(
            self.context.db,
            self.context.repository.id,
            self.pull.number(),
            &vote,
        )
        .await
    }
}
