//! Where a chart is.

use std::sync::Arc;

use crate::checker::package::files::{exists, read_text};
use crate::checker::package::install::Install;
use crate::checker::package::objects::yaml;
use crate::checker::source::path::{join, tidy};
use crate::checker::source::{Checkout, Tree};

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

    pub fn exists_in(&self, repository: &Tree) -> bool {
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
