//! Plain YAML or JSON manifests, which need no rendering.

use super::error::Failure;
use super::files::{File, FileSource, exists};
use super::objects::{Manifests, parse};
use super::rendered::Rendered;
use super::renderer::RenderRequest;
use crate::checker::source::Tree;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlainManifests {
    files: Vec<File>,
}

impl PlainManifests {
    pub fn new(files: Vec<File>) -> Self {
        Self { files }
    }

    pub(super) fn name(&self) -> String {
        let names: Vec<_> = self.files.iter().map(File::name).collect();
        names.join(", ")
    }

    pub(super) fn first_file(&self) -> String {
        self.files.first().map_or("", File::name).to_owned()
    }

    pub(super) fn render(&self, request: &RenderRequest<'_>) -> Result<Rendered, Failure> {
        let manifests = read_objects(&self.files, request.files, &request.install.namespace)
            .map_err(|it| {
                it.with_advice("Correct the file, `--manifests`, or `manifests` in the settings")
            })?;
        Ok(Rendered {
            manifests,
            ..Rendered::default()
        })
    }

    pub(super) fn exists_in(&self, tree: &Tree) -> bool {
        self.files.iter().any(|file| match file {
            File::InRepository(path) => exists(tree, path),
            File::External(_) => true,
        })
    }

    pub(super) fn require_history(&self) -> Result<(), Failure> {
        for file in &self.files {
            if let File::External(document) = file {
                return Err(Failure::new(format!(
                    "there is no version of {}, which is not in the repository",
                    document.name
                )));
            }
        }
        Ok(())
    }
}

/// The objects in `files`. Those that name no namespace are put in `namespace`.
pub fn read_objects(
    files: &[File],
    source: FileSource<'_>,
    namespace: &str,
) -> Result<Manifests, Failure> {
    let manifests = parse(&source.read_all(files)?, namespace)?;
    if let Some(file) = files.first()
        && manifests.objects.is_empty()
    {
        return Err(Failure::in_file(
            file.name(),
            "this holds no Kubernetes objects",
        ));
    }
    Ok(manifests)
}
