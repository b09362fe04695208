//! A package is one way to install a project: a Helm chart, a kustomization, an OLM bundle or plain
//! manifests.
//!
//! Each kind has a module that finds it, renders it and says where a fix goes. They share the object
//! model and its parser (`objects`), the render cache, and the sandbox for outside programs (`fence`).

mod assumption;
mod bundle;
mod cache;
mod differences;
mod disabled;
mod discovery;
mod error;
mod fence;
mod files;
mod helm;
mod install;
mod kinds;
mod kustomize;
mod manifests;
mod namespace;
mod objects;
pub mod placeholder;
mod rendered;
mod renderer;
mod tool;

use std::sync::Arc;

pub use assumption::{Assumption, AssumptionKind};
pub use bundle::Bundle;
pub use differences::{is_other_mode, pods_see_change};
pub use disabled::{Condition, ParentRole};
pub use discovery::{Discovered, Standing, discover};
pub use error::{Error, Failure};
#[cfg(feature = "service")]
pub use fence::has_landlock;
pub use files::{File, FileSource, exists, is_manifest, read_bytes, read_text, resolve};
pub use helm::{Chart, Switches, ValueChange, ValueReads, helm_major_version, keys_of_set};
#[cfg(feature = "service")]
pub use helm::{ChartTrials, probe};
pub use install::Install;
pub use kustomize::{FILE_NAMES as KUSTOMIZATION_FILES, Kustomization};
#[cfg(feature = "service")]
pub use kustomize::{LoadRestriction, OverlayTrials, kustomize_program};
pub use manifests::{PlainManifests, read_objects};
use objects::olm::InstallMode;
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
    Kustomize(Kustomization),
    Bundle(Bundle),
    Manifests(PlainManifests),
}

impl Package {
    /// The kustomization or the bundle, if that is what was named as plain manifests.
    pub fn recognised(self, tree: &Tree) -> Self {
        let Self::Manifests(manifests) = &self else {
            return self;
        };
        let Some(path) = manifests.only_path() else {
            return self;
        };
        let (kustomization, bundle) = (Kustomization::at(path), Bundle::at(path));
        // Any file beside a ClusterServiceVersion would lead to its bundle.
        let is_directory = tree.entry(path).is_none();
        if kustomization.exists_in(tree) {
            Self::Kustomize(kustomization)
        } else if is_directory && bundle.exists_in(tree) {
            Self::Bundle(bundle)
        } else {
            self
        }
    }

    /// The version of the software that a chart says it installs.
    pub fn app_version(&self, tree: &Tree) -> Option<String> {
        match self {
            Self::Helm(chart) => chart.field(tree, "appVersion"),
            _ => None,
        }
    }

    /// What a message calls it.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Helm(_) => "chart",
            Self::Kustomize(_) => "kustomization",
            Self::Bundle(_) => "bundle",
            Self::Manifests(_) => "YAML",
        }
    }

    pub fn is_chart(&self) -> bool {
        matches!(self, Self::Helm(_))
    }

    /// The install modes of a bundle, the default first. Other packages have none.
    pub fn olm_modes(&self, tree: &Tree) -> Vec<InstallMode> {
        match self {
            Self::Bundle(bundle) => bundle.install_modes(tree),
            _ => Vec::new(),
        }
    }

    /// What reports call it: its directory, or the names of the manifests' files.
    pub fn name(&self) -> String {
        match self {
            Self::Helm(chart) => chart.name(),
            Self::Kustomize(kustomization) => kustomization.directory().to_owned(),
            Self::Bundle(bundle) => bundle.path().to_owned(),
            Self::Manifests(manifests) => manifests.name(),
        }
    }

    /// The file to point at when a finding has no better place.
    pub fn main_file(&self) -> String {
        match self {
            Self::Helm(chart) => chart.file("Chart.yaml"),
            Self::Kustomize(kustomization) => kustomization.file(kustomize::FILE_NAMES[0]),
            Self::Bundle(bundle) => bundle.path().to_owned(),
            Self::Manifests(manifests) => manifests.first_file(),
        }
    }

    /// The checkout that holds it, unless that is the repository which is being checked.
    pub fn checkout(&self) -> Option<&Checkout> {
        match self {
            Self::Helm(chart) => chart.checkout(),
            _ => None,
        }
    }

    /// The objects that installing it creates.
    pub fn render(&self, request: &RenderRequest<'_>) -> Result<Arc<Rendered>, Error> {
        match self {
            Self::Helm(chart) => helm::render(chart, request),
            Self::Kustomize(kustomization) => kustomize::render(kustomization, request),
            Self::Bundle(bundle) => Ok(Arc::new(bundle.render(request)?)),
            Self::Manifests(manifests) => Ok(Arc::new(manifests.render(request)?)),
        }
    }

    /// The values that it may read. Only a chart reads any.
    pub fn value_reads(&self, install: &Install, files: FileSource<'_>) -> ValueReads {
        match self {
            Self::Helm(chart) => ValueReads::of(chart, install, files),
            _ => ValueReads::default(),
        }
    }

    /// The name that it is installed under.
    pub fn release_name(&self, install: &Install, tree: &Tree) -> String {
        match self {
            Self::Helm(chart) => chart.release_name(install, tree),
            _ => install.release_or(Install::FALLBACK_RELEASE),
        }
    }

    /// The same package in another revision of the repository, where it may have another path.
    pub fn in_other_revision(&self, own: &Tree, other: &Tree) -> Option<Self> {
        match self {
            Self::Helm(chart) if chart.exists_in(other) => Some(self.clone()),
            Self::Helm(chart) => discovery::counterpart_of(chart, own, other).map(Self::Helm),
            Self::Kustomize(kustomization) if kustomization.exists_in(other) => Some(self.clone()),
            Self::Bundle(bundle) if bundle.is_newest_version() => {
                discovery::newest_version_of(bundle.path(), other).map(Self::Bundle)
            }
            Self::Bundle(bundle) if bundle.exists_in(other) => Some(self.clone()),
            Self::Manifests(manifests) if manifests.exists_in(other) => Some(self.clone()),
            _ => None,
        }
    }

    /// Whether any of its own files differs between two revisions.
    pub fn differs_between(&self, one: &Tree, other: &Tree) -> bool {
        match self {
            Self::Helm(chart) => chart.differs_between(one, other),
            Self::Kustomize(kustomization) => kustomization.differs_between(one, other),
            Self::Bundle(bundle) => bundle.differs_between(one, other),
            Self::Manifests(manifests) => manifests.differs_between(one, other),
        }
    }

    /// Fails if there is no telling what the package was like in an earlier revision.
    pub fn require_history(&self) -> Result<(), Failure> {
        match self {
            Self::Manifests(manifests) => manifests.require_history(),
            _ => Ok(()),
        }
    }

    /// The path of a new file called `name` that would be installed with the rest, if the package
    /// has a place for one.
    pub fn file_for_new_objects(&self, name: &str) -> Option<String> {
        match self {
            Self::Helm(chart) => Some(chart.file(&format!("templates/{name}.yaml"))),
            _ => None,
        }
    }

    /// How a fix should write the namespace that the package is installed in, if not by its name.
    pub fn release_namespace_template(&self) -> Option<&'static str> {
        match self {
            Self::Helm(_) => Some("{{ .Release.Namespace }}"),
            _ => None,
        }
    }
}
