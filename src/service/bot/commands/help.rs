//! `/help`.

use anyhow::Result;

use super::{ALL, Command, Guard, Invocation, Outcome};
use crate::markdown;
use crate::service::bot::comments::Slot;
use crate::service::config::review::Feature;

pub const COMMAND: Command = Command {
    usage: "help",
    summary: "Lists the commands that this repository takes.",
    who: "Anyone",
    answers_to: |_, name| name == "help",
    guard: |_, _| Guard::RateLimited,
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    let (context, pull) = (invocation.context, invocation.pull);
    let mut body = table(ALL.iter().filter(|command| command.is_on(context.settings)));
    if context.settings.reviews(Feature::Labels) {
        let families: Vec<_> = context
            .settings
            .labels
            .keys()
            .map(|name| markdown::code(&format!("/{name}")))
            .collect();
        body += &format!("\nThe label commands here are {}.\n", families.join(", "));
    }
    body += "\nPut each command at the start of a line of a new comment. \
             Type it, since one copied from here may hold an invisible character.";
    if let Some(link) = context.bot.config.link("/help") {
        body += &format!(" [More help]({link})");
    }
    // Once for each commit is enough, however many people ask.
    Slot::new(context, pull.number(), &format!("help:{}", pull.head.sha))
        .post_once(Some("help"), &body)
        .await?;
    Ok(Outcome::Accepted)
}

fn table<'a>(commands: impl Iterator<Item = &'a Command>) -> String {
    let rows = commands.map(
        |Command {
             usage,
             summary,
             who,
             ..
         }| format!("| `/{usage}` | {summary} | {who} |\n"),
    );
    "| Command | What it does | Who may use it |\n|---|---|---|\n".to_owned()
        + &rows.collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With `UPDATE_DOCS=1`, rewrites the table.
    #[test]
    fn the_manual_has_the_present_table() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
        let manual = std::fs::read_to_string(path).unwrap();
        let start = manual.find("| Command | What it does").unwrap();
        let end = start + manual[start..].find("\n\n").unwrap() + 1;
        let table = table(ALL.iter());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            return std::fs::write(path, [&manual[..start], &table, &manual[end..]].concat())
                .unwrap();
        }
        assert_eq!(
            &manual[start..end],
            table,
            "run this test with UPDATE_DOCS=1"
        );
    }
}
