//! Finds the missing rules that a chart seems to have behind a value that is off. `experiment` judges them.

use super::evidence::Evidence;
use crate::checker::grants::{Grants, meets_if_bound};
use crate::checker::needs::{Need, Scope};
use crate::checker::package::{Condition, Object, ParentRole};
use crate::checker::rbac::{BoundRule, Permission};

/// The false conditions around a rule that would meet the need. `rules` are those of its account.
pub fn conditions_hiding_rule(
    need: &Need,
    rules: &[BoundRule<'_>],
    evidence: &Evidence<'_>,
) -> Vec<Condition> {
    let disabled = &evidence.rendered.disabled;
    let conditions = disabled.conditions_hiding_rule(&need.permission, |role| {
        could_meet_need(role, need, rules, evidence.grants)
    });
    conditions.into_iter().cloned().collect()
}

/// As in "`if .Values.metrics` (templates/rbac.yaml:9)".
pub fn describe(condition: &Condition) -> String {
    format!("`{}` ({})", condition.text, condition.location)
}

/// Whether a rule in this role would meet the need, if the rule's condition were true.
fn could_meet_need(
    role: ParentRole,
    need: &Need,
    rules: &[BoundRule<'_>],
    grants: &Grants<'_>,
) -> bool {
    match role {
        ParentRole::Rendered(index) => {
            is_own_role_without_rule(&grants.manifests.objects[index], need, rules, grants)
        }
        ParentRole::Unknown => true,
        ParentRole::Optional { is_namespaced } => {
            !is_namespaced || may_be_in_one_namespace(need, rules)
        }
        // Two variants of a role should have the same rules, so the other variant explains a gap
        // only if the rule is here too and merely bound too narrowly.
        ParentRole::Alternative { is_namespaced } => {
            !is_namespaced && rules.iter().any(|bound| meets_if_bound(bound.rule, need))
        }
    }
}

/// Whether a Role could be meant for the need. If the account creates the resource in all namespaces,
/// a Role for that resource has another purpose, such as leader election.
fn may_be_in_one_namespace(need: &Need, rules: &[BoundRule<'_>]) -> bool {
    let create = Permission {
        verb: "create".into(),
        ..need.permission.clone()
    };
    let creates_everywhere = |bound: &BoundRule<'_>| {
        bound.binding.namespace().is_none() && bound.rule.allows_for_some_name(&create)
    };
    match need.scope {
        Scope::Cluster => false,
        Scope::Namespace(_) => true,
        Scope::Unknown => !rules.iter().any(creates_everywhere),
    }
}

fn is_own_role_without_rule(
    role: &Object,
    need: &Need,
    rules: &[BoundRule<'_>],
    grants: &Grants<'_>,
) -> bool {
    let mut gives_rules = false;
    for bound in rules {
        let source = grants.role_header(bound.source);
        if !source.is_some_and(|source| is_same_object(source, role)) {
            continue;
        }
        // The role has the rule already, so its condition is true and something else is wrong.
        if meets_if_bound(bound.rule, need) {
            return false;
        }
        gives_rules = true;
    }
    if gives_rules {
        return true;
    }
    // The value may have left the role empty.
    let bindings = grants.bindings_of(&need.account);
    bindings
        .iter()
        .any(|binding| binding.role_ref.name == role.name)
}

fn is_same_object(a: &Object, b: &Object) -> bool {
    a.kind == b.kind && a.namespace == b.namespace && a.name == b.name
}
