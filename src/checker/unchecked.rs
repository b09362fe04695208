//! The parts of a repository that a check could not cover.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::checker::rbac::Account;

/// Something that could not be checked, and so must not be taken as passed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "StoredUnchecked")]
pub struct Unchecked {
    pub what: String,
    pub why: String,
    pub kind: UncheckedKind,
    /// Whether it could not be checked at the base either.
    pub in_base: bool,
    /// Whether the change under test is what keeps it from being checked.
    pub lost: bool,
}

impl Unchecked {
    pub fn lost(kind: UncheckedKind, what: impl Into<String>, why: impl Into<String>) -> Self {
        Self {
            lost: true,
            ..Self::new(kind, what, why)
        }
    }

    pub fn new(kind: UncheckedKind, what: impl Into<String>, why: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            why: why.into(),
            kind,
            in_base: false,
            lost: false,
        }
    }
}

/// Sets `in_base` on each of the head's entries that the base has too.
pub fn mark_in_base(head: &mut [Unchecked], base: &[Unchecked]) {
    // A call is named by its line, which any edit may move. So calls are compared by their number.
    let has_more_calls = count_calls(head) > count_calls(base);
    let in_base: HashSet<&str> = base.iter().map(|entry| entry.what.as_str()).collect();
    for entry in head {
        let is_moved_call = entry.kind == UncheckedKind::Call && !has_more_calls;
        entry.in_base |= is_moved_call || in_base.contains(entry.what.as_str());
    }
}

fn count_calls(entries: &[Unchecked]) -> usize {
    let calls = entries
        .iter()
        .filter(|entry| entry.kind == UncheckedKind::Call);
    calls.count()
}

/// An account whose needs are unknown: some of its code was not read, and it has no `[[need]]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnreadAccount {
    /// If not, the package only gives it a role, as for a sidecar that is injected later.
    pub has_workload: bool,
    pub account: Account,
    /// Whether it was unread at the base too.
    pub in_base: bool,
}

impl fmt::Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.what, self.why)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UncheckedKind {
    /// A chart or a set of manifests, under one profile or all.
    Package,
    /// A package that was discovered and then left out, as one of too many or as other software.
    OtherPackage,
    /// The tag of the code that a chart installs, where the code is in another repository.
    Version,
    /// A chart's dependency that was not rendered.
    Dependency,
    /// An installer, because a file that describes its cluster could not be read.
    Installer,
    /// A file of objects that exist before the install.
    Cluster,
    /// The RBAC that depends on a value for which a placeholder was used.
    Placeholder,
    /// A chart with a value changed, which did not render or was over the budget.
    Values,
    /// A file that could not be read or parsed.
    File,
    /// A container whose source was not found.
    Container,
    /// A program that could not be analysed in full.
    Program,
    /// What the analysis left out because it reached one of its limits.
    Limit,
    /// An API call whose resource is unknown.
    Call,
    /// A library that is given a client, and whose source is not in the repository.
    Library,
    /// An account that may not run the program that was analysed for it.
    Account,
    /// An account that is given a role, and that no workload runs as.
    BoundAccount,
    /// A `[[never]]` for an account that does not exist.
    Prohibition,
    /// The permissions gained and lost, because the base could not be checked.
    Changes,
    /// The kind in a report that another version stored.
    #[serde(other)]
    Other,
}

/// Reports that version 0.1.0 stored have no `kind`.
#[derive(Deserialize)]
struct StoredUnchecked {
    what: String,
    why: String,
    kind: Option<UncheckedKind>,
    #[serde(default)]
    in_base: bool,
    #[serde(default)]
    lost: bool,
}

/// How version 0.1.0 began the `what` of [`UncheckedKind::Changes`].
const STORED_CHANGES_PREFIX: &str = "what this change does to the permissions";

impl From<StoredUnchecked> for Unchecked {
    fn from(stored: StoredUnchecked) -> Self {
        let kind = match stored.kind {
            Some(kind) => kind,
            None if stored.what.starts_with(STORED_CHANGES_PREFIX) => UncheckedKind::Changes,
            None => UncheckedKind::Other,
        };
        Self {
            in_base: stored.in_base,
            lost: stored.lost,
            ..Self::new(kind, stored.what, stored.why)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn kind_of(stored: Value) -> UncheckedKind {
        serde_json::from_value::<Unchecked>(stored).unwrap().kind
    }

    #[test]
    fn only_an_entry_without_a_kind_is_recognised_by_its_text() {
        let what = "what this change does to the permissions in `chart`";
        assert_eq!(
            kind_of(json!({"what": what, "why": ""})),
            UncheckedKind::Changes
        );
        assert_eq!(
            kind_of(json!({"what": "main.go", "why": ""})),
            UncheckedKind::Other
        );
        assert_eq!(
            kind_of(json!({"what": what, "why": "", "kind": "file"})),
            UncheckedKind::File
        );
    }
}
