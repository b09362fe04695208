//! Which module provides a package, going by `go.mod`, `go.work` and `go.sum`.
//!
//! A pull request controls these files, so nothing in them is used as a path until it is checked.

use std::collections::BTreeMap;
use std::fmt;

use super::unread::Unread;
use crate::checker::source::Tree;
use crate::checker::source::path::{below, directory, join};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModuleVersion {
    pub path: String,
    pub version: String,
}

/// What a `replace` puts in a module's place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Provider {
    Module(ModuleVersion),
    /// A directory of the repository.
    Directory(String),
}

struct Replacement {
    path: String,
    /// `None` if it replaces every version.
    version: Option<String>,
    /// `None` if it is a directory outside the repository.
    provider: Option<Provider>,
}

/// What one main module, with the rest of its workspace, requires.
#[derive(Default)]
pub struct Requirements {
    /// The directory that has `vendor`, if there is one.
    pub root: String,
    versions: BTreeMap<String, String>,
    /// The first that fits counts, and the workspace's come first.
    replacements: Vec<Replacement>,
    sums: BTreeMap<ModuleVersion, String>,
}

impl Requirements {
    pub fn read(tree: &Tree, module_directory: &str) -> Self {
        let mut requirements = Self::default();
        let mut modules = vec![module_directory.to_owned()];
        requirements.root = module_directory.to_owned();
        if let Some(workspace) = Workspace::around(tree, module_directory) {
            requirements.add_directives(&workspace.text, &workspace.directory);
            requirements.add_sums(&read(tree, &workspace.directory, "go.work.sum"));
            requirements.root = workspace.directory;
            modules = workspace.modules;
        }
        for module in &modules {
            requirements.add_directives(&read(tree, module, "go.mod"), module);
            requirements.add_sums(&read(tree, module, "go.sum"));
        }
        requirements
    }

    /// The required module that has the package with this import path.
    pub fn module_of(&self, package: &str) -> Option<ModuleVersion> {
        let mut candidates = self.versions.iter();
        // Longer paths sort after their prefixes.
        let (path, version) = candidates.rfind(|(path, _)| below(package, path).is_some())?;
        Some(ModuleVersion {
            path: path.clone(),
            version: version.clone(),
        })
    }

    pub fn provider_of(&self, module: &ModuleVersion) -> Result<Provider, Unread> {
        let fits = |replacement: &&Replacement| {
            let version = replacement.version.as_ref();
            replacement.path == module.path && version.is_none_or(|only| *only == module.version)
        };
        match self.replacements.iter().find(fits) {
            Some(replacement) => replacement
                .provider
                .clone()
                .ok_or(Unread::OutsideRepository),
            None => Ok(Provider::Module(module.clone())),
        }
    }

    /// The hash of the module's files, such as `h1:…`.
    pub fn sum_of(&self, module: &ModuleVersion) -> Option<&str> {
        self.sums.get(module).map(String::as_str)
    }

    fn add_directives(&mut self, text: &str, file_directory: &str) {
        let mut replacements = Vec::new();
        for words in directives(text) {
            match words[..] {
                ["require", path, version] => self.require(path, version),
                ["replace", path, "=>", ref provider @ ..] => replacements.push(Replacement {
                    path: path.into(),
                    version: None,
                    provider: provider_named(provider, file_directory),
                }),
                ["replace", path, version, "=>", ref provider @ ..] => {
                    replacements.push(Replacement {
                        path: path.into(),
                        version: Some(version.into()),
                        provider: provider_named(provider, file_directory),
                    });
                }
                _ => {}
            }
        }
        // One for a single version wins over one for all.
        replacements.sort_by_key(|replacement| replacement.version.is_none());
        self.replacements.extend(replacements);
    }

    /// Of the versions that a workspace's modules ask for, Go builds the highest.
    fn require(&mut self, path: &str, version: &str) {
        let parse = |version: &str| semver::Version::parse(version.trim_start_matches('v')).ok();
        let known = self.versions.entry(path.into()).or_insert(version.into());
        if parse(version) > parse(known) {
            *known = version.into();
        }
    }

    fn add_sums(&mut self, text: &str) {
        for line in text.lines() {
            if let [path, version, sum] = line.split_whitespace().collect::<Vec<_>>()[..] {
                let module = ModuleVersion {
                    path: path.into(),
                    version: version.into(),
                };
                self.sums.insert(module, sum.into());
            }
        }
    }
}

struct Workspace {
    directory: String,
    text: String,
    /// The directories of its modules.
    modules: Vec<String>,
}

impl Workspace {
    /// The nearest `go.work` at or above a module, if it uses that module.
    fn around(tree: &Tree, module_directory: &str) -> Option<Self> {
        let mut root = module_directory;
        while tree.entry(&join(root, "go.work")).is_none() {
            if root.is_empty() {
                return None;
            }
            root = directory(root);
        }
        let text = read(tree, root, "go.work");
        let mut modules = Vec::new();
        for words in directives(&text) {
            if let ["use", path] = words[..] {
                modules.extend(inside_repository(root, path));
            }
        }
        modules.sort();
        modules.dedup();
        if !modules.iter().any(|module| module == module_directory) {
            return None;
        }
        Some(Self {
            directory: root.to_owned(),
            text,
            modules,
        })
    }
}

fn read(tree: &Tree, directory: &str, name: &str) -> String {
    tree.read_text(&join(directory, name)).unwrap_or_default()
}

/// The words of each directive. Those in a block get the block's keyword first.
fn directives(text: &str) -> Vec<Vec<&str>> {
    let mut all = Vec::new();
    let mut block = None;
    for line in text.lines() {
        let code = line.split("//").next().unwrap_or_default().trim();
        if let Some(keyword) = code.strip_suffix('(') {
            block = Some(keyword.trim());
        } else if code == ")" {
            block = None;
        } else {
            let words = code.split_whitespace().map(|word| word.trim_matches('"'));
            all.push(block.into_iter().chain(words).collect());
        }
    }
    all
}

fn provider_named(words: &[&str], file_directory: &str) -> Option<Provider> {
    match *words {
        [path, version] => Some(Provider::Module(ModuleVersion {
            path: path.into(),
            version: version.into(),
        })),
        [path] => inside_repository(file_directory, path).map(Provider::Directory),
        _ => None,
    }
}

/// Where a relative path leads from `start`. `None` if that is outside the repository.
fn inside_repository(start: &str, path: &str) -> Option<String> {
    if path.starts_with('/') {
        return None;
    }
    let mut parts = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Whether an import path is safe to use as part of a URL or of a file's path.
pub fn is_valid_path(path: &str) -> bool {
    path.split('/').all(is_valid_element)
}

fn is_valid_element(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._~+".contains(c);
    !text.is_empty() && !text.starts_with('.') && text.chars().all(is_allowed)
}

impl ModuleVersion {
    pub fn is_valid(&self) -> bool {
        is_valid_path(&self.path) && is_valid_element(&self.version)
    }

    /// Where a module proxy has its archive.
    pub fn archive_path(&self) -> String {
        format!("{}/@v/{}.zip", escape(&self.path), escape(&self.version))
    }

    /// Where a module cache has its files.
    pub fn directory_name(&self) -> String {
        escape(&self.to_string())
    }
}

/// Go writes a capital as `!` and the small letter, for file systems that ignore case.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_ascii_uppercase() {
            escaped.push('!');
        }
        escaped.push(character.to_ascii_lowercase());
    }
    escaped
}

impl fmt::Display for ModuleVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.path, self.version)
    }
}
