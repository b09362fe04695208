//! An informer lists and watches in the same namespaces, so the grant of one verb shows where the
//! other is needed.

use std::collections::BTreeMap;

use crate::checker::grants::{Grants, meets};
use crate::checker::needs::{CauseKind, Doubt, Need, Scope};
use crate::checker::rbac::Permission;

/// Adds a cluster-wide `watch` for each informer whose namespace is unknown, if the account may list
/// everywhere and watch only in some namespace. A Role for leader election would otherwise hide it.
pub fn add_cluster_wide_watches(needs: &mut Vec<Need>, grants: &Grants<'_>) {
    let mut rules_by_account = BTreeMap::new();
    let mut added = Vec::new();
    for need in needs.iter() {
        let is_informer = need.cause.kind() == CauseKind::Informer;
        if !is_informer || need.scope != Scope::Unknown || need.permission.verb != "watch" {
            continue;
        }
        let everywhere = |verb: &str| Need {
            permission: Permission {
                verb: verb.into(),
                ..need.permission.clone()
            },
            scope: Scope::Cluster,
            doubts: need.doubts | Doubt::MaybeAllNamespaces.into(),
            ..need.clone()
        };
        let rules = rules_by_account
            .entry(&need.account)
            .or_insert_with(|| grants.rules_of(&need.account));
        let is_met = |need: &Need| rules.iter().any(|bound| meets(bound, need));
        if !is_met(&everywhere("watch")) && is_met(need) && is_met(&everywhere("list")) {
            added.push(everywhere("watch"));
        }
    }
    needs.extend(added);
}
