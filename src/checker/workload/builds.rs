//! Reads Dockerfiles, Makefiles, scripts, workflows, ko and goreleaser files, to learn which `main`
//! package becomes which binary, which images are built, and what each of them runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::limits::{BuildLimit, MAX_FILE_BYTES, MAX_FILES, MAX_IMAGES, MAX_SCRIPTS, MAX_TAGS};
use super::links::Links;
use super::names::Words;
use super::programs::Programs;
use super::project::Project;
use super::tags::image_tags;
use crate::checker::source::Tree;
use crate::checker::source::path::{base_name, directory, is_ignored_by_go, is_test_or_tool, join};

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

/// The start of `-linux-amd64`, `_$(GOARCH)` or `-{{ .Os }}`.
static PLATFORM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)[-_.]"?(linux|amd64|[$({ .]+(go|target)?(os|arch))"#)
        .expect("the pattern is valid")
});

/// `COPY cmd/agent/main.go main.go`.
static COPIED_MAIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^COPY +(?:\./)?([\w./-]+)/main\.go +(?:\./?|(?:\./)?main\.go)\s*$")
        .expect("the pattern is valid")
});

#[derive(Default)]
pub struct Builds<'t> {
    pub binaries: Vec<BuiltBinary<'t>>,
    pub images: Vec<BuiltImage<'t>>,
    pub links: Links,
    /// The `main` packages that `ko build` makes images of, each with a file that does so.
    pub ko_images: BTreeMap<&'t str, &'t str>,
    /// The names that the built images are given.
    pub tags: BTreeSet<String>,
    pub limits_reached: BTreeSet<BuildLimit<'t>>,
}

pub struct BuiltBinary<'t> {
    /// Empty if the build file computes the name.
    pub name: String,
    pub main: &'t str,
    pub build_file: &'t str,
}

