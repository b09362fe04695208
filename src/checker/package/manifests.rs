//! Plain YAML or JSON manifests, which need no rendering.

use super::error::Failure;
use super::files::{Documents, File, FileSource, exists, read_text, resolve};
use super::kinds::Kinds;
use super::namespace::parse_in_own_namespace;
use super::objects::{Document, Manifests, parse};
use super::rendered::Rendered;
use super::renderer::RenderRequest;
use crate::checker::source::Tree;
use crate::checker::source::path::{directory, split};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlainManifests {
    files: Vec<File>,
    /// `files` is one directory that was discovered. It may hold other things too, so only the YAML
    /// files of objects that belong to it are read.
    is_selective: bool,
}

impl PlainManifests {
    pub fn new(files: Vec<File>) -> Self {
        Self {
            files,
            is_selective: false,
        }
    }

    pub(super) fn in_directory(directory: &str) -> Self {
        Self {
            files: vec![File::InRepository(directory.to_owned())],
            is_selective: true,
        }
    }

    /// Its path, if it is one file or directory of the repository.
    pub(super) fn only_path(&self) -> Option<&str> {
        match &self.files[..] {
            [File::InRepository(path)] => Some(path),
            _ => None,
        }
    }

    pub(super) fn name(&self) -> String {
        let names: Vec<_> = self.files.iter().map(File::name).collect();
        names.join(", ")
    }

    pub(super) fn first_file(&self) -> String {
        self.files.first().map_or("", File::name).to_owned()
    }

    pub(super) fn render(&self, request: &RenderRequest<'_>) -> Result<Rendered, Failure> {
        let with_advice = |failure: Failure| {
            failure.with_advice("Correct the file, `--manifests`, or `manifests` in the settings")
        };
        let documents = self.read(request.files).map_err(with_advice)?;
        let parse = |namespace: &str| parse_objects(&self.files, &documents, namespace);
        parse_in_own_namespace(request.install, parse).map_err(with_advice)
    }

    fn read(&self, source: FileSource<'_>) -> Result<Vec<Document>, Failure> {
        if !self.is_selective {
            return source.read_all(&self.files);
        }
        let folder = resolve(source.tree, &self.first_file())?;
        let mut documents = Documents::default();
        for (path, _) in source.tree.files_under(&folder) {
            let is_yaml = path.ends_with(".yaml") || path.ends_with(".yml");
            if !is_yaml || owning_directory(path) != folder {
                continue;
            }
            let text = read_text(source.tree, path)?;
            if Kinds::in_text(&text).has_object {
                documents.add(path, text)?;
            }
        }
        Ok(documents.all)
    }

    pub(super) fn differs_between(&self, one: &Tree, other: &Tree) -> bool {
        let read = |tree| {
            self.read(FileSource {
                tree,
                fallback: None,
            })
        };
        read(one) != read(other)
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

/// The directory whose install a file belongs to. CRDs and roles often have a folder of their own.
pub fn owning_directory(path: &str) -> &str {
    match split(directory(path)) {
        (parent, "crd" | "crds" | "rbac") => parent,
        _ => directory(path),
    }
}

/// The objects in `files`. Those that name no namespace are put in `namespace`.
pub fn read_objects(
    files: &[File],
    source: FileSource<'_>,
    namespace: &str,
) -> Result<Manifests, Failure> {
    parse_objects(files, &source.read_all(files)?, namespace)
}

/// `documents` has the text of `files`.
fn parse_objects(
    files: &[File],
    documents: &[Document],
    namespace: &str,
) -> Result<Manifests, Failure> {
    let manifests = parse(documents, namespace)?;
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
