//! What every kind of package is given in order to render itself.

use std::path::PathBuf;

use super::cache::Cache;
use super::fence::Limits;
use super::files::FileSource;
use super::install::Install;

/// What all renders share.
pub struct Renderer {
    pub(super) cache: Cache,
    pub(super) limits: Limits,
}

impl Renderer {
    /// Renders are also kept on disk if there is a `cache_dir`.
    pub fn new(cache_dir: Option<PathBuf>) -> Self {
        Self {
            cache: Cache::new(cache_dir),
            limits: Limits::default(),
        }
    }
}

pub struct RenderRequest<'a> {
    pub renderer: &'a Renderer,
    pub install: &'a Install,
    pub files: FileSource<'a>,
    /// Remote dependencies may be fetched from under these URLs.
    pub allowed_repositories: &'a [String],
}