/// A stage of a Dockerfile that can be run.
pub struct BuiltImage<'t> {
    pub dockerfile: &'t str,
    /// Empty if the stage has no name.
    pub stage: String,
    pub entrypoint: Vec<String>,
    pub cmd: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FileKind {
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

impl<'t> Builds<'t> {
    pub fn read(programs: &Programs<'t>) -> Self {
        let mut builds = Self::default();
        if programs.mains.is_empty() {
            return builds;
        }
        for (file, kind) in build_files(programs.tree, &mut builds.limits_reached) {
            let Ok(text) = programs.tree.read_text(file) else {
                continue;
            };
            if kind == FileKind::Script && !may_build(&text) {
                continue;
            }
            if kind != FileKind::Dockerfile {
                builds.add_tags(&text);
            }
            let text = expanded(&text);
            builds.links.add_variables(&text);
            match kind {
                FileKind::Release => builds.add_release_builds(programs, file, &text),
                FileKind::Commands | FileKind::Script => {
                    builds.add_go_builds(programs, file, &text)
                }
                FileKind::Dockerfile => {
                    builds.add_go_builds(programs, file, &text);
                    builds.add_stages(file, &text);
                    builds.links.add_targets(&text);
                }
            }
        }
        builds
    }

    fn add_tags(&mut self, text: &str) {
        for tag in image_tags(text) {
            if self.tags.len() >= MAX_TAGS && !self.tags.contains(&tag) {
                self.limits_reached.insert(BuildLimit::Tags);
                return;
            }
            self.tags.insert(tag);
        }
    }

    fn add_go_builds(&mut self, programs: &Programs<'t>, file: &'t str, text: &str) {
        let mut root = directory(file);
        for line in text.lines() {
            // A Dockerfile may copy one program's `main.go` to where it then builds.
            if let Some(copied) = COPIED_MAIN.captures(line)
                && let Some(main) = programs.main_in(&copied[1])
            {
                root = main;
            }
            let mut working_directory = root.to_owned();
            for command in line.split("&&").flat_map(|part| part.split("; ")) {
                if let Some(target) = changed_directory(command)
                    && let Some(main) = main_named(programs, &working_directory, target)
                {
                    working_directory = main.to_owned();
                }
                self.binaries
                    .extend(go_build(programs, file, &working_directory, command));
                for main in ko_build(programs, &working_directory, command) {
                    self.ko_images.entry(main).or_insert(file);
                }
            }
        }
    }

    /// The last stage of a Dockerfile is an image, and so is any other that says what to run.
    fn add_stages(&mut self, dockerfile: &'t str, text: &str) {
        for (distance_from_last, stage) in text.rsplit("\nFROM ").enumerate() {
            let entrypoint = instruction(stage, "ENTRYPOINT");
            let cmd = instruction(stage, "CMD");
            let is_image = distance_from_last == 0 || !entrypoint.is_empty() || !cmd.is_empty();
            if !is_image {
                continue;
            }
            if self.images.len() >= MAX_IMAGES {
                self.limits_reached.insert(BuildLimit::Images);
                return;
            }
            let from = stage.lines().next().unwrap_or_default().to_lowercase();
            let (_, name) = from.split_once(" as ").unwrap_or_default();
            self.images.push(BuiltImage {
                dockerfile,
                stage: name.trim().to_owned(),
                entrypoint,
                cmd,
            });
        }
    }

    /// Each item of `builds` has `main` or `dir`, and `binary` or `id`.
    fn add_release_builds(&mut self, programs: &Programs<'t>, file: &'t str, text: &str) {
        // A file with a single build may give it no id, so the whole text counts as an item too.
        for item in text.split("- id:").skip(1).chain([text]) {
            let value = |key: &str| {
                item.lines()
                    .find_map(|line| line.trim_start_matches([' ', '-']).strip_prefix(key))
                    .map(unquoted)
            };
            let package = join(
                value("dir:").unwrap_or_default(),
                value("main:").unwrap_or("."),
            );
            let Some(main) = main_named(programs, directory(file), &package) else {
                continue;
            };
            let id = unquoted(item.lines().next().unwrap_or_default());
            self.binaries.push(BuiltBinary {
                name: installed_name(value("binary:").unwrap_or(id)).to_owned(),
                main,
                build_file: file,
            });
        }
    }
}

fn may_build(script: &str) -> bool {
    ["build", "BUILD", "go install", "KO_DOCKER_REPO", "kaniko"]
        .iter()
        .any(|word| script.contains(word))
}

/// The argument of a `cd` command.
fn changed_directory(command: &str) -> Option<&str> {
    let mut words = command.split_whitespace().rev();
    let target = words.next()?;
    if words.next()?.trim_start_matches(['(', '@']) != "cd" {
        return None;
    }
    Some(unquoted(target))
}

/// The build files and then the other scripts, each with those nearest to the root first.
fn build_files<'t>(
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

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\'', ';'])
}

/// The binary that `command` makes, if it is a `go build` or `go install`.
fn go_build<'t>(
    programs: &Programs<'t>,
    file: &'t str,
    working_directory: &str,
    command: &str,
) -> Option<BuiltBinary<'t>> {
    if command.trim_start().starts_with('#') {
        return None;
    }
    let words: Vec<_> = command.split_whitespace().map(unquoted).collect();
    let mut arguments = go_build_arguments(&words)?.to_vec();

    let mut output = None;
    let mut ends_with_output = false;
    if let Some(flag) = arguments.iter().position(|word| *word == "-o")
        && flag + 1 < arguments.len()
    {
        ends_with_output = flag + 2 == arguments.len();
        output = Some(arguments.remove(flag + 1));
    }

    let mut packages = arguments.iter().rev().filter(|word| !word.starts_with('-'));
    let main = match packages.find_map(|word| main_named(programs, working_directory, word)) {
        Some(main) => main,
        // `go build -o manager` builds the current directory.
        None if ends_with_output => main_named(programs, working_directory, ".")?,
        None => return None,
    };
    Some(BuiltBinary {
        name: installed_name(output.unwrap_or(main)).to_owned(),
        main,
        build_file: file,
    })
}

