//! Reads the commands that run controller-gen, or copy its role, from Makefiles and scripts.

use std::sync::LazyLock;

use regex::Regex;

use crate::checker::source::Tree;
use crate::checker::source::path::{base_name, directory, is_ignored_by_go, join, tidy};
use crate::checker::workload::expanded;

const MAX_FILES: usize = 200;
const MAX_FILE_BYTES: u64 = 256 << 10;

static TARGET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([A-Za-z0-9_][A-Za-z0-9_./-]*)[^=:\t]*:(?:[^=]|$)").expect("the pattern is valid")
});
static RBAC_OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"output:rbac:(?:artifacts:config|dir)=["']?([^\s"',;]+)"#)
        .expect("the pattern is valid")
});
static ANY_OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"output:(?:artifacts:config|dir)=["']?([^\s"',;]+)"#)
        .expect("the pattern is valid")
});
static FILE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"fileName=["']?([\w.-]+)"#).expect("the pattern is valid"));

#[derive(Default)]
pub struct Recipes {
    generators: Vec<Generator>,
    /// The other lines that may pass a role on.
    copiers: Vec<Recipe>,
    /// Each shell script as a whole, since one may copy a directory in a loop.
    scripts: Vec<Recipe>,
}

/// A run of controller-gen's RBAC generator.
struct Generator {
    role_file: String,
    command: String,
}

/// A line or a script, and the command that runs it.
struct Recipe {
    text: String,
    /// Completes "run ...".
    command: String,
}

impl Recipes {
    pub fn read(tree: &Tree) -> Self {
        let mut paths = Vec::new();
        for (path, entry) in tree.files() {
            if has_recipes(path) && entry.size <= MAX_FILE_BYTES && !is_ignored_by_go(path) {
                paths.push(path);
            }
        }
        paths.sort_by_key(|path| (!is_makefile(path), path.matches('/').count()));
        let mut recipes = Self::default();
        for path in paths.into_iter().take(MAX_FILES) {
            let text = tree.read_text(path).unwrap_or_default();
            if ["rbac", "role", "helmify"]
                .iter()
                .any(|word| text.contains(word))
            {
                recipes.add_file(tree, path, &expanded(&text));
            }
        }
        recipes
    }

    fn add_file(&mut self, tree: &Tree, path: &str, text: &str) {
        if path.ends_with(".sh") && !only_compares(base_name(path)) {
            self.scripts.push(Recipe {
                text: text.to_owned(),
                command: command(path, None),
            });
        }
        let mut target = None;
        for line in text.lines() {
            if let Some(found) = TARGET.captures(line) {
                target = Some(found[1].to_owned());
                continue;
            }
            if line.trim_start().starts_with('#') {
                continue;
            }
            if line.contains("rbac:roleName") {
                if let Some(role_file) = role_file(tree, path, line) {
                    let command = command(path, target.as_deref());
                    self.generators.push(Generator { role_file, command });
                }
            } else if (line.contains("role.yaml") && !only_compares(line)) || runs_helmify(line) {
                self.copiers.push(Recipe {
                    text: line.to_owned(),
                    command: command(path, target.as_deref()),
                });
            }
        }
    }

    /// The command with which controller-gen writes this file.
    pub fn generating(&self, path: &str) -> Option<&str> {
        let mut generators = self.generators.iter();
        let generator = generators.find(|generator| generator.role_file == path)?;
        Some(&generator.command)
    }

    pub fn any_generator(&self) -> Option<&str> {
        Some(&self.generators.first()?.command)
    }

    /// The commands that bring the generated role into this file.
    pub fn copying_to(&self, path: &str) -> Option<String> {
        if let Some(command) = self.generating(path) {
            return Some(command.to_owned());
        }
        for generator in &self.generators {
            let copies = |line: &&Recipe| {
                let (_, after_role) = line
                    .text
                    .split_once(&generator.role_file)
                    .unwrap_or_default();
                // Helmify names its templates after the objects.
                after_role.contains(path)
                    || (runs_helmify(&line.text) && path.ends_with("manager-rbac.yaml"))
            };
            let copies_directory = |script: &&Recipe| {
                let files = [generator.role_file.as_str(), path];
                base_name(files[0]) == base_name(files[1])
                    && files
                        .iter()
                        .all(|file| script.text.contains(directory(file)))
            };
            let by_line = self.copiers.iter().find(copies);
            let Some(copier) = by_line.or_else(|| self.scripts.iter().find(copies_directory))
            else {
                continue;
            };
            if copier.command == generator.command {
                return Some(copier.command.clone());
            }
            return Some(format!("{} and {}", generator.command, copier.command));
        }
        None
    }
}

/// A project that keeps a copy by hand may test that it has not drifted.
fn only_compares(name_or_line: &str) -> bool {
    let mut words = name_or_line.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| ["check", "cmp", "diff", "lint", "test", "verify"].contains(&word))
}

fn runs_helmify(line: &str) -> bool {
    let piped_to = line.rsplit_once('|').map(|(_, command)| command);
    piped_to.is_some_and(|command| command.to_lowercase().contains("helmify"))
}

fn is_makefile(path: &str) -> bool {
    base_name(path).starts_with("Makefile") || path.ends_with(".mk")
}

fn has_recipes(path: &str) -> bool {
    let name = base_name(path);
    let others = ["magefile.go", "generate.go", "justfile", "Justfile"];
    is_makefile(path)
        || name.ends_with(".sh")
        || name.starts_with("Taskfile")
        || others.contains(&name)
}

fn command(path: &str, target: Option<&str>) -> String {
    match target {
        Some(target) if base_name(path) == "Makefile" && !directory(path).is_empty() => {
            format!("`make -C {} {target}`", directory(path))
        }
        Some(target) if is_makefile(path) => format!("`make {target}`"),
        _ if path.ends_with(".sh") => format!("`{path}`"),
        _ => format!("the generator in `{path}`"),
    }
}

/// A script or an included Makefile may run in any directory above its own.
fn role_file(tree: &Tree, recipe_path: &str, line: &str) -> Option<String> {
    let output = RBAC_OUTPUT.captures(line).or(ANY_OUTPUT.captures(line));
    let output = output.as_ref().map_or("config/rbac", |found| &found[1]);
    // A variable that is left at the start, such as `$(ROOT)`, stands for one of those directories.
    let output = match output.split_once('/') {
        Some((first, rest)) if first.contains('$') || first == ".." => rest,
        _ => output,
    };
    let name = FILE_NAME.captures(line);
    let name = name.as_ref().map_or("role.yaml", |found| &found[1]);
    let mut working_directory = recipe_path;
    while !working_directory.is_empty() {
        working_directory = directory(working_directory);
        let path = tidy(&join(working_directory, &join(output, name)));
        if tree.entry(&path).is_some() {
            return Some(path);
        }
    }
    None
}
