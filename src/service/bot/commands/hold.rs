//! `/hold`.

use anyhow::Result;

use super::{Command, Guard, Invocation, Outcome};
use crate::service::config::review::Feature;
use crate::service::review::labels::HOLD;
use crate::service::review::votes::{Topic, Votes};
use crate::service::store;

pub const COMMAND: Command = Command {
    usage: "hold [cancel]",
    summary: "Adds or removes `do-not-merge/hold`, which keeps the review status from passing.",
    who: "Anyone. Lifting another's hold takes write access",
    answers_to: |settings, name| {
        settings.reviews(Feature::Hold) && matches!(name, "hold" | "unhold" | "remove-hold")
    },
    guard: |_, _| Guard::RateLimited,
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    let (context, pull) = (invocation.context, invocation.pull);
    let (topic, holds) = (Topic::Label(HOLD.into()), !invocation.line.is_cancel());
    if !invocation.is_by_writer() {
        let votes = Votes::new(
            store::votes::of_pull_request(context.db, context.repository.id, pull.number()).await?,
        );
        let standing = votes.standing(&topic);
        let by_hand = standing.is_empty()
            && pull
                .labels
                .iter()
                .any(|label| label.name.eq_ignore_ascii_case(HOLD));
        let by_others = standing
            .iter()
            .any(|vote| !vote.author.eq_ignore_ascii_case(invocation.author));
        if !holds && (by_hand || by_others) {
            return Ok(Outcome::Refused(
                "Only people with write access can lift another's hold.".into(),
            ));
        }
        // A vote now would make a label that was set by hand theirs to lift, or cancel a hold that
        // is still on its way to us.
        if by_hand || !holds && standing.is_empty() {
            return Ok(Outcome::Accepted);
        }
    }
    invocation.vote(topic, holds).await?;
    Ok(Outcome::Accepted)
}
