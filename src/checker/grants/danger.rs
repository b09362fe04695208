//! The permissions that deserve a reviewer's attention.

use crate::checker::rbac::{self, PolicyRule, Request};

/// Why granting this rule is risky, if it is.
pub fn danger_of_rule(rule: &PolicyRule) -> Option<&'static str> {
    rule.combinations()
        .find_map(|combination| danger(&combination.request))
}

/// What the comment above a suggested rule ends with. Empty if the rule is not risky.
pub fn risk_mark(rule: &PolicyRule) -> String {
    match danger_of_rule(rule) {
        Some(danger) => format!("  [risk: {danger}]"),
        None => String::new(),
    }
}

/// Why gaining this permission is risky, if it is.
pub fn danger(request: &Request<'_>) -> Option<&'static str> {
    let Request {
        verb,
        group,
        resource,
        subresource,
        ..
    } = *request;
    if [verb, group, resource].contains(&"*") || request.path == Some("*") {
        return Some("wildcard");
    }
    let writes = matches!(verb, "create" | "update" | "patch");
    let danger = match (verb, group, resource, subresource) {
        ("escalate", ..) => "can write roles with more than it holds",
        ("bind", ..) => "can hand out roles that it does not hold",
        ("impersonate", ..) => "can act as someone else",
        ("get" | "list" | "watch", "", "secrets", "") => "can read secrets",
        (_, "", "secrets", "") => "can change secrets",
        (_, "", "pods", "exec" | "attach" | "ephemeralcontainers") => "can run commands in pods",
        (_, "", "nodes", "proxy") => "can reach the kubelet's API",
        (_, "", "serviceaccounts", "token") => "can get other accounts' tokens",
        (_, "certificates.k8s.io", "certificatesigningrequests", "approval") => {
            "can approve certificates"
        }
        (_, rbac::GROUP, "clusterrolebindings" | "rolebindings", "") if writes => {
            "can pass on its permissions"
        }
        (
            _,
            "admissionregistration.k8s.io",
            "mutatingwebhookconfigurations" | "validatingwebhookconfigurations",
            "",
        ) if writes => "can intercept writes to any object",
        _ => return None,
    };
    Some(danger)
}
