//! A package is one way to install a project: a Helm chart, or plain manifests.
//!
//! Each kind has a module that finds it, renders it and says where a fix goes. They share the object
//! model and its parser (`objects`), the render cache, and the sandbox for outside programs (`fence`).

mod assumption;
mod cache;
mod differences;
mod disabled;
mod error;
mod fence;
mod files;
mod helm;
mod install;
mod manifests;
mod objects;
pub mod placeholder;
mod rendered;
mod renderer;

use std::sync::Arc;

pub use assumption::{Assumption, AssumptionKind};
pub use differences::{is_other_mode, pods_see_change};
pub use disabled::{Condition, ParentRole};
pub use error::{Error, Failure};
#[cfg(feature = "service")]
pub use fence::has_landlock;
pub use files::{File, FileSource, exists, is_manifest, read_bytes, read_text, resolve};
pub use helm::{Chart, Switches, ValueChange, ValueReads, helm_major_version, keys_of_set};
#[cfg(feature = "service")]
pub use helm::{ChartTrials, probe};
pub use install::Install;
pub use manifests::{PlainManifests, read_objects};
#[cfg(feature = "service")]
pub use objects::yaml;
pub use objects::{
    ApiService, ConfigMap, Container, Crd, Document, HiddenSettings, HiddenValue, Manifests,
    Object, SecretSettings, Workload, parse,
};
pub use rendered::Rendered;
pub use renderer::{RenderRequest, Renderer};

use crate::checker::source::{Checkout, Tree};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Package {
    Helm(Chart),
    Manifests(PlainManifests),
}

impl Package {
    /// The packages that a repository ships. Plain manifests are only checked when they are named.
    pub fn discover(tree: &Tree) -> Vec<Self> {
        helm::discover(tree).into_iter().map(Self::Helm).collect()
    }

    /// What reports call it: a chart's directory, or the names of the manifests' files.
    pub fn name(&self) -> String {
        match self {
            Self::Helm(chart) => chart.name(),
            Self::Manifests(manifests) => manifests.name(),
        }
    }

    /// The file to point at when a finding has no better place.
    pub fn main_file(&self) -> String {
        match self {
            Self::Helm(chart) => chart.file("Chart.yaml"),
            Self::Manifests(manifests) => manifests.first_file(),
        }
    }

    /// The checkout that holds it, unless that is the repository which is being checked.
    pub fn checkout(&self) -> Option<&Checkout> {
        match self {
            Self::Helm(chart) => chart.checkout(),
            Self::Manifests(_) => None,
        }
    }

    /// The objects that installing it creates.
    pub fn render(&self, request: &RenderRequest<'_>) -> Result<Arc<Rendered>, Error> {
        match self {
            Self::Helm(chart) => helm::render(chart, request),
            Self::Manifests(manifests) => Ok(Arc::new(manifests.render(request)?)),
        }
    }

    /// The values that it may read. Plain manifests read none.
    pub fn value_reads(&self, install: &Install, files: FileSource<'_>) -> ValueReads {
        match self {
            Self::Helm(chart) => ValueReads::of(chart, install, files),
            Self::Manifests(_) => ValueReads::default(),
        }
    }

    /// The name that it is installed under.
    pub fn release_name(&self, install: &Install, tree: &Tree) -> String {
        match self {
            Self::Helm(chart) => chart.release_name(install, tree),
            Self::Manifests(_) => install.release_or(Install::FALLBACK_RELEASE),
        }
    }

    /// The same package in another revision of the repository, where it may have another path.
    pub fn in_other_revision(&self, own: &Tree, other: &Tree) -> Option<Self> {
        match self {
            Self::Helm(chart) => chart.in_other_revision(own, other).map(Self::Helm),
            Self::Manifests(manifests) if manifests.exists_in(other) => Some(self.clone()),
            Self::Manifests(_) => None,
        }
    }

    /// Whether any of its own files differs between two revisions.
    pub fn differs_between(&self, one: &Tree, other: &Tree) -> bool {
        match self {
            Self::Helm(chart) => chart.differs_between(one, other),
            Self::Manifests(_) => true,
        }
    }

    /// Fails if there is no telling what the package was like in an earlier revision.
    pub fn require_history(&self) -> Result<(), Failure> {
        match self {
            Self::Helm(_) => Ok(()),
            Self::Manifests(manifests) => manifests.require_history(),
        }
    }

    /// The path of a new file called `name` that would be installed with the rest, if the package
    /// has a place for one.
    pub fn file_for_new_objects(&self, name: &str) -> Option<String> {
        match self {
            Self::Helm(chart) => Some(chart.file(&format!("templates/{name}.yaml"))),
            Self::Manifests(_) => None,
        }
    }

    /// How a fix should write the namespace that the package is installed in, if not by its name.
    pub fn release_namespace_template(&self) -> Option<&'static str> {
        match self {
            Self::Helm(_) => Some("{{ .Release.Namespace }}"),
            Self::Manifests(_) => None,
        }
    }
}
