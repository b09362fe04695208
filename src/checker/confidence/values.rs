//! The doubt that a rule is missing on purpose, because the chart has it behind a value that is off.

use super::doubts::Certainty;
use super::evidence::{Caveat, Evidence};
use crate::checker::grants::{Grants, meets_if_bound};
use crate::checker::needs::{CauseKind, Doubt, Need, Scope};
use crate::checker::package::{Condition, Object, ParentRole};
use crate::checker::rbac::BoundRule;

/// `rules` are those of the need's account.
pub fn doubt_rule_behind_value(
    need: &Need,
    rules: &[BoundRule<'_>],
    evidence: &Evidence<'_>,
) -> Option<Caveat> {
    let conditions = evidence
        .rendered
        .disabled
        .conditions_hiding_rule(&need.permission, |role| {
            could_meet_need(role, need, rules, evidence.grants)
        });
    if conditions.is_empty() {
        return None;
    }
    let described: Vec<_> = conditions
        .iter()
        .map(|condition| describe(condition))
        .collect();
    let mut explanation = format!(
        "The chart has the rule behind {}, which is false for these values.",
        described.join(" and ")
    );

    // The settings say that the permission is needed under these very values.
    if need.cause.kind() == CauseKind::Declared {
        return Some(Caveat {
            doubt: None,
            explanation,
        });
    }
    let pod_sees_value = conditions
        .iter()
        .any(|condition| condition.is_visible_to_pods);
    if pod_sees_value || need.certainty() != Certainty::Certain {
        return Some(Caveat {
            doubt: Some(Doubt::FeatureOff),
            explanation,
        });
    }
    // Such a rule is often a deliberate opt-in, for a call that only some objects lead to.
    explanation += " That value does not change the pod's arguments, environment or \
                    configuration, so the code can still make this call.";
    Some(Caveat {
        doubt: Some(Doubt::RuleBehindValue),
        explanation,
    })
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
        ParentRole::Optional { is_namespaced } => !is_namespaced || need.scope != Scope::Cluster,
        // Two variants of a role should have the same rules, so the other variant explains a gap
        // only if the rule is here too and merely bound too narrowly.
        ParentRole::Alternative { is_namespaced } => {
            !is_namespaced && rules.iter().any(|bound| meets_if_bound(bound.rule, need))
        }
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
