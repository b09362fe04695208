//! The `main` packages of a repository. Whoever reads the Go code lists them.

use anyhow::{Result, bail};

use crate::checker::source::Tree;
use crate::checker::source::path::{below, is_test_or_tool, join, shown};

pub struct Programs<'t> {
    pub tree: &'t Tree,
    /// The directory of each `main` package, in order of path.
    pub mains: Vec<&'t str>,
    pub modules: Vec<GoModule>,
}

pub struct GoModule {
    pub directory: String,
    /// As in `go.mod`.
    pub path: String,
}

impl<'t> Programs<'t> {
    /// The `main` packages that are not tests, examples or tools.
    pub fn product_mains(&self) -> impl Iterator<Item = &'t str> {
        let mains = self.mains.iter().copied();
        mains.filter(|main| !is_test_or_tool(main))
    }

    pub fn main_in(&self, directory: &str) -> Option<&'t str> {
        self.mains.iter().copied().find(|main| *main == directory)
    }

    pub fn main_imported_as(&self, import_path: &str) -> Option<&'t str> {
        let mut modules: Vec<_> = self.modules.iter().collect();
        modules.retain(|module| !module.path.is_empty());
        // As in Go, the module with the longest path wins.
        modules.sort_by_key(|module| module.path.len());
        modules.iter().rev().find_map(|module| {
            let rest = below(import_path, &module.path)?;
            self.main_in(&join(&module.directory, rest))
        })
    }

    /// The `main` package that a user named in `runs`, by its directory or its import path.
    pub fn main_named_in_runs(&self, package: &str) -> Result<&'t str> {
        let directory = match package.trim_start_matches("./").trim_end_matches('/') {
            "." => "",
            directory => directory,
        };
        if let Some(main) = self.main_imported_as(package).or(self.main_in(directory)) {
            return Ok(main);
        }
        let distance = |main: &&&str| strsim::levenshtein(main, directory);
        let hint = match self.mains.iter().min_by_key(distance) {
            Some(nearest) => format!("the nearest is `{}`", shown(nearest)),
            None => "the repository has none".to_owned(),
        };
        bail!("`{package}`, given in `runs`, is not the directory of a Go `main` package; {hint}")
    }

    /// The import path of the repository's root. With no module there, the outermost one implies it.
    pub fn root_import_path(&self) -> &str {
        if let Some(root) = self.module_of("") {
            return &root.path;
        }
        let modules = self.product_mains().filter_map(|main| self.module_of(main));
        let Some(GoModule { directory, path }) =
            modules.min_by_key(|module| module.directory.len())
        else {
            return "";
        };
        path.strip_suffix(directory).unwrap_or(path)
    }

    fn module_of(&self, directory: &str) -> Option<&GoModule> {
        self.modules
            .iter()
            .filter(|module| below(directory, &module.directory).is_some())
            .max_by_key(|module| module.directory.len())
    }
}
