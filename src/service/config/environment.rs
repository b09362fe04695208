//! Settings from the environment: `BOWSPRIT_KEY`, `BOWSPRIT_SECTION__KEY` and
//! `BOWSPRIT_REPOSITORY__0__KEY`.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::toml_file;

/// The keys that the environment set, each as its path.
pub struct Overrides(Vec<Vec<String>>);

/// An environment variable that sets a key.
struct Variable {
    name: String,
    /// The key's path, as in `["github", "app_id"]`.
    path: Vec<String>,
    value: String,
}

/// Writes the variables into `table`, all as strings. Empty variables are ignored.
pub fn apply(
    table: &mut Table,
    environment: impl Iterator<Item = (String, String)>,
) -> Result<Overrides> {
    let mut variables = Vec::new();
    for (name, value) in environment {
        if let Some(path) = path_of(&name)
            && !value.is_empty()
        {
            variables.push(Variable { name, path, value });
        }
    }
    // A whole section is set before its keys. Sorting by length puts a list's item 2 before item 10.
    variables.sort_by_key(|Variable { path, .. }| {
        (path.len() > 1, path.get(1).map(String::len), path.clone())
    });
    let mut root = Value::Table(std::mem::take(table));
    let mut paths = Vec::new();
    for Variable { name, path, value } in variables {
        remove_other_form(&mut root, &path);
        let slot = slot(&mut root, &path)
            .with_context(|| format!("{name} does not fit the shape of the settings"))?;
        *slot = Value::String(value);
        paths.push(path);
    }
    *table = root.try_into()?;
    Ok(Overrides(paths))
}

impl Overrides {
    /// Deserialises `table`. A variable is first tried as a string, so that a secret made of digits stays
    /// a string. If its key rejects that, it is parsed as a TOML number, boolean or list.
    pub fn deserialize<T: DeserializeOwned>(mut self, table: Table, file: &str) -> Result<T> {
        let origin = if self.0.is_empty() {
            file.to_owned()
        } else {
            format!("{file} or the environment")
        };
        let mut root = Value::Table(table);
        while let Err(error) = serde_path_to_error::deserialize::<_, T>(root.clone()) {
            let failed: Vec<_> = error
                .path()
                .iter()
                .map(|part| part.to_string().replace(['[', ']'], ""))
                .collect();
            let Some(path) = self.0.extract_if(.., |path| *path == failed).next() else {
                break;
            };
            let Some(slot) = slot(&mut root, &path) else {
                break;
            };
            let Some(typed) = slot.as_str().and_then(|text| text.parse().ok()) else {
                break;
            };
            *slot = typed;
        }
        toml_file::from_table(&origin, root.try_into()?)
    }
}

fn path_of(name: &str) -> Option<Vec<String>> {
    let key = if name == "DATABASE_URL" {
        name
    } else {
        name.strip_prefix("BOWSPRIT_")?
    };
    // Kubernetes sets these in every pod beside a Service whose name starts with `bowsprit`.
    let words: Vec<_> = key.split('_').collect();
    let is_service_link = words.contains(&"PORT") || key.ends_with("SERVICE_HOST");
    if key == "CONFIG" || is_service_link {
        return None;
    }
    Some(key.split("__").map(str::to_lowercase).collect())
}

/// `KEY` and `KEY_file` are one setting, so a variable for either replaces both.
fn remove_other_form(root: &mut Value, path: &[String]) {
    let Some((key, section)) = path.split_last() else {
        return;
    };
    let other = match key.strip_suffix("_file") {
        Some(plain) => plain.to_owned(),
        None => format!("{key}_file"),
    };
    let section = section
        .iter()
        .try_fold(root, |value, step| match step.parse::<usize>() {
            Ok(index) => value.get_mut(index),
            Err(_) => value.get_mut(step),
        });
    if let Some(Value::Table(section)) = section {
        section.remove(&other);
    }
}

/// The value at `path`. Missing tables and lists on the way are created.
fn slot<'a>(value: &'a mut Value, path: &[String]) -> Option<&'a mut Value> {
    let Some((step, rest)) = path.split_first() else {
        return Some(value);
    };
    let is_list = rest
        .first()
        .is_some_and(|next| next.parse::<usize>().is_ok());
    let empty = if is_list {
        Value::Array(Vec::new())
    } else {
        Value::Table(Table::new())
    };
    let child = match value {
        Value::Table(table) => table.entry(step).or_insert(empty),
        Value::Array(items) => {
            let index: usize = step.parse().ok()?;
            if index == items.len() {
                items.push(empty);
            }
            items.get_mut(index)?
        }
        _ => return None,
    };
    slot(child, rest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::service::config::Config;

    fn load(file: &str, variables: &[(&str, &str)]) -> Result<Config> {
        let mut table = file.parse().unwrap();
        let variables = variables
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()));
        apply(&mut table, variables)?.deserialize(table, "a.toml")
    }

    #[test]
    fn each_variable_takes_the_type_of_its_key() {
        let config = load(
            "private_database = true\n[[repository]]\nname = 'example/one'",
            &[
                ("BOWSPRIT_PRIVATE_DATABASE", "false"),
                ("BOWSPRIT_GITHUB__WEBHOOK_SECRET", "1234"),
                ("BOWSPRIT_REPOSITORY__1__NAME", "example/two"),
                ("BOWSPRIT_REPOSITORY__0__TRIGGERS", "['e2e']"),
                ("BOWSPRIT_SERVICE_HOST", "127.0.0.1"),
                ("BOWSPRIT_PORT_80_TCP", "tcp://127.0.0.1:80"),
            ],
        )
        .unwrap();
        assert!(!config.private_database);
        assert_eq!(config.github.webhook_secret.expose(), "1234");
        assert_eq!(config.repositories[0].triggers, ["e2e"]);
        assert_eq!(config.repositories[1].name, "example/two");
    }

    #[test]
    fn a_variable_replaces_either_form_of_a_secret() {
        let mut table = toml::toml! { database_url_file = "old" [github] private_key = "old.pem" };
        let variables = [
            ("DATABASE_URL", "new"),
            ("BOWSPRIT_GITHUB__PRIVATE_KEY_FILE", "new.pem"),
        ];
        apply(
            &mut table,
            variables
                .map(|(name, value)| (name.into(), value.into()))
                .into_iter(),
        )
        .unwrap();
        assert_eq!(
            table,
            toml::toml! { database_url = "new" [github] private_key_file = "new.pem" }
        );
    }

    #[test]
    fn a_misspelt_variable_is_refused_with_a_suggestion() {
        let error = load("", &[("BOWSPRIT_GITHUB__TOKN", "x")]).unwrap_err();
        assert_eq!(
            error.to_string(),
            "a.toml or the environment: unknown key `github.tokn`; did you mean `token`?"
        );
    }
}
