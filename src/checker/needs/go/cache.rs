//! Parsed files, kept between checks.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::syntax::{self, ir::File};
use crate::checker::source::Tree;

/// The most syntax nodes that each of the two generations holds.
const GENERATION_NODES: usize = 2_000_000;
/// What a file counts for on top of its nodes.
const NODES_PER_FILE: usize = 20;
const MAX_ROLES: usize = 10_000;

/// Parsed files, keyed by content and path. When the young generation is full it replaces the old
/// one, which drops the files that were not used in the meantime.
#[derive(Default)]
pub struct ParseCache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: FxHashMap<String, Arc<File>>,
    old: FxHashMap<String, Arc<File>>,
    young_nodes: usize,
    roles: FxHashMap<String, FileRole>,
}

/// What a file shows about whether its package is a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileRole {
    InLibrary,
    /// It says `package main` but has no `main` function, like a file that only serves `go generate`.
    InMainPackage,
    HasMainFunction,
}

impl ParseCache {
    /// The file at `path`. It is empty if it cannot be read, or if build constraints exclude it.
    pub(super) fn file(&self, tree: &Tree, path: &str) -> Arc<File> {
        let Some(entry) = tree.entry(path) else {
            return Arc::default();
        };
        // With git's id for the content, a cached file need not even be read.
        if let Some(blob) = &entry.blob
            && let Some(file) = self.get(&key(blob, path))
        {
            return file;
        }
        let source = match tree.read_text(path) {
            Ok(source) => source,
            Err(error) => return Arc::new(File::unreadable(format!("it cannot be read: {error}"))),
        };
        match &entry.blob {
            Some(blob) => self.parse_content(blob, path, &source),
            None => self.parse(path, &source),
        }
    }

    /// The file that has this text. It is empty if build constraints exclude it.
    pub(super) fn parse(&self, path: &str, source: &str) -> Arc<File> {
        self.parse_content(&hex::encode(Sha256::digest(source)), path, source)
    }

    fn parse_content(&self, content_id: &str, path: &str, source: &str) -> Arc<File> {
        if !syntax::is_built(path, source) {
            return Arc::default();
        }
        let key = key(content_id, path);
        if let Some(file) = self.get(&key) {
            return file;
        }
        let file = Arc::new(syntax::lower(source));
        self.generations().insert(key, file.clone());
        file
    }

    /// `None` if build constraints exclude the file, or if it has no `package` clause.
    pub(super) fn role(&self, tree: &Tree, path: &str) -> Option<FileRole> {
        let read = || {
            let source = tree
                .read_text(path)
                .ok()
                .filter(|source| syntax::is_built(path, source))?;
            if syntax::package_name(&source)? != "main" {
                Some(FileRole::InLibrary)
            } else if source.contains("func main") {
                Some(FileRole::HasMainFunction)
            } else {
                Some(FileRole::InMainPackage)
            }
        };
        let Some(blob) = &tree.entry(path)?.blob else {
            return read();
        };
        let key = key(blob, path);
        if let Some(known) = self.generations().roles.get(&key) {
            return Some(*known);
        }
        let role = read()?;
        let roles = &mut self.generations().roles;
        if roles.len() >= MAX_ROLES {
            roles.clear();
        }
        roles.insert(key, role);
        Some(role)
    }

    fn get(&self, id: &str) -> Option<Arc<File>> {
        let mut generations = self.generations();
        if let Some((id, file)) = generations.old.remove_entry(id) {
            generations.insert(id, file.clone());
            return Some(file);
        }
        generations.young.get(id).cloned()
    }

    fn generations(&self) -> std::sync::MutexGuard<'_, Generations> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Generations {
    fn insert(&mut self, id: String, file: Arc<File>) {
        if self.young_nodes > GENERATION_NODES {
            self.old = std::mem::take(&mut self.young);
            self.young_nodes = 0;
        }
        self.young_nodes += file.syntax_nodes + NODES_PER_FILE;
        self.young.insert(id, file);
    }
}

/// The path is part of the key because the evaluator identifies a declaration by its address in
/// memory, so two files with the same content must not share one parsed copy.
fn key(content_id: &str, path: &str) -> String {
    format!("{content_id} {path}")
}
