//! The exemptions from escalation prevention.
//!
//! Whoever writes a role or a binding must hold all that it grants, unless they may `escalate`
//! that role or `bind` the role that the binding names. `rbac::escalation` has the exact rules.
//! Here the namespace and the name may be unknown, and whatever is unknown is taken to fit.

use std::collections::HashMap;

use crate::checker::grants::{Grants, meets};
use crate::checker::needs::{Cause, Need, RbacWrite};
use crate::checker::rbac::{self, Account, BoundRule, Permission, Request};

/// Removes the needs from which their account is exempt.
pub fn apply_exemptions(needs: &mut Vec<Need>, grants: &Grants<'_>) {
    let mut rules_by_account: HashMap<Account, Vec<BoundRule<'_>>> = HashMap::new();
    let mut remaining = Vec::with_capacity(needs.len());
    for need in needs.drain(..) {
        let rules = rules_by_account
            .entry(need.account.clone())
            .or_insert_with(|| grants.rules_of(&need.account));
        match &need.cause {
            Cause::CreatesRole { write } if may_escalate(rules, write) => {}
            Cause::Binds { role, write } if has_some_bind(rules) => {
                // The package relies on `bind`, so the cure is one more `bind`, and not the
                // hundreds of permissions that a role such as `admin` grants.
                let bind = bind_need(&need, role, write);
                if is_met(rules, &bind) {
                    continue;
                }
                if is_met(rules, &need) {
                    remaining.push(need);
                } else {
                    remaining.push(bind);
                }
            }
            _ => remaining.push(need),
        }
    }
    *needs = remaining;
}

fn is_met(rules: &[BoundRule<'_>], need: &Need) -> bool {
    rules.iter().any(|bound| meets(bound, need))
}

fn may_escalate(rules: &[BoundRule<'_>], write: &RbacWrite) -> bool {
    let permission = Permission::new("escalate", rbac::GROUP, &write.resource);
    let request = Request::of(&permission);
    rules.iter().any(|bound| {
        if !write.scope.is_within(bound.binding.namespace()) {
            return false;
        }
        // A POST is authorized without a name, so `resourceNames` never matches it.
        if write.verb == "create" {
            return bound.rule.allows(&request);
        }
        match &write.name {
            Some(name) => bound.rule.allows(&request.named(name)),
            None => bound.rule.allows_for_some_name(&permission),
        }
    })
}

/// Whether the account may bind any role at all.
fn has_some_bind(rules: &[BoundRule<'_>]) -> bool {
    ["roles", "clusterroles"].into_iter().any(|resource| {
        let permission = Permission::new("bind", rbac::GROUP, resource);
        rules
            .iter()
            .any(|bound| bound.rule.allows_for_some_name(&permission))
    })
}

/// The `bind` that would exempt the account from `need`. The API server asks for it in the
/// binding's namespace, even though the role is a ClusterRole.
fn bind_need(need: &Need, role: &str, write: &RbacWrite) -> Need {
    Need {
        permission: Permission::new("bind", rbac::GROUP, "clusterroles"),
        scope: write.scope.clone(),
        name: Some(role.to_owned()),
        cause: Cause::BindsUnheldRole {
            role: role.to_owned(),
        },
        ..need.clone()
    }
}
