//! The options that a package is installed with.

use super::files::File;
use super::objects::olm::InstallMode;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Install {
    /// `None` leaves the release's name to the package.
    pub release: Option<String>,
    /// Objects that name no namespace go here.
    pub namespace: String,
    /// The user gave no namespace, so one that the package names may take the place of `namespace`.
    pub is_namespace_assumed: bool,
    /// For a bundle. `None` for its default mode.
    pub olm_mode: Option<InstallMode>,
    pub values: Vec<File>,
    /// Each is `KEY=VALUE`.
    pub set: Vec<String>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

impl Install {
    /// The release's name if neither the user nor the package gives one.
    pub(super) const FALLBACK_RELEASE: &str = "release";

    pub(super) fn release_or(&self, default: &str) -> String {
        self.release.as_deref().unwrap_or(default).to_owned()
    }
}
