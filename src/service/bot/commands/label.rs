//! `/kind`, and the other families of labels.

use anyhow::Result;

use super::{Command, Guard, Invocation, Outcome};
use crate::markdown;
use crate::service::bot::Context;
use crate::service::config::review::Feature;
use crate::service::review::labels;
use crate::service::review::votes::Topic;

pub const COMMAND: Command = Command {
    usage: "kind VALUE...",
    summary: "Adds the label `kind/VALUE`, and `/remove-kind` removes it. Other label families work alike.",
    who: "Anyone",
    answers_to: |settings, name| {
        settings.reviews(Feature::Labels) && settings.labels.contains_key(family(name))
    },
    guard: |_, _| Guard::RateLimited,
    run: |invocation| Box::pin(run(invocation)),
};

/// For a repository that neither defines nor configures any.
const USUAL_KINDS: [&str; 4] = ["bug", "cleanup", "documentation", "feature"];
const MAX_LISTED: usize = 50;

fn family(command: &str) -> &str {
    command.strip_prefix("remove-").unwrap_or(command)
}

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    let family = family(invocation.name);
    let adds = family == invocation.name;
    let values = values(invocation.context, family).await?;
    let mut known: Vec<&str> = values.iter().map(String::as_str).collect();
    if !adds {
        known.extend(
            invocation
                .pull
                .labels
                .iter()
                .filter_map(|label| labels::value_in(family, &label.name)),
        );
    }

    // A template may leave a comment on the same line.
    let typed = invocation
        .arguments
        .split("<!--")
        .next()
        .unwrap_or_default();
    let mut words: Vec<_> = typed
        .split([' ', '\t', ','])
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect();
    words.sort();
    words.dedup();
    let found: Vec<_> = words
        .iter()
        .filter_map(|word| known.iter().find(|value| value.to_lowercase() == *word))
        .collect();
    for value in &found {
        invocation
            .vote(Topic::Label(format!("{family}/{value}")), adds)
            .await?;
    }
    if !words.is_empty() && found.len() == words.len() {
        return Ok(Outcome::Accepted);
    }
    // The answer does not repeat the words, so that it is the same, and given once, for all of them.
    let listed: Vec<_> = values
        .iter()
        .take(MAX_LISTED)
        .map(|value| markdown::code(value))
        .collect();
    Ok(Outcome::Refused(match values.len() {
        0 => format!("This repository has no `{family}/` labels. A maintainer can create them."),
        1..=MAX_LISTED => format!(
            "`/{family}` takes only these values: {}.",
            listed.join(", ")
        ),
        _ => format!(
            "`/{family}` takes only the [labels that exist]({}).",
            invocation.context.github_link("labels")
        ),
    }))
}

async fn values(context: &Context<'_>, family: &str) -> Result<Vec<String>> {
    let settings = &context.settings.labels[family];
    let mut values = settings.values.clone();
    if values.is_empty() {
        let defined = match context.github.defined_labels().await {
            Err(error) if error.is_permanent() => Vec::new(),
            other => other?,
        };
        values.extend(
            defined
                .iter()
                .filter_map(|label| labels::value_in(family, &label.name))
                .map(str::to_owned),
        );
        // Labels exist once they are used, so our own first use must not shut out the other usual kinds.
        let is_ours = |value: &String| {
            USUAL_KINDS.contains(&value.as_str()) || settings.fallback.as_ref() == Some(value)
        };
        if family == "kind" && values.iter().all(is_ours) {
            values = USUAL_KINDS.map(str::to_owned).into();
        }
    }
    values.extend(
        settings
            .fallback
            .clone()
            .filter(|fallback| !values.contains(fallback)),
    );
    Ok(values)
}
