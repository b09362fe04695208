//! How a program is started: its arguments, environment and configuration files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::checker::package::ConfigMap;
use crate::checker::rbac::Account;

/// `key: value` or `key = value`, as YAML, JSON, TOML and lists of feature gates all write it.
static PAIR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)([\w.-]+)"?[ \t]*[:=][ \t]*["']?([\w./*-]*)"#).unwrap());
static SWITCH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i-u)(\w+)"?[ \t]*[:=][ \t]*["']?(true|false)\b"#).unwrap());

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub account: Account,
    /// No container shows how the program is started.
    pub is_assumed: bool,
    /// The chart also runs other programs of the repository.
    pub has_siblings: bool,
    /// Empty where the image decides.
    pub program: String,
    /// After the program's own name.
    pub words: Vec<String>,
    environment: BTreeMap<String, Option<String>>,
    /// Each key at any depth of the mounted ConfigMaps, in lower case, with its values.
    documents: BTreeMap<String, BTreeSet<String>>,
    switches: BTreeMap<String, bool>,
}

/// What a profile says about one setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given<'a> {
    Nothing,
    Text(&'a str),
    /// It is set, to something that the chart does not show.
    Hidden,
}

impl Given<'_> {
    pub fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self == Self::Nothing { other() } else { self }
    }
}

pub fn is_true(text: &str) -> bool {
    matches!(text.to_lowercase().as_str(), "true" | "t" | "1")
}

impl Invocation {
    pub fn assumed(account: Account) -> Self {
        Self {
            is_assumed: true,
            ..Self::new(account, &[], BTreeMap::new(), &[])
        }
    }

    pub fn new(
        account: Account,
        words: &[String],
        mut environment: BTreeMap<String, Option<String>>,
        config_maps: &[&ConfigMap],
    ) -> Self {
        let mut documents: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        let entries = || config_maps.iter().flat_map(|config_map| &config_map.data);
        let lines = || {
            entries()
                .flat_map(|(_, text)| text.lines())
                .filter(|line| !line.trim_start().starts_with('#'))
        };
        for (key, text) in entries().filter(|(_, text)| !text.trim().contains('\n')) {
            documents
                .entry(key.to_lowercase())
                .or_default()
                .insert(text.trim().into());
            environment
                .entry(key.clone())
                .or_insert_with(|| Some(text.clone()));
        }
        for pair in lines().flat_map(|line| PAIR.captures_iter(line)) {
            documents
                .entry(pair[1].to_lowercase())
                .or_default()
                .insert(pair[2].into());
        }
        let expand = |word: &String| {
            let known = environment.iter().filter(|_| word.contains('$'));
            let known = known.filter_map(|(name, value)| {
                Some((name, value.as_deref().filter(|value| !value.contains('$'))?))
            });
            known.fold(word.clone(), |word, (name, value)| {
                word.replacen(&format!("$({name})"), value, 1)
            })
        };
        let words: Vec<_> = words.iter().map(expand).collect();
        let texts = lines().chain(
            environment
                .values()
                .flatten()
                .chain(&words)
                .map(String::as_str),
        );
        let switches = texts
            .flat_map(|text| SWITCH.captures_iter(text))
            .map(|found| (found[1].to_lowercase(), is_true(&found[2])));
        Self {
            account,
            is_assumed: false,
            has_siblings: false,
            program: String::new(),
            switches: switches.collect(),
            words,
            environment,
            documents,
        }
    }

    /// Each value of a flag. One that is a switch takes no value from the next word.
    pub fn flag_values(&self, name: &str, is_switch: bool) -> Vec<&str> {
        let value = |(position, word): (usize, &'_ String)| {
            let flag = word.strip_prefix('-')?.trim_start_matches('-');
            match flag.strip_prefix(name) {
                Some("") if is_switch => Some("true"),
                Some("") => Some(self.words.get(position + 1).map_or("", String::as_str)),
                Some(rest) => Some(
                    self.words[position][word.len() - rest.len()..]
                        .strip_prefix('=')?
                        .trim_matches(['"', '\'']),
                ),
                None => (is_switch && flag.strip_prefix("no-") == Some(name)).then_some("false"),
            }
        };
        self.words
            .iter()
            .enumerate()
            .filter(|_| !name.is_empty())
            .filter_map(value)
            .collect()
    }

    pub fn flag(&self, name: &str, is_switch: bool) -> Given<'_> {
        match self.flag_values(name, is_switch).last() {
            Some(text) if text.contains('$') => Given::Hidden,
            Some(text) => Given::Text(text),
            None => Given::Nothing,
        }
    }

    pub fn variable(&self, name: &str) -> Given<'_> {
        match self.environment.get(name) {
            Some(Some(text)) if !text.contains("$(") => Given::Text(text),
            Some(_) => Given::Hidden,
            None => Given::Nothing,
        }
    }

    /// The variable that a library would bind to a setting, under any prefix.
    pub fn variable_like(&self, setting: &str) -> Given<'_> {
        let plain = |text: &str| text.replace(['-', '.', '_'], "").to_uppercase();
        let wanted = plain(setting);
        let tails = |name: &str| {
            plain(name) == wanted
                || name
                    .match_indices('_')
                    .any(|(at, _)| plain(&name[at..]) == wanted)
        };
        let best = self
            .environment
            .keys()
            .filter(|name| tails(name))
            .min_by_key(|name| name.len());
        best.map_or(Given::Nothing, |name| {
            if plain(name) == wanted {
                self.variable(name)
            } else {
                Given::Hidden
            }
        })
    }

    pub fn document(&self, key: &str) -> Given<'_> {
        let key = key.to_lowercase();
        let values = self
            .documents
            .get(&key)
            .or_else(|| self.documents.get(key.rsplit('.').next()?));
        match values.map(|values| (values.len(), values.first())) {
            Some((1, Some(text))) if !text.is_empty() => Given::Text(text),
            Some(_) => Given::Hidden,
            None => Given::Nothing,
        }
    }

    /// Whether the profile turns a feature gate on or off.
    pub fn gate(&self, name: &str) -> Option<bool> {
        let texts = self.environment.values().flatten().chain(&self.words);
        let mut listed = texts.flat_map(|text| text.split([',', '=', ' ']));
        self.switches
            .get(&name.to_lowercase())
            .copied()
            .or_else(|| listed.any(|item| item == name).then_some(true))
    }
}
