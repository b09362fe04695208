//! What a caller asks the checker to do.

use super::released::ReleasedCode;
use super::sides::{Side, Sides};
use crate::checker::needs::audit::AuditLog;
use crate::checker::package::{File, Package};
use crate::checker::report::FailOn;
use crate::checker::settings::{self, RunsSetting, Settings};
use crate::checker::source::{Checkout, Tree};
use crate::checker::unchecked::Unchecked;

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
    /// The code of particular packages, in place of `source` or the repository's own.
    pub released: Vec<ReleasedCode>,
    /// Charts in other repositories that install this one's code. They are checked besides its own packages.
    pub charts_elsewhere: Vec<Package>,
    /// What the caller could not get of other repositories.
    pub unchecked: Vec<Unchecked>,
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

    /// Whether a flag is given that only a chart can use.
    pub(super) fn is_about_helm(&self) -> bool {
        let has_values = !self.values.is_empty() || !self.set.is_empty();
        has_values || self.release.is_some() || self.installer.is_some()
    }

    /// The checkouts that are read besides the repository.
    pub fn other_checkouts(&self) -> Vec<&Checkout> {
        let package = self.package.as_ref().and_then(Package::checkout);
        let released = self.released.iter().map(|code| &code.head);
        released.chain(&self.source).chain(package).collect()
    }

    /// Fails if another repository's files came from a damaged mirror.
    pub(super) fn require_intact(&self) -> anyhow::Result<()> {
        let mut checkouts = self.other_checkouts();
        checkouts.extend(self.released.iter().flat_map(|code| &code.base));
        checkouts.extend(self.charts_elsewhere.iter().filter_map(Package::checkout));
        for checkout in checkouts {
            checkout.tree.require_intact()?;
        }
        Ok(())
    }

    /// The place in `released` of the code that `package` installs.
    pub(super) fn released_index(&self, package: &Package) -> Option<usize> {
        let name = package.name();
        self.released.iter().position(|code| code.package == name)
    }

    /// The checkout that has the code of `package`, unless that is the repository being checked.
    pub(super) fn code_checkout(&self, package: &Package, side: Side) -> Option<&Checkout> {
        let Some(index) = self.released_index(package) else {
            return self.source.as_ref();
        };
        let code = &self.released[index];
        match (side, &code.base) {
            (Side::Base, Some(base)) => Some(base),
            _ => Some(&code.head),
        }
    }

    /// The tree that has the code of `package`, when `repository` is the revision on that side.
    pub(super) fn code_tree<'a>(
        &'a self,
        package: &Package,
        side: Side,
        repository: &'a Tree,
    ) -> &'a Tree {
        match self.code_checkout(package, side) {
            Some(checkout) => &checkout.tree,
            None => repository,
        }
    }
}
