//! Runs the commands of one message, each once, and answers them.

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use sha2::{Digest, Sha256};

use super::{
    ALL, Command, Guard, Invocation, Line, Message, Outcome, Source, approve, hold, label, lgtm,
    parse,
};
use crate::service::bot::Context;
use crate::service::bot::comments::{self, Slot};
use crate::service::bot::workers::Postpone;
use crate::service::config::review::Feature;
use crate::service::github::pulls::PullRequest;
use crate::service::github::users::Permission;
use crate::service::model::ids::PullRequestNumber;
use crate::service::review::timeline::Seen;
use crate::service::review::votes::Topic;
use crate::service::store::commands::{self, NewCommand};
use crate::service::{config, store};

/// More in one message are a mistake or a flood.
const MAX_COMMANDS: usize = 20;
/// How often one person may use one command on one pull request, in [`REPEAT_WINDOW`].
const MAX_REPEATS: i64 = 5;
const MAX_REPEATS_OF_WRITER: i64 = 10;
const REPEAT_WINDOW: TimeDelta = TimeDelta::minutes(10);
/// How long a command waits for the webhook of a push that would tell which came first.
const PUSH_NEWS_WAIT: TimeDelta = TimeDelta::seconds(4);

pub async fn run(
    context: &Context<'_>,
    number: PullRequestNumber,
    message: &Message<'_>,
) -> Result<()> {
    if message.author.is_bot() || comments::is_ours(message.body) {
        return Ok(());
    }
    let found = find(context.settings, message);
    let verdicts = verdicts(context.settings, message, &found);
    if found.is_empty() && verdicts.is_empty() {
        return Ok(());
    }
    let Some(pull) = context
        .pull_request(number)
        .await?
        .filter(|pull| pull.is_open())
    else {
        return Ok(());
    };
    let is_bound = found
        .iter()
        .any(|(command, line)| (command.guard)(context.settings, line) == Guard::CommitBound);
    let runner = Runner {
        context,
        message,
        pull: &pull,
        saw_head: (is_bound || !verdicts.is_empty()) && saw_head(context, message, &pull).await?,
        permission: match context.github.permission(&message.author.login).await {
            Err(error) if error.is_permanent() => {
                tracing::warn!(%error, "taking the commenter for a stranger");
                Permission::None
            }
            other => other?,
        },
    };
    let outcome = runner.run_all(&found, verdicts).await;
    // Votes count even if an answer failed. The events that bring a description ask for a review themselves.
    if store::votes::any_with_origin(
        context.db,
        context.repository.id,
        number,
        &message.source.origin(),
    )
    .await?
    {
        context.request_review(number).await?;
    }
    outcome
}

fn find(settings: &config::Repository, message: &Message<'_>) -> Vec<(&'static Command, Line)> {
    let (lines, commands) = match message.source {
        Source::Description(_) => (
            parse::description_lines(message.body),
            &[hold::COMMAND, label::COMMAND] as &[_],
        ),
        _ => (parse::lines(message.body), ALL),
    };
    let mut found: Vec<(&Command, Line)> = Vec::new();
    for line in lines {
        let command = commands
            .iter()
            .find(|command| (command.answers_to)(settings, &line.name));
        if let Some(command) = command.filter(|_| found.len() < MAX_COMMANDS) {
            found.retain(|(_, earlier)| *earlier != line);
            found.push((command, line));
        }
    }
    found
}

/// What a review's own state says, on the topics that no command in its text speaks of.
fn verdicts(
    settings: &config::Repository,
    message: &Message<'_>,
    found: &[(&Command, Line)],
) -> Vec<(Topic, bool)> {
    [
        (
            Topic::Lgtm,
            lgtm::COMMAND,
            settings.reviews(Feature::LgtmFromReviews),
        ),
        (Topic::Approve, approve::COMMAND, settings.takes_approvals()),
    ]
    .into_iter()
    .filter(|(_, own, is_on)| *is_on && found.iter().all(|(command, _)| command.usage != own.usage))
    .filter_map(|(topic, ..)| Some((topic, message.verdict?)))
    .collect()
}

async fn saw_head(
    context: &Context<'_>,
    message: &Message<'_>,
    pull: &PullRequest,
) -> Result<bool> {
    if let Some(commit) = &message.commit {
        return Ok(*commit == pull.head_commit());
    }
    let timeline =
        store::pull_requests::timeline(context.db, context.repository.id, pull.number()).await?;
    let moment = message.moment(pull);
    let deadline = moment.received_at + PUSH_NEWS_WAIT;
    match timeline.was_seen(&pull.head_commit(), pull.updated_at, moment) {
        Seen::Undecided { .. } if Utc::now() < deadline => Err(Postpone(deadline).into()),
        Seen::Undecided { otherwise } => Ok(otherwise),
        seen => Ok(seen == Seen::Yes),
    }
}

