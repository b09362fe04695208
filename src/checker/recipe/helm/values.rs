//! Lists the values that may be part of an image's name. Only a render shows which ones are.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::checker::recipe::words::Words;

const MAX_CANDIDATES: usize = 400;
const MAX_KEY_BYTES: usize = 150;

/// How the name of such a value ends, if the name alone tells.
const IMAGE_PARTS: &[&str] = &[
    "image",
    "registry",
    "repository",
    "repo",
    "hub",
    "tag",
    "digest",
];
/// The same, for a value that has `image` somewhere in its key.
const PARTS_UNDER_IMAGE: &[&str] = &[
    "name",
    "namespace",
    "org",
    "override",
    "prefix",
    "ref",
    "reference",
    "release",
    "sha",
    "sha256",
    "url",
    "version",
];
/// The fields of an image's map that charts often read without declaring them.
const UNDECLARED_FIELDS: &[&str] = &["registry", "repository", "tag", "digest"];

static VALUE_IN_TEMPLATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\.Values\.(\w+(?:\.\w+)*)").expect("the pattern is valid"));

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChartValue {
    /// As `--set` takes it. It is safe to paste.
    pub key: String,
    /// What it is when the command does not set it.
    pub default: String,
}

impl ChartValue {
    pub fn is_global(&self) -> bool {
        self.key.starts_with("global.")
    }

    pub fn is_digest(&self) -> bool {
        name_ends_with(&self.key, &["digest", "sha", "sha256"])
    }

    pub fn is_tag(&self) -> bool {
        name_ends_with(&self.key, &["tag", "version"])
    }

    /// Whether a chart is likely to fall back on another value when this one is empty.
    pub fn is_optional(&self) -> bool {
        self.default.is_empty() || self.is_digest()
    }
}

/// `values` are the chart's as helm has merged them, and `rendered` is what they give.
pub fn candidates(values: &Value, templates: &[String], rendered: &Words) -> Vec<ChartValue> {
    let mut leaves = BTreeMap::new();
    add_leaves(values, "", &mut leaves);
    for template in templates {
        for found in VALUE_IN_TEMPLATE.captures_iter(template) {
            if is_unset(values, &found[1]) {
                leaves.insert(found[1].to_owned(), String::new());
            }
        }
    }
    let images: Vec<&str> = rendered
        .values()
        .filter(|word| word.image().is_some())
        .map(|word| word.text.as_str())
        .collect();

    let mut candidates = Vec::new();
    for (key, default) in &leaves {
        let value = ChartValue {
            key: key.clone(),
            default: default.clone(),
        };
        if is_plain(key) && !has_fields(key, &leaves) && may_set_an_image(&value, &images) {
            candidates.push(value);
        }
    }
    // If there are too many, those that are known to be in an image matter most.
    candidates.sort_by_key(ChartValue::is_optional);
    candidates.truncate(MAX_CANDIDATES);
    candidates
}

/// Lists are left out, since `--set` replaces a list as a whole.
fn add_leaves(value: &Value, key: &str, leaves: &mut BTreeMap<String, String>) {
    match value {
        Value::Null => _ = leaves.insert(key.to_owned(), String::new()),
        Value::String(text) => _ = leaves.insert(key.to_owned(), text.clone()),
        Value::Number(number) => _ = leaves.insert(key.to_owned(), number.to_string()),
        Value::Object(fields) if key.len() < MAX_KEY_BYTES => {
            let prefix = if key.is_empty() {
                String::new()
            } else {
                format!("{key}.")
            };
            for (name, field) in fields {
                // Helm copies the globals into the values of each subchart.
                let is_a_copy = name == "global" && !key.is_empty();
                if !is_a_copy && !name.contains('.') {
                    add_leaves(field, &format!("{prefix}{name}"), leaves);
                }
            }
            let is_an_image = name_ends_with(key, &["image"]) || fields.contains_key("repository");
            for name in UNDECLARED_FIELDS {
                if is_an_image && !fields.contains_key(*name) {
                    leaves.insert(format!("{prefix}{name}"), String::new());
                }
            }
        }
        _ => {}
    }
}

/// Whether `key` has no value, and could be given one without replacing another.
fn is_unset(values: &Value, key: &str) -> bool {
    let mut value = values;
    for name in key.split('.') {
        if !value.is_object() && !value.is_null() {
            return false;
        }
        value = &value[name];
    }
    value.is_null()
}

fn has_fields(key: &str, leaves: &BTreeMap<String, String>) -> bool {
    let prefix = format!("{key}.");
    let next = leaves.range(prefix.clone()..).next();
    next.is_some_and(|(other, _)| other.starts_with(&prefix))
}

/// A fork chooses the keys. One that starts with `_` is, by custom, not for users.
pub fn is_plain(key: &str) -> bool {
    let is_plain_name = |name: &str| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_allowed)
    };
    key.len() <= MAX_KEY_BYTES && key.split('.').all(is_plain_name)
}

fn may_set_an_image(value: &ChartValue, images: &[&str]) -> bool {
    let ChartValue { key, default } = value;
    let is_under_image = key.to_lowercase().contains("image");
    let is_named_so = name_ends_with(key, IMAGE_PARTS)
        || (is_under_image && name_ends_with(key, PARTS_UNDER_IMAGE));
    if key.to_lowercase().contains("secret") && name_ends_with(key, &["name"]) && default.is_empty()
    {
        return false;
    }
    // A tag may be a template, or lose its `v`, on the way into the image.
    if default.is_empty() || name_ends_with(key, &["tag"]) {
        return is_named_so || key == "version" || key.ends_with(".version");
    }
    let is_in_an_image = images.iter().any(|image| image.contains(default.as_str()));
    is_in_an_image && (is_named_so || is_under_image || value.is_tag() || default.contains('/'))
}

fn name_ends_with(key: &str, endings: &[&str]) -> bool {
    let key = key.to_lowercase();
    endings.iter().any(|ending| key.ends_with(ending))
}
