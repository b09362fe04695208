//! The refusal of a role or binding, which lists the rules that its writer does not hold.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern::{compile, mend, stated};
use super::wordings::Message;
use super::{Context, DENIALS, Denial};
use crate::checker::rbac::{GROUP, PolicyRule};

/// How much may stand between two rules: a line break and the next line's prefix.
const GAP_BYTES: usize = 200;
/// The same before a rule that nothing else looks like, since each line may be a long JSON record.
const WIDE_GAP_BYTES: usize = 2000;

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?: `user` _ (?<user>VALUE) _ `(groups=` [^)]* \) _ )? `is attempting to grant RBAC permissions not currently held`
           | (?<old> `attempt to grant extra privileges:` [\s]* \[ )
           | (?<aggregation> `must have cluster-admin privileges to use the aggregationRule` )"#,
    )
});

/// In the old wording the user follows the rules, and is followed by rules that it does hold.
static OLD_USER: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"^[\s]* \] _ `user=&{` (?<user>[^\x20\[}]*?[^\x20\n\[}-]) \n? (?: [\s] [^\x20\[]* )? [\s] \[",
    )
});

pub fn messages(passage: &str) -> Vec<Message> {
    let mut room = 2 * DENIALS + 1;
    let openings: Vec<_> = OPENING.captures_iter(passage).collect();
    let messages = openings.iter().enumerate().map(|(index, opening)| {
        let passage = &passage[..openings
            .get(index + 1)
            .map_or(passage.len(), |it| it.get_match().start())];
        let mut span = opening.get_match().range();
        if opening.name("aggregation").is_some() {
            let (group, resource) = (Some(GROUP.into()), Some("clusterroles".into()));
            let denial = Denial {
                verb: "escalate".into(),
                group,
                resource,
                ..Denial::default()
            };
            return Message {
                span,
                denials: vec![denial],
            };
        }
        let old = opening.name("old").is_some();
        let mut rules = Vec::new();
        while let Some((rule, length)) = next_rule(&passage[span.end..], old) {
            rules.push(rule);
            span.end += length;
        }
        let user = match old {
            true => OLD_USER
                .captures(&passage[span.end..])
                .and_then(|found| stated(&found, "user")),
            false => stated(opening, "user"),
        };
        let denials = rules
            .iter()
            .flat_map(PolicyRule::combinations)
            .map(|(request, _)| Denial {
                user: user.clone(),
                verb: request.verb.into(),
                group: request.path.is_none().then(|| request.group.into()),
                resource: Some(
                    request
                        .path
                        .map_or_else(|| request.full_resource(), String::from),
                ),
                namespace: None,
                name: Some(request.name.to_owned()).filter(|name| !name.is_empty()),
                context: Context::Escalation,
            });
        // A few long lists multiply to billions.
        let denials: Vec<_> = denials.take(room.max(DENIALS / 50)).collect();
        room = room.saturating_sub(denials.len());
        Message { span, denials }
    });
    messages.collect()
}

/// The rule that `text` starts with, and where that ends.
fn next_rule(text: &str, old: bool) -> Option<(PolicyRule, usize)> {
    let braces = |within| {
        text[..text.floor_char_boundary(within)]
            .match_indices('{')
            .map(|(at, _)| at)
    };
    if old {
        return rule_at(
            text,
            braces(GAP_BYTES)
                .next()
                .filter(|open| !text[..*open].contains(']'))?,
        );
    }
    let is_telling = |open: usize| {
        ["{APIGroups:[\"", "{NonResourceURLs:[\""]
            .iter()
            .any(|it| text[open..].starts_with(it))
    };
    braces(WIDE_GAP_BYTES)
        .filter(|open| *open < GAP_BYTES || is_telling(*open))
        .find_map(|open| rule_at(text, open))
}

fn rule_at(text: &str, open: usize) -> Option<(PolicyRule, usize)> {
    let close = open + 1 + text[open + 1..].find(['{', '}'])?;
    let mut rule = PolicyRule::default();
    // Kubernetes 1.6 and 1.7 print the lists without their names, in this order.
    let unnamed = [
        "Verbs",
        "APIGroups",
        "Resources",
        "ResourceNames",
        "NonResourceURLs",
    ];
    for (part, unnamed) in text[open + 1..close].split(']').zip(unnamed) {
        let Some((key, list)) = part.split_once('[') else {
            break;
        };
        let key: String = key.chars().filter(char::is_ascii_alphabetic).collect();
        *match if key.is_empty() { unnamed } else { &key } {
            "Verbs" => &mut rule.verbs,
            "APIGroups" => &mut rule.api_groups,
            "Resources" => &mut rule.resources,
            "ResourceNames" => &mut rule.resource_names,
            "NonResourceURLs" => &mut rule.non_resource_urls,
            _ => return None,
        } = values(list);
    }
    if rule.api_groups.is_empty() {
        rule.api_groups.push(String::new());
    }
    (!rule.verbs.is_empty()).then_some((rule, close + 1))
}

fn values(list: &str) -> Vec<String> {
    // A break between two quotation marks stands for the space between two values.
    let list = list.replace("\"\n\"", "\" \"");
    let mut values: Vec<_> = list
        .split([' ', ','])
        .filter(|value| !value.trim().is_empty())
        .map(mend)
        .collect();
    values.dedup();
    values
}
