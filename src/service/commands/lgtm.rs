//! `/lgtm`.

use anyhow::Result;

use super::command::{Command, Guard, Invocation, Outcome};
use crate::service::config::review::Feature;
use crate::service::review::votes::Topic;

pub const COMMAND: Command = Command {
    usage: "lgtm [cancel]",
    summary: "Adds or removes the `lgtm` label. A push that changes the content removes it too.",
    who: "People with write access, other than the author. The author may cancel",
    answers_to: |settings, name| {
        settings.reviews(Feature::Lgtm) && matches!(name, "lgtm" | "remove-lgtm")
    },
    guard: |_, line| {
        if line.is_cancel() {
            Guard::None
        } else {
            Guard::CommitBound
        }
    },
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    let gives_lgtm = !invocation.line.is_cancel();
    if gives_lgtm && invocation.is_by_pull_author() {
        return Ok(Outcome::refused(
            "You cannot `/lgtm` your own pull request. Please ask a reviewer.",
        ));
    }
    if !invocation.is_by_writer() && !invocation.is_by_pull_author() {
        return Ok(Outcome::refused(
            "Only people with write access can add or remove `lgtm`.",
        ));
    }
    // `/lgtm once the test passes` is not an lgtm yet.
    let arguments = invocation.arguments.to_lowercase();
    if gives_lgtm && !matches!(arguments.as_str(), "" | "no-issue") {
        return Ok(Outcome::refused(
            "`/lgtm` counts only on a line by itself. Please put other words on another line.",
        ));
    }
    invocation.vote(Topic::Lgtm, gives_lgtm).await?;
    Ok(Outcome::Accepted)
}
