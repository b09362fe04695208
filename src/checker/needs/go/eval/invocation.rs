//! How a program is started: its arguments, environment and configuration files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::checker::package::{
    ConfigMap, HiddenSettings, HiddenValue, SecretSettings, placeholder,
};
use crate::checker::rbac::Account;
use crate::checker::workload::{CsiService, LinkedVariables};

/// `key: value` or `key = value`, as YAML, JSON, TOML and lists of feature gates all write it.
static PAIR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)([\w.-]+)"?[ \t]*[:=][ \t]*["']?([\w./*-]*)"#).unwrap());
/// The same, where the value is `true` or `false`.
static BOOLEAN_PAIR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i-u)(\w+)"?[ \t]*[:=][ \t]*["']?(true|false)\b"#).unwrap());

/// `${NAME:=default}`, which clusterctl, Flux or a shell fills in.
static VARIABLE_WITH_DEFAULT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\$\{([A-Za-z0-9_]+):?[=-]"?([^${}"]*)"?\}"#).unwrap());

/// Environment variables. The value of one that comes from a Secret or the pod's status is `None`.
type Environment = BTreeMap<String, Option<String>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub account: Account,
    /// No container shows how the program is started, as when only `--runs` names it.
    pub is_assumed: bool,
    /// The chart also runs other programs of the repository.
    pub has_siblings: bool,
    /// A flag or a variable of the container is named like one that turns leader election on.
    pub turns_election_on: bool,
    /// For a CSI driver, the service that nothing in its pod calls.
    pub unused_csi_service: Option<CsiService>,
    pub linked_variables: LinkedVariables,
    /// The command's name. It is empty if the image's entry point is used.
    pub program: String,
    /// The arguments, without the program's own name.
    pub words: Vec<String>,
    environment: Environment,
    /// Each key at any depth of the mounted ConfigMaps, in lower case, with its values.
    file_values: BTreeMap<String, BTreeSet<String>>,
    /// Each name that is set to `true` or `false` anywhere, in lower case.
    booleans: BTreeMap<String, bool>,
    secret_variables: HiddenSettings,
    secret_keys: HiddenSettings,
}

/// What the chart says about one setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting<'a> {
    Unset,
    Text(&'a str),
    /// It is set, to something that the chart does not show.
    Unknown,
}

impl<'a> Setting<'a> {
    /// It is unknown if the chart was given a placeholder for any of it.
    pub fn of(text: &'a str) -> Self {
        if placeholder::is_in(text) {
            Self::Unknown
        } else {
            Self::Text(text)
        }
    }

    fn in_secret(settings: &HiddenSettings, name: &str) -> Self {
        match settings.get(name) {
            Some(HiddenValue::On) => Self::Text("true"),
            Some(HiddenValue::Off) => Self::Text("false"),
            Some(HiddenValue::Other) => Self::Unknown,
            None => Self::Unset,
        }
    }

    pub fn or_else(self, fallback: impl FnOnce() -> Self) -> Self {
        if self == Self::Unset {
            fallback()
        } else {
            self
        }
    }
}

/// Whether Go's `strconv.ParseBool` reads `text` as true.
pub fn is_true(text: &str) -> bool {
    matches!(text.to_lowercase().as_str(), "true" | "t" | "1")
}

impl Invocation {
    pub fn assumed(account: Account) -> Self {
        Self {
            is_assumed: true,
            ..Self::new(account, &[], Environment::new(), &[])
        }
    }

