//! What a Secret says about a program's settings, without its contents.
//!
//! Renders are cached on disk. So all that is kept of a setting is a hash of its name, and whether
//! it is `true`, `false` or something else.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::model::Object;
use super::yaml::Node;
use crate::checker::source::text_of;

/// `key: value` or `key = value`, as YAML, JSON, TOML and lists of feature gates all write it.
static PAIR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)([\w.-]+)"?[ \t]*[:=][ \t]*["']?([\w./*-]+|\[)"#)
        .expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecretSettings {
    pub namespace: String,
    pub name: String,
    /// The entries of one line, which `envFrom` makes variables.
    pub variables: HiddenSettings,
    /// The keys at any depth of its files.
    pub keys: HiddenSettings,
}

/// Settings by the hash of their name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HiddenSettings(BTreeMap<String, HiddenValue>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HiddenValue {
    On,
    Off,
    Other,
}

impl HiddenSettings {
    /// Case and punctuation in `name` do not matter, so `log-level` finds `LOG_LEVEL`.
    pub fn get(&self, name: &str) -> Option<HiddenValue> {
        if self.0.is_empty() {
            return None;
        }
        self.0.get(&hash(name)).copied()
    }

    pub fn extend(&mut self, other: &Self) {
        for (key, &value) in &other.0 {
            self.add(key.clone(), value);
        }
    }

    fn insert(&mut self, name: &str, text: &str) {
        let value = match text.trim().to_lowercase().as_str() {
            "true" => HiddenValue::On,
            "false" => HiddenValue::Off,
            _ => HiddenValue::Other,
        };
        self.add(hash(name), value);
    }

    fn add(&mut self, key: String, value: HiddenValue) {
        let known = self.0.entry(key).or_insert(value);
        if *known != value {
            *known = HiddenValue::Other;
        }
    }
}

/// It is short, so that it cannot confirm a guess at a password which was mistaken for a name.
fn hash(name: &str) -> String {
    let normalized = name.replace(['-', '.', '_'], "").to_lowercase();
    hex::encode(&Sha256::digest(normalized)[..3])
}

pub fn settings(object: &Object, secret: &Node<'_>) -> SecretSettings {
    let mut entries = BTreeMap::new();
    for (key, value) in secret.get("data").entries() {
        let encoded: String = value.text().split_whitespace().collect();
        entries.insert(
            key,
            text_of(&BASE64_STANDARD.decode(encoded).unwrap_or_default()),
        );
    }
    for (key, value) in secret.get("stringData").entries() {
        entries.insert(key, value.string());
    }

    let mut settings = SecretSettings {
        namespace: object.namespace.clone(),
        name: object.name.clone(),
        variables: HiddenSettings::default(),
        keys: HiddenSettings::default(),
    };
    for (key, text) in entries {
        if !text.trim().contains('\n') {
            settings.variables.insert(key, &text);
            settings.keys.insert(key, &text);
        }
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        for pair in lines.flat_map(|line| PAIR.captures_iter(line)) {
            settings.keys.insert(&pair[1], &pair[2]);
        }
    }
    settings
}
