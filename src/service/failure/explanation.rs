//! Why a build failed. Its JSON is stored, so fields are only ever added.

use serde::{Deserialize, Serialize};

use crate::service::model::ids::BuildId;

/// The database cuts a longer name.
const MAX_HISTORY_NAME_CHARS: usize = 300;

/// All text in here comes from a log. Credentials in it are masked, but it is not escaped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    pub log: LogState,
    /// One for each step to blame, in the build itself and then in its failed children.
    pub causes: Vec<Cause>,
    pub denials: Vec<Denial>,
    /// What the installer check found at the build's commit. It is only run if the chart grants one
    /// of the denied requests.
    pub installer_findings: Vec<String>,
}

impl Explanation {
    /// Whether it includes what the log of this child build says.
    pub fn covers_child(&self, id: &BuildId) -> bool {
        let mut children = self.causes.iter().filter_map(|cause| cause.child.as_ref());
        children.any(|child| child.id == *id)
    }

    /// The part that comes from this child build's log, as that build's own explanation.
    pub fn of_child(&self, id: &BuildId) -> Self {
        let mut causes = self.causes.clone();
        causes.retain_mut(|cause| cause.child.take().is_some_and(|child| child.id == *id));
        let mut denials = self.denials.clone();
        denials.retain(|denial| denial.children.contains(id));
        Self {
            log: self.log,
            causes,
            denials,
            installer_findings: self.installer_findings.clone(),
        }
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
    /// The innermost target, if make failed.
    pub make_target: Option<String>,
    pub helm: Option<HelmFailure>,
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
    /// The provider's page for the build.
    pub log_url: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HelmFailure {
    /// `install`, `upgrade` or `uninstall`.
    pub command: String,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Test {
    /// With its subtests, as in `TestFleet/scale_up`.
    pub name: String,
    /// A Go package, or what stands for one in another language: a test binary, file or class.
    pub package: Option<String>,
}

impl Test {
    /// The name under which its failures are counted, if another package's test has its own name.
    pub fn qualified_name(&self) -> String {
        let name = match &self.package {
            Some(package) => format!("{} in {package}", self.name),
            None => self.name.clone(),
        };
        name.chars().take(MAX_HISTORY_NAME_CHARS).collect()
    }
}

/// The tests that failed in one step, before their text is masked.
#[derive(Default)]
pub(super) struct FailedTests {
    pub tests: Vec<Test>,
    /// Whether more tests failed than were tracked.
    pub has_more: bool,
    /// The first tests' messages.
    pub excerpt: Vec<String>,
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
    /// The last thing that helm did before it, if that may have removed a role.
    pub follows: Option<ReleaseChange>,
    /// The child builds whose logs have it.
    pub children: Vec<BuildId>,
}

impl Denial {
    /// Where to look if the chart grants the request. It is Markdown, with no text from the log.
    pub fn advice(&self) -> &'static str {
        match self.follows {
            Some(ReleaseChange::Uninstall) => {
                "It follows a `helm uninstall` in the log. Helm deletes the roles even if it cannot \
                 delete the pods, so a pod that was still running probably lost its role. Look at \
                 why the release was uninstalled, and whether that removed everything."
            }
            Some(ReleaseChange::Upgrade) => {
                "It follows a `helm upgrade` or a rollback in the log, during which one version's \
                 pods run with the other's roles. Check that both versions grant it."
            }
            None => {
                "So the cluster had other roles at that moment. Check whether the build installs \
                 another version of the chart, uses values that turn the rule off, or removes the \
                 release while its pods still run."
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReleaseChange {
    Uninstall,
    Upgrade,
}
