//! `/gcbrun`. By default Cloud Build itself starts the build, so starting one here would double it.

use anyhow::Result;

use super::{Command, Guard, Invocation, Outcome};
use crate::service::builds::start::{Order, Started};
use crate::service::builds::{approve, discover};
use crate::service::config::Mode;
use crate::service::store;

pub const COMMAND: Command = Command {
    usage: "gcbrun",
    summary: "Builds the present commit, and checks its RBAC again.",
    who: "People with write access",
    answers_to: |_, name| name == "gcbrun",
    // What Cloud Build does by itself, we cannot refuse.
    guard: |settings, _| {
        if settings.builds.mode == Mode::CloudBuild {
            Guard::None
        } else {
            Guard::CommitBound
        }
    },
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    if !invocation.is_by_writer() {
        return Ok(Outcome::Refused(
            "Only people with write access can start a build. Please ask a maintainer.".into(),
        ));
    }
    let (context, pull, order) = (invocation.context, invocation.pull, order(invocation));
    context.request_check(pull.number, &order.cause).await?;
    let mode = context.settings.builds.mode;
    if mode == Mode::CloudBuild {
        store::commands::link_to_builds(context.db, context.repository.id, pull.number).await?;
        return Ok(Outcome::Accepted);
    }
    discover::builds_of(context, pull.number, &pull.head.sha).await?;
    if mode == Mode::Manual {
        return outcome(invocation, order.run_manual_triggers().await?).await;
    }
    order.permit(None).await?;
    outcome(invocation, approve::run(context, pull.number).await?).await
}

pub(super) fn order<'a>(invocation: &Invocation<'a>) -> Order<'a> {
    Order {
        context: invocation.context,
        pull: invocation.pull,
        cause: format!("command:{}", invocation.id),
        by: invocation.author,
        capped: !invocation.is_by_writer(),
    }
}

/// A command is refused only if it started nothing for any trigger.
pub(super) async fn outcome(
    invocation: &Invocation<'_>,
    mut started: Vec<Started>,
) -> Result<Outcome> {
    if let Some(build) = started.iter().flatten().flatten().next() {
        store::commands::set_build(invocation.context.db, invocation.id, build).await?;
    }
    if started.is_empty() || started.iter().any(Result::is_ok) {
        return Ok(Outcome::Accepted);
    }
    started.dedup();
    Ok(Outcome::Refused(
        started
            .into_iter()
            .filter_map(Result::err)
            .collect::<Vec<_>>()
            .join(" "),
    ))
}
