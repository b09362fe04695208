//! The files of a directory or of a commit, behind one read-only view.

use std::collections::BTreeMap;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};

use super::{Git, Objects};

/// No file that a check reads is anywhere near this size.
const MAX_FILE_BYTES: u64 = 32 << 20;

pub struct Tree {
    entries: BTreeMap<String, Entry>,
    content: Content,
    /// The directories that could not be listed, because this user lacks the permission.
    pub unreadable_directories: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub size: u64,
    /// A link is never followed: reading it gives its target's path.
    pub is_symlink: bool,
    /// Git's id of the content, in a tree that comes from a commit.
    pub blob: Option<String>,
}

enum Content {
    Directory(PathBuf),
    Commit(Mutex<Objects>),
}

impl Tree {
    /// All files under `root`, including those that git ignores, such as a chart's fetched
    /// dependencies.
    pub fn of_directory(root: &Path) -> Result<Self> {
        ensure!(root.is_dir(), "{} is not a directory", root.display());
        let cannot_list = || format!("cannot list {}", root.display());
        root.read_dir().with_context(cannot_list)?;
        let relative = |path: &Path| {
            let path = path.strip_prefix(root).unwrap_or(path);
            path.to_string_lossy().into_owned()
        };
        let walk = ignore::WalkBuilder::new(root)
            .standard_filters(false)
            .filter_entry(|entry| {
                entry.file_name() != ".git" && entry.file_name() != "node_modules"
            })
            .build();

        let mut entries = BTreeMap::new();
        let mut unreadable_directories = Vec::new();
        for found in walk {
            let error = match found.and_then(|found| Ok((found.metadata()?, found))) {
                Ok((metadata, found)) => {
                    if metadata.is_file() || metadata.is_symlink() {
                        let entry = Entry {
                            size: metadata.len(),
                            is_symlink: metadata.is_symlink(),
                            blob: None,
                        };
                        entries.insert(relative(found.path()), entry);
                    }
                    continue;
                }
                Err(error) => error,
            };
            match (error.io_error().map(io::Error::kind), &error) {
                // A build that runs at the same time may delete a file after it was listed.
                (Some(io::ErrorKind::NotFound), _) => {}
                // A container that ran as root may have left directories in the checkout.
                (Some(io::ErrorKind::PermissionDenied), ignore::Error::WithPath { path, .. }) => {
                    unreadable_directories.push(relative(path));
                }
                _ => return Err(error).with_context(cannot_list),
            }
        }
        unreadable_directories.sort();
        Ok(Self {
            entries,
            content: Content::Directory(root.to_owned()),
            unreadable_directories,
        })
    }

    /// The files of `revision`. In a subdirectory of a checkout, those under that directory.
    pub fn of_commit(git: &Git, revision: &str) -> Result<Self> {
        Self::of_commit_under(git, revision, ".")
    }

    /// Just enough of `revision` to read the file at `path`. That is much quicker to list.
    pub fn of_file_at_commit(git: &Git, revision: &str, path: &str) -> Result<Self> {
        let tree = Self::of_commit_under(git, revision, &format!("./{path}"))?;
        // A link may lead to any other file.
        if tree.entry(path).is_some_and(|entry| entry.is_symlink) {
            return Self::of_commit(git, revision);
        }
        Ok(tree)
    }

    fn of_commit_under(git: &Git, revision: &str, path: &str) -> Result<Self> {
        let listing = git
            .run(&["ls-tree", "-r", "-l", "-z", &git.commit(revision)?, path])
            .inspect_err(|_| git.mark_damaged())?;
        let entries = listing
            .split(|byte| *byte == 0)
            .filter_map(|row| parse_tree_row(&String::from_utf8_lossy(row)))
            .collect();
        Ok(Self {
            entries,
            content: Content::Commit(Mutex::new(Objects::open(git)?)),
            unreadable_directories: Vec::new(),
        })
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        self.entries.get(path)
    }

    /// Every file, in order of path.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.files_under("")
    }

    /// The files at any depth under `directory`, which is empty for the root.
    pub fn files_under(&self, directory: &str) -> impl Iterator<Item = (&str, &Entry)> + use<'_> {
        let prefix = if directory.is_empty() {
            String::new()
        } else {
            format!("{directory}/")
        };
        self.entries
            .range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded))
            .take_while(move |(path, _)| path.starts_with(&prefix))
            .map(|(path, entry)| (path.as_str(), entry))
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let entry = self
            .entry(path)
            .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "no such file"))?;
        if entry.size > MAX_FILE_BYTES {
            let why = format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
        }
        match &self.content {
            Content::Directory(root) if entry.is_symlink => {
                let target = root.join(path).read_link()?;
                Ok(target.into_os_string().into_encoded_bytes())
            }
            Content::Directory(root) => std::fs::read(root.join(path)),
            Content::Commit(objects) => objects
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .read(entry.blob.as_deref().unwrap_or_default()),
        }
    }

    pub fn read_text(&self, path: &str) -> io::Result<String> {
        Ok(text_of(&self.read(path)?))
    }

    /// Fails if a file could not be read from a mirror. Readers skip such a file, so nothing that
    /// they concluded can be trusted.
    pub fn require_intact(&self) -> Result<()> {
        if let Content::Commit(objects) = &self.content {
            let objects = objects.lock().unwrap_or_else(PoisonError::into_inner);
            ensure!(
                !objects.found_damage(),
                "this machine's copy of the repository is damaged, and will be fetched again"
            );
        }
        Ok(())
    }
}

/// Decodes UTF-8, or the encoding that a byte-order mark names. PowerShell's `>` writes UTF-16.
pub fn text_of(bytes: &[u8]) -> String {
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(bytes);
    text.into_owned()
}

/// Parses a row of `git ls-tree -l`. It skips submodules, and paths such as `../a`, which only a
/// crafted commit has and which would escape a copy of the tree.
fn parse_tree_row(row: &str) -> Option<(String, Entry)> {
    let (fields, path) = row.split_once('\t')?;
    let [mode, "blob", id, size] = fields.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        return None;
    }
    // A partial clone cannot say the size of a blob that it lacks; reading that one fails later.
    let size = size.parse().unwrap_or(0);
    Some((
        path.to_owned(),
        Entry {
            size,
            is_symlink: mode == "120000",
            blob: Some(id.to_owned()),
        },
    ))
}
