//! What a container starts with: its arguments, its variables and its mounted files.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::shell::{UNKNOWN, Variables};
use crate::checker::package::{Container, Manifests, Workload, is_manifest, placeholder};

/// A longer value is taken as unknown, so that references to it cannot multiply its size.
const MAX_VALUE_BYTES: usize = 512;

/// `$(NAME)`, which Kubernetes fills in, or `$$`, which it turns into `$`
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\$|\$\(([A-Za-z_][A-Za-z0-9_.-]*)\)").expect("the pattern is valid")
});

/// The container's `command` and `args`, as its process gets them.
pub fn arguments(container: &Container) -> Vec<String> {
    let fill = |reference: &Captures<'_>| {
        let Some(name) = reference.get(1) else {
            return "$".to_owned();
        };
        match container.env.get(name.as_str()) {
            Some(value) => known_or_not(value.as_deref()),
            None => reference[0].to_owned(),
        }
    };
    let written = container.command.iter().chain(&container.args);
    written
        .map(|argument| REFERENCE.replace_all(argument, fill).into_owned())
        .collect()
}

pub fn variables(container: &Container) -> Variables {
    let mut variables = Variables::new();
    for (name, value) in &container.env {
        variables.insert(name.clone(), known_or_not(value.as_deref()));
    }
    variables
}

fn known_or_not(value: Option<&str>) -> String {
    match value {
        Some(text)
            if text.len() <= MAX_VALUE_BYTES
                && !placeholder::is_in(text)
                && !REFERENCE.is_match(text) =>
        {
            text.to_owned()
        }
        _ => UNKNOWN.to_string(),
    }
}

/// The files that a container has from the package's ConfigMaps.
pub struct Files<'a> {
    by_path: BTreeMap<String, &'a str>,
}

impl<'a> Files<'a> {
    const MAX_KEYS: usize = 100;

    pub fn of(workload: &Workload, container: &Container, manifests: &'a Manifests) -> Self {
        let mut by_path = BTreeMap::new();
        for mount in &container.mounts {
            let Some(config_map) = manifests.config_maps.iter().find(|config_map| {
                config_map.name == mount.config_map
                    && config_map.namespace == workload.account.namespace
            }) else {
                continue;
            };
            match &mount.key {
                Some(key) => {
                    if let Some(text) = config_map.data.get(key) {
                        by_path.insert(mount.path.clone(), text.as_str());
                    }
                }
                None => {
                    for (key, text) in config_map.data.iter().take(Self::MAX_KEYS) {
                        by_path.insert(format!("{}/{key}", mount.path), text.as_str());
                    }
                }
            }
        }
        Self { by_path }
    }

    /// The working directory is not known, so a relative path matches in any directory.
    pub fn get(&self, path: &str) -> Option<&'a str> {
        let Some(relative) = path.strip_prefix("./") else {
            return self.by_path.get(path).copied();
        };
        let ending = format!("/{relative}");
        let mut files = self.by_path.iter();
        files
            .find(|(path, _)| path.ends_with(&ending))
            .map(|(_, text)| *text)
    }

    /// The same for a file that is given as an argument, which needs no `./`.
    pub fn get_argument(&self, path: &str) -> Option<&'a str> {
        self.get(path).or_else(|| self.get(&format!("./{path}")))
    }

    /// The file at `path`, or the YAML and JSON files in that directory.
    pub fn manifests_at(&self, path: &str) -> Vec<&'a str> {
        if let Some(text) = self.get_argument(path) {
            return vec![text];
        }
        let directory = format!("{}/", path.trim_end_matches('/'));
        let mut texts = Vec::new();
        for (path, text) in &self.by_path {
            if path.starts_with(&directory) && is_manifest(path) {
                texts.push(*text);
            }
        }
        texts
    }
}
