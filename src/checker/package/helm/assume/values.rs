//! Knows which of a chart's values are empty, and what could be put in them.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::assumed::Assumed;
use crate::checker::package::assumption::AssumptionKind;
use crate::checker::package::helm::chart_files::ChartFiles;
use crate::checker::package::helm::release::Release;
use crate::checker::package::objects::yaml;
use crate::checker::package::placeholder;
use crate::checker::source::path::directory;

const MAX_CI_FILES: usize = 3;
const MAX_KEYS: usize = 12;
const MAX_KEY_BYTES: usize = 100;

/// `KEY=VALUE` or `KEY={ITEM,ITEM}`, in an argument of `--set`.
static PAIR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([^,=]+)=(\{[^}]*\}|[^,]*)").expect("the pattern is valid"));

/// The keys that lead to a value, as in `auth.token`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValuePath(Vec<String>);

impl ValuePath {
    pub fn parse(text: &str) -> Self {
        Self(text.split('.').map(str::to_owned).collect())
    }

    pub fn keys(&self) -> &[String] {
        &self.0
    }

    pub fn join(&self, keys: &[impl AsRef<str>]) -> Self {
        let mut path = self.clone();
        path.0
            .extend(keys.iter().map(|key| key.as_ref().to_owned()));
        path
    }

    /// Whether `other` is a field of this value, at any depth.
    pub fn is_above(&self, other: &Self) -> bool {
        self != other && other.0.starts_with(&self.0)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0) || other.0.starts_with(&self.0)
    }

    /// The chart chooses the keys, and the report shows them.
    pub fn is_plain(&self) -> bool {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        let is_plain_key =
            |key: &String| (1..=MAX_KEY_BYTES).contains(&key.len()) && key.chars().all(is_allowed);
        (1..=MAX_KEYS).contains(&self.0.len()) && self.0.iter().all(is_plain_key)
    }
}

impl fmt::Display for ValuePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

/// Something to put in an empty value.
pub struct Filling {
    pub kind: AssumptionKind,
    pub value: Value,
}

pub struct CiFile {
    /// Its path in the chart.
    pub name: String,
    values: Value,
}

/// The values files that a chart is tested with.
pub fn ci_files(files: &ChartFiles) -> Vec<CiFile> {
    let mut found = Vec::new();
    for (name, file) in files.iter() {
        let is_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
        // Helm reads a file's name as a list with commas, in which quotes are special.
        let is_plain = !name.contains([',', '"', '`']) && !name.contains(char::is_control);
        if directory(name) == "ci"
            && is_yaml
            && is_plain
            && found.len() < MAX_CI_FILES
            && let Ok(values) = serde_saphyr::from_str::<Value>(&file.text())
            && values.as_object().is_some_and(|map| !map.is_empty())
        {
            let name = name.to_owned();
            found.push(CiFile { name, values });
        }
    }
    found
}

/// The values as one chart or subchart sees them.
pub struct Values<'a> {
    /// Where this chart's values are among those of the outermost chart.
    prefix: ValuePath,
    /// The defaults of the outermost chart first, since they win over a subchart's.
    defaults: Vec<Defaults>,
    users_files: Vec<Value>,
    users_pairs: Vec<Pair>,
    ci_files: &'a [CiFile],
}

/// One `KEY=VALUE` of `--set`.
struct Pair {
    key: ValuePath,
    value: Value,
}

impl Pair {
    fn new(key: &str, text: &str) -> Self {
        let value = match text.strip_prefix('{') {
            Some(list) => list.trim_end_matches('}').split_terminator(',').collect(),
            None if text == "null" => Value::Null,
            None => json!(text),
        };
        Self {
            key: ValuePath::parse(key.split('[').next().unwrap_or(key)),
            value,
        }
    }
}

struct Defaults {
    /// The number of subcharts on the way to the chart that has them.
    depth: usize,
    values: Value,
}

impl<'a> Values<'a> {
    /// `chart` is helm's name for it, as in `parent/charts/alias`.
    pub fn new(files: &ChartFiles, chart: &str, release: &Release, ci_files: &'a [CiFile]) -> Self {
        let names: Vec<&str> = chart.split("/charts/").take(MAX_KEYS).collect();
        let mut defaults = Vec::new();
        for depth in 0..names.len() {
            let name = format!("{}/values.yaml", names[..=depth].join("/charts/"));
            if let Some(file) = files.named_by_helm(&name) {
                let values = read(&file.text());
                defaults.push(Defaults { depth, values });
            }
        }
        let pairs = release.set.iter().flat_map(|flag| PAIR.captures_iter(flag));
        let users_pairs = pairs.map(|pair| Pair::new(&pair[1], &pair[2])).collect();
        let users_files = release.values.iter();
        Self {
            prefix: ValuePath::default().join(&names[1..]),
            defaults,
            users_files: users_files.map(|file| read(&file.original.text)).collect(),
            users_pairs,
            ci_files,
        }
    }

