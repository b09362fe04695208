//! What the search for packages has learnt of a repository's files. Each file is read once.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::checker::package::kinds::Kinds;
use crate::checker::source::Tree;
use crate::checker::source::path::{base_name, directory};

/// No more than this is read in all, however many YAML files a repository has.
const MAX_BYTES: u64 = 128 << 20;
const MAX_SCRIPT_BYTES: u64 = 256 << 10;

/// A path with one of these words in it leads to fixtures, samples, or a developer's own set-up.
const NOT_SHIPPED_WORDS: &[&str] = &[
    "archive",
    "bindata",
    "chainsaw",
    "ci",
    "contrib",
    "debug",
    "demo",
    "demos",
    "deprecated",
    "dev",
    "doc",
    "docs",
    "e2e",
    "example",
    "examples",
    "experimental",
    "fixture",
    "fixtures",
    "hack",
    "inttest",
    "kuttl",
    "local",
    "sample",
    "samples",
    "site",
    "templates",
    "test",
    "testdata",
    "testing",
    "tests",
    "third",
    "tilt",
    "tutorial",
    "vendor",
    "website",
];

static RBAC_KIND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"kind: ["']?(Cluster)?Role"#).expect("the pattern is valid"));
/// What helm, kustomize and the usual scripts leave in their output.
static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
    let in_comment = r"(?i-u:auto-?generated|generated (by|from|file|with)|do not edit)";
    Regex::new(&format!(
        r"(?m)^# Source: |^#.*{in_comment}|managed-by: (Helm|kustomize)|operatorframework.io/builder"
    ))
    .expect("the pattern is valid")
});
static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^ *(?:\{\{|\{%|#@|(?:name|namespace|image): *\{\{)")
        .expect("the pattern is valid")
});

#[derive(Clone, Copy, Default)]
pub struct FileFacts {
    pub kinds: Kinds,
    /// It has a role or a binding, or a patch for one.
    pub touches_rbac: bool,
    /// It says that a program wrote it.
    pub is_generated: bool,
    /// A program has to fill it in before it can be applied.
    pub is_template: bool,
    /// It has the pod of a workload, wherever that is nested.
    pub has_containers: bool,
}

pub struct Survey<'t> {
    pub tree: &'t Tree,
    /// The lines of the Makefiles and scripts, which show what is built and what is generated.
    pub commands: Vec<String>,
    chart_directories: HashSet<&'t str>,
    facts: HashMap<String, FileFacts>,
    bytes_read: u64,
}

impl<'t> Survey<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        let mut survey = Self {
            tree,
            commands: Vec::new(),
            chart_directories: HashSet::new(),
            facts: HashMap::new(),
            bytes_read: 0,
        };
        for (path, entry) in tree.files() {
            if base_name(path) == "Chart.yaml" {
                survey.chart_directories.insert(directory(path));
            } else if is_build_script(path) && entry.size <= MAX_SCRIPT_BYTES {
                let text = survey.read(path);
                let lines = text
                    .lines()
                    .filter(|line| !line.trim_start().starts_with('#'));
                survey.commands.extend(lines.map(str::to_owned));
            }
        }
        survey
    }

    /// The YAML files that users may be meant to apply.
    pub fn shipped_yaml(&self) -> Vec<&'t str> {
        let mut paths = Vec::new();
        for (path, entry) in self.tree.files() {
            let is_yaml = path.ends_with(".yaml") || path.ends_with(".yml");
            if is_yaml
                && !entry.is_symlink
                && is_shipped(directory(path))
                && !self.is_in_chart(path)
            {
                paths.push(path);
            }
        }
        paths
    }

    pub fn facts(&mut self, path: &str) -> FileFacts {
        if let Some(facts) = self.facts.get(path) {
            return *facts;
        }
        // These are the largest files by far, and hold nothing that decides what a package is.
        let is_among_crds = directory(path)
            .split('/')
            .any(|part| matches!(part, "crd" | "crds"));
        let text = if is_among_crds {
            String::new()
        } else {
            self.read(path)
        };
        let kinds = Kinds::in_text(&text);
        let is_of_interest = kinds.has_workload || kinds.has_binding || kinds.has_csv;
        let facts = FileFacts {
            kinds,
            touches_rbac: RBAC_KIND.is_match(&text),
            is_generated: is_of_interest && GENERATED.is_match(&text),
            is_template: is_of_interest && TEMPLATE.is_match(&text),
            has_containers: text.contains("containers:"),
        };
        self.facts.insert(path.to_owned(), facts);
        facts
    }

    fn is_in_chart(&self, path: &str) -> bool {
        // A chart at the root has the whole repository under it, and its templates are not shipped YAML.
        let mut parents = path.match_indices('/').map(|(end, _)| &path[..end]);
        parents.any(|parent| self.chart_directories.contains(parent))
    }

    fn read(&mut self, path: &str) -> String {
        self.bytes_read += self.tree.entry(path).map_or(0, |entry| entry.size);
        if self.bytes_read > MAX_BYTES {
            return String::new();
        }
        self.tree.read_text(path).unwrap_or_default()
    }
}

pub fn is_shipped(path: &str) -> bool {
    let is_hidden = path.split('/').any(|part| part.starts_with(['.', '_']));
    let mut words = path.split(['/', '-', '_', '.']);
    !is_hidden && !words.any(|word| NOT_SHIPPED_WORDS.contains(&word))
}

fn is_build_script(path: &str) -> bool {
    let name = base_name(path);
    let is_makefile = name.starts_with("Makefile") || name.ends_with(".mk");
    let is_script = name.ends_with(".sh") && matches!(directory(path), "hack" | "scripts" | "");
    is_script || (is_makefile && path.matches('/').count() <= 2)
}
