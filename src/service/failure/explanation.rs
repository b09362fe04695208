//! Why a build failed. Its JSON is stored, so fields are only ever added.

use serde::{Deserialize, Serialize};

use crate::service::model::ids::BuildId;

/// All text in here comes from a log. Credentials in it are masked, but it is not escaped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    pub log: LogState,
    /// One for each step to blame, in the build itself and then in its failed children.
    pub causes: Vec<Cause>,
    pub denials: Vec<Denial>,
}

impl Explanation {
    /// Whether it includes what the log of this child build says.
    pub fn covers_child(&self, id: &BuildId) -> bool {
        let mut children = self.causes.iter().filter_map(|cause| cause.child.as_ref());
        children.any(|child| child.id == *id)
    }
}

/// How much of the logs was read, from most to least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogState {
    Whole,
    Partial,
    #[default]
    Unavailable,
}

impl LogState {
    pub fn covers_more_than(self, other: Self) -> bool {
        self < other
    }
}

/// What one step's output says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cause {
    /// The step's name. It is empty if no step is to blame.
    pub step: String,
    /// Set if the step is in a child build.
    pub child: Option<Child>,
    pub tests: Vec<Test>,
    pub errors: Vec<SourceError>,
    /// Whether there were more tests or errors than are kept.
    pub more: bool,
    /// Empty unless the repository allows excerpts.
    pub excerpt: Vec<String>,
}

/// A build that the failed one started.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Child {
    pub id: BuildId,
    pub cluster: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Test {
    /// With its subtests, as in `TestFleet/scale_up`.
    pub name: String,
    pub package: Option<String>,
}

/// An error that a compiler or a linter reported at one line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SourceError {
    pub path: String,
    pub line: u32,
    pub message: String,
}

/// A request that Kubernetes refused, compared with the chart at the build's commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Denial {
    /// Who could not do what.
    pub summary: String,
    /// Whether the chart grants it. `None` where that could not be decided.
    pub granted: Option<bool>,
    /// Why the chart does or does not grant it, or why that could not be decided.
    pub reason: String,
    /// What to add and where, with the rule as YAML.
    pub fix: Option<String>,
}
