//! `/hold`.

use anyhow::Result;

use super::command::{Command, Guard, Invocation, Outcome};
use crate::service::config::review::Feature;
use crate::service::review::labels::HOLD;
use crate::service::review::votes::{Topic, Votes};
use crate::service::store;

pub const COMMAND: Command = Command {
    usage: "hold [cancel]",
    summary: "Adds or removes `do-not-merge/hold`, which keeps the review status from passing.",
    who: "Anyone. Removing someone else's hold needs write access",
    answers_to: |settings, name| {
        settings.reviews(Feature::Hold) && matches!(name, "hold" | "unhold" | "remove-hold")
    },
    guard: |_, _| Guard::RateLimited,
    run: |invocation| Box::pin(run(invocation)),
};

/// Who is holding the pull request, from the commenter's point of view.
enum Holder {
    Nobody,
    OnlyCommenter,
    SomeoneElse,
    /// The label was added on GitHub, without a command.
    ManualLabel,
}

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    let is_cancel = invocation.line.is_cancel();
    if !invocation.is_by_writer() {
        match holder(invocation).await? {
            Holder::SomeoneElse | Holder::ManualLabel if is_cancel => {
                return Ok(Outcome::refused(
                    "Only people with write access can remove someone else's hold.",
                ));
            }
            // A vote would make the hold the commenter's own, which they could then remove.
            Holder::ManualLabel => return Ok(Outcome::Accepted),
            // A vote could cancel someone else's hold whose webhook has not reached us yet.
            Holder::Nobody if is_cancel => return Ok(Outcome::Accepted),
            _ => {}
        }
    }
    invocation.vote(topic(), !is_cancel).await?;
    Ok(Outcome::Accepted)
}

fn topic() -> Topic {
    Topic::Label(HOLD.into())
}

async fn holder(invocation: &Invocation<'_>) -> Result<Holder> {
    let (context, pull) = (invocation.context, invocation.pull);
    let votes =
        store::votes::of_pull_request(context.db, context.repository.id, pull.number).await?;
    let votes = Votes::new(votes);
    let holds = votes.in_effect(&topic());
    let is_commenter = |login: &str| login.eq_ignore_ascii_case(invocation.author);
    if holds.iter().any(|hold| !is_commenter(&hold.author)) {
        Ok(Holder::SomeoneElse)
    } else if !holds.is_empty() {
        Ok(Holder::OnlyCommenter)
    } else if pull.has_label(HOLD) {
        Ok(Holder::ManualLabel)
    } else {
        Ok(Holder::Nobody)
    }
}
