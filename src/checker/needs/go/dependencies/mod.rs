//! The source of a program's dependencies, from `vendor`, a module cache or a module proxy.

mod archive;
mod go_mod;
mod proxy;
mod store;
mod unread;

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::cache::ParseCache;
use super::repository::is_read;
use super::syntax::{MAX_FILE_BYTES, ir::File};
use crate::checker::source::path::{below, join, split};
use crate::checker::source::{Tree, text_of};
use go_mod::{Provider, Requirements, is_valid_path};
pub use proxy::Proxy;
use store::ModuleFiles;
pub use store::{ModuleSource, ModuleStore};
pub use unread::Unread;

/// One package of a dependency.
pub struct Library {
    pub import_path: String,
    /// The path under which the program imports the module.
    pub module_path: String,
    /// The module and version that were read, as a report names them.
    pub origin: String,
    /// Each is named by the import path and its own name.
    pub files: Vec<(String, Arc<File>)>,
    pub bytes: u64,
    /// A hash of its files' names and contents.
    pub digest: [u8; 32],
}

/// The dependencies of one main module, at one revision.
pub struct Dependencies<'t> {
    tree: &'t Tree,
    requirements: Requirements,
    store: &'t ModuleStore<'t>,
}

/// Where one package's files are.
struct Located {
    module_path: String,
    origin: String,
    /// `None` for the repository itself.
    module: Option<Arc<ModuleFiles>>,
    directory: String,
}

impl<'t> Dependencies<'t> {
    pub fn new(tree: &'t Tree, module_directory: &str, store: &'t ModuleStore<'t>) -> Self {
        Self {
            tree,
            requirements: Requirements::read(tree, module_directory),
            store,
        }
    }

    /// Whether this revision uses the module of a package, and its source cannot be had.
    pub fn lacks_source_of(&self, import_path: &str) -> bool {
        // `go.sum` has no hash for a module from which nothing is imported.
        !matches!(
            self.locate(import_path),
            Ok(_) | Err(Unread::NotRequired | Unread::NoSum)
        )
    }

    /// Reads and parses a package, unless it has more than `max_bytes` of source.
    pub fn read(
        &self,
        import_path: &str,
        max_bytes: u64,
        cache: &ParseCache,
    ) -> Result<Library, Unread> {
        let located = self.locate(import_path)?;
        let mut sources = Vec::new();
        let mut bytes = 0;
        let mut digest = Sha256::new();
        for name in self.go_files(&located) {
            let path = join(&located.directory, &name);
            // One byte over the limit is enough for the parser to refuse the file.
            let content = match &located.module {
                Some(module) => module.read(&path, MAX_FILE_BYTES + 1)?,
                None => self.tree.read(&path)?,
            };
            bytes += content.len() as u64;
            if bytes > max_bytes {
                return Err(Unread::TooLarge);
            }
            let shown = join(import_path, &name);
            digest.update(&shown);
            digest.update(Sha256::digest(&content));
            sources.push((shown, text_of(&content)));
        }
        if sources.is_empty() {
            return Err(Unread::NoSuchPackage);
        }
        let mut files = Vec::new();
        for (path, source) in sources {
            let file = cache.parse(&path, &source);
            files.push((path, file));
        }
        Ok(Library {
            import_path: import_path.to_owned(),
            module_path: located.module_path,
            origin: located.origin,
            files,
            bytes,
            digest: digest.finalize().into(),
        })
    }

    fn locate(&self, import_path: &str) -> Result<Located, Unread> {
        if !is_valid_path(import_path) {
            return Err(Unread::NotRequired);
        }
        let required = self.requirements.module_of(import_path);
        let mut located = Located {
            module_path: import_path.to_owned(),
            origin: import_path.to_owned(),
            module: None,
            directory: join(&self.requirements.root, &join("vendor", import_path)),
        };
        if let Some(required) = &required {
            located.module_path.clone_from(&required.path);
            located.origin = required.to_string();
        }
        if !self.go_files(&located).is_empty() {
            return Ok(located);
        }

        let required = required.ok_or(Unread::NotRequired)?;
        let in_module = below(import_path, &required.path).unwrap_or_default();
        match self.requirements.provider_of(&required)? {
            Provider::Directory(directory) => {
                located.origin = required.path.clone();
                located.directory = join(&directory, in_module);
            }
            Provider::Module(module) => {
                located.module = Some(
                    self.store
                        .open(&module, self.requirements.sum_of(&module))?,
                );
                located.origin = module.to_string();
                located.directory = in_module.to_owned();
            }
        }
        Ok(located)
    }

    fn go_files(&self, located: &Located) -> Vec<String> {
        let mut names = Vec::new();
        if let Some(module) = &located.module {
            names = module.files_in(&located.directory);
        } else {
            for (path, entry) in self.tree.files_under(&located.directory) {
                let (directory, name) = split(path);
                if directory == located.directory && !entry.is_symlink {
                    names.push(name.to_owned());
                }
            }
        }
        names.retain(|name| is_read(name));
        names
    }
}
