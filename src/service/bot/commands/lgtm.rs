//! `/lgtm`.

use anyhow::Result;

use super::{Command, Guard, Invocation, Outcome};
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
    let in_favour = !invocation.line.is_cancel();
    let is_bare = matches!(
        invocation.arguments.to_lowercase().as_str(),
        "" | "no-issue"
    );
    let refusal = match (in_favour, invocation.is_by_pull_author()) {
        (true, true) => "You cannot `/lgtm` your own pull request. Please ask a reviewer.",
        (_, false) if !invocation.is_by_writer() => {
            "Only people with write access can add or remove `lgtm`."
        }
        // `/lgtm once the test passes` is not yet an lgtm.
        (true, false) if !is_bare => {
            "`/lgtm` counts only on a line by itself. Please put other words on another line."
        }
        _ => {
            return invocation
                .vote(Topic::Lgtm, in_favour)
                .await
                .map(|()| Outcome::Accepted);
        }
    };
    Ok(Outcome::Refused(refusal.into()))
}
