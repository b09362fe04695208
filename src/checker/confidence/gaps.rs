//! Collects the needs that no grant meets into gaps. Each gap becomes one finding.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::evidence::{Caveat, Evidence};
use super::{elsewhere, unseen, values};
use crate::checker::grants::{Access, is_nameless, meets};
use crate::checker::needs::{CauseKind, Need, Scope};
use crate::checker::package::Condition;
use crate::checker::rbac::{Account, BoundRule, Permission, Request};
use crate::checker::source::Location;

/// One permission that an account lacks in one scope.
pub struct Gap {
    /// The access that would close the gap.
    pub access: Access,
    /// The best evidence for the gap. The finding has this need's rule and doubts.
    pub need: Need,
    /// Each line that needs the permission, the best evidence first.
    pub locations: Vec<Location>,
    /// Why the package may be right not to grant it.
    pub caveats: Vec<Caveat>,
    /// The false conditions behind which the chart seems to have the missing rule.
    pub hidden_by: Vec<Condition>,
}

pub fn find_gaps(needs: &[Need], evidence: &Evidence<'_>) -> Vec<Gap> {
    let mut needs_by_account: BTreeMap<&Account, Vec<&Need>> = BTreeMap::new();
    for need in needs {
        needs_by_account
            .entry(&need.account)
            .or_default()
            .push(need);
    }

    let mut gaps = Vec::new();
    for (account, needs) in needs_by_account {
        let rules = evidence.grants.rules_of(account);
        let mut unmet: BTreeMap<&Permission, Vec<&Need>> = BTreeMap::new();
        for need in needs {
            if !rules.iter().any(|bound| meets(bound, need)) {
                unmet.entry(&need.permission).or_default().push(need);
            }
        }
        for mut needs in unmet.into_values() {
            sort_best_first(&mut needs);
            for scope in scopes_to_report(&needs) {
                gaps.push(gap_in(scope, &needs, &rules, evidence));
            }
        }
    }
    gaps
}

fn sort_best_first(needs: &mut [&Need]) {
    needs.sort_by_key(|need| {
        let kind = need.cause.kind();
        let is_marker = kind == CauseKind::Marker;
        (Reverse(need.certainty()), is_marker, kind, &need.location)
    });
}

/// The one scope that would serve the most certain needs, or else each namespace that they name.
fn scopes_to_report<'a>(sorted_needs: &[&'a Need]) -> Vec<&'a Scope> {
    let highest = sorted_needs[0].certainty();
    let most_certain = sorted_needs
        .iter()
        .filter(|need| need.certainty() == highest);
    let scopes: BTreeSet<&Scope> = most_certain.map(|need| &need.scope).collect();
    // An unknown namespace may be any, so a grant in the known ones would not be enough.
    for wide_scope in [Scope::Cluster, Scope::Unknown] {
        if let Some(scope) = scopes.get(&wide_scope) {
            return vec![*scope];
        }
    }
    scopes.into_iter().collect()
}

fn gap_in(
    scope: &Scope,
    sorted_needs: &[&Need],
    rules: &[BoundRule<'_>],
    evidence: &Evidence<'_>,
) -> Gap {
    let mut needs = sorted_needs.to_vec();
    if let Scope::Namespace(_) = scope {
        needs.retain(|need| need.scope == *scope);
    }
    let need = needs[0];

    let mut locations: Vec<&Location> = needs.iter().map(|need| &need.location).collect();
    let mut seen = BTreeSet::new();
    locations.retain(|location| seen.insert(*location));

    let mut caveats = elsewhere::explain(need, evidence);
    caveats.extend(unseen::doubt_unseen_grants(&need.account, evidence));
    Gap {
        access: Access {
            scope: scope.clone(),
            name: shared_name(&needs),
            ..Access::of_need(need)
        },
        need: need.clone(),
        locations: locations.into_iter().cloned().collect(),
        caveats,
        hidden_by: values::conditions_hiding_rule(need, rules, evidence),
    }
}

/// The object's name, if a rule with only that name in `resourceNames` would meet all the needs.
fn shared_name(needs: &[&Need]) -> Option<String> {
    let first = needs[0];
    if is_nameless(&Request::of(&first.permission)) {
        return None;
    }
    if needs.iter().any(|need| need.name != first.name) {
        return None;
    }
    first.name.clone()
}
