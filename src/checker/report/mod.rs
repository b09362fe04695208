//! The result of a check. Its JSON is a public format, and is also what the service stores.

mod merge;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use crate::checker::confidence::Severity;
pub use crate::checker::grants::{Change, ChangeKind, Grant};
use crate::checker::needs::go::Coverage;
use crate::checker::package::{Assumption, Failure};
pub use crate::checker::rules::Finding;
use crate::checker::rules::InstallerRoles;
use crate::checker::unchecked::{Unchecked, UncheckedKind, UnreadAccount};

/// The profile of a package for which the settings name none.
pub const DEFAULT_PROFILE: &str = "default";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The charts or manifests that were checked. Empty if the repository has none.
    pub charts: Vec<String>,
    pub findings: Vec<Finding>,
    /// Findings that the base has too.
    pub existing: Vec<Finding>,
    pub waived: Vec<Waived>,
    /// The reason of each waiver that the change adds, whether or not it accepts a finding yet.
    pub new_waivers: Vec<String>,
    pub changes: Vec<Change>,
    pub unchecked: Vec<Unchecked>,
    /// What had to be assumed for the charts to render.
    pub assumed: Vec<Assumed>,
    /// The other modes that `--explore` checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub explored: Vec<Explored>,
    /// Why there is no verdict. Any failure fails the check.
    pub failures: Vec<Failure>,
    /// What each account may do.
    pub grants: Vec<Grant>,
    /// A package grants too many permissions to list them all.
    pub grants_are_cut: bool,
    /// How much of each program was understood.
    pub coverage: Vec<Coverage>,
    pub installers: Vec<InstallerRoles>,
    /// The accounts whose needs are unknown.
    pub unread: Vec<UnreadAccount>,
    pub fail_on: FailOn,
    /// The fixes for the errors that are safe to apply, for `git apply`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

/// The least serious thing that fails a check. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Unchecked,
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        let findings = self.findings.iter();
        findings
            .filter(|finding| finding.severity == severity)
            .count()
    }

    pub fn passed(&self) -> bool {
        !self.has_errors() && !self.fails_without_errors()
    }

    pub fn loses_coverage(&self) -> bool {
        self.unchecked.iter().any(|entry| entry.lost)
    }

    /// Whether the pull request should get a comment, and not only a check.
    #[cfg(feature = "service")]
    pub fn needs_attention(&self) -> bool {
        let gains_risk = self.changes.iter().any(|change| change.danger.is_some());
        let has_findings = !self.passed() || self.count(Severity::Warning) > 0;
        has_findings || gains_risk || self.loses_coverage() || !self.new_waivers.is_empty()
    }

    fn has_errors(&self) -> bool {
        !self.failures.is_empty() || self.count(Severity::Error) > 0
    }

    /// Whether the check fails only because `fail_on` is stricter than the default.
    pub fn fails_without_errors(&self) -> bool {
        if self.has_errors() {
            return false;
        }
        let has_warnings = self.count(Severity::Warning) > 0;
        match self.fail_on {
            FailOn::Error => false,
            FailOn::Warning => has_warnings,
            FailOn::Unchecked => has_warnings || self.has_new_unchecked(),
        }
    }

    fn has_new_unchecked(&self) -> bool {
        // A container counts through its account, for which a `[[need]]` can stand in.
        let counts = |entry: &Unchecked| !entry.in_base && entry.kind != UncheckedKind::Container;
        self.unchecked.iter().any(counts) || self.unread.iter().any(|unread| !unread.in_base)
    }

    /// Whether `changes` is complete, which takes both the head and the base to have been checked.
    #[cfg(any(test, feature = "service"))]
    pub fn knows_changes(&self) -> bool {
        let mut kinds = self.unchecked.iter().map(|unchecked| unchecked.kind);
        self.failures.is_empty() && !kinds.any(|kind| kind == UncheckedKind::Changes)
    }
}

/// Something that a chart did not render without, and that the user did not give.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assumed {
    pub chart: String,
    #[serde(flatten)]
    pub assumption: Assumption,
}

/// A mode of a chart that differs from the default in one value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explored {
    pub chart: String,
    /// The flag that selects it, as in `--set namespaced=true`.
    pub set: String,
}

/// A finding that the settings accept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waived {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
    /// Whether the change under test adds the waiver.
    pub new_waiver: bool,
    /// The waiver's place among those of the settings.
    #[serde(skip)]
    pub waiver_index: usize,
}
