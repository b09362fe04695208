//! Finds the files that say how a project is built, and prepares their text for reading.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::limits::{BuildLimit, MAX_FILE_BYTES, MAX_FILES, MAX_SCRIPTS};
use super::names::Words;
use super::project::Project;
use crate::checker::source::Tree;
use crate::checker::source::path::{base_name, directory, is_ignored_by_go, is_test_or_tool};

const MAX_VARIABLE_BYTES: usize = 200;

/// A file without an extension in one of these directories is taken for a script.
const SCRIPT_DIRECTORIES: &[&str] = &["hack", "script", "scripts", "tools", "build", "ci"];
const TASK_FILES: &[&str] = &["taskfile.yml", "taskfile.yaml", "justfile", "earthfile"];

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m-u)^(?:ARG |ENV |export )?(\w+) *[:?]?= *"?([\w./-]+)"?\r?$"#)
        .expect("the pattern is valid")
});
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\$[({]?(\w+)[)}]?").expect("the pattern is valid"));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Dockerfile,
    /// A Makefile or a build script.
    Commands,
    /// The configuration of goreleaser or ko.
    Release,
    /// Any other script, or a workflow. Few of them build anything.
    Script,
}

impl FileKind {
    fn of(path: &str) -> Option<Self> {
        let name = base_name(path);
        let lower = name.to_lowercase();
        let is_release = name.contains("goreleaser") || name.starts_with(".ko.");
        let is_dockerfile = (lower.contains("dockerfile") || lower.starts_with("containerfile"))
            && !lower.ends_with("ignore");
        let is_makefile = name == "Makefile" || name.ends_with(".mk");
        let is_script = name.starts_with("build") && (name.ends_with(".sh") || !name.contains('.'));
        if is_release {
            Some(Self::Release)
        } else if is_dockerfile {
            Some(Self::Dockerfile)
        } else if is_makefile || is_script {
            Some(Self::Commands)
        } else if is_other_script(path) {
            Some(Self::Script)
        } else {
            None
        }
    }
}

fn is_other_script(path: &str) -> bool {
    let name = base_name(path).to_lowercase();
    if !name.contains('.') && SCRIPT_DIRECTORIES.contains(&base_name(directory(path))) {
        return true;
    }
    name.ends_with(".sh")
        || name.ends_with(".bash")
        || name.starts_with("makefile.")
        || TASK_FILES.contains(&name.as_str())
        || is_workflow(path)
}

fn is_workflow(path: &str) -> bool {
    directory(path) == ".github/workflows" || path == ".gitlab-ci.yml"
}

pub fn may_build(script: &str) -> bool {
    ["build", "BUILD", "go install", "KO_DOCKER_REPO", "kaniko"]
        .iter()
        .any(|word| script.contains(word))
}

/// The build files and then the other scripts, each with those nearest to the root first.
pub fn build_files<'t>(
    tree: &'t Tree,
    limits_reached: &mut BTreeSet<BuildLimit<'t>>,
) -> Vec<(&'t str, FileKind)> {
    let mut files = Vec::new();
    for (path, entry) in tree.files() {
        if let Some(kind) = FileKind::of(path)
            && (is_workflow(path) || !is_ignored_by_go(directory(path)))
        {
            if entry.size <= MAX_FILE_BYTES {
                files.push((path, kind));
            } else if kind != FileKind::Script || base_name(path).contains('.') {
                // A large file without an extension is a compiled tool, and no script.
                limits_reached.insert(BuildLimit::FileSize(path));
            }
        }
    }
    files.sort_by_key(|(path, _)| path.matches('/').count());
    let (mut scripts, mut files): (Vec<_>, Vec<_>) = files
        .into_iter()
        .partition(|(_, kind)| *kind == FileKind::Script);
    if files.len() > MAX_FILES {
        limits_reached.insert(BuildLimit::Files);
    }
    if scripts.len() > MAX_SCRIPTS {
        limits_reached.insert(BuildLimit::Scripts);
    }
    files.truncate(MAX_FILES);
    scripts.truncate(MAX_SCRIPTS);
    files.extend(scripts);
    files
}

/// The text of the repository's shell script with this file name. Of several, that whose path has
/// the most words of the image's name is taken.
pub fn read_script(project: &Project<'_>, name: &str, image_words: &Words) -> Option<String> {
    let tree = project.programs.tree;
    if !name.ends_with(".sh") && name != "entrypoint" {
        return None;
    }
    let scripts = tree.files().filter(|(path, entry)| {
        base_name(path) == name && entry.size <= MAX_FILE_BYTES && !is_ignored_by_go(path)
    });
    let (path, _) = scripts.min_by_key(|(path, _)| {
        let shared_words = &project.name.extra_words(path) & image_words;
        (is_test_or_tool(path), Reverse(shared_words.len()))
    })?;
    Some(expanded(&tree.read_text(path).ok()?))
}

/// A file's text with each command on one line, and with the variables filled in that the file
/// itself sets to a plain word.
pub fn expanded(text: &str) -> String {
    let text = text.replace("\\\r\n", " ").replace("\\\n", " ");
    let mut variables = BTreeMap::new();
    for assignment in ASSIGNMENT.captures_iter(&text) {
        let (_, [name, value]) = assignment.extract();
        if value.len() <= MAX_VARIABLE_BYTES {
            variables.insert(name, value);
        }
    }
    let expanded = VARIABLE.replace_all(&text, |found: &regex::Captures<'_>| {
        let value = variables.get(&found[1]).copied();
        value.unwrap_or(&found[0]).to_owned()
    });
    expanded.into_owned()
}
