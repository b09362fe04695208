//! Runs the commands in one message, each once, and answers them.

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use sha2::{Digest, Sha256};

use super::all::{ALL, IN_DESCRIPTION};
use super::command::{Command, Guard, Invocation, Outcome};
use super::message::{Message, Source};
use super::parse::{self, Line};
use super::review_state::{ImpliedVote, implied_votes};
use crate::service::bot::{Context, JobOutcome};
use crate::service::comments::{self, Slot};
use crate::service::github::pulls::PullRequest;
use crate::service::github::users::Permission;
use crate::service::model::effect::GitHubEffect;
use crate::service::model::ids::PullRequestNumber;
use crate::service::review::timeline::Seen;
use crate::service::review::votes::Topic;
use crate::service::store::commands::{self, NewCommand};
use crate::service::{config, store};

/// More commands than this in one message are a mistake or spam, and are ignored.
const MAX_COMMANDS: usize = 20;
/// How often one person may use one command on one pull request within [`RATE_WINDOW`].
const MAX_USES: i64 = 5;
const MAX_USES_BY_WRITER: i64 = 10;
const RATE_WINDOW: TimeDelta = TimeDelta::minutes(10);
/// How long a command waits for a push's webhook, to learn which of the two came first.
const PUSH_WEBHOOK_WAIT: TimeDelta = TimeDelta::seconds(4);

pub async fn run(
    context: &Context<'_>,
    number: PullRequestNumber,
    message: &Message<'_>,
) -> Result<JobOutcome> {
    if message.author.is_bot() || comments::is_ours(message.body) {
        return Ok(JobOutcome::Done);
    }
    let typed = find_commands(context.settings, message);
    let commands: Vec<_> = typed.iter().map(|typed| typed.command).collect();
    let votes = implied_votes(context.settings, message, &commands);
    if typed.is_empty() && votes.is_empty() {
        return Ok(JobOutcome::Done);
    }
    let Some(pull) = context.open_pull_request(number).await? else {
        return Ok(JobOutcome::Done);
    };

    let mut saw_head = false;
    if !votes.is_empty() || typed.iter().any(|typed| typed.guard == Guard::CommitBound) {
        match check_head(context, message, &pull).await? {
            Head::Seen => saw_head = true,
            Head::Moved => {}
            Head::UnknownUntil(deadline) => return Ok(JobOutcome::Postponed(deadline)),
        }
    }
    let runner = Runner {
        context,
        message,
        pull: &pull,
        permission: context.permission(&message.author.login).await?,
        saw_head,
    };
    let result = runner.run_all(&typed, votes).await;

    // Votes count even if answering them failed. Votes from a description are not found here, but
    // the events that carry a description ask for a review anyway.
    let origin = message.source.origin();
    if store::votes::any_with_origin(context.db, context.repository.id, number, &origin).await? {
        context.request_review(number).await?;
    }
    result
}

/// A line that names one of our commands.
struct TypedCommand {
    command: &'static Command,
    guard: Guard,
    line: Line,
}

/// Of two identical lines, only the later is kept.
fn find_commands(settings: &config::Repository, message: &Message<'_>) -> Vec<TypedCommand> {
    let (lines, allowed) = if message.source.is_description() {
        (parse::description_lines(message.body), IN_DESCRIPTION)
    } else {
        (parse::lines(message.body), ALL)
    };
    let mut found: Vec<TypedCommand> = Vec::new();
    for line in lines {
        if found.len() == MAX_COMMANDS {
            break;
        }
        let is_named = |command: &&Command| (command.answers_to)(settings, &line.name);
        let Some(command) = allowed.iter().find(is_named) else {
            continue;
        };
        found.retain(|earlier| earlier.line != line);
        found.push(TypedCommand {
            command,
            guard: (command.guard)(settings, &line),
            line,
        });
    }
    found
}

/// Whether a message's author could have seen the pull request's current head.
enum Head {
    Seen,
    Moved,
    /// A webhook that arrives by this time may settle it.
    UnknownUntil(DateTime<Utc>),
}

async fn check_head(
    context: &Context<'_>,
    message: &Message<'_>,
    pull: &PullRequest,
) -> Result<Head> {
    match message.commit {
        Some(commit) if *commit == pull.head.sha => return Ok(Head::Seen),
        Some(_) => return Ok(Head::Moved),
        None => {}
    }
    let timeline =
        store::pull_requests::timeline(context.db, context.repository.id, pull.number).await?;
    let moment = message.moment(pull);
    let deadline = moment.received_at + PUSH_WEBHOOK_WAIT;
    let seen = timeline.was_seen(&pull.head.sha, pull.updated_at, moment);
    Ok(match seen {
        Seen::Undecided { .. } if Utc::now() < deadline => Head::UnknownUntil(deadline),
        Seen::Yes | Seen::Undecided { assume_seen: true } => Head::Seen,
        Seen::No | Seen::Undecided { assume_seen: false } => Head::Moved,
    })
}

struct Runner<'a> {
    context: &'a Context<'a>,
    message: &'a Message<'a>,
    pull: &'a PullRequest,
    /// That of the message's author.
    permission: Permission,
    /// Worked out only if a vote or a commit-bound command needs it.
    saw_head: bool,
}

