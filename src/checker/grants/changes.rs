//! The permissions that a change adds and removes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::access::Access;
use super::danger::danger;
use super::held::Held;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
}

/// An effective permission that an account gained or lost against the base.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Change {
    #[serde(rename = "change")]
    pub kind: ChangeKind,
    #[serde(flatten)]
    pub access: Access,
    /// Why this gain deserves a reviewer's attention.
    pub danger: Option<String>,
}

pub fn changes(base: &Held, head: &Held) -> Vec<Change> {
    let mut changes = not_covered(head, base, ChangeKind::Added);
    changes.extend(not_covered(base, head, ChangeKind::Removed));
    changes
}

/// The permissions in `own` that `other` does not cover, however either of them writes its rules.
fn not_covered(own: &Held, other: &Held, kind: ChangeKind) -> Vec<Change> {
    let no_rules = BTreeSet::new();
    let mut changes = Vec::new();
    for (holder, own_rules) in &own.rules {
        let other_rules = other.rules.get(holder).unwrap_or(&no_rules);
        for held in own_rules.difference(other_rules) {
            for combination in held.rule.combinations() {
                let request = combination.request;
                let is_covered = other_rules.iter().any(|other| {
                    let applies = other.namespace.is_none() || other.namespace == held.namespace;
                    applies && other.rule.covers(&combination)
                });
                if is_covered {
                    continue;
                }
                let danger = match kind {
                    ChangeKind::Added => danger(&request),
                    ChangeKind::Removed => None,
                };
                changes.push(Change {
                    kind,
                    access: Access::of_request(holder.clone(), held.namespace.as_deref(), &request),
                    danger: danger.map(str::to_owned),
                });
            }
        }
    }
    changes
}
