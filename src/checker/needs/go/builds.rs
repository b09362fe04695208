//! What Dockerfiles, Makefiles, ko and goreleaser say: which `main` becomes which binary and image.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::repository::{Repository, is_aside, is_ignored, join, split};

const MAX_FILES: usize = 200;
const MAX_FILE_BYTES: u64 = 200_000;
const MAX_VARIABLE_BYTES: usize = 200;

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m-u)^(?:ARG |ENV |export )?(\w+) *[:?]?= *"?([\w./-]+)"?\r?$"#).unwrap()
});
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\$[({]?(\w+)[)}]?").unwrap());

#[derive(Default)]
pub struct Builds<'t> {
    pub binaries: Vec<Binary<'t>>,
    pub images: Vec<Image<'t>>,
}

pub struct Binary<'t> {
    /// Empty where the build file computes it.
    pub name: String,
    pub main: &'t str,
    pub file: &'t str,
}

pub struct Image<'t> {
    pub dockerfile: &'t str,
    /// The name of the stage, if it has one.
    pub stage: String,
    pub entrypoint: Vec<String>,
    pub command: Vec<String>,
}

pub fn is_dockerfile(path: &str) -> bool {
    let name = split(path).1.to_lowercase();
    (name.contains("dockerfile") || name.starts_with("containerfile")) && !name.ends_with("ignore")
}

impl<'t> Builds<'t> {
    pub fn read(repository: &Repository<'t>) -> Self {
        let mut builds = Self::default();
        let is_yaml = |name: &str| name.contains("goreleaser") || name.starts_with(".ko.");
        let is_build_file = |path: &str| {
            let (directory, name) = split(path);
            (is_dockerfile(path)
                || is_yaml(name)
                || name == "Makefile"
                || name.ends_with(".mk")
                || name.starts_with("build") && (name.ends_with(".sh") || !name.contains('.')))
                && !directory.split('/').any(is_ignored)
        };
        let files = repository
            .tree
            .files()
            .filter(|(path, entry)| entry.size <= MAX_FILE_BYTES && is_build_file(path));
        let mut files: Vec<_> = files.map(|(path, _)| path).collect();
        files.sort_by_key(|path| path.matches('/').count());
        for file in files.into_iter().take(MAX_FILES) {
            let Ok(text) = repository.tree.read_text(file) else {
                continue;
            };
            let text = unfolded(&text);
            if is_yaml(split(file).1) {
                builds.read_release(repository, file, &text);
                continue;
            }
            builds.binaries.extend(
                text.lines()
                    .flat_map(|line| line.split("&&").flat_map(|part| part.split("; ")))
                    .filter_map(|line| go_build(repository, file, line)),
            );
            if is_dockerfile(file) {
                builds.read_stages(file, &text);
            }
        }
        builds
    }

    /// The last stage of a Dockerfile is an image, and so is any other that says what to run.
    fn read_stages(&mut self, dockerfile: &'t str, text: &str) {
        for (position, text) in text.rsplit("\nFROM ").enumerate() {
            let [entrypoint, command] = ["ENTRYPOINT", "CMD"].map(|key| instruction(text, key));
            let header = text.lines().next().unwrap_or_default().to_lowercase();
            let stage = header
                .split_once(" as ")
                .map_or("", |(_, name)| name.trim())
                .to_owned();
            let is_image = position == 0 || !entrypoint.is_empty() || !command.is_empty();
            if is_image && self.images.len() < MAX_FILES {
                self.images.push(Image {
                    dockerfile,
                    stage,
                    entrypoint,
                    command,
                });
            }
        }
    }

    /// The text of the shell script with this name, with each command on one line.
    pub fn script(repository: &Repository<'t>, name: &str) -> Option<String> {
        let is_it = |path: &str| split(path).1 == name && !path.split('/').any(is_ignored);
        let files = repository
            .tree
            .files()
            .take_while(|_| name.ends_with(".sh") || name == "entrypoint");
        let found = files.filter(|(path, entry)| entry.size <= MAX_FILE_BYTES && is_it(path));
        let (path, _) = found.min_by_key(|(path, _)| is_aside(path))?;
        Some(unfolded(&repository.tree.read_text(path).ok()?))
    }

