//! Reads the files that flags and settings name. A path or a link never leads out of the repository.

use super::error::Failure;
use super::objects::{Document, yaml};
use crate::checker::source::Tree;
use crate::checker::source::path::tidy;

pub const MAX_LINKS: usize = 16;
const MAX_LINK_TARGET_BYTES: usize = 4096;

/// A file or directory that the user named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum File {
    /// With its path. Each revision has its own version of it.
    InRepository(String),
    /// Standard input or a file outside the repository, already read.
    External(Document),
}

impl File {
    /// The repository's files at these paths.
    pub fn all_at(paths: &[String]) -> Vec<Self> {
        let tidied = paths.iter().map(|path| tidy(path));
        tidied.map(Self::InRepository).collect()
    }

    pub fn name(&self) -> &str {
        match self {
            Self::InRepository(path) => path,
            Self::External(document) => &document.name,
        }
    }
}

/// Where the repository's files are read from.
#[derive(Clone, Copy)]
pub struct FileSource<'a> {
    pub tree: &'a Tree,
    /// Another revision, for a named file that `tree` does not have. A package itself is never
    /// taken from here.
    pub fallback: Option<&'a Tree>,
}

impl FileSource<'_> {
    /// The text of each file. For a directory, that of each YAML and JSON file under it.
    pub fn read_all(&self, files: &[File]) -> Result<Vec<Document>, Failure> {
        let mut documents = Documents::default();
        for file in files {
            match file {
                File::InRepository(path) => self.read_path(path, &mut documents)?,
                File::External(document) => documents.all.push(document.clone()),
            }
        }
        Ok(documents.all)
    }

    pub fn has(&self, file: &File) -> bool {
        let File::InRepository(path) = file else {
            return true;
        };
        exists(self.tree, path) || self.fallback.is_some_and(|tree| exists(tree, path))
    }

    fn read_path(&self, path: &str, documents: &mut Documents) -> Result<(), Failure> {
        let tree = match self.fallback {
            Some(fallback) if !exists(self.tree, path) && exists(fallback, path) => fallback,
            _ => self.tree,
        };
        let path = resolve(tree, path)?;
        if tree.entry(&path).is_some() {
            return documents.add(&path, read_text(tree, &path)?);
        }
        for (name, _) in tree.files_under(&path) {
            if is_manifest(name) {
                documents.add(name, read_text(tree, name)?)?;
            }
        }
        Ok(())
    }
}

/// Files of the repository that are read together, within a limit on their total size.
#[derive(Default)]
pub struct Documents {
    pub all: Vec<Document>,
    bytes: usize,
}

impl Documents {
    pub fn add(&mut self, name: &str, text: String) -> Result<(), Failure> {
        self.bytes += text.len();
        if self.bytes > yaml::MAX_BYTES {
            let mebibytes = yaml::MAX_BYTES >> 20;
            let why = format!("with this file, the manifests are larger than {mebibytes} MiB");
            return Err(Failure::in_file(name, why));
        }
        let name = name.to_owned();
        self.all.push(Document { name, text });
        Ok(())
    }
}

pub fn is_manifest(name: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|extension| name.ends_with(extension))
}

/// Whether `path` leads to a file or directory of the repository.
pub fn exists(tree: &Tree, path: &str) -> bool {
    resolve(tree, path).is_ok()
}

/// Reads a file, following links that stay inside the repository.
pub fn read_text(tree: &Tree, path: &str) -> Result<String, Failure> {
    tree.read_text(&resolve(tree, path)?)
        .map_err(|error| unreadable(path, &error))
}

/// Reads a file whose path is already resolved.
pub fn read_bytes(tree: &Tree, path: &str) -> Result<Vec<u8>, Failure> {
    tree.read(path).map_err(|error| unreadable(path, &error))
}

/// The path of the file or directory that `path` leads to, without `..` or links. Empty for the root.
pub fn resolve(tree: &Tree, path: &str) -> Result<String, Failure> {
    let resolved = follow(tree, path)?.ok_or_else(|| leads_outside(path))?;
    if tree.entry(&resolved).is_none() && tree.files_under(&resolved).next().is_none() {
        return Err(Failure::in_file(
            path,
            "no such file or directory in the repository",
        ));
    }
    Ok(resolved)
}

pub fn leads_outside_repository(tree: &Tree, path: &str) -> bool {
    follow(tree, path) == Ok(None)
}

/// Follows `..` and links. `None` if they lead out of the repository.
fn follow(tree: &Tree, path: &str) -> Result<Option<String>, Failure> {
    if path.starts_with('/') {
        return Ok(None);
    }
    // The next part to follow is the last of `remaining`.
    let mut remaining: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
    let mut resolved = Vec::new();
    let mut links = 0;
    while let Some(part) = remaining.pop() {
        match part.as_str() {
            "" | "." => continue,
            ".." => {
                if resolved.pop().is_none() {
                    return Ok(None);
                }
                continue;
            }
            _ => resolved.push(part),
        }
        let here = resolved.join("/");
        if tree.entry(&here).is_some_and(|entry| entry.is_symlink) {
            links += 1;
            let target = String::from_utf8_lossy(&read_bytes(tree, &here)?).into_owned();
            if target.starts_with('/') {
                return Ok(None);
            }
            if links > MAX_LINKS || target.len() > MAX_LINK_TARGET_BYTES {
                return Err(circular_link(path));
            }
            resolved.pop();
            remaining.extend(target.rsplit('/').map(str::to_owned));
        }
    }
    Ok(Some(resolved.join("/")))
}

fn unreadable(path: &str, error: &std::io::Error) -> Failure {
    Failure::in_file(path, format!("cannot read this file: {error}"))
}

fn leads_outside(path: &str) -> Failure {
    Failure::in_file(
        path,
        "this leads outside the repository; copy the file into the repository instead",
    )
}

pub fn circular_link(path: &str) -> Failure {
    Failure::in_file(
        path,
        format!("this link leads in a circle, or through more than {MAX_LINKS} other links"),
    )
}
