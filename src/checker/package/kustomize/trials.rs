//! Renders one copy of a kustomization under overlays, and returns kustomize's own output.

use std::collections::BTreeMap;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Kustomization;
use super::copy::Sources;
use super::program::{Kustomize, NOT_INSTALLED};
use crate::checker::package::error::{Error, Failure};
use crate::checker::package::fence::Exit;
use crate::checker::package::renderer::RenderRequest;

pub struct OverlayTrials {
    kustomize: Kustomize,
    sources: Sources,
}

/// Which files a kustomization may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LoadRestriction {
    /// Only those under its own directory, which is kustomize's default.
    OwnDirectory,
    None,
}

impl OverlayTrials {
    /// The directory, beside an overlay's file, that holds the repository.
    pub const CLONE: &str = "clone";

    /// Reads the kustomization, and refuses it as a check would. This renders nothing.
    pub fn load(kustomization: &Kustomization, request: &RenderRequest<'_>) -> Result<Self, Error> {
        let sources = Sources::read(request.files.tree, kustomization.directory())?;
        let Some(kustomize) = Kustomize::find(request.renderer.limits)? else {
            return Err(Failure::new(NOT_INSTALLED).into());
        };
        Ok(Self { kustomize, sources })
    }

    /// Changes when any file of the kustomization does.
    pub fn digest(&self) -> String {
        let mut digest = Sha256::new();
        self.sources.hash_into(&mut digest);
        hex::encode(digest.finalize())
    }

    /// `overlay` is the text of a kustomization file. Returns `None` if kustomize refuses it.
    pub fn render(
        &self,
        overlay: &str,
        restriction: LoadRestriction,
    ) -> Result<Option<String>, Error> {
        let cannot_copy = "cannot make a copy of the kustomization";
        let copy = tempfile::tempdir().context(cannot_copy)?;
        let root = copy.path().canonicalize().context(cannot_copy)?;
        let clone = root.join(Self::CLONE);
        self.sources
            .write_to(&clone, &BTreeMap::new())
            .context(cannot_copy)?;
        std::fs::write(root.join("kustomization.yaml"), overlay).context(cannot_copy)?;
        let exit = match restriction {
            LoadRestriction::OwnDirectory => self.kustomize.build_restricted(&root)?,
            LoadRestriction::None => self.kustomize.build(&root, "")?,
        };
        match exit {
            Exit::Success(output) => Ok(Some(String::from_utf8_lossy(&output).into_owned())),
            Exit::Error(_) | Exit::OverLimit(_) => Ok(None),
        }
    }
}
