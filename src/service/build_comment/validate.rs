//! Finds at start-up the faults that a template would only show on some later build.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind, Template};
use serde_json::{Value, json};

use super::{Diagnosis, Facts, Place};
use crate::service::config::Config;
use crate::service::model::ids::PullRequestNumber;
use crate::toml_file::closest;

pub fn validate(
    environment: &Environment<'_>,
    template: &Template<'_, '_>,
    config: &Config,
) -> Result<()> {
    let place = Place {
        repository: "example/operator",
        pull_request: PullRequestNumber(1),
        config,
    };
    let facts = |build| {
        anyhow::Ok(Facts::new(
            &serde_json::from_value(build)?,
            &Diagnosis::default(),
            &place,
        ))
    };
    let known = serde_json::to_value(facts(json!({}))?)?;
    let mut used = Vec::from_iter(template.undeclared_variables(true));
    used.sort();
    // MiniJinja also lists what is set in one branch and used in another.
    let tags = template
        .source()
        .split("{%")
        .map(|tag| tag.trim_start_matches(['-', '+', ' ']));
    let assigned = tags.filter_map(|tag| tag.strip_prefix("set ")?.split(['=', '%']).next());
    let own = assigned.flat_map(|names| names.split([',', ' ', '(', ')']));
    let own: Vec<_> = own
        .chain(environment.globals().map(|(name, _)| name))
        .collect();
    used.retain(|path| !own.contains(&path.split('.').next().unwrap_or_default()));
    for path in used {
        check_variable(&path, &known, template.source())?;
    }

    for status in ["SUCCESS", "FAILURE"] {
        if let Err(error) = template.render(Serde(facts(sample(status, template.source()))?)) {
            bail!("{error:#}");
        }
        // A template may count on what its own builds have, such as images; a name is wrong anywhere.
        if let Err(error) = template.render(Serde(facts(json!({"status": status}))?))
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

/// Also finds a variable that is only tested, or is in a branch that no sample takes.
fn check_variable(path: &str, known: &Value, source: &str) -> Result<()> {
    let mut value = known;
    for name in path.split('.') {
        // The substitutions are the one map whose keys are the repository's.
        let Some(fields) = value.as_object().filter(|fields| !fields.is_empty()) else {
            break;
        };
        let Some(field) = fields.get(name) else {
            let line = source
                .lines()
                .position(|line| line.contains(path) && line.contains('{'))
                .map_or(1, |index| index + 1);
            let hint = match closest(name, fields.keys().map(String::as_str)) {
                Some(close) => format!("did you mean `{close}`?"),
                None => format!(
                    "there are {}",
                    fields.keys().cloned().collect::<Vec<_>>().join(", ")
                ),
            };
            bail!("line {line} uses `{path}`, which is no variable; {hint}");
        };
        value = field;
    }
    Ok(())
}

/// A build that has everything, down to each substitution that `source` may name.
fn sample(status: &str, source: &str) -> Value {
    let words = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let names = words
        .filter(|word| !word.contains(char::is_lowercase))
        .chain(["COMMIT_SHA", "TRIGGER_NAME"]);
    let substitutions: BTreeMap<_, _> = names.map(|name| (name, "1234567890")).collect();
    let images: Vec<_> = (1..=9)
        .map(|n| json!({"name": format!("registry.example/image-{n}:1.0.0")}))
        .collect();
    json!({
        "id": "1", "projectId": "example", "status": status, "statusDetail": "detail",
        "startTime": "2026-01-01T00:00:00Z", "finishTime": "2026-01-01T00:10:00Z",
        "logUrl": "https://console.example/1", "logsBucket": "gs://logs",
        "substitutions": substitutions, "results": {"images": images},
    })
}
