//! One kustomization file.

use serde_json::{Map, Value};

use crate::checker::package::error::{Error, Failure};
use crate::checker::source::Location;

/// The kustomization whose references are being followed.
pub struct Referrer<'a> {
    pub directory: &'a str,
    pub file: &'a str,
    pub text: &'a str,
}

impl Referrer<'_> {
    /// A failure at the first line that has `words`.
    pub fn failure(&self, words: &str, why: String) -> Failure {
        let words = words.to_lowercase();
        let mut lines = self.text.lines().zip(1..);
        let found = lines.find(|(line, _)| {
            !line.trim_start().starts_with('#') && line.to_lowercase().contains(&words)
        });
        let location = Location {
            path: self.file.to_owned(),
            line: found.map(|(_, number)| number),
        };
        Failure::at(location, why)
    }

    pub fn refusal(&self, words: &str, why: String) -> Error {
        Error::Refused(self.failure(words, why))
    }

    pub fn unknown_key(&self, key: &str) -> Error {
        self.failure(key, format!("a kustomization has no key `{key}`"))
            .into()
    }

    /// The way from its directory to `path`. It starts with `./`, so it cannot be taken for a URL.
    pub fn way_to(&self, path: &str) -> String {
        let depth = self
            .directory
            .split('/')
            .filter(|part| !part.is_empty())
            .count();
        format!("./{}{path}", "../".repeat(depth))
    }
}

/// The documents of a kustomization, or of a file of plugins' configs.
pub fn parse(text: &str, file: &str) -> Result<Vec<Map<String, Value>>, Failure> {
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let why = error.to_string();
        let first_line = why.lines().next().unwrap_or_default();
        Failure::in_file(
            file,
            format!("cannot read this kustomization: {first_line}"),
        )
    })
}

/// Before version 5, `patches` could list file names. That now has to be `patchesStrategicMerge`.
pub fn move_old_style_patches(kustomization: &mut Map<String, Value>) {
    let Some(Value::Array(patches)) = kustomization.get_mut("patches") else {
        return;
    };
    let names: Vec<Value> = patches.extract_if(.., |patch| patch.is_string()).collect();
    if names.is_empty() {
        return;
    }
    match kustomization.get_mut("patchesStrategicMerge") {
        Some(Value::Array(existing)) => existing.extend(names),
        _ => _ = kustomization.insert("patchesStrategicMerge".into(), names.into()),
    }
}
