//! What a caller asks the checker to do.

use super::sides::Sides;
use crate::checker::needs::audit::AuditLog;
use crate::checker::package::{File, Package};
use crate::checker::report::FailOn;
use crate::checker::settings::{self, RunsSetting, Settings};
use crate::checker::source::{Checkout, Tree};

/// The revisions to check.
pub struct Input<'a> {
    pub head: &'a Tree,
    /// With a base, `findings` has only what `head` introduces.
    pub base: Option<&'a Tree>,
    /// The base branch as it is now, if it has moved on from `base`. Its prohibitions apply too.
    /// Only its settings file is read.
    pub base_tip: Option<&'a Tree>,
    /// The settings for a revision that has no `.bowsprit.toml`.
    pub fallback: Option<&'a Settings>,
    /// A chart's remote dependencies may be fetched from under these URLs.
    pub dependency_repositories: &'a [String],
}

impl<'a> Input<'a> {
    /// Fails if any revision came from a damaged mirror.
    pub(super) fn require_intact(&self) -> anyhow::Result<()> {
        let trees = [Some(self.head), self.base, self.base_tip];
        trees
            .into_iter()
            .flatten()
            .try_for_each(Tree::require_intact)
    }

    pub(super) fn trees(&self) -> Sides<&'a Tree> {
        Sides {
            head: self.head,
            base: self.base,
        }
    }
}

/// What the command line says. It wins over the settings.
#[derive(Debug, Default)]
pub struct Overrides {
    /// In place of `.bowsprit.toml`.
    pub config: Option<File>,
    /// Check this package alone.
    pub package: Option<Package>,
    /// Read the code from here, for the head and the base alike.
    pub source: Option<Checkout>,
    pub release: Option<String>,
    pub namespace: Option<String>,
    pub values: Vec<File>,
    pub set: Vec<String>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    pub cluster: Vec<File>,
    pub installer: Option<String>,
    pub runs: Vec<RunsSetting>,
    pub fail_on: Option<FailOn>,
    /// They count beside those of the settings.
    pub audit_logs: Vec<AuditLog>,
    pub explore: bool,
}

impl Overrides {
    /// The one file that a revision's settings can come from.
    pub fn settings_path(&self) -> &str {
        match &self.config {
            Some(File::InRepository(path)) => path,
            _ => settings::FILE,
        }
    }

    /// The checkouts that are read besides the repository.
    pub fn other_checkouts(&self) -> Vec<&Checkout> {
        let package = self.package.as_ref().and_then(Package::checkout);
        self.source.iter().chain(package).collect()
    }

    /// The tree that has the code, when `repository` is the revision being checked.
    pub(super) fn code_tree<'a>(&'a self, repository: &'a Tree) -> &'a Tree {
        match &self.source {
            Some(source) => &source.tree,
            None => repository,
        }
    }
}
