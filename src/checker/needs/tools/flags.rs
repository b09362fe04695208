//! The settings in the arguments of a Go program: its flags, feature gates and subcommand.

use std::collections::BTreeMap;

use super::shell::is_known;

pub struct Flags<'a> {
    /// A flag is under `--name`, however many dashes it was given. A gate or a subcommand is under
    /// its bare name.
    values: BTreeMap<String, &'a str>,
}

impl<'a> Flags<'a> {
    pub fn parse(arguments: &'a [String]) -> Self {
        let mut values = BTreeMap::new();
        let mut words = arguments.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                values.insert(word.to_owned(), "true");
                continue;
            }
            let flag = word.trim_start_matches('-');
            let (name, value) = match flag.split_once('=') {
                Some(pair) => pair,
                None => (
                    flag,
                    words
                        .next_if(|next| !next.starts_with('-'))
                        .unwrap_or("true"),
                ),
            };
            values.insert(format!("--{name}"), normalized(value));
            if name == "feature-gates" {
                for (gate, state) in value.split(',').filter_map(|gate| gate.split_once('=')) {
                    values.insert(gate.trim().to_owned(), normalized(state.trim()));
                }
            }
        }
        Self { values }
    }

    /// A setting that is turned off has the value `false`.
    pub fn get(&self, setting: &str) -> Option<&'a str> {
        self.values.get(setting).copied()
    }

    /// Whether its value is only known in the cluster.
    pub fn is_unknown(&self, setting: &str) -> bool {
        self.get(setting)
            .is_some_and(|value| !is_known(value) || value.contains("$("))
    }
}

/// Go has several spellings of `false`.
fn normalized(value: &str) -> &str {
    match value {
        "False" | "FALSE" | "0" | "f" | "F" => "false",
        other => other,
    }
}
