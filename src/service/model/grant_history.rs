//! Which commit of a branch added each of its permissions.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::ids::{CommitSha, PullRequestNumber};
use crate::checker::grants::Access;

/// It is brought up to date one commit at a time. Its JSON is stored, so fields are only ever added.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GrantHistory {
    /// The last commit that was looked at.
    pub commit: CommitSha,
    /// Whether there are commits since the last list of grants whose own grants are unknown.
    pub has_gap: bool,
    /// `None` until a commit could be checked.
    pub grants: Option<Vec<TracedGrant>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TracedGrant {
    #[serde(flatten)]
    pub access: Access,
    /// `None` if it was already there when the history began.
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// `None` for an origin from release 0.1.0, which knew only the pull request.
    pub commit: Option<CommitSha>,
    /// The pull request that GitHub named as the commit's source.
    pub pull_request: Option<PullRequestNumber>,
    /// False if an earlier commit, which was not checked, may have added it.
    pub is_exact: bool,
}

impl GrantHistory {
    /// Moves on to `commit`, which grants `accesses`. Returns whether it adds any permission.
    pub fn advance(&mut self, commit: &CommitSha, accesses: Vec<Access>) -> bool {
        let this_commit = Origin {
            commit: Some(commit.clone()),
            pull_request: None,
            is_exact: !self.has_gap,
        };
        let is_first = self.grants.is_none();
        let earlier = self.grants.take().unwrap_or_default();
        let by_access: HashMap<_, _> = earlier.iter().map(|grant| (&grant.access, grant)).collect();

        let mut adds_any = false;
        let mut grants = Vec::new();
        for access in accesses {
            // Narrowing a wildcard adds nothing, so the narrower grant keeps the wildcard's origin.
            let same = by_access.get(&access).copied();
            let held = same.or_else(|| earlier.iter().find(|grant| grant.access.covers(&access)));
            let origin = match held {
                Some(held) => held.origin.clone(),
                None if is_first => None,
                None => {
                    adds_any = true;
                    Some(this_commit.clone())
                }
            };
            grants.push(TracedGrant { access, origin });
        }
        *self = Self {
            commit: commit.clone(),
            has_gap: false,
            grants: Some(grants),
        };
        adds_any
    }

    /// Credits what the last commit added to the pull request that it came from.
    pub fn credit(&mut self, pull_request: PullRequestNumber) {
        for grant in self.grants.iter_mut().flatten() {
            if let Some(origin) = &mut grant.origin
                && origin.commit.as_ref() == Some(&self.commit)
            {
                origin.pull_request = Some(pull_request);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn secrets(verb: &str) -> Vec<Access> {
        let access = json!({"account": "user", "verb": verb, "group": "", "resource": "secrets"});
        vec![serde_json::from_value(access).unwrap()]
    }

    fn origin(history: &GrantHistory) -> Option<(&str, bool)> {
        let origin = history.grants.as_ref()?[0].origin.as_ref()?;
        Some((origin.commit.as_deref()?, origin.is_exact))
    }

    #[test]
    fn widening_a_grant_adds_it_and_narrowing_it_does_not() {
        let mut history = GrantHistory::default();
        assert!(!history.advance(&"first".into(), secrets("get")));
        assert_eq!(origin(&history), None);
        assert!(history.advance(&"wide".into(), secrets("*")));
        assert!(!history.advance(&"narrow".into(), secrets("list")));
        assert_eq!(origin(&history), Some(("wide", true)));
    }

    #[test]
    fn a_grant_that_appears_after_a_gap_has_no_exact_origin() {
        let mut history = GrantHistory::default();
        history.advance(&"first".into(), Vec::new());
        history.has_gap = true;
        history.advance(&"mended".into(), secrets("get"));
        assert_eq!(origin(&history), Some(("mended", false)));
    }
}
