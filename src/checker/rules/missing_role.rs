//! A binding names a role that does not exist. The API server accepts it, and it grants nothing.

use super::context::Context;
use super::finding::{About, Finding};
use super::fix::Fix;
use super::rule::Definition;
use super::wording::MAX_SUGGESTION_CANDIDATES;
use super::{Rule, hook_order};
use crate::checker::confidence::{self, Severity};
use crate::checker::grants::Holder;
use crate::checker::rbac::yaml::scalar;
use crate::checker::rbac::{Binding, Role};
use crate::checker::source::Location;
use crate::toml_file::closest;

pub const RULE: Definition = Definition {
    name: "missing-role",
    summary: "A binding names a role that does not exist",
    severity: Severity::Error,
    check,
    access_title: None,
};

const USER_FACING_ROLES: [&str; 4] = ["admin", "cluster-admin", "edit", "view"];

fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = hook_order::late_roles(context);
    for binding in &context.manifests.bindings {
        if let Some(header) = context.grants.binding_header(binding)
            && context.grants.policy.role_of(binding).is_none()
        {
            findings.push(finding(context, binding, &header.origin));
        }
    }
    findings
}

fn finding(context: &Context<'_>, binding: &Binding, origin: &Location) -> Finding {
    let about = About::Object {
        name: binding.name().to_owned(),
        holder: binding.accounts().next().map(Holder::Account),
    };
    let title = format!(
        "{binding} grants nothing, because there is no {} `{}`",
        binding.role_ref.kind, binding.role_ref.name
    );
    let mut finding = Finding::new(Rule::MissingRole, about, title);
    finding.add_detail("If the cluster has that role already, pass its manifest with `--cluster`.");
    finding.evidence.push(origin.clone());

    if let Some(role) = similar_role(context, &binding.role_ref.name) {
        finding.add_detail(format!("Did you mean {role}?"));
        let can_be_bound = role.namespace().is_none() || role.namespace() == binding.namespace();
        if can_be_bound {
            finding.fix = Some(Fix::advice(format!(
                "# {origin}: in this binding's roleRef, write\nkind: {:?}\nname: {}\n",
                role.kind,
                scalar(role.name())
            )));
        }
    } else if let Some(caveat) = confidence::doubt_missing_role(binding, context.input.rendered) {
        finding.add_caveat(&caveat);
    }
    finding
}

fn similar_role<'a>(context: &'a Context<'_>, name: &str) -> Option<&'a Role> {
    let own_roles = context
        .manifests
        .roles
        .iter()
        .take(MAX_SUGGESTION_CANDIDATES);
    let similar = closest(name, own_roles.map(Role::name).chain(USER_FACING_ROLES))?;
    context
        .grants
        .policy
        .roles()
        .find(|role| role.name() == similar)
}
