//! A copy of a chart in memory. It has only plain files: every link is resolved inside the repository.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::helmignore::HelmIgnore;
use crate::checker::package::error::Failure;
use crate::checker::package::files::{MAX_LINKS, circular_link, read_bytes, resolve};
use crate::checker::package::objects::yaml;
use crate::checker::source::Tree;
use crate::checker::source::path::{directory, join};

const MAX_FILES: usize = 10_000;
/// Beyond this, ignored files count towards [`MAX_FILES`]. Links could otherwise multiply them.
const MAX_IGNORED: usize = 500_000;
const MAX_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct ChartFiles {
    /// By their path in the chart.
    files: BTreeMap<String, ChartFile>,
    bytes: usize,
    /// Counts links too, so that links to directories cannot multiply without end.
    entries_visited: usize,
    entries_ignored: usize,
}

/// A chart or a `file://` dependency that is being copied.
struct SourceChart<'a> {
    tree: &'a Tree,
    ignored: HelmIgnore,
    destination: &'a str,
}

#[derive(Clone)]
pub struct ChartFile {
    /// Its path in the repository.
    pub source: String,
    pub content: Vec<u8>,
}

impl ChartFile {
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.content)
    }
}

impl ChartFiles {
    /// Copies the chart in the tree's `directory` to `destination`, without what its `.helmignore`
    /// excludes.
    pub fn add_directory(
        &mut self,
        tree: &Tree,
        directory: &str,
        destination: &str,
    ) -> Result<(), Failure> {
        let chart = SourceChart {
            tree,
            ignored: HelmIgnore::of_chart(tree, directory),
            destination,
        };
        self.add_through_links(&chart, directory, "", 0)
    }

    /// Copies the tree's `directory`, which the chart sees at `seen_at`.
    fn add_through_links(
        &mut self,
        chart: &SourceChart<'_>,
        directory: &str,
        seen_at: &str,
        links_followed: usize,
    ) -> Result<(), Failure> {
        let tree = chart.tree;
        for (path, entry) in tree.files_under(directory) {
            let name = join(seen_at, path[directory.len()..].trim_start_matches('/'));
            if self.entries_ignored < MAX_IGNORED && chart.ignored.excludes(&name) {
                self.entries_ignored += 1;
                continue;
            }
            self.entries_visited += 1;
            if self.entries_visited > MAX_FILES {
                let why = format!(
                    "the chart has more than {MAX_FILES} files; list those that it does not need in `.helmignore`"
                );
                return Err(Failure::in_file(directory, why));
            }
            let source = if entry.is_symlink {
                resolve(tree, path)?
            } else {
                path.to_owned()
            };
            if tree.entry(&source).is_some() {
                let content = read_bytes(tree, &source)?;
                self.insert(
                    join(chart.destination, &name),
                    ChartFile { source, content },
                )?;
            } else if links_followed < MAX_LINKS {
                self.add_through_links(chart, &source, &name, links_followed + 1)?;
            } else {
                return Err(circular_link(path));
            }
        }
        Ok(())
    }

    /// Adds a file that does not come from the repository.
    pub fn add_generated(&mut self, name: String, content: Vec<u8>) -> Result<(), Failure> {
        let source = name.clone();
        self.insert(name, ChartFile { source, content })
    }

    pub fn insert(&mut self, name: String, file: ChartFile) -> Result<(), Failure> {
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

    pub fn rename_sources(&mut self, rename: impl Fn(&str) -> String) {
        for file in self.files.values_mut() {
            file.source = rename(&file.source);
        }
    }

    pub fn get(&self, name: &str) -> Option<&ChartFile> {
        self.files.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &ChartFile)> {
        self.files.iter().map(|(name, file)| (name.as_str(), file))
    }

    pub fn hash_into(&self, digest: &mut Sha256) {
        for (name, ChartFile { source, content }) in &self.files {
            digest.update(format!("{name:?} {source:?} {}\n", content.len()));
            digest.update(content);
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

    /// The directory of the unpacked subchart that calls itself `name`, in the chart at `parent`.
    pub fn subchart(&self, parent: &str, name: &str) -> Option<String> {
        let charts = join(parent, "charts/");
        for (path, file) in self.iter() {
            if let Some(directory) = path.strip_suffix("/Chart.yaml")
                && let Some(folder) = directory.strip_prefix(&charts)
                && !folder.contains('/')
                && yaml::document(&file.text()).is_ok_and(|chart| chart.get("name").text() == name)
            {
                return Some(directory.to_owned());
            }
        }
        None
    }

    /// The file that helm calls `name`, as in `parent/charts/alias/templates/role.yaml`. Helm uses
    /// the charts' names and aliases there, which may differ from their directories' names.
    pub fn named_by_helm(&self, name: &str) -> Option<&ChartFile> {
        self.get(&self.path_named_by_helm(name)?)
    }

    /// The directory of the chart that helm calls `chart`, as in `parent/charts/alias`.
    pub fn directory_named_by_helm(&self, chart: &str) -> Option<String> {
        let chart_yaml = self.path_named_by_helm(&format!("{chart}/Chart.yaml"))?;
        Some(directory(&chart_yaml).to_owned())
    }

    fn path_named_by_helm(&self, name: &str) -> Option<String> {
        let (_, mut rest) = name.split_once('/')?;
        let mut directory = String::new();
        while let Some(in_charts) = rest.strip_prefix("charts/")
            && let Some((alias, in_subchart)) = in_charts.split_once('/')
        {
            let subchart = self.name_behind_alias(&directory, alias)?;
            directory = self.subchart(&directory, &subchart)?;
            rest = in_subchart;
        }
        Some(join(&directory, rest))
    }

    /// The dependency that the chart at `parent` calls `alias`. Without an alias, that is its name.
    fn name_behind_alias(&self, parent: &str, alias: &str) -> Option<String> {
        let text = self.get(&join(parent, "Chart.yaml"))?.text();
        let chart = yaml::document(&text).ok()?;
        for dependency in chart.get("dependencies").items() {
            if dependency.get("alias").text() == alias {
                return Some(dependency.get("name").string());
            }
        }
        Some(alias.to_owned())
    }
}