impl Runner<'_> {
    async fn run_all(&self, typed: &[TypedCommand], votes: Vec<ImpliedVote>) -> Result<JobOutcome> {
        for vote in votes {
            self.count_implied_vote(vote).await?;
        }
        let mut any_accepted = false;
        for (position, typed) in (0..).zip(typed) {
            match self.run_once(typed, position).await? {
                Some(Outcome::Accepted) => any_accepted = true,
                Some(Outcome::Postponed(until)) => return Ok(JobOutcome::Postponed(until)),
                Some(Outcome::Refused(_)) | None => {}
            }
        }
        if any_accepted {
            self.react().await;
        }
        Ok(JobOutcome::Done)
    }

    /// Anyone may leave a review, and it is not addressed to us. So we ignore one that does not
    /// count, without a reply.
    async fn count_implied_vote(&self, vote: ImpliedVote) -> Result<()> {
        let (context, message, pull) = (self.context, self.message, self.pull);
        let is_pull_author = message.author.login.eq_ignore_ascii_case(&pull.user.login);
        if self.permission < Permission::Write || is_pull_author {
            return Ok(());
        }
        // An approval survives pushes, so one that names its commit counts however late it arrives.
        let survives_pushes = vote.topic == Topic::Approve && message.commit.is_some();
        if vote.in_favour && !self.saw_head && !survives_pushes {
            return Ok(());
        }
        let vote = message.vote(pull, vote.topic, vote.in_favour);
        store::votes::add(context.db, context.repository.id, pull.number, &vote).await
    }

    /// Runs a command and records its outcome. `None` if an earlier attempt has finished it.
    async fn run_once(&self, typed: &TypedCommand, position: i32) -> Result<Option<Outcome>> {
        let (context, message, pull) = (self.context, self.message, self.pull);
        let Line { name, arguments } = &typed.line;
        let mut origin = message.source.origin();
        let mut stored_position = position;
        if message.source.is_description() {
            // A description is read again after each push, and its lines may have moved. So a line
            // is identified by its text, which makes it count only once.
            let digest = Sha256::digest(format!("{name} {arguments}"));
            origin = format!("{origin}:{}", hex::encode(&digest[..8]));
            stored_position = 0;
        }
        let moment = message.moment(pull);
        let row = NewCommand {
            repository: context.repository.id,
            pull_request: pull.number,
            origin: &origin,
            position: stored_position,
            name,
            arguments,
            author: &message.author.login,
            commit: &pull.head.sha,
            created_at: moment.happened_at.unwrap_or(moment.received_at),
        };
        let Some(id) = commands::start(context.db, &row).await? else {
            return Ok(None);
        };

        let invocation = Invocation {
            context,
            id,
            pull,
            author: row.author,
            permission: self.permission,
            name,
            arguments,
            message,
            line: &typed.line,
            origin: &origin,
            position,
            all_commands: ALL,
        };
        let outcome = match self.reason_to_refuse(typed.guard, &row).await? {
            Some(reason) => Outcome::Refused(reason),
            None => (typed.command.run)(&invocation).await?,
        };
        match &outcome {
            Outcome::Accepted => commands::accept(context.db, id).await?,
            Outcome::Refused(reason) => {
                if let JobOutcome::Postponed(until) = self.reply(reason).await? {
                    return Ok(Some(Outcome::Postponed(until)));
                }
                commands::refuse(context.db, id, reason).await?;
            }
            Outcome::Postponed(_) => {}
        }
        Ok(Some(outcome))
    }

    async fn reason_to_refuse(&self, guard: Guard, row: &NewCommand<'_>) -> Result<Option<String>> {
        if guard == Guard::CommitBound && !self.saw_head {
            return Ok(Some(format!(
                "The pull request has moved to {} since you wrote that, so nothing was done. \
                 Please look at the new commit, and repeat the command if it still applies.",
                row.commit
            )));
        }
        if guard == Guard::None || self.message.source.is_description() {
            return Ok(None);
        }
        let limit = if self.permission >= Permission::Write {
            MAX_USES_BY_WRITER
        } else {
            MAX_USES
        };
        if commands::count_recent_uses(self.context.db, row, RATE_WINDOW).await? < limit {
            return Ok(None);
        }
        Ok(Some(format!(
            "You have used that command {limit} times in {} minutes. \
             Please wait before you repeat it.",
            RATE_WINDOW.num_minutes()
        )))
    }

    /// Gives each person each reason once for a commit, so that nobody can make us spam.
    async fn reply(&self, reason: &str) -> Result<JobOutcome> {
        let author = &self.message.author.login;
        let key = format!("refusal:{author}:{}:{reason}", self.pull.head.sha);
        Slot::new(self.context, self.pull.number, &key)
            .post_once(None, &format!("@{author} {reason}"))
            .await
    }

    async fn react(&self) {
        let reaction = match self.message.source {
            Source::Comment(id) => GitHubEffect::ReactToComment(id),
            Source::ReviewComment(id) => GitHubEffect::ReactToReviewComment(id),
            // GitHub's REST API cannot react to a review. For a description, the new labels show
            // that its commands worked.
            Source::Review(_) | Source::Description(_) => return,
        };
        if let Err(error) = self.context.write(reaction).await {
            tracing::info!(%error, "the command ran, but reacting to it failed");
        }
    }
}