    /// The path from the outermost chart, for one that this chart's templates use.
    pub fn full_path(&self, path: &ValuePath) -> ValuePath {
        match path.keys().first() {
            Some(first) if first != "global" => self.prefix.join(path.keys()),
            _ => path.clone(),
        }
    }

    /// Whether a `values.yaml` mentions this full path, if only to leave it empty.
    pub fn is_declared(&self, path: &ValuePath) -> bool {
        self.default_at(path.keys()).is_some()
    }

    /// The value at this full path, with every scalar as a string. Maps are not merged.
    pub fn current(&self, path: &ValuePath) -> Value {
        if let Some(pair) = self.users_pairs.iter().rfind(|pair| pair.key == *path) {
            return pair.value.clone();
        }
        let mut files = self.users_files.iter().rev();
        let users_value = files.find_map(|values| value_at(values, path.keys()));
        let value = users_value.or_else(|| self.default_at(path.keys()));
        value.cloned().unwrap_or_default()
    }

    /// What to try in the value at this full path, the best first. There is nothing for a value
    /// that is not empty, or that the user has set.
    pub fn fillings(&self, path: &ValuePath, assumed: &Assumed) -> Vec<Filling> {
        let keys = path.keys();
        if !path.is_plain() || self.is_set_by_user(path) || assumed.has_value(path) {
            return Vec::new();
        }
        let mut ci_value = None;
        for file in self.ci_files {
            let value = value_at(&file.values, keys).filter(|value| !is_empty(value));
            if value.is_some() && assumed.ci_file.as_ref() == Some(&file.name) {
                return Vec::new();
            }
            ci_value = ci_value.or(value);
        }
        for length in 1..keys.len() {
            let parent = self.default_at(&keys[..length]);
            if parent.is_some_and(|parent| !parent.is_object() && !parent.is_null()) {
                return Vec::new();
            }
        }

        let text = placeholder::for_value(&path.to_string());
        let list = json!([text]);
        let list_of_maps = json!([{"name": text}]);
        let map = json!({"name": text});
        let mut kind = AssumptionKind::Placeholder;
        let shapes = match self.default_at(keys).unwrap_or(&Value::Null) {
            default if !is_empty(default) => return Vec::new(),
            Value::Array(_) => vec![list, list_of_maps],
            Value::Object(_) => vec![map],
            Value::String(default) if default == "false" => {
                kind = AssumptionKind::Switch;
                vec![json!(true)]
            }
            Value::String(_) => vec![json!(text)],
            _ => vec![json!(text), list, map],
        };
        let mut fillings = Vec::new();
        if let Some(value) = ci_value {
            fillings.push(Filling {
                kind: AssumptionKind::CiValue,
                value: value.clone(),
            });
        }
        fillings.extend(shapes.into_iter().map(|value| Filling { kind, value }));
        fillings
    }

    fn is_set_by_user(&self, path: &ValuePath) -> bool {
        let mut files = self.users_files.iter();
        files.any(|values| value_at(values, path.keys()).is_some())
            || self.users_pairs.iter().any(|pair| pair.key.overlaps(path))
    }

    fn default_at(&self, keys: &[String]) -> Option<&Value> {
        let is_global = keys.first().is_some_and(|key| key == "global");
        for Defaults { depth, values } in &self.defaults {
            let own_keys = if is_global { keys } else { keys.get(*depth..)? };
            if let Some(value) = value_at(values, own_keys) {
                return Some(value);
            }
        }
        None
    }
}

/// Every scalar becomes a string. This reader accepts repeated keys, as helm does.
fn read(text: &str) -> Value {
    match yaml::document(text) {
        Ok(document) => document.to_json(),
        Err(_) => Value::Null,
    }
}

fn value_at<'v>(values: &'v Value, keys: &[String]) -> Option<&'v Value> {
    keys.iter().try_fold(values, |value, key| value.get(key))
}

/// Whether a template's `if` takes it for false.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_true) => !is_true,
        Value::Number(_) => false,
        Value::String(text) => text.is_empty() || text == "false",
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}
