//! Parsed files, kept between checks.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::syntax::{self, ir::File};
use crate::checker::source::Tree;

/// Bytes of source in each of the two generations. Their parsed form is about three times that.
const GENERATION_BYTES: u64 = 12 << 20;
const MAX_PACKAGES: usize = 10_000;

/// Parsed files under their content's id and their path. What goes unused for a generation is dropped.
#[derive(Default)]
pub struct ParseCache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: FxHashMap<String, Arc<File>>,
    old: FxHashMap<String, Arc<File>>,
    young_bytes: u64,
    /// By the content and path of one file of each package.
    mains: FxHashMap<String, bool>,
}

impl ParseCache {
    /// The file at `path`. One that cannot be read, or is not built, is empty.
    pub(super) fn file(&self, tree: &Tree, path: &str) -> Arc<File> {
        let unread = |why: String| {
            Arc::new(File {
                problem: Some(why),
                ..File::default()
            })
        };
        let Some(entry) = tree.entry(path) else {
            return Arc::default();
        };
        // The evaluator tells declarations apart by their address, so equal files must not share one.
        let key = |content: &str| format!("{content} {path}");
        if let Some(file) = entry
            .blob
            .as_ref()
            .and_then(|blob| self.get(&key(blob), entry.size))
        {
            return file;
        }
        let source = match tree.read_text(path) {
            Ok(source) => source,
            Err(error) => return unread(format!("it cannot be read: {error}")),
        };
        if !syntax::is_built(path, &source) {
            return Arc::default();
        }
        let id = key(&entry
            .blob
            .clone()
            .unwrap_or_else(|| hex::encode(Sha256::digest(&source))));
        self.get(&id, entry.size).unwrap_or_else(|| {
            let file = Arc::new(syntax::lower(&source));
            self.generations().insert(id, file.clone(), entry.size);
            file
        })
    }

    /// Whether the file at `path` is of a `main` package, unless it is not built or does not say.
    pub(super) fn is_main(&self, tree: &Tree, path: &str) -> Option<bool> {
        let read = || {
            let source = tree
                .read_text(path)
                .ok()
                .filter(|source| syntax::is_built(path, source))?;
            Some(syntax::package_name(&source)? == "main")
        };
        let Some(blob) = &tree.entry(path)?.blob else {
            return read();
        };
        let key = format!("{blob} {path}");
        if let Some(known) = self.generations().mains.get(&key) {
            return Some(*known);
        }
        let is_main = read()?;
        let mains = &mut self.generations().mains;
        if mains.len() >= MAX_PACKAGES {
            mains.clear();
        }
        mains.insert(key, is_main);
        Some(is_main)
    }

    fn get(&self, id: &str, size: u64) -> Option<Arc<File>> {
        let mut generations = self.generations();
        if let Some((id, file)) = generations.old.remove_entry(id) {
            generations.insert(id, file.clone(), size);
            return Some(file);
        }
        generations.young.get(id).cloned()
    }

    fn generations(&self) -> std::sync::MutexGuard<'_, Generations> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Generations {
    fn insert(&mut self, id: String, file: Arc<File>, size: u64) {
        if self.young_bytes > GENERATION_BYTES {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += size.min(syntax::MAX_FILE_BYTES);
        self.young.insert(id, file);
    }
}
