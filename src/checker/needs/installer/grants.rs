//! What escalation prevention asks of whoever creates the chart's roles and bindings.

use super::{Command, HelmObject, Installer, Lack, MAX_LACKS, Purpose, Release, namespace_of};
use crate::checker::package::Object;
use crate::checker::rbac::{Binding, Escalation, PolicyRule, Request, RoleKind, User};

pub fn unheld(release: &Release<'_>, installer: &Installer<'_>, user: &User) -> Vec<Lack> {
    // ClusterRoles go in first. What they aggregate into a role of the installer's, it holds thereafter.
    let with_roles = release
        .cluster
        .with(release.manifests.roles.iter().cloned(), []);
    let named = installer.helm >= 4;
    let mut lacks = Vec::new();
    for (header, role) in release.roles() {
        let policy = if role.kind == RoleKind::ClusterRole {
            release.cluster
        } else {
            &with_roles
        };
        let refusal = policy.role_escalation(user, role, named);
        lacks.extend(lacks_for(header, refusal, &role.escalate_request(named)));
    }
    for (header, binding) in release.bindings() {
        if lacks.len() >= MAX_LACKS {
            break;
        }
        let bind = binding.bind_request();
        if precedes_role(release, header, binding) && !with_roles.allows(user, &bind) {
            lacks.extend(lack(
                header,
                Purpose::EarlyBinding,
                PolicyRule::allowing(&bind),
                namespace_of(&bind),
            ));
        } else {
            lacks.extend(lacks_for(
                header,
                with_roles.binding_escalation(user, binding),
                &bind,
            ));
        }
    }
    lacks.truncate(MAX_LACKS);
    lacks
}

/// `exemption` is the `escalate` or `bind` that would skip the check.
fn lacks_for(header: &Object, refusal: Option<Escalation>, exemption: &Request<'_>) -> Vec<Lack> {
    let exempted = |purpose| {
        lack(
            header,
            purpose,
            PolicyRule::allowing(exemption),
            namespace_of(exemption),
        )
    };
    match refusal {
        None => Vec::new(),
        Some(Escalation::Aggregation) => Vec::from_iter(exempted(Purpose::Aggregation)),
        Some(Escalation::MissingRole) => Vec::from_iter(exempted(Purpose::UnknownRole)),
        Some(Escalation::Unheld(rules)) => {
            let granted = |rule: PolicyRule| {
                // A RoleBinding's writer must hold its role's URLs too, and those have no namespace.
                let namespace =
                    namespace_of(exemption).filter(|_| rule.non_resource_urls.is_empty());
                lack(header, Purpose::Grant, rule, namespace)
            };
            rules.into_iter().filter_map(granted).collect()
        }
    }
}

/// `None` for a hook that none of the three commands runs.
fn lack(
    header: &Object,
    purpose: Purpose,
    rule: PolicyRule,
    namespace: Option<String>,
) -> Option<Lack> {
    let first_run = || header.occasions().map(|(_, command)| command).min();
    let command = if header.is_hook() {
        first_run()?
    } else {
        Command::Install
    };
    Some(Lack {
        rule,
        namespace,
        purpose,
        command,
        object: header.label(),
        origin: header.origin.clone(),
    })
}

/// Whether helm creates this binding at a moment when the chart's role for it does not exist.
fn precedes_role(release: &Release<'_>, header: &Object, binding: &Binding) -> bool {
    if !header.is_hook() || release.cluster.role_of(binding).is_some() {
        return false;
    }
    let is_late = |role: &Object| {
        header.occasions().any(|(event, _)| match role.is_hook() {
            // Hooks run by weight, then by name; only a tie leaves roles before bindings.
            true => {
                role.hooks.iter().any(|own| own == event)
                    && (role.hook_weight, &role.name) > (header.hook_weight, &header.name)
            }
            false => !role.from_crds && matches!(event, "pre-install" | "post-delete"),
        })
    };
    let named = release
        .roles()
        .filter(|(_, role)| binding.role_key() == Some((role.namespace(), role.name())));
    named
        .map(|(role, _)| is_late(role))
        .reduce(|a, b| a && b)
        .unwrap_or(false)
}
