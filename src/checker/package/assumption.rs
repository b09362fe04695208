//! What had to be assumed for a chart to render.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::checker::source::Location;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assumption {
    pub kind: AssumptionKind,
    /// The value, file, API or version.
    pub name: String,
    /// Where the chart asks for it.
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AssumptionKind {
    /// An empty value was given a placeholder.
    Placeholder,
    /// A value that must not be false, such as one that accepts a licence, was made true.
    Switch,
    /// An empty value was taken from a file in the chart's `ci/` directory.
    CiValue,
    /// A whole file in the chart's `ci/` directory was used.
    CiFile,
    ApiVersion,
    KubeVersion,
    /// The kind in a report that another version stored.
    #[serde(other)]
    Other,
}

impl AssumptionKind {
    /// Whether it is about the chart's values, as opposed to the cluster.
    pub fn is_about_values(self) -> bool {
        matches!(
            self,
            Self::Placeholder | Self::Switch | Self::CiValue | Self::CiFile
        )
    }

    /// The flag and the setting with which the user can decide instead.
    pub fn options(self) -> &'static str {
        match self {
            Self::Placeholder | Self::Switch | Self::CiValue | Self::Other => {
                "`--set`, or `set` in the settings"
            }
            Self::CiFile => "`-f`, or `values` in the settings",
            Self::ApiVersion => "`--api-versions`, or `api_versions` in the settings",
            Self::KubeVersion => "`--kube-version`, or `kube_version` in the settings",
        }
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match self.kind {
            AssumptionKind::Placeholder => write!(f, "a placeholder for `{name}`"),
            AssumptionKind::Switch => write!(f, "`{name}` set to true"),
            AssumptionKind::CiValue => write!(f, "`{name}` from the chart's `ci/` values"),
            AssumptionKind::CiFile => write!(f, "the values in the chart's `{name}`"),
            AssumptionKind::ApiVersion => write!(f, "the API `{name}`"),
            AssumptionKind::KubeVersion => write!(f, "Kubernetes {name}"),
            AssumptionKind::Other => write!(f, "`{name}`"),
        }
    }
}
