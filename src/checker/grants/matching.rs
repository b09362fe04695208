//! Whether a rule meets a need.

use crate::checker::needs::{Cause, Need, Scope};
use crate::checker::rbac::{self, BoundRule, Permission, PolicyRule, Request};

/// Whether the rule meets the need where its binding applies.
pub fn meets(bound: &BoundRule<'_>, need: &Need) -> bool {
    need.scope.is_within(bound.binding.namespace()) && meets_if_bound(bound.rule, need)
}

/// Whether the rule would meet the need if it were bound in the right namespace.
pub fn meets_if_bound(rule: &PolicyRule, need: &Need) -> bool {
    if let Some(verb) = need.permission.verb.strip_prefix(rbac::OWN_NODE_PREFIX) {
        // The API server tries this verb next.
        let on_any_node = Permission {
            verb: format!("{}{verb}", rbac::ANY_NODE_PREFIX),
            ..need.permission.clone()
        };
        if rule.allows_for_some_name(&on_any_node) {
            return true;
        }
    }
    let request = Request::of(&need.permission);
    if is_nameless(&request) {
        // Server-side apply is the one way to create an object under its name.
        let is_applied = need.cause == Cause::ApplyCreates;
        return rule.allows(&request)
            || (is_applied && rule.allows_for_some_name(&need.permission));
    }
    // These libraries select no name, so `resourceNames` never matches.
    let is_library_watch = matches!(need.cause, Cause::Library { .. })
        && need.scope == Scope::Cluster
        && matches!(request.verb, "list" | "watch");
    match &need.name {
        None if is_library_watch => rule.allows(&request),
        Some(name) => rule.allows(&request.named(name)),
        // The source does not show the name, so it may be one of the rule's `resourceNames`.
        None => rule.allows_for_some_name(&need.permission),
    }
}

/// Whether the request reaches the authorizer without a name, so that `resourceNames` never
/// matches it.
pub fn is_nameless(request: &Request<'_>) -> bool {
    let creates_object = request.verb == "create" && request.subresource.is_empty();
    creates_object || request.verb == "deletecollection"
}

/// The resource without its subresource: `pods` for `pods/log`.
pub fn parent_resource(resource: &str) -> &str {
    match resource.split_once('/') {
        Some((parent, _)) => parent,
        None => resource,
    }
}