    /// Reads the `builds` of goreleaser or ko: items with `main` or `dir`, and `binary` or `id`.
    fn read_release(&mut self, repository: &Repository<'t>, file: &'t str, text: &str) {
        for item in text.split("- id:").skip(1).chain([text]) {
            let value = |key| {
                item.lines()
                    .find_map(|line| line.trim_start_matches([' ', '-']).strip_prefix(key))
                    .map(unquoted)
            };
            let package = join(
                value("dir:").unwrap_or_default(),
                value("main:").unwrap_or("."),
            );
            if let Some(main) = main_named(repository, file, &package) {
                let name = value("binary:")
                    .or_else(|| item.lines().next().map(unquoted))
                    .unwrap_or_default();
                self.binaries.push(Binary {
                    name: split(name).1.into(),
                    main,
                    file,
                });
            }
        }
    }
}

fn unfolded(text: &str) -> String {
    expand(&text.replace("\\\r\n", " ").replace("\\\n", " "))
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\'', ';'])
}

/// Fills in the variables that the file itself sets to a plain word.
fn expand(text: &str) -> String {
    let assignments = ASSIGNMENT
        .captures_iter(text)
        .map(|found| found.extract().1);
    let variables: BTreeMap<_, _> = assignments
        .filter(|[_, value]| value.len() <= MAX_VARIABLE_BYTES)
        .map(|[name, value]| (name, value))
        .collect();
    let fill = |found: &regex::Captures<'_>| {
        variables
            .get(&found[1])
            .copied()
            .unwrap_or(&found[0])
            .to_owned()
    };
    REFERENCE.replace_all(text, fill).into_owned()
}

fn go_build<'t>(repository: &Repository<'t>, file: &'t str, line: &str) -> Option<Binary<'t>> {
    let words: Vec<_> = line.split_whitespace().map(unquoted).collect();
    let is_go = |word: &str| {
        word.to_lowercase()
            .trim_end_matches([')', '}'])
            .ends_with("go")
    };
    let start = words
        .windows(2)
        .position(|pair| is_go(pair[0]) && matches!(pair[1], "build" | "install"));
    let start = start.map(|at| at + 2).or_else(|| {
        words
            .iter()
            .position(|word| word.replace('_', "").contains("GOBUILD"))
    })?;
    let words = words
        .get(start..)
        .filter(|_| !line.trim_start().starts_with('#'))?;
    let output = words.iter().position(|word| *word == "-o").map(|at| at + 1);
    let mut packages = words
        .iter()
        .enumerate()
        .rev()
        .filter(|(at, word)| Some(*at) != output && !word.starts_with('-'));
    let named = packages.find_map(|(_, word)| main_named(repository, file, word));
    let main = named.or_else(|| {
        main_named(repository, file, ".").filter(|_| output == Some(words.len().wrapping_sub(1)))
    })?;
    let name = output
        .and_then(|at| words.get(at))
        .map_or(split(main).1, |output| split(output).1);
    Some(Binary {
        name: if name.contains('$') { "" } else { name }.into(),
        main,
        file,
    })
}

/// The `main` that a word of a build file names: by import path, from the file, or from the root.
fn main_named<'t>(repository: &Repository<'t>, file: &str, word: &str) -> Option<&'t str> {
    let word = if word.ends_with(".go") {
        split(word).0
    } else {
        Some(word).filter(|word| word.contains(['/', '.']))?
    };
    let parts = word
        .split('/')
        .filter(|part| !matches!(*part, "" | "." | "...") && !part.starts_with('$'));
    let relative = parts.collect::<Vec<_>>().join("/");
    if relative.is_empty() && word.contains('$') {
        return None;
    }
    let imported = repository.directory_of(word).map(String::from);
    let candidates = imported
        .into_iter()
        .chain([join(split(file).0, &relative), relative]);
    candidates.into_iter().find_map(|directory| {
        repository
            .mains
            .iter()
            .copied()
            .find(|main| *main == directory)
    })
}

fn instruction(stage: &str, key: &str) -> Vec<String> {
    let text = stage
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix(key))
        .unwrap_or_default();
    serde_json::from_str(text).unwrap_or_else(|_| text.split_whitespace().map(Into::into).collect())
}
