//! Whether a pull request widens the chart's permissions beyond what was approved.

use crate::checker::report::{Change, ChangeKind, Grant, Report};

/// The permissions that a commit gains.
#[derive(Debug, Default)]
pub struct Gains {
    permissions: Vec<Grant>,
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
                permissions: report.grants,
                is_exact: false,
            });
        }
        let added = report
            .changes
            .into_iter()
            .filter(|change| change.change == ChangeKind::Added);
        let permissions = added.map(
            |Change {
                 account,
                 verb,
                 group,
                 resource,
                 namespace,
                 name,
                 ..
             }| Grant {
                account,
                verb,
                group,
                resource,
                namespace,
                name,
                evidence: Vec::new(),
            },
        );
        Some(Self {
            permissions: permissions.collect(),
            is_exact: true,
        })
    }

    pub fn count(&self) -> usize {
        self.permissions.len()
    }

    pub fn within(&self, approved: &Self) -> bool {
        self.permissions
            .iter()
            .all(|gain| approved.permissions.iter().any(|wider| covers(wider, gain)))
    }
}

fn covers(wider: &Grant, gain: &Grant) -> bool {
    let word = |wider: &str, own: &str| wider == own || wider == "*";
    let limit = |wider: &Option<String>, own| wider.is_none() || wider == own;
    let group = match (&wider.group, &gain.group) {
        (Some(wider), Some(own)) => word(wider, own),
        (wider, own) => wider == own,
    };
    wider.account == gain.account
        && group
        && word(&wider.verb, &gain.verb)
        && word(&wider.resource, &gain.resource)
        && limit(&wider.namespace, &gain.namespace)
        && limit(&wider.name, &gain.name)
}

/// Where a pull request stands with the people who approve permissions.
#[derive(Debug, PartialEq, Eq)]
pub enum Standing {
    /// The head has no check, or one that reached no verdict.
    Unchecked,
    NotWidened,
    Widened {
        /// `None` where that is not known.
        gains: Option<usize>,
        /// Those whose approval covers all that is gained now.
        approved_by: Vec<String>,
        /// Those who approved less.
        outgrown: Vec<String>,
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
        assert!(get_here.within(&get) && get.within(&all) && get.within(&get));
        assert!(!get.within(&get_here) && !all.within(&get) && !get.within(&Gains::default()));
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
