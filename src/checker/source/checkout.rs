//! A second checkout, for a project whose code and chart are in different repositories.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::Tree;
use super::path::{below, join};

/// A directory other than the repository that is being checked.
pub struct Checkout {
    pub tree: Tree,
    /// The way to it from the checked repository's root, as in `../operator`. A report puts this
    /// before its files' paths, so that all paths in a report start from the same place.
    pub path: String,
}

impl Checkout {
    pub fn open(directory: &Path, repository: &Path) -> Result<Self> {
        let tree = Tree::of_directory(directory)?;
        let real = |path: &Path| {
            path.canonicalize()
                .with_context(|| format!("cannot read {}", path.display()))
        };
        Ok(Self {
            tree,
            path: relative_path(&real(repository)?, &real(directory)?),
        })
    }

    /// What a report calls the file at `path` in this checkout.
    pub fn report_path(&self, path: &str) -> String {
        join(&self.path, path)
    }
}

impl PartialEq for Checkout {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for Checkout {}

impl std::fmt::Debug for Checkout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Checkout").field(&self.path).finish()
    }
}

fn relative_path(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| "..".into());
    let down = to.iter().skip(shared).map(|part| part.to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

/// All the files that a report can point at.
pub struct Checkouts<'a> {
    pub repository: &'a Tree,
    pub others: Vec<&'a Checkout>,
}

impl Checkouts<'_> {
    /// Reads the file that a report calls `path`.
    pub fn read_text(&self, path: &str) -> io::Result<String> {
        for checkout in &self.others {
            if let Some(inside) = below(path, &checkout.path)
                && checkout.tree.entry(inside).is_some()
            {
                return checkout.tree.read_text(inside);
            }
        }
        self.repository.read_text(path)
    }
}
