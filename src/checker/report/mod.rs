//! The result of a check. Its JSON is a public format, and is also what the service stores.

mod merge;

use serde::{Deserialize, Serialize};

use crate::checker::needs::go::Coverage;
use crate::checker::package::Failure;
use crate::checker::source::Location;
use crate::checker::unchecked::Unchecked;

/// The profile of a package for which the settings name none.
pub const DEFAULT_PROFILE: &str = "default";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The charts or manifests that were checked. Empty where the repository has none.
    pub charts: Vec<String>,
    pub findings: Vec<Finding>,
    /// Findings that the base has too.
    pub existing: Vec<Finding>,
    pub waived: Vec<Waived>,
    pub changes: Vec<Change>,
    pub unchecked: Vec<Unchecked>,
    /// Why there is no verdict. Any failure fails the check.
    pub failures: Vec<Failure>,
    /// What each account may do.
    pub grants: Vec<Grant>,
    /// How much of each program was understood.
    pub coverage: Vec<Coverage>,
    pub installers: Vec<InstallerRoles>,
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    pub fn passed(&self) -> bool {
        self.failures.is_empty() && self.count(Severity::Error) == 0
    }

    /// Whether `changes` is whole. It is not where the base could not be checked.
    #[cfg(feature = "service")]
    pub fn knows_changes(&self) -> bool {
        self.failures.is_empty()
            && !self
                .unchecked
                .iter()
                .any(|it| it.kind == crate::checker::unchecked::UncheckedKind::Changes)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub account: Option<String>,
    pub verb: Option<String>,
    pub group: Option<String>,
    pub resource: Option<String>,
    pub scope: Option<String>,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub chart: Option<String>,
    pub profiles: Vec<String>,
    pub message: String,
    pub evidence: Vec<Location>,
    /// YAML, with what to do in a comment.
    pub fix: Option<String>,
    /// The fix in a form that a program can apply.
    pub edit: Option<Edit>,
    /// The functions from `main` to the first line of evidence.
    pub call_path: Vec<String>,
}

impl Finding {
    /// A finding about no account or permission in particular.
    pub fn new(rule: &str, severity: Severity, message: String) -> Self {
        Self {
            rule: rule.to_owned(),
            severity,
            message,
            ..Self::default()
        }
    }

    /// Records that the base could not be checked, so the change may not have caused this.
    pub fn doubt_age(&mut self) {
        self.severity = self.severity.min(Severity::Warning);
        self.message += " The base could not be checked, so this may be older than the change.";
    }

    /// What makes two findings in one chart the same, wherever their lines have moved.
    pub fn identity(&self) -> [Option<&str>; 6] {
        let name = if self.verb.is_some() && self.account.is_some() {
            &None
        } else {
            &self.name
        };
        let [account, verb, group, resource, name] =
            [&self.account, &self.verb, &self.group, &self.resource, name].map(Option::as_deref);
        [Some(&self.rule), account, group, resource, verb, name]
    }
}

/// What one installer needs for one chart under one profile.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct InstallerRoles {
    pub user: String,
    /// Helm's major version.
    pub helm: u32,
    pub chart: String,
    pub profile: String,
    /// Whether it has all that it needs already.
    pub sufficient: bool,
    /// The smallest roles that would do, and their bindings, as YAML.
    pub roles: String,
}

/// Text to insert in a file, which may be new.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    /// 0 for the top of the file.
    pub after_line: u32,
    pub text: String,
}

/// A finding that the settings accept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waived {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
    /// The change adds the waiver.
    pub new_waiver: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
}

/// An effective permission that an account gained or lost against the base.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Change {
    pub change: ChangeKind,
    pub account: String,
    pub verb: String,
    pub group: Option<String>,
    pub resource: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// Why this gain deserves a reviewer's attention.
    pub danger: Option<String>,
}

/// An effective permission of an account.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(utoipa::ToSchema))]
pub struct Grant {
    pub account: String,
    pub verb: String,
    /// Empty for the core group, and null for a URL.
    pub group: Option<String>,
    pub resource: String,
    /// Null for all namespaces.
    pub namespace: Option<String>,
    /// Null for all objects.
    pub name: Option<String>,
    /// The lines that need it, each a `path` and a `line`.
    #[serde(default)]
    #[cfg_attr(feature = "service", schema(value_type = Vec<Object>))]
    pub evidence: Vec<Location>,
}
