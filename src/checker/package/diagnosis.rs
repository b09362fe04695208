//! Turns helm's complaint about a chart into a failure at a line of the repository.

use std::sync::LazyLock;

use regex::Regex;

use super::files::Files;
use super::render::values_file;
use super::{Failure, Release};
use crate::checker::source::Location;

/// Helm's message, with its names for files replaced by the repository's.
pub fn explain(errors: &str, files: &Files, declaration: &str, release: &Release) -> Failure {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([^\s"'(:]+/templates/[^\s"'):]+)(?::([0-9]+))?"#)
            .expect("the pattern is valid")
    });
    let message = errors
        .find("Error: ")
        .map_or(errors, |start| &errors[start + "Error: ".len()..]);
    let mut message = message
        .split("Use --debug flag")
        .next()
        .unwrap_or_default()
        .trim()
        .to_owned();
    let mut location = Location {
        path: declaration.to_owned(),
        line: None,
    };
    let yaml_line = message
        .split_once("yaml: line ")
        .and_then(|(_, rest)| rest.split(':').next()?.parse().ok());
    if let Some(file) = files
        .get("values.yaml")
        .filter(|_| message.contains("load values.yaml"))
    {
        location = Location {
            path: file.source.clone(),
            line: yaml_line,
        };
    }
    for (index, values) in release.values.iter().enumerate() {
        if message.contains(&values_file(index)) {
            message = message.replace(&values_file(index), &values.name);
            location = Location {
                path: values.name.clone(),
                line: yaml_line,
            };
        }
    }
    // The innermost template comes last.
    let message = PLACE.replace_all(&message, |found: &regex::Captures<'_>| {
        let Some(file) = files.named_by_helm(&found[1]) else {
            return found[0].to_owned();
        };
        let place = Location {
            path: file.source.clone(),
            line: found.get(2).and_then(|it| it.as_str().parse().ok()),
        };
        // A YAML error counts rendered lines, which are near the template's and may run past them.
        let line = place
            .line
            .or(yaml_line.map(|line: u32| line.min(file.text().lines().count() as u32)));
        if line.is_some() || location.line.is_none() {
            location = Location {
                line,
                ..place.clone()
            };
        }
        place.to_string()
    });
    let mut message = message.into_owned();
    message.truncate(message.floor_char_boundary(2000));
    Failure::at(location, format!("the chart does not render: {message}"))
}
