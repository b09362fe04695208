//! The result of rendering a package.

use serde::{Deserialize, Serialize};

use super::assumption::Assumption;
use super::disabled::Disabled;
use super::objects::Manifests;
use crate::checker::source::Location;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Rendered {
    pub manifests: Manifests,
    /// The namespace that the package puts itself in, if not the one that it was given.
    pub namespace: Option<String>,
    pub disabled: Disabled,
    pub omitted: Vec<OmittedDependency>,
    pub unread: Vec<UnreadFile>,
    /// Empty if it rendered as it was asked to.
    pub assumptions: Vec<Assumption>,
}

/// A dependency that the package was rendered without.
#[derive(Debug, Serialize, Deserialize)]
pub struct OmittedDependency {
    pub name: String,
    pub why: String,
    /// Its download failed, so another try may get it.
    pub is_temporary: bool,
}

/// A file that is not valid YAML, and that the rest of the package does not depend on.
#[derive(Debug, Serialize, Deserialize)]
pub struct UnreadFile {
    pub location: Location,
    pub why: String,
}
