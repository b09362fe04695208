//! Finds at start-up the faults that a template would otherwise show only on some later build.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use chrono::{DateTime, TimeDelta};
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind, Template};
use serde_json::Value;

use super::{Destination, Diagnosis, Variables};
use crate::service::config::Config;
use crate::service::model::ids::PullRequestNumber;
use crate::service::model::{Build, InstallInstructions, Provider, State};
use crate::toml_file::closest;

pub fn validate(
    environment: &Environment<'_>,
    template: &Template<'_, '_>,
    config: &Config,
) -> Result<()> {
    let destination = Destination {
        repository: "example/operator",
        pull_request: PullRequestNumber(1),
        config,
    };
    let variables_of = |build: Build| Variables::new(&build, &Diagnosis::default(), &destination);

    // Rendering samples would miss a variable that is only tested, or is in a branch not taken.
    let known = serde_json::to_value(variables_of(empty_sample(State::Unknown)))?;
    for path in used_variables(environment, template) {
        check_variable(&path, &known, template.source())?;
    }

    for state in [State::Passed, State::Failed] {
        let full = variables_of(full_sample(state.clone(), template.source()));
        let full = full.with_install(sample_install());
        if let Err(error) = template.render(Serde(full)) {
            bail!("{error:#}");
        }
        // A template may rely on what its own builds have, such as images. So on an empty build,
        // only an unknown name counts as a fault.
        let empty = variables_of(empty_sample(state));
        if let Err(error) = template.render(Serde(empty))
            && matches!(
                error.kind(),
                ErrorKind::UnknownFilter | ErrorKind::UnknownTest | ErrorKind::UnknownFunction
            )
        {
            bail!("{error:#}");
        }
    }
    Ok(())
}

/// The paths, such as `build.id`, that the template expects from us.
fn used_variables(environment: &Environment<'_>, template: &Template<'_, '_>) -> BTreeSet<String> {
    // MiniJinja's list includes a variable that is set in one branch and used in another.
    let mut defined = names_set_in(template.source());
    defined.extend(environment.globals().map(|(name, _)| name));
    let mut used = BTreeSet::new();
    for path in template.undeclared_variables(true) {
        let first_name = path.split('.').next().unwrap_or_default();
        if !defined.contains(&first_name) {
            used.insert(path);
        }
    }
    used
}

/// The names on the left side of each `{% set %}`.
fn names_set_in(source: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for tag in source.split("{%") {
        let tag = tag.trim_start_matches(['-', '+', ' ']);
        if let Some(assignment) = tag.strip_prefix("set ") {
            let left_side = assignment.split(['=', '%']).next().unwrap_or_default();
            names.extend(left_side.split([',', ' ', '(', ')']));
        }
    }
    names
}

fn check_variable(path: &str, known: &Value, source: &str) -> Result<()> {
    let mut value = known;
    for name in path.split('.') {
        let Some(fields) = value.as_object() else {
            break;
        };
        // The one empty map is `build.substitutions`, whose keys the repository chooses.
        if fields.is_empty() {
            break;
        }
        let Some(field) = fields.get(name) else {
            let names: Vec<_> = fields.keys().map(String::as_str).collect();
            let hint = match closest(name, names.iter().copied()) {
                Some(close) => format!("did you mean `{close}`?"),
                None => format!("the variables there are {}", names.join(", ")),
            };
            let line = line_that_uses(path, source);
            bail!("line {line} uses `{path}`, which is not a variable; {hint}");
        };
        value = field;
    }
    Ok(())
}

fn line_that_uses(path: &str, source: &str) -> usize {
    for (index, line) in source.lines().enumerate() {
        if line.contains(path) && line.contains('{') {
            return index + 1;
        }
    }
    1
}

fn sample_install() -> InstallInstructions {
    InstallInstructions {
        checkout: Some("git checkout 1234567".to_owned()),
        command: Some("helm upgrade --install example ./chart".to_owned()),
        pull: Some("docker pull registry.example/image-1:1.0.0".to_owned()),
        notes: vec!["A note.".to_owned()],
    }
}

fn empty_sample(state: State) -> Build {
    Build::new(Provider::CloudBuild, "", state)
}

/// A build that has everything, including each substitution that `source` may name.
fn full_sample(state: State, source: &str) -> Build {
    const VALUE: &str = "1234567890";
    let mut variables = BTreeMap::new();
    let words = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    for word in words.chain(["COMMIT_SHA", "TRIGGER_NAME"]) {
        if !word.contains(char::is_lowercase) {
            variables.insert(word.to_owned(), VALUE.to_owned());
        }
    }
    let images = (1..=9).map(|number| format!("registry.example/image-{number}:1.0.0"));
    Build {
        project: "example".to_owned(),
        state_detail: Some("detail".to_owned()),
        trigger_name: Some(VALUE.to_owned()),
        commit: Some(VALUE.into()),
        started_at: Some(DateTime::UNIX_EPOCH),
        finished_at: Some(DateTime::UNIX_EPOCH + TimeDelta::minutes(10)),
        images: images.collect(),
        variables,
        log_url: Some("https://console.example/1".to_owned()),
        log_download_url: Some("https://logs.example/1.txt".to_owned()),
        ..Build::new(Provider::CloudBuild, "1", state)
    }
}
