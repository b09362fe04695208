//! Kustomizations. The real program renders a copy that holds only what the kustomization uses.

mod copy;
mod fields;
mod file;
mod origins;
mod outline;
mod program;
mod render;
mod schemas;
#[cfg(feature = "service")]
mod trials;

pub use outline::{Outline, Outlines};
#[cfg(feature = "service")]
pub use program::kustomize_program;
pub use render::render;
#[cfg(feature = "service")]
pub use trials::{LoadRestriction, OverlayTrials};

use crate::checker::package::files::resolve;
use crate::checker::source::Tree;
use crate::checker::source::path::{join, split, tidy};

/// The names under which kustomize looks for a directory's kustomization.
pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kustomization {
    /// From the root of the repository, which is `.`.
    directory: String,
}

impl Kustomization {
    /// `path` is the kustomization's directory, or its file.
    pub fn at(path: &str) -> Self {
        let (parent, name) = split(path);
        let directory = if FILE_NAMES.contains(&name) {
            parent
        } else {
            path
        };
        Self {
            directory: tidy(directory),
        }
    }

    pub fn directory(&self) -> &str {
        &self.directory
    }

    /// What a report calls the file `name` in its directory.
    pub fn file(&self, name: &str) -> String {
        tidy(&join(&self.directory, name))
    }

    pub fn exists_in(&self, tree: &Tree) -> bool {
        resolve(tree, &self.directory).is_ok_and(|directory| file_in(tree, &directory).is_some())
    }

    /// Whether any file that it includes or patches with differs.
    pub fn differs_between(&self, one: &Tree, other: &Tree) -> bool {
        let files = |tree| Outlines::new(tree).of(&self.directory).files;
        let own = files(one);
        own != files(other)
            || own
                .iter()
                .any(|path| one.read(path).ok() != other.read(path).ok())
    }
}

/// The path of the kustomization file in `directory`, whose path is already resolved.
pub fn file_in(tree: &Tree, directory: &str) -> Option<String> {
    let mut paths = FILE_NAMES.iter().map(|name| join(directory, name));
    paths.find(|path| tree.entry(path).is_some())
}
