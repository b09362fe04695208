//! The permissions that a change adds and removes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::access::Access;
use super::danger::danger;
use super::held::Held;
use super::listing::Listing;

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

pub fn changes(base: &Held, head: &Held) -> Listing<Change> {
    let mut changes = Listing::default();
    add_not_covered(&mut changes, head, base, ChangeKind::Added);
    add_not_covered(&mut changes, base, head, ChangeKind::Removed);
    changes
}

/// Adds the permissions in `own` that `other` does not cover, however either writes its rules.
fn add_not_covered(changes: &mut Listing<Change>, own: &Held, other: &Held, kind: ChangeKind) {
    let no_rules = BTreeSet::new();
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
                changes.add(&request, || Change {
                    kind,
                    access: Access::of_request(holder.clone(), held.namespace.as_deref(), &request),
                    danger: danger.map(str::to_owned),
                });
                if changes.is_cut {
                    return;
                }
            }
        }
    }
}