    pub fn new(
        account: Account,
        words: &[String],
        mut environment: Environment,
        config_maps: &[&ConfigMap],
    ) -> Self {
        let mut file_values: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        let mut lines = Vec::new();
        for (key, text) in config_maps.iter().flat_map(|config_map| &config_map.data) {
            lines.extend(
                text.lines()
                    .filter(|line| !line.trim_start().starts_with('#')),
            );
            // An entry of one line is a setting in itself, which `envFrom` makes a variable.
            if !text.trim().contains('\n') {
                file_values
                    .entry(key.to_lowercase())
                    .or_default()
                    .insert(text.trim().into());
                environment
                    .entry(key.clone())
                    .or_insert_with(|| Some(text.clone()));
            }
        }
        for line in &lines {
            for pair in PAIR.captures_iter(line) {
                file_values
                    .entry(pair[1].to_lowercase())
                    .or_default()
                    .insert(pair[2].into());
            }
        }
        let words: Vec<_> = words
            .iter()
            .map(|word| expand_variables(&with_defaults(word, &environment), &environment))
            .collect();

        let mut texts = lines;
        texts.extend(environment.values().flatten().map(String::as_str));
        texts.extend(words.iter().map(String::as_str));
        let mut booleans = BTreeMap::new();
        for text in texts {
            for pair in BOOLEAN_PAIR.captures_iter(text) {
                booleans.insert(pair[1].to_lowercase(), is_true(&pair[2]));
            }
        }
        Self {
            account,
            is_assumed: false,
            has_siblings: false,
            turns_election_on: false,
            unused_csi_service: None,
            linked_variables: LinkedVariables::new(),
            program: String::new(),
            words,
            environment,
            file_values,
            booleans,
            secret_variables: HiddenSettings::default(),
            secret_keys: HiddenSettings::default(),
        }
    }

    /// Adds a Secret that the pod mounts or takes variables from.
    pub fn add_secret(&mut self, secret: &SecretSettings) {
        self.secret_variables.extend(&secret.variables);
        self.secret_keys.extend(&secret.keys);
    }

    /// Every value of a flag that takes one, as in `--name=value` or `--name value`.
    pub fn flag_values(&self, name: &str) -> Vec<&str> {
        let mut values = Vec::new();
        for (position, word) in self.words.iter().enumerate() {
            match after_flag(word, name) {
                Some("") => values.push(self.words.get(position + 1).map_or("", String::as_str)),
                Some(rest) => values.extend(after_equals_sign(rest)),
                None => {}
            }
        }
        values
    }

