//! Finds what a kustomization includes without rendering it, which is quick enough to do for all
//! those of a repository. It skips whatever it cannot follow.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::file_in;
use crate::checker::package::files::{read_text, resolve};
use crate::checker::package::objects::yaml;
use crate::checker::source::Tree;
use crate::checker::source::path::join;

/// A kustomization with all that it includes, at any depth.
#[derive(Default)]
pub struct Outline {
    /// The directories of the other kustomizations.
    pub included: BTreeSet<String>,
    /// The files of objects.
    pub resources: BTreeSet<String>,
    /// Those, the patches and the kustomizations' own files.
    pub files: BTreeSet<String>,
    /// It is a component, which cannot be installed alone.
    pub is_component: bool,
}

/// What one kustomization file names. The paths are resolved.
#[derive(Default)]
struct References {
    directories: Vec<String>,
    resources: Vec<String>,
    other_files: Vec<String>,
    is_component: bool,
}

/// Reads each kustomization file of a tree only once.
pub struct Outlines<'t> {
    tree: &'t Tree,
    known: HashMap<String, Rc<References>>,
}

impl<'t> Outlines<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        Self {
            tree,
            known: HashMap::new(),
        }
    }

    pub fn of(&mut self, directory: &str) -> Outline {
        let Ok(directory) = resolve(self.tree, directory) else {
            return Outline::default();
        };
        let mut outline = Outline {
            is_component: self.references(&directory).is_component,
            ..Outline::default()
        };
        let mut pending = vec![directory];
        while let Some(directory) = pending.pop() {
            let references = self.references(&directory);
            outline
                .resources
                .extend(references.resources.iter().cloned());
            outline.files.extend(references.resources.iter().cloned());
            outline.files.extend(references.other_files.iter().cloned());
            for included in &references.directories {
                if outline.included.insert(included.clone()) {
                    pending.push(included.clone());
                }
            }
        }
        outline
    }

    fn references(&mut self, directory: &str) -> Rc<References> {
        let tree = self.tree;
        let entry = self.known.entry(directory.to_owned());
        entry
            .or_insert_with(|| Rc::new(read_references(tree, directory)))
            .clone()
    }
}

fn read_references(tree: &Tree, directory: &str) -> References {
    let mut references = References::default();
    let Some(file) = file_in(tree, directory) else {
        return references;
    };
    let text = read_text(tree, &file).unwrap_or_default();
    references.other_files.push(file);
    let Ok(kustomization) = yaml::document(&text) else {
        return references;
    };
    references.is_component = kustomization.get("kind").text() == "Component";
    let locate = |name: Option<&str>| resolve(tree, &join(directory, name?)).ok();
    for key in ["resources", "bases", "components"] {
        for item in kustomization.get(key).items() {
            match locate(item.non_empty()) {
                Some(path) if tree.entry(&path).is_some() => references.resources.push(path),
                Some(path) => references.directories.push(path),
                None => {}
            }
        }
    }
    for key in ["patches", "patchesStrategicMerge", "patchesJson6902"] {
        for patch in kustomization.get(key).items() {
            let name = patch.non_empty().or(patch.get("path").non_empty());
            references.other_files.extend(locate(name));
        }
    }
    references
}
