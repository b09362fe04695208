//! Opens the modules that are not in the repository.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::archive::Archive;
use super::go_mod::ModuleVersion;
use super::proxy::Proxy;
use super::unread::Unread;
use crate::checker::source::path::join;

/// How many modules one check opens.
const MAX_MODULES: usize = 32;

/// Where the source of dependencies is. Only a flag or the server's config can say.
pub enum ModuleSource {
    /// A module cache, or a directory that is laid out like a module proxy.
    Directory(PathBuf),
    Proxy(Proxy),
}

/// The files of one module.
pub enum ModuleFiles {
    Directory(PathBuf),
    Archive {
        archive: Mutex<Archive>,
        /// How the name of each file begins.
        prefix: String,
    },
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Wanted {
    module: ModuleVersion,
    sum: Option<String>,
}

/// The modules of one check. It remembers failures too, so the head and the base get the same answer.
pub struct ModuleStore<'s> {
    source: Option<&'s ModuleSource>,
    opened: Mutex<BTreeMap<Wanted, Result<Arc<ModuleFiles>, Unread>>>,
}

impl<'s> ModuleStore<'s> {
    pub fn new(source: Option<&'s ModuleSource>) -> Self {
        Self {
            source,
            opened: Mutex::default(),
        }
    }

    /// `sum` is the module's hash in `go.sum`.
    pub(super) fn open(
        &self,
        module: &ModuleVersion,
        sum: Option<&str>,
    ) -> Result<Arc<ModuleFiles>, Unread> {
        let source = self.source.ok_or(Unread::NoModuleSource)?;
        if !module.is_valid() {
            return Err(Unread::NotRequired);
        }
        let wanted = Wanted {
            module: module.clone(),
            sum: sum.map(String::from),
        };
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if opened.len() >= MAX_MODULES && !opened.contains_key(&wanted) {
            return Err(Unread::TooMany);
        }
        let files = opened.entry(wanted);
        files
            .or_insert_with(|| source.open(module, sum).map(Arc::new))
            .clone()
    }
}

impl ModuleSource {
    fn open(&self, module: &ModuleVersion, sum: Option<&str>) -> Result<ModuleFiles, Unread> {
        let archive = match self {
            Self::Proxy(proxy) if proxy.is_private(&module.path) => return Err(Unread::Private),
            Self::Proxy(proxy) => proxy.archive(module, sum.ok_or(Unread::NoSum)?)?,
            Self::Directory(root) => {
                // The `go` command verified these files when it unpacked them, and trusts them since.
                let unpacked = root.join(module.directory_name());
                if unpacked.is_dir() {
                    return Ok(ModuleFiles::Directory(unpacked));
                }
                let mut archive = Archive::open(&archive_under(root, module)?)?;
                archive.verify(sum.ok_or(Unread::NoSum)?)?;
                archive
            }
        };
        Ok(ModuleFiles::Archive {
            archive: Mutex::new(archive),
            prefix: module.to_string(),
        })
    }
}

fn archive_under(root: &Path, module: &ModuleVersion) -> Result<PathBuf, Unread> {
    for directory in ["cache/download", ""] {
        let path = root.join(directory).join(module.archive_path());
        if path.is_file() {
            return Ok(path);
        }
    }
    Err(Unread::NotInCache)
}

impl ModuleFiles {
    /// The sorted names of the files that are directly in `directory`.
    pub fn files_in(&self, directory: &str) -> Vec<String> {
        match self {
            Self::Directory(root) => {
                let mut names = Vec::new();
                let entries = root.join(directory).read_dir().into_iter().flatten();
                for entry in entries.flatten() {
                    if entry.file_type().is_ok_and(|kind| kind.is_file()) {
                        names.push(entry.file_name().to_string_lossy().into_owned());
                    }
                }
                names.sort();
                names
            }
            Self::Archive { archive, prefix } => {
                let archive = archive.lock().unwrap_or_else(PoisonError::into_inner);
                archive.files_in(&join(prefix, directory))
            }
        }
    }

    /// The first `max_bytes` of a file.
    pub fn read(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, Unread> {
        match self {
            Self::Directory(root) => {
                let mut content = Vec::new();
                File::open(root.join(path))?
                    .take(max_bytes)
                    .read_to_end(&mut content)?;
                Ok(content)
            }
            Self::Archive { archive, prefix } => {
                let mut archive = archive.lock().unwrap_or_else(PoisonError::into_inner);
                archive.read(&join(prefix, path), max_bytes)
            }
        }
    }
}
