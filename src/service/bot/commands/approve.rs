//! `/approve`. Which files it covers is decided when the review is worked out.

use anyhow::Result;

use super::{Command, Guard, Invocation, Line, Outcome};
use crate::service::review::votes::Topic;

pub const COMMAND: Command = Command {
    usage: "approve [cancel]",
    summary: "Approves the changed files that you own, or withdraws your approval.",
    who: "Approvers in the base branch's OWNERS files who have write access",
    answers_to: |settings, name| {
        settings.takes_approvals() && matches!(name, "approve" | "remove-approve")
    },
    guard: |_, line| {
        if is_cancel(line) {
            Guard::None
        } else {
            Guard::CommitBound
        }
    },
    run: |invocation| Box::pin(run(invocation)),
};

/// As in Prow, the word may stand anywhere: `/approve no-issue cancel`.
fn is_cancel(line: &Line) -> bool {
    line.is_cancel()
        || line
            .arguments
            .split_whitespace()
            .any(|word| word.eq_ignore_ascii_case("cancel"))
}

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    if !invocation.is_by_writer() {
        return Ok(Outcome::Refused(
            "Only people with write access can approve.".into(),
        ));
    }
    invocation
        .vote(Topic::Approve, !is_cancel(invocation.line))
        .await?;
    Ok(Outcome::Accepted)
}
