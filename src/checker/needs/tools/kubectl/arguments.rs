//! Splits kubectl's arguments into flags and the rest.

/// The flags that take the next argument as their value, with their short forms.
const VALUE_FLAGS: &[(&str, &str)] = &[
    ("--namespace", "-n"),
    ("--selector", "-l"),
    ("--filename", "-f"),
    ("--output", "-o"),
    ("--patch", "-p"),
    ("--container", "-c"),
    ("--kustomize", "-k"),
    ("--label-columns", "-L"),
    ("--server", "-s"),
    ("--env", "-e"),
    ("--v", "-v"),
];
const LONG_VALUE_FLAGS: &str = "as as-group cache-dir cert certificate-authority chunk-size cluster \
    clusterrole context current-replicas duration field-manager field-selector for from from-env-file \
    from-file from-literal grace-period image key kubeconfig patch-file pod-running-timeout port raw \
    replicas request-timeout resource resource-version revision role schedule serviceaccount since \
    sort-by subresource tail template timeout to-revision token type user verb";
const SWITCHES: &[(&str, &str)] = &[("--all-namespaces", "-A"), ("--watch", "-w")];

#[derive(Default)]
pub struct Arguments<'a> {
    /// The subcommand, and then its operands.
    pub positional: Vec<&'a str>,
    flags: Vec<Flag<'a>>,
}

struct Flag<'a> {
    /// The long form, with its dashes.
    name: &'a str,
    value: &'a str,
}

impl<'a> Arguments<'a> {
    pub fn parse(words: &'a [String]) -> Self {
        let mut parsed = Self::default();
        // What follows `--` is a command to run in a pod.
        let mut words = words
            .iter()
            .map(String::as_str)
            .take_while(|word| *word != "--");
        while let Some(word) = words.next() {
            if !word.starts_with('-') || word == "-" {
                parsed.positional.push(word);
                continue;
            }
            let (mut name, mut value) = split_flag(word);
            // For `logs`, these two mean `--follow` and `--previous`.
            if parsed.positional.first() == Some(&"logs") && matches!(name, "-f" | "-p") {
                continue;
            }
            let mut short_forms = VALUE_FLAGS.iter().chain(SWITCHES);
            if let Some((long, _)) = short_forms.find(|(_, short)| *short == name) {
                name = long;
            }
            if value.is_none() && takes_value(name) {
                value = words.next();
            }
            let value = value.unwrap_or("true");
            parsed.flags.push(Flag { name, value });
        }
        parsed
    }

    pub fn values(&self, name: &str) -> Vec<&'a str> {
        let named = self.flags.iter().filter(|flag| flag.name == name);
        named.map(|flag| flag.value).collect()
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.values(name).pop()
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some_and(|value| value != "false")
    }
}

/// Reads `--name=value`, `-n=value` and `-nvalue`.
fn split_flag(word: &str) -> (&str, Option<&str>) {
    if word.starts_with("--") {
        return match word.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (word, None),
        };
    }
    match word.split_at_checked(2) {
        Some((name, rest)) if !rest.is_empty() => {
            (name, Some(rest.strip_prefix('=').unwrap_or(rest)))
        }
        _ => (word, None),
    }
}

fn takes_value(name: &str) -> bool {
    let bare = name.trim_start_matches('-');
    VALUE_FLAGS.iter().any(|(long, _)| *long == name)
        || LONG_VALUE_FLAGS.split(' ').any(|flag| flag == bare)
}
