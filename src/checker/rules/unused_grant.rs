//! The chart grants a permission that nothing needs. This is only known for an account all of
//! whose code was understood.

use std::collections::BTreeSet;

use super::Rule;
use super::context::Context;
use super::finding::Finding;
use super::rule::Definition;
use crate::checker::confidence::Severity;
use crate::checker::grants::{Access, Holder, meets_if_bound};
use crate::checker::needs::{CauseKind, Need};
use crate::checker::rbac::{self, Account, Combination, PolicyRule, Request};

pub const RULE: Definition = Definition {
    name: "unused-grant",
    summary: "No code uses a permission that the package grants",
    severity: Severity::Note,
    check,
    access_title: Some(|holder, access| {
        format!("`{holder}` has {access}, which its code does not use under these values")
    }),
};

const MAX_PER_ACCOUNT: usize = 1000;

fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut makes_calls = BTreeSet::new();
    let mut has_unresolved_calls = BTreeSet::new();
    for program in &context.analysis.coverage {
        if program.resolved > 0 {
            makes_calls.insert(&program.account);
        }
        if program.unresolved > 0 || program.limits_reached > 0 {
            has_unresolved_calls.insert(&program.account);
        }
    }
    let mut findings = Vec::new();
    for account in makes_calls.difference(&has_unresolved_calls) {
        if context.has_source(account) {
            findings.extend(unused_grants(context, account));
        }
    }
    findings
}

fn unused_grants(context: &Context<'_>, account: &Account) -> Vec<Finding> {
    let mut needs = context.needs_of(account);
    needs.retain(|need| need.cause.kind() != CauseKind::Marker);
    // Whoever writes roles must hold what they grant, without ever using it.
    if needs.iter().any(|need| writes_rbac(need)) {
        return Vec::new();
    }
    // Only the usual requests of kubectl and of well-known images are known.
    if needs.iter().any(|need| {
        need.cause.kind() == CauseKind::Tool && would_show_in_code(&Request::of(&need.permission))
    }) {
        return Vec::new();
    }

    let mut findings = Vec::new();
    for bound in context.grants.rules_of(account) {
        let Some(role) = context.grants.role_header(bound.source) else {
            continue;
        };
        let namespace = bound.binding.namespace();
        for Combination { request, .. } in bound.rule.combinations() {
            if !would_show_in_code(&request) || is_needed(&request, namespace, &needs) {
                continue;
            }
            let access = Access::of_request(Holder::Account(account.clone()), namespace, &request);
            let mut finding = Finding::about_access(Rule::UnusedGrant, access);
            finding.evidence.push(role.item_origin(bound.index));
            findings.push(finding);
            if findings.len() == MAX_PER_ACCOUNT {
                return findings;
            }
        }
    }
    findings
}

fn writes_rbac(need: &Need) -> bool {
    let writes = matches!(need.permission.verb.as_str(), "create" | "patch" | "update");
    writes && need.permission.group == rbac::GROUP
}

fn is_needed(request: &Request<'_>, namespace: Option<&str>, needs: &[&Need]) -> bool {
    let rule = PolicyRule::allowing(request);
    needs
        .iter()
        .any(|need| need.scope.is_within(namespace) && meets_if_bound(&rule, need))
}

/// Admission plugins, and proxies in the same pod, use some grants that no call shows.
fn would_show_in_code(request: &Request<'_>) -> bool {
    let is_review = matches!(request.resource, "tokenreviews" | "subjectaccessreviews");
    let is_for_admission = request.subresource == "finalizers"
        || (request.resource == "resourceclaims"
            && rbac::CLAIM_SUBRESOURCES.contains(&request.subresource))
        || matches!(
            request.verb,
            "use" | "bind" | "escalate" | "impersonate" | "approve" | "sign" | "attest"
        );
    request.path.is_none() && !is_review && !is_for_admission
}
