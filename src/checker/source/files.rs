//! Lists the files of a mirror or a cache on disk.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

/// Each file at any depth under `directory`. One that is deleted meanwhile is left out.
pub fn files_under(directory: &Path) -> BTreeMap<PathBuf, Metadata> {
    let walk = ignore::WalkBuilder::new(directory)
        .standard_filters(false)
        .build();
    let mut files = BTreeMap::new();
    for entry in walk.flatten() {
        if let Ok(metadata) = entry.metadata()
            && metadata.is_file()
        {
            files.insert(entry.into_path(), metadata);
        }
    }
    files
}