struct Runner<'a> {
    context: &'a Context<'a>,
    message: &'a Message<'a>,
    pull: &'a PullRequest,
    permission: Permission,
    saw_head: bool,
}

impl Runner<'_> {
    async fn run_all(
        &self,
        found: &[(&Command, Line)],
        verdicts: Vec<(Topic, bool)>,
    ) -> Result<()> {
        for (topic, in_favour) in verdicts {
            self.count_verdict(topic, in_favour).await?;
        }
        let mut any_accepted = false;
        for ((command, line), position) in found.iter().zip(0..) {
            any_accepted |= self.run_one(command, line, position).await?;
        }
        if any_accepted {
            self.react().await;
        }
        Ok(())
    }

    /// Anyone may leave a review, and it was not addressed to us, so one that does not count gets no answer.
    async fn count_verdict(&self, topic: Topic, in_favour: bool) -> Result<()> {
        let Self {
            context,
            message,
            pull,
            ..
        } = self;
        let is_own = message.author.login.eq_ignore_ascii_case(&pull.user.login);
        // An approval survives pushes, so one that names its commit counts however late we hear of it.
        let is_timely =
            !in_favour || self.saw_head || topic == Topic::Approve && message.commit.is_some();
        if self.permission < Permission::Write || is_own || !is_timely {
            return Ok(());
        }
        let vote = message.vote(pull, topic, in_favour);
        store::votes::add(context.db, context.repository.id, pull.number(), &vote).await
    }

    /// Tells whether the command was accepted just now.
    async fn run_one(&self, command: &Command, line: &Line, position: i32) -> Result<bool> {
        let Self {
            context,
            message,
            pull,
            permission,
            ..
        } = *self;
        let (author, name, arguments) = (
            message.author.login.as_str(),
            line.name.as_str(),
            line.arguments.as_str(),
        );
        let (origin, stored_position) = match message.source {
            // A description is read again after each push. Its lines may have moved, and each counts once.
            Source::Description(_) => {
                let digest = Sha256::digest(format!("{name} {arguments}"));
                (
                    format!("{}:{}", message.source.origin(), hex::encode(&digest[..8])),
                    0,
                )
            }
            source => (source.origin(), position),
        };
        let moment = message.moment(pull);
        let row = NewCommand {
            repository: context.repository.id,
            pull_request: pull.number(),
            origin: &origin,
            position: stored_position,
            name,
            arguments,
            author,
            commit: &pull.head_commit(),
            created_at: moment.happened_at.unwrap_or(moment.received_at),
        };
        let Some(id) = commands::start(context.db, &row).await? else {
            return Ok(false);
        };
        let origin = origin.as_str();
        let invocation = Invocation {
            context,
            id,
            pull,
            author,
            permission,
            name,
            arguments,
            message,
            line,
            origin,
            position,
        };
        let outcome = match self
            .objection((command.guard)(context.settings, line), &row)
            .await?
        {
            Some(reason) => Outcome::Refused(reason),
            None => (command.run)(&invocation).await?,
        };
        let Outcome::Refused(reason) = outcome else {
            return commands::accept(context.db, id).await.map(|()| true);
        };
        // Saying the same to the same person again would let them make us spam.
        let key = format!("refusal:{author}:{}:{reason}", pull.head.sha);
        Slot::new(context, pull.number(), &key)
            .post_once(None, &format!("@{author} {reason}"))
            .await?;
        commands::refuse(context.db, id, &reason)
            .await
            .map(|()| false)
    }

    async fn objection(&self, guard: Guard, row: &NewCommand<'_>) -> Result<Option<String>> {
        if guard == Guard::CommitBound && !self.saw_head {
            return Ok(Some(format!(
                "The pull request has moved to {} since you wrote that, so nothing was done. \
                 Please look at the new commit, and repeat the command if it still holds.",
                row.commit
            )));
        }
        let limit = if self.permission >= Permission::Write {
            MAX_REPEATS_OF_WRITER
        } else {
            MAX_REPEATS
        };
        let is_limited =
            guard != Guard::None && !matches!(self.message.source, Source::Description(_));
        if is_limited
            && commands::count_recent_uses(self.context.db, row, REPEAT_WINDOW).await? >= limit
        {
            let minutes = REPEAT_WINDOW.num_minutes();
            return Ok(Some(format!(
                "You have used that command {limit} times in {minutes} minutes. Please wait before you repeat it."
            )));
        }
        Ok(None)
    }

    /// GitHub's REST API has no reactions to reviews, and a description's labels speak for themselves.
    async fn react(&self) {
        let github = &self.context.github;
        let reacted = match self.message.source {
            Source::Comment(id) => github.react(id.0).await,
            Source::ReviewComment(id) => github.react_in_review(id.0).await,
            Source::Review(_) | Source::Description(_) => Ok(()),
        };
        if let Err(error) = reacted {
            tracing::info!(%error, "the command ran, but got no reaction");
        }
    }
}
