//! Turns helm's error message into a failure at a line of the repository.

use std::sync::LazyLock;

use regex::Regex;

use super::chart_files::ChartFiles;
use super::release::Release;
use crate::checker::package::error::Failure;
use crate::checker::source::Location;

const MAX_MESSAGE_BYTES: usize = 2000;

/// Helm's name for a template, and perhaps a line number.
static TEMPLATE_AND_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([^\s"'(:]+/templates/[^\s"'):]+)(?::([0-9]+))?"#).expect("the pattern is valid")
});

/// Helm's message, with its names for files replaced by their paths in the repository.
pub fn explain(errors: &str, files: &ChartFiles, chart_yaml: &str, release: &Release) -> Failure {
    let mut message = main_message(errors).to_owned();
    let yaml_line = line_of_yaml_error(&message);
    let mut location = Location {
        path: chart_yaml.to_owned(),
        line: None,
    };
    if message.contains("load values.yaml")
        && let Some(file) = files.get("values.yaml")
    {
        location = Location {
            path: file.source.clone(),
            line: yaml_line,
        };
    }
    for values in &release.values {
        if message.contains(&values.copy) {
            message = message.replace(&values.copy, &values.original.name);
            location = Location {
                path: values.original.name.clone(),
                line: yaml_line,
            };
        }
    }
    // Helm names the innermost template last, so the last one with a line becomes the location.
    let message = TEMPLATE_AND_LINE.replace_all(&message, |found: &regex::Captures<'_>| {
        let Some(file) = files.named_by_helm(&found[1]) else {
            return found[0].to_owned();
        };
        let mentioned = Location {
            path: file.source.clone(),
            line: found.get(2).and_then(|line| line.as_str().parse().ok()),
        };
        // A YAML error counts rendered lines, which are near the template's and may run past its end.
        let last_line = file.text().lines().count() as u32;
        let line = mentioned.line.or(yaml_line.map(|line| line.min(last_line)));
        if line.is_some() || location.line.is_none() {
            location = Location {
                path: file.source.clone(),
                line,
            };
        }
        mentioned.to_string()
    });
    let message = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)];
    Failure::at(location, format!("the chart does not render: {message}"))
}

/// Without the warnings before it and the advice after it.
fn main_message(errors: &str) -> &str {
    let (_, message) = errors.split_once("Error: ").unwrap_or(("", errors));
    let (message, _) = message
        .split_once("Use --debug flag")
        .unwrap_or((message, ""));
    message.trim()
}

fn line_of_yaml_error(message: &str) -> Option<u32> {
    let (_, rest) = message.split_once("yaml: line ")?;
    rest.split(':').next()?.parse().ok()
}
