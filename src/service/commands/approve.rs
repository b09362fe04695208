//! `/approve`. The review job decides which files an approval covers.

use anyhow::Result;

use super::command::{Command, Guard, Invocation, Outcome};
use super::parse::Line;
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

/// As in Prow, the word `cancel` may be anywhere on the line: `/approve no-issue cancel`.
fn is_cancel(line: &Line) -> bool {
    let mut words = line.arguments.split_whitespace();
    line.is_cancel() || words.any(|word| word.eq_ignore_ascii_case("cancel"))
}

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    if !invocation.is_by_writer() {
        return Ok(Outcome::refused(
            "Only people with write access can approve.",
        ));
    }
    let approves = !is_cancel(invocation.line);
    invocation.vote(Topic::Approve, approves).await?;
    Ok(Outcome::Accepted)
}
