//! A repository's modules and packages, loaded as they are imported.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::cache::{FileRole, ParseCache};
use super::syntax::{self, ir::File};
use crate::checker::source::Tree;
use crate::checker::source::path::{below, is_ignored_by_go, is_test_or_tool};
pub use crate::checker::source::path::{join, split};

/// The most source that is read for one program. The largest operators have a fifth of this.
const MAX_PROGRAM_BYTES: u64 = 32 << 20;
/// The most that is parsed for all programs together.
const MAX_SYNTAX_NODES: usize = 5_000_000;
const MODELLED_LIBRARIES: &[&str] = &[
    "k8s.io/api",
    "k8s.io/apimachinery",
    "k8s.io/apiserver",
    "k8s.io/client-go",
    "sigs.k8s.io/controller-runtime",
    "github.com/spf13/cobra",
    "github.com/spf13/pflag",
];

pub struct Repository<'t> {
    pub tree: &'t Tree,
    cache: &'t ParseCache,
    modules: Vec<Module>,
    /// The Go files of each directory.
    directories: BTreeMap<&'t str, Vec<&'t str>>,
    /// The directories of `main` packages.
    pub mains: Vec<&'t str>,
    loaded: Mutex<BTreeMap<&'t str, Arc<Package<'t>>>>,
    loaded_nodes: AtomicUsize,
}

#[derive(Debug)]
pub struct Module {
    pub directory: String,
    pub path: String,
    go_mod: String,
}

pub struct Package<'t> {
    pub import_path: String,
    pub files: Vec<(&'t str, Arc<File>)>,
    pub is_dependency: bool,
}

/// A `main` package, which comes first, and every package of the repository that it imports,
/// directly or not.
pub struct Closure<'t> {
    pub packages: Vec<Arc<Package<'t>>>,
    /// Some packages were left out for their size.
    pub truncated: bool,
}

impl<'t> Repository<'t> {
    pub fn new(tree: &'t Tree, cache: &'t ParseCache) -> Self {
        let mut modules: Vec<Module> = Vec::new();
        let mut directories: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (path, entry) in tree.files() {
            let (directory, name) = split(path);
            if entry.is_symlink
                || !(name.ends_with(".go") || name == "go.mod")
                || is_ignored_by_go(path)
            {
                continue;
            }
            if name == "go.mod" {
                modules.extend(Module::read(tree, path));
            } else if is_read(name) {
                directories.entry(directory).or_default().push(path);
            }
        }
        // Skip patched copies of these libraries. Our models of them give better results than their source.
        for copy in modules.extract_if(.., |module| {
            MODELLED_LIBRARIES.contains(&module.path.as_str())
        }) {
            directories.retain(|directory, _| below(directory, &copy.directory).is_none());
        }
        let mains = directories
            .iter()
            .filter(|(_, files)| is_program(tree, cache, files))
            .map(|(directory, _)| *directory)
            .collect();
        if modules.is_empty() {
            modules.extend(Module::without_go_mod(tree, &directories));
        }
        Self {
            tree,
            cache,
            modules,
            directories,
            mains,
            loaded: Mutex::default(),
            loaded_nodes: AtomicUsize::new(0),
        }
    }

    /// Whether parsing has passed [`MAX_SYNTAX_NODES`]. Files are parsed in parallel, so the ones that
    /// were then skipped differ from run to run.
    pub fn is_too_large(&self) -> bool {
        self.loaded_nodes.load(Ordering::Relaxed) > MAX_SYNTAX_NODES
    }

