//! `/rbac`.

use anyhow::Result;

use super::{Command, Guard, Invocation, Outcome};

pub const COMMAND: Command = Command {
    usage: "rbac",
    summary: "Checks the RBAC of the present commit again.",
    who: "The author, and people with write access",
    answers_to: |_, name| name == "rbac",
    guard: |_, _| Guard::RateLimited,
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    if !invocation.is_by_writer() && !invocation.is_by_pull_author() {
        return Ok(Outcome::Refused(
            "Only the author and people with write access can ask for a check.".into(),
        ));
    }
    invocation
        .context
        .request_check(
            invocation.pull.number(),
            format!("command:{}", invocation.id),
        )
        .await?;
    Ok(Outcome::Accepted)
}
