//! `/cancel`.

use anyhow::Result;

use super::gcbrun::finish;
use super::{Command, Guard, Invocation, Outcome};
use crate::service::builds::{cancel, discover};
use crate::service::config::RunCommand;
use crate::service::store;

pub const COMMAND: Command = Command {
    usage: "cancel",
    summary: "Stops the pull request's builds that have not ended.",
    who: "People with write access",
    answers_to: |settings, name| {
        name == "cancel" && settings.allows_for_any_provider(RunCommand::Cancel)
    },
    guard: |_, _| Guard::CommitBound,
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    if !invocation.is_by_writer() {
        return Ok(Outcome::refused(
            "Only people with write access can cancel a build.",
        ));
    }
    let (context, pull) = (invocation.context, invocation.pull);
    // The message about a build that has just started may not have arrived yet.
    discover::current_builds(context, pull.number, &pull.head.sha).await?;
    let mut builds =
        store::builds::unfinished(context.db, context.repository.id, pull.number).await?;
    builds.retain(|build| cancel::is_possible(context, build));
    if builds.is_empty() {
        return Ok(Outcome::refused(
            "This pull request has no build to cancel.",
        ));
    }
    let outcome = cancel::run(context, &builds).await?;
    finish(invocation, vec![outcome]).await
}
