//! A repository's files at a revision.

mod checkout;
mod elsewhere;
#[cfg(feature = "service")]
mod fetch;
#[cfg(feature = "service")]
mod files;
mod git;
#[cfg(feature = "service")]
mod mirror;
pub mod path;
mod tree;

pub use checkout::{Checkout, Checkouts};
pub use elsewhere::Elsewhere;
#[cfg(feature = "service")]
pub use fetch::Remote;
#[cfg(feature = "service")]
pub use files::files_under;
pub use git::Git;
use git::Objects;
#[cfg(feature = "service")]
pub use mirror::Mirror;
use serde::{Deserialize, Serialize};
pub use tree::{Tree, text_of};

/// A place in a repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// From the repository's root, with `/` between its parts.
    pub path: String,
    /// Counts from 1.
    pub line: Option<u32>,
}

impl Location {
    pub fn new(path: impl Into<String>, line: u32) -> Self {
        Self {
            path: path.into(),
            line: Some(line),
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.path),
            None => f.write_str(&self.path),
        }
    }
}
