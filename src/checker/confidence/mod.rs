//! Weighs needs, doubts and grants into a severity.

mod doubts;
mod elsewhere;

pub use doubts::Certainty;
pub use elsewhere::Companions;

use crate::checker::grants::Grants;
use crate::checker::needs::go::Analysis;
use crate::checker::needs::{Cause, CauseKind, Need};
use crate::checker::rbac::{self, Permission, Policy, User};

/// Adds the doubts that only the grants can show to the needs of the code.
pub fn weigh(analysis: &mut Analysis, grants: &Grants<'_>, companions: &Companions) {
    let needs = &mut analysis.needs;
    needs.retain(|need| {
        need.cause.kind() != CauseKind::Escalation || !may_escalate(&grants.policy, need)
    });
    companions.lower(needs, grants.manifests);
    elsewhere::lower_if_bound_later(needs, grants.manifests, &analysis.bound_roles);
}

/// Whether the account may grant what it does not hold.
fn may_escalate(policy: &Policy, need: &Need) -> bool {
    let verb = if matches!(need.cause, Cause::Binds { .. }) {
        "bind"
    } else {
        "escalate"
    };
    let rules = policy.rules_for(&User::from(&need.account));
    ["roles", "clusterroles"].into_iter().any(|resource| {
        let permission = Permission::new(verb, rbac::GROUP, resource);
        rules
            .iter()
            .any(|bound| bound.rule.allows_for_some_name(&permission))
    })
}