    /// A flag that takes a value. The last one counts.
    pub fn flag(&self, name: &str) -> Setting<'_> {
        match self.flag_values(name).last() {
            Some(text) => setting_of_argument(text),
            None => Setting::Unset,
        }
    }

    /// A flag that is given as `--name`, `--name=value` or `--no-name`.
    pub fn boolean_flag(&self, name: &str) -> Setting<'_> {
        let negated = format!("no-{name}");
        for word in self.words.iter().rev() {
            let text = match after_flag(word, name) {
                Some("") => Some("true"),
                Some(rest) => after_equals_sign(rest),
                None if after_flag(word, &negated) == Some("") => Some("false"),
                None => None,
            };
            if let Some(text) = text {
                return setting_of_argument(text);
            }
        }
        Setting::Unset
    }

    pub fn variable(&self, name: &str) -> Setting<'_> {
        match self.environment.get(name) {
            Some(Some(text)) if !text.contains("$(") => Setting::of(text),
            Some(_) => Setting::Unknown,
            None => Setting::in_secret(&self.secret_variables, name),
        }
    }

    /// The variable that a library would bind to a setting, as `LOG_LEVEL` is to `log-level`. One
    /// with a prefix, as in `APP_LOG_LEVEL`, may be another setting's, so its value is unknown.
    pub fn variable_for(&self, setting: &str) -> Setting<'_> {
        let normalize = |text: &str| text.replace(['-', '.', '_'], "").to_uppercase();
        let wanted = normalize(setting);
        let is_exact = |name: &str| normalize(name) == wanted;
        let is_prefixed = |name: &str| name.match_indices('_').any(|(at, _)| is_exact(&name[at..]));
        let candidates = self
            .environment
            .keys()
            .filter(|name| is_exact(name) || is_prefixed(name));
        match candidates.min_by_key(|name| name.len()) {
            Some(name) if is_exact(name) => self.variable(name),
            Some(_) => Setting::Unknown,
            None => Setting::in_secret(&self.secret_variables, setting),
        }
    }

    /// The value of a key in the mounted files. For `a.b`, the key `b` will do as well.
    pub fn file_value(&self, key: &str) -> Setting<'_> {
        let key = key.to_lowercase();
        let last_part = key.rsplit('.').next().unwrap_or(&key);
        let Some(values) = self
            .file_values
            .get(&key)
            .or(self.file_values.get(last_part))
        else {
            return Setting::in_secret(&self.secret_keys, &key)
                .or_else(|| Setting::in_secret(&self.secret_keys, last_part));
        };
        match values.first() {
            Some(text) if values.len() == 1 && !text.is_empty() => Setting::of(text),
            _ => Setting::Unknown,
        }
    }

    /// Whether a flag or a variable that lists feature gates has a placeholder or a variable in it.
    pub fn has_unknown_feature_gates(&self) -> bool {
        let is_about_gates = |name: &str| name.to_lowercase().contains("feature");
        let mut previous = "";
        for word in &self.words {
            let flag = if word.starts_with('-') {
                word
            } else {
                previous
            };
            if is_about_gates(flag) && is_incomplete(word) {
                return true;
            }
            previous = word;
        }
        self.environment.iter().any(|(name, value)| {
            is_about_gates(name) && value.as_deref().is_some_and(is_incomplete)
        })
    }

    /// Whether the chart turns a feature gate on or off. Listing its name turns it on.
    pub fn feature_gate(&self, name: &str) -> Option<bool> {
        if let Some(&is_on) = self.booleans.get(&name.to_lowercase()) {
            return Some(is_on);
        }
        if let Setting::Text(text) = Setting::in_secret(&self.secret_keys, name) {
            return Some(is_true(text));
        }
        for text in self.environment.values().flatten().chain(&self.words) {
            let is_listed = text.split([',', '=', ' ']).any(|item| item == name);
            if is_listed && !is_incomplete(text) {
                return Some(true);
            }
            // OpenTelemetry's names have dots, and a sign before one turns it on or off.
            for item in text.split([',', '=', ' ']) {
                if name.contains('.') && item.strip_prefix(['+', '-']) == Some(name) {
                    return Some(item.starts_with('+'));
                }
            }
        }
        None
    }
}

/// Whether a part of the text is only filled in when the package is installed or run.
fn is_incomplete(text: &str) -> bool {
    text.contains('$') || placeholder::is_in(text)
}

/// Replaces each `${NAME:=default}` by its default, unless the container sets that variable.
fn with_defaults(word: &str, environment: &Environment) -> String {
    let replaced = VARIABLE_WITH_DEFAULT.replace_all(word, |found: &regex::Captures<'_>| {
        let (whole, [name, default]) = found.extract();
        if environment.contains_key(name) {
            whole.to_owned()
        } else {
            default.to_owned()
        }
    });
    replaced.into_owned()
}

/// Replaces `$(NAME)` as the kubelet does, where the value is known.
fn expand_variables(word: &str, environment: &Environment) -> String {
    let mut word = word.to_owned();
    if !word.contains('$') {
        return word;
    }
    for (name, value) in environment {
        if let Some(value) = value
            && !value.contains('$')
        {
            word = word.replacen(&format!("$({name})"), value, 1);
        }
    }
    word
}

/// What follows `-name` or `--name` in `word`.
fn after_flag<'w>(word: &'w str, name: &str) -> Option<&'w str> {
    if name.is_empty() {
        return None;
    }
    word.strip_prefix('-')?
        .trim_start_matches('-')
        .strip_prefix(name)
}

fn after_equals_sign(rest: &str) -> Option<&str> {
    Some(rest.strip_prefix('=')?.trim_matches(['"', '\'']))
}

fn setting_of_argument(text: &str) -> Setting<'_> {
    if is_incomplete(text) {
        Setting::Unknown
    } else {
        Setting::Text(text)
    }
}
