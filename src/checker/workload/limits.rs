//! How much of a repository's build files is read.

use crate::checker::unchecked::{Unchecked, UncheckedKind};

pub const MAX_FILES: usize = 200;
pub const MAX_SCRIPTS: usize = 200;
pub const MAX_IMAGES: usize = 200;
pub const MAX_TAGS: usize = 1000;
/// Real files have a few of each kind. Those after this many are ignored.
pub const MAX_LINKS_PER_FILE: usize = 50;
pub const MAX_FILE_BYTES: u64 = 200_000;

/// A limit that was reached.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BuildLimit<'t> {
    Files,
    Scripts,
    Images,
    Tags,
    /// The file at this path is too large.
    FileSize(&'t str),
}

impl BuildLimit<'_> {
    pub fn unchecked(self) -> Unchecked {
        let what = match self {
            Self::Files => format!("the build files after the first {MAX_FILES}"),
            Self::Scripts => format!("the scripts and workflows after the first {MAX_SCRIPTS}"),
            Self::Images => format!("the Dockerfile stages after the first {MAX_IMAGES}"),
            Self::Tags => format!("the image names after the first {MAX_TAGS}"),
            Self::FileSize(path) => format!("{path}, which is over {} kB", MAX_FILE_BYTES / 1000),
        };
        let why =
            "if a container is matched to the wrong program, name the right one with `--runs`";
        Unchecked::new(UncheckedKind::Limit, what, why)
    }
}
