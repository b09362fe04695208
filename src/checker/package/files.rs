//! A copy of a chart that is safe by itself: plain files, with every link resolved inside the
//! repository.

use std::collections::BTreeMap;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::{Failure, yaml};
use crate::checker::source::Tree;

const MAX_FILES: usize = 10_000;
const MAX_BYTES: usize = 64 << 20;
const MAX_LINKS: usize = 16;

/// Files by their path in the chart.
#[derive(Default)]
pub struct Files {
    files: BTreeMap<String, File>,
    bytes: usize,
    visited: usize,
}

pub struct File {
    /// Its path in the repository.
    pub source: String,
    pub content: Vec<u8>,
}

impl Files {
    /// Adds the tree's `directory` under `prefix`.
    pub fn add_directory(
        &mut self,
        tree: &Tree,
        directory: &str,
        prefix: &str,
    ) -> Result<(), Failure> {
        self.add_linked(tree, directory, prefix, 0)
    }

    fn add_linked(
        &mut self,
        tree: &Tree,
        directory: &str,
        prefix: &str,
        links: usize,
    ) -> Result<(), Failure> {
        for (path, entry) in tree.files_under(directory) {
            self.visited += 1;
            if self.visited > MAX_FILES {
                return Err(Failure::in_file(
                    directory,
                    format!("the chart has more than {MAX_FILES} files"),
                ));
            }
            let name = join(prefix, path[directory.len()..].trim_start_matches('/'));
            let source = if entry.is_symlink {
                resolve(tree, path)?
            } else {
                path.to_owned()
            };
            if tree.entry(&source).is_some() {
                let content = read(tree, &source)?;
                self.insert(name, File { source, content })?;
            } else if links < MAX_LINKS {
                self.add_linked(tree, &source, &name, links + 1)?;
            } else {
                return Err(circular(path));
            }
        }
        Ok(())
    }

    pub fn insert(&mut self, name: String, file: File) -> Result<(), Failure> {
        self.bytes += file.content.len();
        if self.bytes > MAX_BYTES {
            let why = format!(
                "with this file the chart is larger than {} MiB",
                MAX_BYTES >> 20
            );
            return Err(Failure::in_file(&file.source, why));
        }
        self.files.insert(name, file);
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&File> {
        self.files.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &File)> {
        self.files.iter().map(|(name, file)| (name.as_str(), file))
    }

    pub fn hash_into(&self, digest: &mut Sha256) {
        for (name, file) in &self.files {
            digest.update(format!(
                "{name:?} {:?} {}\n",
                file.source,
                file.content.len()
            ));
            digest.update(&file.content);
        }
    }

    pub fn write_to(&self, directory: &Path) -> std::io::Result<()> {
        for (name, file) in &self.files {
            let path = directory.join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(directory))?;
            std::fs::write(path, &file.content)?;
        }
        Ok(())
    }

    /// The directory and name of each unpacked subchart of the chart in `directory`.
    pub fn subcharts(&self, directory: &str) -> Vec<(String, String)> {
        let prefix = join(directory, "charts/");
        self.iter()
            .filter_map(|(path, file)| {
                let folder = path.strip_prefix(&prefix)?.strip_suffix("/Chart.yaml")?;
                let name = yaml::document(&file.text()).ok()?.get("name").string();
                (!folder.contains('/')).then(|| (format!("{prefix}{folder}"), name))
            })
            .collect()
    }

    /// The file that helm calls `name`, as in `parent/charts/alias/templates/role.yaml`. Helm
    /// spells it with the charts' names and aliases, which their directories need not have.
    pub fn named_by_helm(&self, name: &str) -> Option<&File> {
        let (mut directory, mut rest) = (String::new(), name.split_once('/')?.1);
        while let Some((alias, inner)) = rest
            .strip_prefix("charts/")
            .and_then(|rest| rest.split_once('/'))
        {
            let parent = self.get(&join(&directory, "Chart.yaml"))?.text();
            let parent = yaml::document(&parent).ok()?;
            let aliased = parent
                .get("dependencies")
                .items()
                .iter()
                .find(|it| it.get("alias").text() == alias);
            let chart = aliased.map_or(alias, |dependency| dependency.get("name").text());
            directory = self
                .subcharts(&directory)
                .into_iter()
                .find(|(_, name)| name == chart)?
                .0;
            rest = inner;
        }
        self.get(&join(&directory, rest))
    }
}

impl File {
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.content)
    }
}

pub fn join(directory: &str, name: &str) -> String {
    if directory.is_empty() {
        name.to_owned()
    } else {
        format!("{directory}/{name}")
    }
}

fn read(tree: &Tree, path: &str) -> Result<Vec<u8>, Failure> {
    tree.read(path)
        .map_err(|error| Failure::in_file(path, format!("cannot read this file: {error}")))
}

/// Reads a file of the repository, through links that stay inside it.
pub fn read_file(tree: &Tree, path: &str) -> Result<Vec<u8>, Failure> {
    read(tree, &resolve(tree, path)?)
}

/// The file or directory that `path` leads to, without `..` or links. Empty for the root.
pub fn resolve(tree: &Tree, path: &str) -> Result<String, Failure> {
    let outside = || {
        Failure::in_file(
            path,
            "this leads outside the repository; put a copy there instead",
        )
    };
    if path.starts_with('/') {
        return Err(outside());
    }
    let mut ahead: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
    let (mut reached, mut links) = (Vec::new(), 0);
    while let Some(part) = ahead.pop() {
        match part.as_str() {
            "" | "." => continue,
            ".." => {
                reached.pop().ok_or_else(outside)?;
                continue;
            }
            _ => reached.push(part),
        }
        let here = reached.join("/");
        if tree.entry(&here).is_some_and(|entry| entry.is_symlink) {
            links += 1;
            let target = String::from_utf8_lossy(&read(tree, &here)?).into_owned();
            if target.starts_with('/') {
                return Err(outside());
            }
            if links > MAX_LINKS || target.len() > 4096 {
                return Err(circular(path));
            }
            reached.pop();
            ahead.extend(target.rsplit('/').map(str::to_owned));
        }
    }
    let reached = reached.join("/");
    if tree.entry(&reached).is_none() && tree.files_under(&reached).next().is_none() {
        return Err(Failure::in_file(
            path,
            "no such file or directory in the repository",
        ));
    }
    Ok(reached)
}

fn circular(path: &str) -> Failure {
    Failure::in_file(
        path,
        format!("this link leads in a circle, or through more than {MAX_LINKS} others"),
    )
}
