//! Compares needs with grants: rules, findings, fixes and report formats.

mod compare;
mod inspect;
pub mod plan;
mod run;
mod waivers;

use std::path::PathBuf;

use anyhow::Result;
pub use plan::{File, Overrides, is_manifest};

use crate::checker::needs::Need;
use crate::checker::needs::go;
use crate::checker::package::{Manifests, Renderer};
use crate::checker::report::Report;
use crate::checker::settings::Settings;
use crate::checker::source::Tree;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// What to check.
pub struct Input<'a> {
    pub head: &'a Tree,
    /// With a base, only what `head` introduces is in `findings`.
    pub base: Option<&'a Tree>,
    /// The base branch as it is now, if it has moved on from `base`. Its prohibitions hold too.
    pub base_tip: Option<&'a Tree>,
    /// Applies to a tree that has no `.bowsprit.toml`.
    pub fallback: Option<&'a Settings>,
    /// URL prefixes from which a chart's remote dependencies may be fetched.
    pub dependency_repositories: &'a [String],
}

/// Runs checks, and keeps what later ones can reuse.
pub struct Checker {
    renderer: Renderer,
    go: go::Cache,
}

impl Checker {
    /// Renders are cached under `cache_dir`, if there is one.
    pub fn new(cache_dir: Option<PathBuf>) -> Self {
        Self {
            renderer: Renderer::new(cache_dir.map(|root| root.join("renders"))),
            go: go::Cache::default(),
        }
    }

    /// Blocks. A fault of the tree, such as a chart that does not render, is in the report's
    /// `failures`; an `Err` is a fault of this machine and worth another try.
    pub fn check(&self, input: &Input<'_>) -> Result<Report> {
        Ok(self.check_with(input, &Overrides::default())?.0)
    }

    /// As `check`, with what the command line says. Also returns every need, met or not.
    pub fn check_with(
        &self,
        input: &Input<'_>,
        overrides: &Overrides,
    ) -> Result<(Report, Vec<Need>)> {
        let checked = run::Run::plan(self, input, overrides).map(run::Run::check);
        let (mut report, needs) = checked.unwrap_or_else(|failure| {
            Ok((
                Report {
                    failures: vec![failure],
                    ..Report::default()
                },
                Vec::new(),
            ))
        })?;
        report
            .unchecked
            .extend(input.head.closed.iter().map(|path| Unchecked {
                kind: UncheckedKind::File,
                what: format!("`{path}`"),
                why: "this user may not read it".into(),
            }));
        Ok((report, needs))
    }

    /// The objects of each chart under its default profile, and those of the cluster.
    pub fn manifests(&self, input: &Input<'_>, overrides: &Overrides) -> Result<Manifests> {
        run::Run::plan(self, input, overrides)?.manifests()
    }
}
