//! `/cancel`.

use anyhow::Result;

use super::{Command, Guard, Invocation, Outcome};
use crate::service::builds::{cancel, discover};
use crate::service::providers::cloud_build::Build;
use crate::service::store;

pub const COMMAND: Command = Command {
    usage: "cancel",
    summary: "Stops the pull request's builds that have not ended.",
    who: "People with write access",
    answers_to: |settings, name| settings.cloud_build_project.is_some() && name == "cancel",
    guard: |_, _| Guard::CommitBound,
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    if !invocation.is_by_writer() {
        return Ok(Outcome::Refused(
            "Only people with write access can cancel a build.".into(),
        ));
    }
    let (context, pull) = (invocation.context, invocation.pull);
    discover::builds_of(context, pull.number, &pull.head.sha).await?;
    let builds: Vec<Build> = store::builds::unfinished_of_pull_request(
        context.db,
        context.repository.id,
        pull.number,
        None,
    )
    .await?;
    if builds.is_empty() {
        return Ok(Outcome::Refused(
            "This pull request has no build to cancel.".into(),
        ));
    }
    Ok(cancel::run(context, &builds)
        .await?
        .map_or_else(Outcome::Refused, |()| Outcome::Accepted))
}
