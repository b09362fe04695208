//! `/help`.

use anyhow::Result;

use super::command::{Command, Guard, Invocation, Outcome};
use crate::markdown;
use crate::service::comments::Slot;
use crate::service::config::review::Feature;

pub const COMMAND: Command = Command {
    usage: "help",
    summary: "Lists the commands that work in this repository.",
    who: "Anyone",
    answers_to: |_, name| name == "help",
    guard: |_, _| Guard::RateLimited,
    run: |invocation| Box::pin(run(invocation)),
};

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    let (context, pull) = (invocation.context, invocation.pull);
    let settings = context.settings;
    let commands = invocation.all_commands.iter();
    let mut body = table(commands.filter(|command| command.is_enabled(settings)));
    if settings.reviews(Feature::Labels) {
        let families: Vec<_> = settings
            .labels
            .keys()
            .map(|family| markdown::code(&format!("/{family}")))
            .collect();
        body += &format!("\nThe label commands here are {}.\n", families.join(", "));
    }
    body += "\nPut each command at the start of a line in a new comment. \
             Type it yourself, because one copied from here may contain an invisible character.";
    if let Some(link) = context.bot.config.link("/help") {
        body += &format!(" [More help]({link})");
    }
    // One answer for each commit is enough, however many people ask.
    let key = format!("help:{}", pull.head.sha);
    let slot = Slot::new(context, pull.number, &key);
    Ok(slot.post_once(Some("help"), &body).await?.into())
}

fn table<'a>(commands: impl Iterator<Item = &'a Command>) -> String {
    let mut table = "| Command | What it does | Who may use it |\n|---|---|---|\n".to_owned();
    for command in commands {
        table += &format!(
            "| `/{}` | {} | {} |\n",
            command.usage, command.summary, command.who
        );
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::service::commands::ALL;

    /// With `UPDATE_DOCS=1`, rewrites the table.
    #[test]
    fn the_manual_has_the_current_table() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
        let manual = std::fs::read_to_string(path).unwrap();
        let start = manual.find("| Command | What it does").unwrap();
        let end = start + manual[start..].find("\n\n").unwrap() + 1;
        let table = table(ALL.iter());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, [&manual[..start], &table, &manual[end..]].concat()).unwrap();
            return;
        }
        assert_eq!(
            &manual[start..end],
            table,
            "run this test with UPDATE_DOCS=1"
        );
    }
}
