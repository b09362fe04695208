//! Compares the names of images, commands and directories by the words in them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

/// These words do not help to tell one program from another.
const FILLER_WORDS: &[&str] = &[
    "cmd",
    "main",
    "k8s",
    "kubernetes",
    "kube",
    "go",
    "dockerfile",
    "docker",
    "image",
    "images",
    "build",
    "ubi",
    "fips",
    "amd64",
    "distroless",
];

/// What projects call the operator itself, as opposed to its agents and sidecars.
pub const OPERATOR_WORDS: &[&str] = &["operator", "controller", "controllers", "manager"];

static VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("^[vV][0-9]+(alpha|beta)?[0-9]*$").expect("the pattern is valid"));

pub type Words = BTreeSet<String>;

/// The words of a name or path, in lower case and without filler words.
fn words_of(text: &str) -> Words {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .map(str::to_lowercase)
        .filter(|word| !word.is_empty() && !FILLER_WORDS.contains(&word.as_str()))
        .collect()
}

pub fn is_operator_word(word: &str) -> bool {
    OPERATOR_WORDS.contains(&word)
}

pub fn has_operator_word(name: &str) -> bool {
    words_of(name).iter().any(|word| is_operator_word(word))
}

pub fn has_only_operator_words(name: &str) -> bool {
    words_of(name).iter().all(|word| is_operator_word(word))
}

/// Whether `name` has just the words of a path, in the singular: `disk-probe` for `probes/disk`.
pub fn is_named_by_path(name: &str, path: &str) -> bool {
    let singular = |text: &str| -> Words {
        let words = words_of(text);
        words
            .iter()
            .map(|word| word.trim_end_matches('s').to_owned())
            .collect()
    };
    let words = singular(name);
    words.len() > 1 && words == singular(path)
}

/// Makes `node-agent`, `node_agent` and `NodeAgent` equal.
pub fn normalized(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

/// What the project and its owner are called, going by `HOST/OWNER/PROJECT` in `go.mod`.
pub struct ProjectName {
    project: Words,
    owner: Words,
    has_owner: bool,
}

impl ProjectName {
    pub fn of_import_path(path: &str) -> Self {
        let mut parts = path
            .rsplit('/')
            .filter(|part| !part.is_empty() && !VERSION.is_match(part));
        let mut project = words_of(parts.next().unwrap_or_default());
        // The owner may be a domain, as in `example.dev/beacon`.
        let owner = parts.next().unwrap_or_default();
        let owner = words_of(owner.split('.').next().unwrap_or(owner));
        // A repository that is just called `operator` goes by its owner's name.
        if project.iter().all(|word| is_operator_word(word)) {
            project.extend(owner.iter().cloned());
        }
        Self {
            project,
            owner,
            has_owner: parts.next().is_some(),
        }
    }

    /// Whether the import path names an owner apart from its host.
    pub fn has_owner(&self) -> bool {
        self.has_owner
    }

    /// Whether `text` has every word of the project's name. `controller` may stand for `operator`.
    pub fn is_wholly_in(&self, text: &str) -> bool {
        let joined = normalized(text);
        let words = words_of(text);
        let is_present = |word: &String| {
            if is_operator_word(word) {
                return joined.contains(word) || has_operator_word(text);
            }
            // A very short word is part of too many others.
            words.contains(word) || (word.len() > 2 && joined.contains(word))
        };
        !self.project.is_empty() && self.project.iter().all(is_present)
    }

    /// Whether each word of `name` stands for the operator, or is in the path of the package `main`.
    pub fn adds_only_words_of(&self, name: &str, main: &str) -> bool {
        let main = normalized(main);
        let words = self.extra_words(name);
        words
            .iter()
            .all(|word| self.means_operator(word) || main.contains(word))
    }

    /// Whether the project is called just `name`, and that is a name such as `beacon-controller`.
    pub fn is_operator_called(&self, name: &str) -> bool {
        words_of(name) == self.project && has_operator_word(name)
    }

    /// Whether the project is called something like `redis-operator`.
    pub fn includes_operator(&self) -> bool {
        self.project.contains("operator")
    }

    pub fn appears_in(&self, text: &str) -> bool {
        let text = normalized(text);
        self.project
            .iter()
            .any(|word| !is_operator_word(word) && word.len() > 2 && text.contains(word))
    }

    pub fn owner_appears_in(&self, text: &str) -> bool {
        !self.owner.is_empty() && self.owner.iter().all(|word| text.contains(word))
    }

    /// The words of `name` that are not in the project's name.
    pub fn extra_words(&self, name: &str) -> Words {
        &words_of(name) - &self.project
    }

    pub fn without_owner(&self, words: &Words) -> Words {
        words - &self.owner
    }

    /// Whether `name` stands for the operator itself. In the project `beacon`, `manager` and
    /// `beacon-operator` do, and `beacon-agent` does not.
    pub fn means_operator(&self, name: &str) -> bool {
        self.extra_words(name)
            .iter()
            .all(|word| is_operator_word(word) || self.owner.contains(word))
    }
}
