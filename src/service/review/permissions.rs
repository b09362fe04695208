//! Whether a pull request widens the chart's permissions beyond what was approved.

use crate::checker::grants::{Access, ChangeKind};
use crate::checker::report::Report;

/// The permissions that a commit gains.
#[derive(Debug, Default)]
pub struct Gains {
    permissions: Vec<Access>,
    /// False where the base could not be checked. All that the commit grants then counts as gained.
    pub is_exact: bool,
}

impl Gains {
    /// `None` if the check reached no verdict.
    pub fn of(report: Report) -> Option<Self> {
        if !report.failures.is_empty() {
            return None;
        }
        if !report.knows_changes() {
            return Some(Self {
                permissions: report
                    .grants
                    .into_iter()
                    .map(|grant| grant.access)
                    .collect(),
                is_exact: false,
            });
        }
        let added = report
            .changes
            .into_iter()
            .filter(|change| change.kind == ChangeKind::Added);
        Some(Self {
            permissions: added.map(|change| change.access).collect(),
            is_exact: true,
        })
    }

    pub fn count(&self) -> usize {
        self.permissions.len()
    }

    pub fn is_covered_by(&self, approved: &Self) -> bool {
        self.permissions
            .iter()
            .all(|gain| approved.permissions.iter().any(|wider| covers(wider, gain)))
    }
}

/// Whether whoever has `wider` also has `gain`.
fn covers(wider: &Access, gain: &Access) -> bool {
    let is_same_or_wildcard = |wider: &str, own: &str| wider == own || wider == "*";
    let covers_group = match (wider.action.group(), gain.action.group()) {
        (Some(wider), Some(own)) => is_same_or_wildcard(wider, own),
        // A URL has no group, and only a URL covers it.
        (wider, own) => wider == own,
    };
    wider.holder == gain.holder
        && covers_group
        && is_same_or_wildcard(wider.action.verb(), gain.action.verb())
        && is_same_or_wildcard(wider.action.resource(), gain.action.resource())
        && gain.scope.is_within(wider.namespace())
        && (wider.name.is_none() || wider.name == gain.name)
}

/// Whether a pull request widens permissions, and who has approved that.
#[derive(Debug, PartialEq, Eq)]
pub enum PermissionReview {
    /// The head has no check, or one that reached no verdict.
    Unchecked,
    NotWidened,
    Widened {
        /// The number of permissions gained. `None` if the base could not be checked.
        gains: Option<usize>,
        /// Those whose approval covers all that is gained now.
        approved_by: Vec<String>,
        /// Those who approved an earlier commit, which gained less.
        approved_less_by: Vec<String>,
    },
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn gains(changes: &[(&str, &str, Option<&str>)]) -> Gains {
        let changes: Vec<_> = changes
            .iter()
            .map(|(change, verb, namespace)| {
                json!({"change": change, "account": "a", "verb": verb, "group": "", "resource": "secrets", "namespace": namespace})
            })
            .collect();
        Gains::of(serde_json::from_value(json!({"changes": changes})).unwrap()).unwrap()
    }

    #[test]
    fn narrowing_stays_within_an_approval_and_widening_does_not() {
        let (get_here, get, all) = (
            gains(&[("added", "get", Some("here"))]),
            gains(&[("added", "get", None)]),
            gains(&[("added", "*", None)]),
        );
        assert!(get_here.is_covered_by(&get) && get.is_covered_by(&all) && get.is_covered_by(&get));
        assert!(
            !get.is_covered_by(&get_here)
                && !all.is_covered_by(&get)
                && !get.is_covered_by(&Gains::default())
        );
        assert_eq!(gains(&[("removed", "get", None)]).count(), 0);
    }

    #[test]
    fn a_check_without_a_verdict_says_nothing() {
        assert!(
            Gains::of(serde_json::from_value(json!({"failures": [{"message": "no"}]})).unwrap())
                .is_none()
        );
    }
}
