//! OLM bundles: a ClusterServiceVersion and the files beside it.

use super::error::Failure;
use super::files::{Documents, is_manifest, read_text, resolve};
use super::kinds::Kinds;
use super::objects::olm::{self, InstallMode};
use super::objects::{Document, parse_for_olm, yaml};
use super::rendered::Rendered;
use super::renderer::RenderRequest;
use crate::checker::source::Tree;
use crate::checker::source::path::{directory, join, shown, tidy};

const CORRECT_PATH: &str = "Correct `--bundle`, or `bundle` in the settings";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle {
    /// The bundle's folder, its `manifests`, or its ClusterServiceVersion.
    path: String,
    /// It was chosen as the newest of several versions, so another revision may have another.
    is_newest_version: bool,
}

impl Bundle {
    pub fn at(path: &str) -> Self {
        Self {
            path: tidy(path),
            is_newest_version: false,
        }
    }

    pub(super) fn newest_version_at(path: &str) -> Self {
        Self {
            is_newest_version: true,
            ..Self::at(path)
        }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn is_newest_version(&self) -> bool {
        self.is_newest_version
    }

    pub(super) fn exists_in(&self, tree: &Tree) -> bool {
        self.read(tree)
            .is_ok_and(|documents| documents.iter().any(is_csv))
    }

    /// The first is the default. It is empty if the bundle cannot be read.
    pub(super) fn install_modes(&self, tree: &Tree) -> Vec<InstallMode> {
        let mut modes = Vec::new();
        let documents = self.read(tree).unwrap_or_default();
        for document in documents.iter().filter(|document| is_csv(document)) {
            // Rendering reports a file that cannot be parsed.
            let _ = yaml::each_document(&document.text, |object| {
                if object.get("kind").text() == olm::KIND {
                    modes = InstallMode::supported_by(&object);
                }
                Ok(())
            });
        }
        modes
    }

    pub(super) fn differs_between(&self, one: &Tree, other: &Tree) -> bool {
        self.read(one) != self.read(other)
    }

    pub(super) fn render(&self, request: &RenderRequest<'_>) -> Result<Rendered, Failure> {
        let documents = self.read(request.files.tree)?;
        let install = request.install;
        let manifests = parse_for_olm(&documents, &install.namespace, install.olm_mode)?;
        let objects = manifests.objects.iter();
        let why = match objects.filter(|object| object.kind == olm::KIND).count() {
            0 => "this is not a bundle: it has no ClusterServiceVersion",
            1 if manifests.workloads.is_empty() => {
                "its ClusterServiceVersion has no deployment, so it is only a template for a bundle"
            }
            1 => {
                return Ok(Rendered {
                    manifests,
                    ..Rendered::default()
                });
            }
            _ => "it has several ClusterServiceVersions, and a bundle has one",
        };
        Err(Failure::in_file(&self.path, why).with_advice(CORRECT_PATH))
    }

    /// OLM reads the files of one directory, and none below it.
    fn read(&self, tree: &Tree) -> Result<Vec<Document>, Failure> {
        let path =
            resolve(tree, &self.path).map_err(|failure| failure.with_advice(CORRECT_PATH))?;
        let folder = if tree.entry(&path).is_some() {
            directory(&path).to_owned()
        } else {
            resolve(tree, &join(shown(&path), "manifests")).unwrap_or(path)
        };
        let mut documents = Documents::default();
        for (name, _) in tree.files_under(&folder) {
            if directory(name) == folder && is_manifest(name) {
                documents.add(name, read_text(tree, name)?)?;
            }
        }
        Ok(documents.all)
    }
}

fn is_csv(document: &Document) -> bool {
    Kinds::in_text(&document.text).has_csv
}
