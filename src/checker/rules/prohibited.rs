//! `prohibited`: an account can do what the settings say it never may.

use super::Context;
use super::{PROHIBITED, about, phrase};
use crate::checker::needs::Need;
use crate::checker::rbac::{BoundRule, Permission, Policy, Request, User};
use crate::checker::report::{Finding, Severity};

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for declaration in context.input.prohibitions {
        for banned in declaration.needs(context.input.namespace, &context.input.settings_location())
        {
            let rules = context
                .grants
                .policy
                .rules_for(&User::from(&banned.account));
            // What every account of every cluster has is not the chart's to take away.
            let is_given = |bound: &&BoundRule<'_>| {
                !Policy::is_builtin_binding(bound.binding) || !Policy::is_builtin(bound.source)
            };
            let Some(bound) = rules
                .iter()
                .filter(is_given)
                .find(|bound| breaks(bound, &banned))
            else {
                continue;
            };
            let (account, name) = (&banned.account, banned.name.as_deref());
            let reason = declaration
                .reason
                .as_ref()
                .map(|reason| format!(" The reason given: {reason}"));
            let message = format!(
                "`{account}` has {}, which the settings prohibit. It comes from {bound}.{}",
                phrase(&banned.permission, &banned.scope, name),
                reason.unwrap_or_default(),
            );
            let granted = match context.grants.role_header(bound.source) {
                Some(role) => Some(role.item_origin(bound.index)),
                None => context
                    .grants
                    .binding_header(bound.binding)
                    .map(|binding| binding.origin.clone()),
            };
            let finding = Finding {
                fix: granted.as_ref().map(|at| {
                    format!(
                        "# {at}: take `{}` on `{}` out of this\n",
                        banned.permission.verb, banned.permission.resource
                    )
                }),
                evidence: granted
                    .into_iter()
                    .chain([banned.location.clone()])
                    .collect(),
                ..Finding::new(PROHIBITED, Severity::Error, message)
            };
            findings.push(about(
                finding,
                account,
                &banned.permission,
                &banned.scope,
                name,
            ));
        }
    }
    findings
}

/// In a prohibition `*` means any, where in a request it would mean all.
fn breaks(bound: &BoundRule<'_>, banned: &Need) -> bool {
    let (
        rule,
        Permission {
            verb,
            group,
            resource,
        },
    ) = (bound.rule, &banned.permission);
    let request = Request::of(&banned.permission);
    banned.scope.is_within(bound.binding.namespace())
        && (verb == "*" || rule.has_verb(verb))
        && (group == "*" || rule.has_group(group))
        && (resource == "*" && !rule.resources.is_empty()
            || rule.has_resource(request.resource, request.subresource))
        && banned.name.as_ref().is_none_or(|name| rule.has_name(name))
}
