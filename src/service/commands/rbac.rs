//! `/rbac`.

use anyhow::Result;

use super::command::{Command, Guard, Invocation, Outcome};

pub const COMMAND: Command = Command {
    usage: "rbac",
    summary: "Checks the RBAC of the current commit again.",
    who: "The author, and people with write access",
    answers_to: |_, name| name == "rbac",
    guard: |_, _| Guard::RateLimited,
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    if !invocation.is_by_writer() && !invocation.is_by_pull_author() {
        return Ok(Outcome::refused(
            "Only the author and people with write access can ask for a check.",
        ));
    }
    let request = format!("command:{}", invocation.id);
    let number = invocation.pull.number;
    invocation.context.request_check(number, request).await?;
    Ok(Outcome::Accepted)
}
