//! `/kind`, and the commands for the other families of labels.

use std::collections::BTreeSet;

use anyhow::Result;

use super::command::{Command, Guard, Invocation, Outcome};
use crate::markdown;
use crate::service::bot::Context;
use crate::service::config::review::Feature;
use crate::service::github::labels::Label;
use crate::service::review::labels;
use crate::service::review::votes::Topic;

pub const COMMAND: Command = Command {
    usage: "kind VALUE...",
    summary: "Adds the label `kind/VALUE`, and `/remove-kind` removes it. Other label families work the same way.",
    who: "Anyone",
    answers_to: |settings, name| {
        settings.reviews(Feature::Labels) && settings.labels.contains_key(family(name))
    },
    guard: |_, _| Guard::RateLimited,
    run: |invocation| Box::pin(run(invocation)),
};

/// For a repository that has no `kind/` labels of its own, on GitHub or in the config.
const DEFAULT_KINDS: [&str; 4] = ["bug", "cleanup", "documentation", "feature"];
/// With more values than this, a refusal links to them instead of listing them.
const MAX_LISTED: usize = 50;

fn family(command: &str) -> &str {
    command.strip_prefix("remove-").unwrap_or(command)
}

async fn run(invocation: &Invocation<'_>) -> Result<Outcome> {
    let family = family(invocation.name);
    let adds = !invocation.name.starts_with("remove-");
    let allowed = allowed_values(invocation.context, family).await?;
    let mut accepted = allowed.clone();
    if !adds {
        // A label can be removed even if it could not be added.
        accepted.extend(values_of(family, &invocation.pull.labels));
    }

    let words = words(invocation.arguments);
    let mut is_valid = !words.is_empty();
    for word in words {
        match accepted.iter().find(|value| value.to_lowercase() == word) {
            Some(value) => {
                let topic = Topic::Label(format!("{family}/{value}"));
                invocation.vote(topic, adds).await?;
            }
            None => is_valid = false,
        }
    }
    if is_valid {
        return Ok(Outcome::Accepted);
    }
    Ok(Outcome::Refused(refusal(
        invocation.context,
        family,
        &allowed,
    )))
}

/// The values that were typed, in lower case.
fn words(arguments: &str) -> BTreeSet<String> {
    // A pull request template may leave an HTML comment on the same line.
    let typed = arguments.split("<!--").next().unwrap_or_default();
    typed
        .split([' ', '\t', ','])
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// It does not quote the wrong word, so all wrong words share one reply, which is posted once.
fn refusal(context: &Context<'_>, family: &str, allowed: &[String]) -> String {
    if allowed.is_empty() {
        return format!("This repository has no `{family}/` labels. A maintainer can create them.");
    }
    if allowed.len() > MAX_LISTED {
        let link = context.github_link("labels");
        return format!("`/{family}` takes only the [labels that exist]({link}).");
    }
    let values: Vec<_> = allowed.iter().map(|value| markdown::code(value)).collect();
    let values = values.join(", ");
    format!("`/{family}` takes only these values: {values}.")
}

async fn allowed_values(context: &Context<'_>, family: &str) -> Result<Vec<String>> {
    let settings = &context.settings.labels[family];
    let mut values = settings.values.clone();
    if values.is_empty() {
        let defined = match context.github.defined_labels().await {
            Err(error) if error.is_permanent() => Vec::new(),
            result => result?,
        };
        values = values_of(family, &defined);
        // Adding a label creates it. So if the only kinds are ones that we may have created, the
        // repository still has none of its own, and all the default kinds stay allowed.
        let may_be_ours = |value: &String| {
            DEFAULT_KINDS.contains(&value.as_str()) || settings.fallback.as_ref() == Some(value)
        };
        if family == "kind" && values.iter().all(may_be_ours) {
            values = DEFAULT_KINDS.map(str::to_owned).into();
        }
    }
    if let Some(fallback) = &settings.fallback
        && !values.contains(fallback)
    {
        values.push(fallback.clone());
    }
    Ok(values)
}

/// The `VALUE` of each label that is named `family/VALUE`.
fn values_of(family: &str, labels: &[Label]) -> Vec<String> {
    labels
        .iter()
        .filter_map(|label| labels::value_in(family, &label.name))
        .map(str::to_owned)
        .collect()
}
