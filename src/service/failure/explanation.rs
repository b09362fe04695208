//! Why a build failed. Its JSON is stored, so fields are only ever added.

use serde::{Deserialize, Serialize};

/// All text in here comes from a log: it is masked for credentials, and not escaped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    pub log: LogState,
    /// One for each step to blame, in the build itself and then in its failed children.
    pub causes: Vec<Cause>,
    pub denials: Vec<Denial>,
}

/// How much of the logs was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogState {
    Whole,
    Partial,
    #[default]
    Unavailable,
}

/// What one step's output says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cause {
    /// Empty where no step is to blame.
    pub step: String,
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
    pub id: String,
    pub cluster: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Test {
    /// With its subtests, as in `TestFleet/scale_up`.
    pub name: String,
    pub package: Option<String>,
}

/// What a compiler or a linter says of one line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SourceError {
    pub path: String,
    pub line: u32,
    pub message: String,
}

/// A request that Kubernetes refused, held against the chart of the build's commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Denial {
    /// Who could not do what.
    pub summary: String,
    /// Whether the chart grants it. `None` where that could not be decided.
    pub granted: Option<bool>,
    pub reason: String,
    /// What to add and where, with the rule as YAML.
    pub fix: Option<String>,
}
