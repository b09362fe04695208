//! The chart grants what a `[[never]]` in the settings prohibits.

use super::Rule;
use super::context::Context;
use super::finding::Finding;
use super::fix::Fix;
use super::rule::Definition;
use crate::checker::confidence::Severity;
use crate::checker::grants::Access;
use crate::checker::needs::Need;
use crate::checker::rbac::{BoundRule, Permission, Policy, Request};
use crate::checker::source::Location;

pub const RULE: Definition = Definition {
    name: "prohibited",
    summary: "An account can do what the settings say it never may",
    severity: Severity::Error,
    check,
    access_title: Some(|holder, access| {
        format!("`{holder}` has {access}, which the settings prohibit")
    }),
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let settings = context.input.settings_location();
    let mut findings = Vec::new();
    for prohibition in context.input.prohibitions {
        for banned in prohibition.needs(context.input.namespace, &settings) {
            let rules = context.grants.rules_of(&banned.account);
            let is_breach =
                |bound: &&BoundRule<'_>| !is_default(bound) && grants_any_of(bound, &banned);
            if let Some(bound) = rules.iter().find(is_breach) {
                findings.push(finding(
                    context,
                    &banned,
                    bound,
                    prohibition.reason.as_deref(),
                ));
            }
        }
    }
    findings
}

/// Whether every cluster gives this rule, so that the chart cannot take it away.
fn is_default(bound: &BoundRule<'_>) -> bool {
    Policy::is_builtin_binding(bound.binding) && Policy::is_builtin(bound.source)
}

/// In a prohibition `*` means "any", whereas in a request it would mean "all".
fn grants_any_of(bound: &BoundRule<'_>, banned: &Need) -> bool {
    let rule = bound.rule;
    let Permission {
        verb,
        group,
        resource,
    } = &banned.permission;
    let request = Request::of(&banned.permission);
    let has_resource = if resource == "*" {
        !rule.resources.is_empty()
    } else {
        rule.has_resource(request.resource, request.subresource)
    };
    banned.scope.is_within(bound.binding.namespace())
        && (verb == "*" || rule.has_verb(verb))
        && (group == "*" || rule.has_group(group))
        && has_resource
        && banned.name.as_ref().is_none_or(|name| rule.has_name(name))
}

fn finding(
    context: &Context<'_>,
    banned: &Need,
    bound: &BoundRule<'_>,
    reason: Option<&str>,
) -> Finding {
    let mut finding = Finding::about_access(Rule::Prohibited, Access::of_need(banned));
    finding.add_detail(format!("It comes from {bound}."));
    if let Some(reason) = reason {
        finding.add_detail(format!("The reason given is: {reason}"));
    }
    if let Some(origin) = origin_of(context, bound) {
        let Permission { verb, resource, .. } = &banned.permission;
        finding.fix = Some(Fix::advice(format!(
            "# {origin}: remove `{verb}` on `{resource}` here\n"
        )));
        finding.evidence.push(origin);
    }
    finding.evidence.push(banned.location.clone());
    finding
}

/// The rule's line, or the binding's if the role is not in the package.
fn origin_of(context: &Context<'_>, bound: &BoundRule<'_>) -> Option<Location> {
    if let Some(role) = context.grants.role_header(bound.source) {
        return Some(role.item_origin(bound.index));
    }
    let binding = context.grants.binding_header(bound.binding)?;
    Some(binding.origin.clone())
}
