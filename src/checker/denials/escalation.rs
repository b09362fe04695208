//! The refusal of a role or binding, which lists the rules that its writer does not hold.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern::{compile, non_empty_field, unquote};
use super::wordings::Message;
use super::{Context, Denial, MAX_DENIALS};
use crate::checker::rbac::{GROUP, PolicyRule, Request};

/// How much may stand between two rules: a line break and the next line's prefix.
const GAP_BYTES: usize = 200;
/// The same limit before text that can only be a rule. Each line may be a long JSON record.
const WIDE_GAP_BYTES: usize = 2000;

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?: `user` _ (?<user>VALUE) _ `(groups=` [^)]* \) _ )? `is attempting to grant RBAC permissions not currently held`
           | (?<old> `attempt to grant extra privileges:` [\s]* \[ )
           | (?<aggregation> `must have cluster-admin privileges to use the aggregationRule` )"#,
    )
});

/// In the old wording, the missing rules come first, then the user, then the rules that it holds.
static OLD_USER: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"^[\s]* \] _ `user=&{` (?<user>[^\x20\[}]*?[^\x20\n\[}-]) \n? (?: [\s] [^\x20\[]* )? [\s] \[",
    )
});

/// The two wordings of the message that lists rules.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wording {
    /// "is attempting to grant RBAC permissions not currently held"
    Current,
    /// "attempt to grant extra privileges"
    Old,
}

pub fn messages(passage: &str) -> Vec<Message> {
    // The lists in one rule can multiply to billions of denials.
    let mut denials_left = 2 * MAX_DENIALS + 1;
    let openings: Vec<_> = OPENING.captures_iter(passage).collect();
    let mut messages = Vec::new();
    for (index, opening) in openings.iter().enumerate() {
        let end = match openings.get(index + 1) {
            Some(next) => next.get_match().start(),
            None => passage.len(),
        };
        if opening.name("aggregation").is_some() {
            messages.push(aggregation_message(opening));
            continue;
        }
        let message = rules_message(&passage[..end], opening, denials_left.max(MAX_DENIALS / 50));
        denials_left = denials_left.saturating_sub(message.denials.len());
        messages.push(message);
    }
    messages
}

fn aggregation_message(opening: &Captures<'_>) -> Message {
    let denial = Denial {
        verb: "escalate".into(),
        group: Some(GROUP.into()),
        resource: Some("clusterroles".into()),
        ..Denial::default()
    };
    Message {
        span: opening.get_match().range(),
        denials: vec![denial],
    }
}

/// Reads the rules that follow `opening`, as at most `limit` denials.
fn rules_message(passage: &str, opening: &Captures<'_>, limit: usize) -> Message {
    let wording = if opening.name("old").is_some() {
        Wording::Old
    } else {
        Wording::Current
    };
    let mut span = opening.get_match().range();
    let mut rules = Vec::new();
    while let Some(ParsedRule { rule, end }) = next_rule(&passage[span.end..], wording) {
        rules.push(rule);
        span.end += end;
    }
    let user = match wording {
        Wording::Current => non_empty_field(opening, "user"),
        Wording::Old => OLD_USER
            .captures(&passage[span.end..])
            .and_then(|found| non_empty_field(&found, "user")),
    };
    let combinations = rules.iter().flat_map(PolicyRule::combinations).take(limit);
    let denials = combinations
        .map(|combination| denial_of(&combination.request, user.clone()))
        .collect();
    Message { span, denials }
}

fn denial_of(request: &Request<'_>, user: Option<String>) -> Denial {
    let mut denial = Denial {
        user,
        verb: request.verb.into(),
        context: Context::Escalation,
        ..Denial::default()
    };
    if let Some(path) = request.path {
        denial.resource = Some(path.into());
    } else {
        denial.group = Some(request.group.into());
        denial.resource = Some(request.full_resource());
    }
    if !request.name.is_empty() {
        denial.name = Some(request.name.into());
    }
    denial
}

struct ParsedRule {
    rule: PolicyRule,
    /// The offset just after the rule's closing brace.
    end: usize,
}

/// The rule at or near the start of `text`.
fn next_rule(text: &str, wording: Wording) -> Option<ParsedRule> {
    let braces = |within| {
        text[..text.floor_char_boundary(within)]
            .match_indices('{')
            .map(|(at, _)| at)
    };
    if wording == Wording::Old {
        let open = braces(GAP_BYTES).next()?;
        // A `]` ends the list of missing rules.
        if text[..open].contains(']') {
            return None;
        }
        return rule_at(text, open);
    }
    let is_unmistakable = |open: usize| {
        ["{APIGroups:[\"", "{NonResourceURLs:[\""]
            .iter()
            .any(|start| text[open..].starts_with(start))
    };
    braces(WIDE_GAP_BYTES)
        .filter(|open| *open < GAP_BYTES || is_unmistakable(*open))
        .find_map(|open| rule_at(text, open))
}

/// Parses the rule whose opening brace is at `open`.
fn rule_at(text: &str, open: usize) -> Option<ParsedRule> {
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
        let key = if key.is_empty() { unnamed } else { &key };
        let field = match key {
            "Verbs" => &mut rule.verbs,
            "APIGroups" => &mut rule.api_groups,
            "Resources" => &mut rule.resources,
            "ResourceNames" => &mut rule.resource_names,
            "NonResourceURLs" => &mut rule.non_resource_urls,
            _ => return None,
        };
        *field = values(list);
    }
    if rule.api_groups.is_empty() {
        rule.api_groups.push(String::new());
    }
    if rule.verbs.is_empty() {
        return None;
    }
    Some(ParsedRule {
        rule,
        end: close + 1,
    })
}

fn values(list: &str) -> Vec<String> {
    // A break between two quotation marks stands for the space between two values.
    let list = list.replace("\"\n\"", "\" \"");
    let mut values: Vec<_> = list
        .split([' ', ','])
        .filter(|value| !value.trim().is_empty())
        .map(unquote)
        .collect();
    values.dedup();
    values
}
