//! Where a chart is, and how the charts of a repository are found.

use std::sync::Arc;

use crate::checker::package::files::{exists, read_text};
use crate::checker::package::install::Install;
use crate::checker::package::objects::yaml;
use crate::checker::source::path::{base_name, directory, join, shown, tidy};
use crate::checker::source::{Checkout, Tree};

/// Charts under these directories are fixtures, samples or somebody else's.
const NOT_SHIPPED: &[&str] = &[
    "docs",
    "e2e",
    "example",
    "examples",
    "fixtures",
    "hack",
    "samples",
    "target",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
];

/// Helm's limit.
const MAX_RELEASE_NAME_CHARS: usize = 53;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chart {
    /// From the root of its repository, which is `.`.
    directory: String,
    /// `None` if the chart is in the repository that is being checked.
    checkout: Option<Arc<Checkout>>,
}

impl Chart {
    pub fn at(directory: &str) -> Self {
        Self {
            directory: tidy(directory),
            checkout: None,
        }
    }

    pub fn in_checkout(checkout: Checkout, directory: &str) -> Self {
        Self {
            directory: tidy(directory),
            checkout: Some(Arc::new(checkout)),
        }
    }

    pub fn checkout(&self) -> Option<&Checkout> {
        self.checkout.as_deref()
    }

    pub(super) fn directory(&self) -> &str {
        &self.directory
    }

    /// The tree that holds the chart, when `repository` is the one being checked.
    pub(super) fn tree<'a>(&'a self, repository: &'a Tree) -> &'a Tree {
        match self.checkout() {
            Some(checkout) => &checkout.tree,
            None => repository,
        }
    }

    /// What a report calls the file at `path` in the chart's repository.
    pub(super) fn report_path(&self, path: &str) -> String {
        match self.checkout() {
            Some(checkout) => tidy(&checkout.report_path(path)),
            None => path.to_owned(),
        }
    }

    /// What a report calls the chart.
    pub fn name(&self) -> String {
        self.report_path(&self.directory)
    }

    /// What a report calls the file at `path` in the chart.
    pub fn file(&self, path: &str) -> String {
        tidy(&join(&self.name(), path))
    }

    /// The name that the user chose, or else the chart's own, changed to one that helm allows.
    pub fn release_name(&self, install: &Install, repository: &Tree) -> String {
        let own = self.field(repository, "name").unwrap_or_default();
        let allowed: String = own
            .to_lowercase()
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .take(MAX_RELEASE_NAME_CHARS)
            .collect();
        match allowed.trim_matches('-') {
            "" => install.release_or(Install::FALLBACK_RELEASE),
            name => install.release_or(name),
        }
    }

    /// The chart at the same path in `other`. If there is none, the chart has moved if `other` has
    /// one with the same name at a path that `own` does not have.
    pub fn in_other_revision(&self, own: &Tree, other: &Tree) -> Option<Self> {
        if self.exists_in(other) {
            return Some(self.clone());
        }
        let name = self.field(own, "name")?;
        discover(other).into_iter().find(|moved| {
            !moved.exists_in(own) && moved.field(other, "name").as_ref() == Some(&name)
        })
    }

    pub fn differs_between(&self, one: &Tree, other: &Tree) -> bool {
        let directory = if self.directory == "." {
            ""
        } else {
            &self.directory
        };
        let paths = |tree: &Tree| -> Vec<String> {
            let files = tree.files_under(directory);
            files.map(|(path, _)| path.to_owned()).collect()
        };
        let own = paths(one);
        own != paths(other)
            || own
                .iter()
                .any(|path| one.read(path).ok() != other.read(path).ok())
    }

    fn exists_in(&self, repository: &Tree) -> bool {
        exists(self.tree(repository), &join(&self.directory, "Chart.yaml"))
    }

    /// A field of `Chart.yaml`.
    pub fn field(&self, repository: &Tree, key: &str) -> Option<String> {
        let path = join(&self.directory, "Chart.yaml");
        let text = read_text(self.tree(repository), &path).ok()?;
        let document = yaml::document(&text).ok()?;
        Some(document.get(key).non_empty()?.to_owned())
    }
}

/// The charts that a user can install: not subcharts, library charts, fixtures or samples.
pub fn discover(tree: &Tree) -> Vec<Chart> {
    let directories: Vec<&str> = tree
        .files()
        .filter(|(path, _)| base_name(path) == "Chart.yaml")
        .map(|(path, _)| directory(path))
        .collect();
    let mut charts = Vec::new();
    for directory in &directories {
        let is_shipped = !directory
            .split('/')
            .any(|part| NOT_SHIPPED.contains(&part) || part.starts_with('.'));
        let is_subchart = directory
            .rsplit_once("charts/")
            .is_some_and(|(parent, _)| directories.contains(&parent.trim_end_matches('/')));
        let chart = Chart::at(shown(directory));
        if is_shipped && !is_subchart && chart.field(tree, "type").as_deref() != Some("library") {
            charts.push(chart);
        }
    }
    charts
}