    /// The mains that are neither tests, examples nor tools.
    pub fn product_mains(&self) -> impl Iterator<Item = &'t str> {
        self.mains
            .iter()
            .copied()
            .filter(|directory| !is_test_or_tool(directory))
    }

    pub fn module_of(&self, directory: &str) -> Option<&Module> {
        let within = |module: &&Module| below(directory, &module.directory).is_some();
        self.modules
            .iter()
            .filter(within)
            .max_by_key(|module| module.directory.len())
    }

    /// The directory that an import path names, if it is in this repository.
    pub fn directory_of(&self, import_path: &str) -> Option<&'t str> {
        let found = self
            .modules
            .iter()
            .filter(|module| !module.path.is_empty())
            .filter_map(|module| {
                let directory = join(&module.directory, below(import_path, &module.path)?);
                Some((
                    module.path.len(),
                    *self.directories.get_key_value(directory.as_str())?.0,
                ))
            });
        found.max().map(|(_, directory)| directory)
    }

    pub fn closure(&self, main: &'t str) -> Closure<'t> {
        let mut closure = Closure {
            packages: Vec::new(),
            truncated: false,
        };
        let mut seen = BTreeSet::from([main]);
        let mut next_directories = vec![main];
        let mut bytes = 0;
        while !next_directories.is_empty() {
            next_directories.retain(|directory| {
                let sizes = self.directories[directory]
                    .iter()
                    .filter_map(|path| self.tree.entry(path));
                let size: u64 = sizes
                    .map(|entry| entry.size.min(syntax::MAX_FILE_BYTES))
                    .sum();
                let fits = bytes + size <= MAX_PROGRAM_BYTES;
                if fits {
                    bytes += size;
                } else {
                    closure.truncated = true;
                }
                fits
            });
            let packages: Vec<_> = next_directories
                .par_iter()
                .map(|directory| self.package(directory))
                .collect();
            let imports = packages
                .iter()
                .flat_map(|package| &package.files)
                .flat_map(|(_, file)| &file.imports);
            next_directories = imports
                .filter_map(|import| self.directory_of(&import.path))
                .filter(|directory| seen.insert(directory))
                .collect();
            closure.packages.extend(packages);
        }
        closure
    }

    fn package(&self, directory: &'t str) -> Arc<Package<'t>> {
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(package) = loaded().get(directory) {
            return package.clone();
        }
        let import_path = match self.module_of(directory) {
            Some(module) => join(
                &module.path,
                below(directory, &module.directory).unwrap_or_default(),
            ),
            None => directory.to_owned(),
        };
        let files = self.directories[directory]
            .par_iter()
            .map(|path| (*path, self.file(path)));
        let package = Arc::new(Package {
            import_path,
            files: files.collect(),
            is_dependency: false,
        });
        loaded().insert(directory, package.clone());
        package
    }

    fn file(&self, path: &str) -> Arc<File> {
        if self.is_too_large() {
            return Arc::default();
        }
        let file = self.cache.file(self.tree, path);
        self.loaded_nodes
            .fetch_add(file.syntax_nodes, Ordering::Relaxed);
        file
    }
}

impl Closure<'_> {
    /// A hash of all this code, as a cache key. `None` unless the files come from a git commit.
    pub fn digest(&self, tree: &Tree) -> Option<Sha256> {
        let mut digest = Sha256::new();
        for package in &self.packages {
            for (path, file) in &package.files {
                let blob = tree.entry(path)?.blob.as_ref()?;
                digest.update(format!(
                    "{:?}",
                    (&package.import_path, path, blob, &file.problem)
                ));
            }
        }
        Some(digest)
    }
}

impl Module {
    fn read(tree: &Tree, path: &str) -> Option<Self> {
        let go_mod = tree.read_text(path).ok()?;
        let name = go_mod
            .lines()
            .find_map(|line| line.strip_prefix("module"))?
            .split_whitespace()
            .next()?;
        Some(Self {
            directory: split(path).0.into(),
            path: name.trim_matches('"').into(),
            go_mod,
        })
    }

    /// With no `go.mod`, the root's import path is the prefix under which most imports name a directory.
    fn without_go_mod(tree: &Tree, directories: &BTreeMap<&str, Vec<&str>>) -> Option<Self> {
        let mut votes: BTreeMap<String, usize> = BTreeMap::new();
        for source in directories
            .values()
            .filter_map(|files| tree.read_text(files[0]).ok())
        {
            let imports = source
                .lines()
                .take_while(|line| *line != ")")
                .filter_map(|line| line.split('"').nth(1));
            for path in imports.filter(|path| path.contains('.')) {
                let mut prefixes = path
                    .match_indices('/')
                    .map(|(at, _)| (&path[..at], &path[at + 1..]));
                if let Some((prefix, _)) = prefixes.find(|(_, rest)| directories.contains_key(rest))
                {
                    *votes.entry(prefix.into()).or_default() += 1;
                }
            }
        }
        let (path, _) = votes.into_iter().max_by_key(|(_, count)| *count)?;
        Some(Self {
            directory: String::new(),
            path,
            go_mod: String::new(),
        })
    }

    /// The major and minor version at which this module requires another.
    pub fn version_of(&self, dependency: &str) -> Option<(u32, u32)> {
        // A `replace` comes after the `require` that it overrides.
        self.go_mod.lines().rev().find_map(|line| {
            let mut words = line
                .split_whitespace()
                .rev()
                .skip_while(|word| !word.starts_with('v'));
            let mut numbers = words.next()?[1..].split('.').map(str::parse);
            (words.next()? == dependency).then_some((numbers.next()?.ok()?, numbers.next()?.ok()?))
        })
    }
}

/// Whether the package that has these files is a `main` package with a `main` function.
fn is_program(tree: &Tree, cache: &ParseCache, files: &[&str]) -> bool {
    let mut smallest_first = files.to_vec();
    smallest_first.sort_by_key(|path| tree.entry(path).map(|entry| entry.size));
    for path in smallest_first {
        match cache.role(tree, path) {
            Some(FileRole::InLibrary) => return false,
            Some(FileRole::HasMainFunction) => return true,
            Some(FileRole::InMainPackage) | None => {}
        }
    }
    false
}

/// Whether a file with this name is Go code that the analysis reads.
pub fn is_read(name: &str) -> bool {
    name.ends_with(".go")
        && !name.ends_with("_test.go")
        && !name.starts_with(['.', '_'])
        && !is_irrelevant_generated_file(name)
}

/// Recognises, by name alone, the generated files that hold nothing that the analysis needs.
fn is_irrelevant_generated_file(name: &str) -> bool {
    ["deepcopy", "conversion", "openapi"]
        .iter()
        .any(|kind| name.starts_with("zz_generated") && name.contains(kind))
        || name.ends_with(".pb.go")
        || name.ends_with(".pb.gw.go")
}
