//! Reads the names under which a build file publishes images.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Stands for a variable whose value the file does not show.
pub const UNKNOWN_PART: &str = "?";
const MAX_EXPANSIONS: usize = 6;
const MAX_TAG_BYTES: usize = 400;
/// The keys that name images in the Docker actions, goreleaser and skaffold.
const TAG_KEYS: &[&str] = &["tags", "images", "image_templates", "repositories"];

/// `NAME ?= value` in a Makefile, `NAME=value` in a script, or `NAME: value` in a workflow.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?m)^[ \t]*(?:export |readonly )?([A-Za-z0-9_]+)(?:[ \t]*[:?]?=|: )[ \t]*([^\r\n]+)",
    )
    .expect("the pattern is valid")
});
/// `$NAME`, `$(NAME)`, `${NAME}` or `${NAME:-default}`.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$[({]([A-Za-z0-9_]+)(?::[-=]([^$}]*))?[)}]|\$([A-Za-z0-9_]+)")
        .expect("the pattern is valid")
});
/// `${{ env.NAME }}` in a workflow, or `{{ .Env.NAME }}` for goreleaser.
static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$?\{\{[^{}]*?([A-Za-z0-9_]+) *\}\}").expect("the pattern is valid")
});

/// Each image that the file builds, as written there and with its variables filled in.
pub fn image_tags(text: &str) -> Vec<String> {
    let text = text.replace("\\\r\n", " ").replace("\\\n", " ");
    let text = TEMPLATE.replace_all(&text, "$${$1}");
    let mut written = tags_in_commands(&text);
    if builds_from_yaml(&text) {
        written.extend(tags_in_yaml(&text));
    }
    if written.is_empty() {
        return Vec::new();
    }
    let variables = variables(&text);
    let expanded = written.into_iter().map(|tag| expand(tag, &variables));
    expanded.collect()
}

fn tags_in_commands(text: &str) -> Vec<&str> {
    let mut tags = Vec::new();
    for line in text.lines() {
        if line.trim_start().starts_with('#') {
            continue;
        }
        if let Some((_, rest)) = line.split_once("KO_DOCKER_REPO") {
            let value = rest.trim_start_matches([' ', '?', ':', '=']);
            tags.extend(value.split_whitespace().next());
        }
        // `docker run -t` has no tag.
        if !line.to_lowercase().contains("build") && !line.contains("kaniko") {
            continue;
        }
        let mut words = line.split_whitespace();
        while let Some(word) = words.next() {
            if word == "run" {
                break;
            }
            match word.split_once('=') {
                Some((flag, tag)) if is_tag_flag(flag) => tags.push(tag),
                None if is_tag_flag(word) => tags.extend(words.next()),
                _ => {}
            }
        }
    }
    tags
}

fn is_tag_flag(word: &str) -> bool {
    matches!(word, "-t" | "--tag" | "--destination")
}

fn builds_from_yaml(text: &str) -> bool {
    const SIGNS: &[&str] = &[
        "build-push-action",
        "image_templates:",
        "\nkos:",
        "\ndockers",
    ];
    SIGNS.iter().any(|sign| text.contains(sign))
}

/// The values of [`TAG_KEYS`], whether they are on the key's line, in a block or in a list.
fn tags_in_yaml(text: &str) -> Vec<&str> {
    let mut tags = Vec::new();
    let mut is_under_key = false;
    for line in text.lines() {
        let mut value = line.trim().trim_start_matches("- ");
        if let Some((key, rest)) = value.split_once(':')
            && (rest.is_empty() || rest.starts_with(' '))
        {
            is_under_key = TAG_KEYS.contains(&key);
            value = rest;
        }
        if is_under_key {
            let words = value.split([',', ' ', '[', ']']);
            tags.extend(words.filter(|word| word.contains(['/', '$'])));
        }
    }
    tags
}

/// The first word that the file gives to each variable.
fn variables(text: &str) -> BTreeMap<&str, &str> {
    let mut variables = BTreeMap::new();
    for assignment in ASSIGNMENT.captures_iter(text) {
        let (_, [name, value]) = assignment.extract();
        if let Some(word) = value.split_whitespace().next() {
            variables.entry(name).or_insert(unquoted(word));
        }
    }
    variables
}

fn expand(tag: &str, variables: &BTreeMap<&str, &str>) -> String {
    let value_of = |found: &Captures<'_>| {
        if let Some(default) = found.get(2) {
            return default.as_str().to_owned();
        }
        let name = found
            .get(1)
            .or(found.get(3))
            .map_or("", |group| group.as_str());
        match variables.get(name) {
            Some(value) if value.len() <= MAX_TAG_BYTES => (*value).to_owned(),
            _ => UNKNOWN_PART.to_owned(),
        }
    };
    let mut tag = unquoted(tag).to_owned();
    for _ in 0..MAX_EXPANSIONS {
        if !tag.contains('$') || tag.len() > MAX_TAG_BYTES {
            break;
        }
        tag = VARIABLE.replace_all(&tag, value_of).into_owned();
    }
    tag.replace(['"', '\''], "").replace('$', UNKNOWN_PART)
}

fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}
