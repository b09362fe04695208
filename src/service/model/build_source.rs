//! Where builds come from.

use serde::{Deserialize, Serialize};

/// The location of a build whose provider names no region.
pub const GLOBAL_LOCATION: &str = "global";

/// A CI system that runs builds.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    Serialize,
    sqlx::Type,
    utoipa::ToSchema,
)]
#[serde(rename_all = "kebab-case")]
#[sqlx(type_name = "text", rename_all = "kebab-case")]
pub enum Provider {
    CloudBuild,
    Actions,
}

impl Provider {
    /// What comments and pages call it.
    pub fn title(self) -> &'static str {
        match self {
            Self::CloudBuild => "Cloud Build",
            Self::Actions => "GitHub Actions",
        }
    }

    /// The provider's word for a step of a build, as it starts a sentence.
    pub fn step_title(self) -> &'static str {
        match self {
            Self::CloudBuild => "Step",
            Self::Actions => "Job",
        }
    }
}

/// One list of builds that a provider keeps. A repository can have several, of several providers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct BuildSource {
    pub provider: Provider,
    /// What the provider files builds under. For Cloud Build, it is a Google Cloud project, and
    /// for Actions the repository.
    pub project: String,
    /// A region, or [`GLOBAL_LOCATION`].
    pub location: String,
}

impl BuildSource {
    /// The same project's builds in another location.
    pub fn in_location(&self, location: &str) -> Self {
        Self {
            location: location.to_owned(),
            ..self.clone()
        }
    }
}
