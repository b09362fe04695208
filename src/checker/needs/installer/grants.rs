//! What escalation prevention requires of whoever creates the chart's roles and bindings.

use super::{
    Command, HelmObject, Installer, MAX_MISSING, MissingPermission, Purpose, Release, namespace_of,
};
use crate::checker::package::Object;
use crate::checker::rbac::{Binding, Escalation, PolicyRule, Request, RoleKind, RoleWrite, User};

/// The permissions that `user` must gain before the API server lets it create them.
pub fn missing(
    release: &Release<'_>,
    installer: &Installer<'_>,
    user: &User,
) -> Vec<MissingPermission> {
    // Helm creates ClusterRoles first. If they aggregate into one of the installer's own roles, the
    // installer holds their rules from then on.
    let with_roles = release
        .cluster
        .with(release.manifests.roles.iter().cloned(), []);
    let write = if installer.uses_server_side_apply() {
        RoleWrite::ByName
    } else {
        RoleWrite::Post
    };

    let mut missing = Vec::new();
    for (object, role) in release.roles() {
        let policy = if role.kind == RoleKind::ClusterRole {
            release.cluster
        } else {
            &with_roles
        };
        if let Some(refusal) = policy.role_escalation(user, role, write) {
            missing.extend(to_overcome(object, refusal, &role.escalate_request(write)));
        }
    }
    for (object, binding) in release.bindings() {
        if missing.len() >= MAX_MISSING {
            break;
        }
        let bind = binding.bind_request();
        if is_created_before_its_role(release, object, binding) && !with_roles.allows(user, &bind) {
            let rule = PolicyRule::allowing(&bind);
            missing.extend(missing_permission(
                object,
                Purpose::EarlyBinding,
                rule,
                namespace_of(&bind),
            ));
        } else if let Some(refusal) = with_roles.binding_escalation(user, binding) {
            missing.extend(to_overcome(object, refusal, &bind));
        }
    }
    missing.truncate(MAX_MISSING);
    missing
}

/// The permissions that would overcome a refusal. `exemption` is the `escalate` or `bind` request
/// that skips the check.
fn to_overcome(
    object: &Object,
    refusal: Escalation,
    exemption: &Request<'_>,
) -> Vec<MissingPermission> {
    let exempted = |purpose: Purpose| {
        let rule = PolicyRule::allowing(exemption);
        Vec::from_iter(missing_permission(
            object,
            purpose,
            rule,
            namespace_of(exemption),
        ))
    };
    match refusal {
        Escalation::Aggregation => exempted(Purpose::Aggregation),
        Escalation::MissingRole => exempted(Purpose::UnknownRole),
        Escalation::NotHeld(rules) => {
            let mut missing = Vec::new();
            for rule in rules {
                // The writer of a RoleBinding must hold its role's URLs too, which have no namespace.
                let namespace = if rule.non_resource_urls.is_empty() {
                    namespace_of(exemption)
                } else {
                    None
                };
                missing.extend(missing_permission(object, Purpose::Grant, rule, namespace));
            }
            missing
        }
    }
}

/// Returns `None` for a hook that no install, upgrade or uninstall runs.
fn missing_permission(
    object: &Object,
    purpose: Purpose,
    rule: PolicyRule,
    namespace: Option<String>,
) -> Option<MissingPermission> {
    let command = if object.is_hook() {
        object.hook_runs().map(|run| run.command).min()?
    } else {
        Command::Install
    };
    Some(MissingPermission {
        rule,
        namespace,
        purpose,
        command,
        object: object.label(),
        origin: object.origin.clone(),
    })
}

/// Whether helm creates this binding at a moment when the chart's role for it does not exist.
fn is_created_before_its_role(release: &Release<'_>, object: &Object, binding: &Binding) -> bool {
    if !object.is_hook() || release.cluster.role_of(binding).is_some() {
        return false;
    }
    let mut has_role = false;
    for (role_object, role) in release.roles() {
        if binding.role_key() != Some((role.namespace(), role.name())) {
            continue;
        }
        if !object
            .hook_runs()
            .any(|run| is_absent_during(run.event, role_object, object))
        {
            return false;
        }
        has_role = true;
    }
    has_role
}

/// Whether `role` does not exist when helm creates `hook` for this event.
fn is_absent_during(event: &str, role: &Object, hook: &Object) -> bool {
    if !role.is_hook() {
        return !role.from_crds && matches!(event, "pre-install" | "post-delete");
    }
    // Hooks run in order of weight and then of name. Only on a tie do roles go before bindings.
    let runs_later = (role.hook_weight, &role.name) > (hook.hook_weight, &hook.name);
    runs_later && role.hooks.iter().any(|own| own == event)
}