/// The `probe` of `bin/probe-linux-$ARCH`, since an image has a binary without its platform. It is
/// empty if the build file computes the name.
fn installed_name(path: &str) -> &str {
    let mut name = base_name(path);
    if let Some(platform) = PLATFORM.find(name) {
        name = &name[..platform.start()];
    }
    if name.contains('$') { "" } else { name }
}

/// The packages that `command` makes images of, if it is a `ko build` or `$(KO) publish`.
fn ko_build<'t>(programs: &Programs<'t>, working_directory: &str, command: &str) -> Vec<&'t str> {
    let words: Vec<_> = command.split_whitespace().map(unquoted).collect();
    let is_ko = |word: &str| {
        let word = word.trim_end_matches([')', '}']);
        let name = word.rsplit(['/', '@', '(', '{', '.', '`']).next();
        name.is_some_and(|name| name.eq_ignore_ascii_case("ko"))
    };
    let is_ko_build = |pair: &[&str]| matches!(pair[1], "build" | "publish") && is_ko(pair[0]);
    let Some(ko) = words.windows(2).position(is_ko_build) else {
        return Vec::new();
    };
    let packages = words[ko + 2..].iter().filter(|word| !word.starts_with('-'));
    packages
        .map(|word| word.trim_end_matches([')', '`']))
        .filter_map(|word| main_named(programs, working_directory, word))
        .collect()
}

/// The words after `go build`, `$(GO) install` and the like, or from `$(GO_BUILD)` on.
fn go_build_arguments<'a, 'w>(words: &'a [&'w str]) -> Option<&'a [&'w str]> {
    let is_go = |word: &str| {
        let word = word.to_lowercase();
        word.trim_end_matches([')', '}']).ends_with("go")
    };
    let is_go_build = |pair: &[&str]| is_go(pair[0]) && matches!(pair[1], "build" | "install");
    if let Some(go) = words.windows(2).position(is_go_build) {
        return Some(&words[go + 2..]);
    }
    let is_build_variable = |word: &&str| word.replace('_', "").contains("GOBUILD");
    let variable = words.iter().position(is_build_variable)?;
    Some(&words[variable..])
}

/// The `main` package that a word of a build file names: by its import path, by a path from the
/// working directory, or by a path from the repository's root.
fn main_named<'t>(programs: &Programs<'t>, working_directory: &str, word: &str) -> Option<&'t str> {
    if !word.contains(['/', '.']) {
        return None;
    }
    let package = if word.ends_with(".go") {
        directory(word)
    } else {
        word
    };
    let parts: Vec<_> = package
        .split('/')
        .filter(|part| !matches!(*part, "" | "." | "...") && !part.starts_with('$'))
        .collect();
    if parts.is_empty() && package.contains('$') {
        return None;
    }
    let relative = parts.join("/");
    let candidates = [
        programs.main_imported_as(package),
        programs.main_in(&join(working_directory, &relative)),
        programs.main_in(&relative),
    ];
    if let Some(main) = candidates.into_iter().flatten().next() {
        return Some(main);
    }
    // A Dockerfile that lies beside its program may build it from a directory further up.
    if working_directory.ends_with(&format!("/{relative}")) {
        return programs.main_in(working_directory);
    }
    None
}

/// The words of a stage's last `ENTRYPOINT` or `CMD`, in its JSON form or its shell form.
fn instruction(stage: &str, keyword: &str) -> Vec<String> {
    let mut lines = stage.lines().rev();
    let Some(text) = lines.find_map(|line| line.strip_prefix(keyword)) else {
        return Vec::new();
    };
    serde_json::from_str(text).unwrap_or_else(|_| text.split_whitespace().map(Into::into).collect())
}
