//! `/ok-to-test`.

use anyhow::Result;

use super::gcbrun::{build_request, finish};
use super::{Command, Guard, Invocation, Outcome};
use crate::service::builds::{approve, discover};
use crate::service::config::RunCommand;
use crate::service::model::Provider;

pub const COMMAND: Command = Command {
    usage: "ok-to-test",
    summary: "Approves the workflow runs that GitHub holds for the current commit of a fork. A later push needs it again.",
    who: "People with write access",
    answers_to: |settings, name| {
        name == "ok-to-test" && settings.allows(RunCommand::OkToTest, Provider::Actions)
    },
    guard: |_, _| Guard::CommitBound,
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    if !invocation.is_by_writer() {
        return Ok(Outcome::refused(
            "Only people with write access can approve workflow runs. Please ask a maintainer.",
        ));
    }
    // Whoever writes "/ok-to-test cancel" does not want the code to run.
    if !invocation.arguments.is_empty() {
        return Ok(Outcome::refused(
            "Nothing was approved. Put `/ok-to-test` alone on its line.",
        ));
    }
    let (context, pull) = (invocation.context, invocation.pull);
    discover::current_builds(context, pull.number, &pull.head.sha).await?;
    // The permit also covers the commit's runs that we hear of later.
    let request = build_request(invocation);
    request.permit_all_triggers(Provider::Actions).await?;
    let outcomes = approve::run(context, pull.number).await?;
    finish(invocation, outcomes).await
}
