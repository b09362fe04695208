//! Installs a kustomization through an overlay that replaces its images. The overlay is written
//! outside the clone, which stays clean for the next checkout.

use serde::{Deserialize, Serialize};

use super::images::{PackageImage, Proved, Replacements, TagKind};
use super::proof::{self, STAND_IN_REGISTRY};
use super::reference::Reference;
use super::shell;
use super::words::{Words, words_of};
use crate::checker::package::{Error, Failure, Install, LoadRestriction, OverlayTrials};

const MAX_IMAGES: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KustomizeMethod {
    /// It is safe to paste, and so is `namespace`.
    directory: String,
    /// For objects that name none.
    namespace: Option<String>,
    restriction: LoadRestriction,
}

impl KustomizeMethod {
    /// `None` if the directory or the namespace is not safe to paste.
    pub fn new(directory: &str, install: &Install) -> Option<Self> {
        shell::path(directory)?;
        let mut namespace = None;
        if !install.is_namespace_assumed {
            namespace = Some(install.namespace.clone());
        }
        let method = Self {
            directory: directory.to_owned(),
            namespace,
            restriction: LoadRestriction::OwnDirectory,
        };
        shell::is_plain_word(&install.namespace).then_some(method)
    }

    pub fn derive(mut self, trials: &OverlayTrials) -> Result<Proved<Self>, Error> {
        let unchanged = self.overlay(&Replacements::new());
        let mut output = trials.render(&unchanged, self.restriction)?;
        if output.is_none() {
            // It is safe to lift, since every path has been checked to stay inside the repository.
            self.restriction = LoadRestriction::None;
            output = trials.render(&unchanged, self.restriction)?;
        }
        let Some(before) = output.as_deref().and_then(words_of) else {
            return Err(Failure::new("the kustomization does not render").into());
        };
        // kubectl refuses `--namespace` if any object names another.
        if output.is_some_and(|output| output.contains("\n  namespace: ")) {
            self.namespace = None;
        }

        let mut images = Vec::new();
        for repository in proof::repositories(&before).into_iter().take(MAX_IMAGES) {
            images.push(PackageImage {
                repository,
                proved_with: Vec::new(),
            });
        }
        for kind in TagKind::ALL {
            let stand_ins = stand_ins(&before, kind);
            let output = trials.render(&self.overlay(&stand_ins), self.restriction)?;
            let after = output.as_deref().and_then(words_of);
            let holds = after.is_some_and(|after| proof::holds(&before, &after, &stand_ins));
            for image in &mut images {
                if holds && stand_ins.contains_key(&image.repository) {
                    image.proved_with.push(kind);
                }
            }
        }
        Ok(Proved {
            images,
            method: self,
        })
    }

    pub fn command(&self, replacements: &Replacements) -> String {
        let clone = OverlayTrials::CLONE;
        let overlay = self.overlay(replacements);
        let render = match self.restriction {
            LoadRestriction::OwnDirectory => "kubectl kustomize",
            LoadRestriction::None => "kubectl kustomize --load-restrictor=LoadRestrictionsNone",
        };
        // Many CRDs are too large for the annotation that a client-side apply adds.
        let mut apply = "kubectl apply --server-side -f -".to_owned();
        if let Some(namespace) = &self.namespace {
            apply += &format!(" --namespace {namespace}");
        }
        format!(
            "overlay=$(mktemp -d) && ln -s \"$PWD\" \"$overlay/{clone}\" &&\n\
             cat > \"$overlay/kustomization.yaml\" <<'EOF'\n\
             {overlay}\
             EOF\n\
             {render} \"$overlay\" | {apply}"
        )
    }

    fn overlay(&self, replacements: &Replacements) -> String {
        let mut text = format!("resources: [{}/{}]\n", OverlayTrials::CLONE, self.directory);
        if !replacements.is_empty() {
            text += "images:\n";
        }
        for (name, image) in replacements {
            text += &format!("- name: \"{name}\"\n  newName: \"{}\"\n", image.repository);
            if let Some(tag) = &image.tag {
                text += &format!("  newTag: \"{tag}\"\n");
            }
            if let Some(digest) = &image.digest {
                text += &format!("  digest: \"{digest}\"\n");
            }
        }
        text
    }
}

/// Each container's image gets one of its own, so one render shows that none affects another.
fn stand_ins(rendered: &Words, kind: TagKind) -> Replacements {
    let mut stand_ins = Replacements::new();
    for word in rendered.values().filter(|word| word.is_container()) {
        let repository = Reference::unchecked(&word.text).repository;
        if shell::is_plain_word(&repository) && stand_ins.len() < MAX_IMAGES {
            let name = format!("{STAND_IN_REGISTRY}/image-{}", stand_ins.len());
            stand_ins.entry(repository).or_insert(kind.stand_in(&name));
        }
    }
    stand_ins
}
