//! Keeps what is unknown about an install from giving a finding: a placeholder may stand for any
//! text, and a cluster file that was not read may hold any role, binding or account.

use super::load::Objects;
use crate::checker::grants::{Access, Grants, Holder};
use crate::checker::needs::{Doubt, Need, Scope};
use crate::checker::package::placeholder::{self, may_be_equal};
use crate::checker::package::{AssumptionKind, Manifests};
use crate::checker::rbac::{Account, Binding, PolicyRule, Role};
use crate::checker::rules::{About, Finding, Inspection, Rule};
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// A namespace or a name that comes from a placeholder is not known.
pub fn forget_placeholders(needs: &mut [Need]) {
    for need in needs {
        if matches!(&need.scope, Scope::Namespace(namespace) if placeholder::is_in(namespace)) {
            need.scope = Scope::Unknown;
        }
        need.name.take_if(|name| placeholder::is_in(name));
    }
}

/// Lists the findings that real values might not give as unchecked instead.
pub fn set_aside_placeholder_findings(inspection: &mut Inspection, objects: &Objects, chart: &str) {
    let mut assumptions = objects.rendered.assumptions.iter();
    if !assumptions.any(|assumption| assumption.kind == AssumptionKind::Placeholder) {
        return;
    }
    let grants = Grants::new(&objects.rendered.manifests, &objects.cluster);
    let count = inspection.findings.len();
    let findings = &mut inspection.findings;
    findings.retain(|finding| !depends_on_placeholder(finding, &grants));
    if findings.len() < count {
        inspection.unchecked.push(Unchecked::new(
            UncheckedKind::Placeholder,
            format!("the RBAC in `{chart}` that depends on a placeholder"),
            format!(
                "give the real values with {}",
                AssumptionKind::Placeholder.options()
            ),
        ));
    }
}

fn depends_on_placeholder(finding: &Finding, grants: &Grants<'_>) -> bool {
    let about = &finding.about;
    let parts = [about.verb(), about.group(), about.resource()];
    if parts.into_iter().flatten().any(placeholder::is_in) {
        return true;
    }
    match about {
        About::Access(_) if matches!(finding.rule, Rule::Prohibited | Rule::UnusedGrant) => false,
        About::Access(access) => may_be_granted(access, grants),
        About::Object { name, .. } if finding.rule == Rule::MissingRole => {
            let mut bindings = grants.manifests.bindings.iter();
            bindings.any(|binding| binding.name() == name && role_is_unknown(binding, grants))
        }
        About::Object {
            holder: Some(Holder::Account(account)),
            ..
        } => may_exist(account, grants.manifests),
        About::PolicyRule {
            role: Some(name), ..
        } => {
            let roles = grants.manifests.roles.iter();
            let mut rules = roles
                .filter(|role| role.name() == name)
                .flat_map(|role| &role.rules);
            rules.any(|rule| {
                rule.api_groups
                    .iter()
                    .any(|group| placeholder::is_in(group))
            })
        }
        _ => false,
    }
}

fn has_placeholder(account: &Account) -> bool {
    placeholder::is_in(&account.namespace) || placeholder::is_in(&account.name)
}

fn may_be_same(a: &Account, b: &Account) -> bool {
    may_be_equal(&a.namespace, &b.namespace) && may_be_equal(&a.name, &b.name)
}

/// The user may name an account that exists, or give the chart's own account this name.
fn may_exist(account: &Account, manifests: &Manifests) -> bool {
    let mut created = manifests.accounts.iter();
    has_placeholder(account)
        || created.any(|created| has_placeholder(created) && may_be_same(created, account))
}

/// Whether real values could make the binding refer to a role that it does not find now.
fn role_is_unknown(binding: &Binding, grants: &Grants<'_>) -> bool {
    if grants.policy.role_of(binding).is_some() {
        return false;
    }
    let Some((namespace, name)) = binding.role_key() else {
        return false;
    };
    let may_be_its_role = |role: &Role| {
        may_be_equal(role.name(), name)
            && role.namespace().is_some() == namespace.is_some()
            && may_be_equal(role.namespace().unwrap_or(""), namespace.unwrap_or(""))
    };
    placeholder::is_in(name) || grants.manifests.roles.iter().any(may_be_its_role)
}

/// Whether real values could give the holder an access that it lacks with the placeholders.
fn may_be_granted(access: &Access, grants: &Grants<'_>) -> bool {
    let Holder::Account(account) = &access.holder else {
        return access.namespace().is_some_and(placeholder::is_in);
    };
    // The user brings the account, and so its roles too.
    let is_users_own = has_placeholder(account) && !grants.manifests.accounts.contains(account);
    if is_users_own && grants.bindings_of(account).is_empty() {
        return true;
    }
    for binding in grants.policy.bindings() {
        let is_in_scope = match (&access.scope, binding.namespace()) {
            (Scope::Namespace(needed), Some(bound)) => may_be_equal(needed, bound),
            (scope, bound) => scope.is_within(bound),
        };
        if !is_in_scope
            || !binding
                .accounts()
                .any(|subject| may_be_same(&subject, account))
        {
            continue;
        }
        if role_is_unknown(binding, grants) {
            return true;
        }
        let applies_now = access.scope.is_within(binding.namespace())
            && binding.accounts().any(|subject| subject == *account);
        for bound in grants.policy.rules_of(binding) {
            if may_allow(bound.rule, access) && (!applies_now || is_unknown(bound.rule)) {
                return true;
            }
        }
    }
    false
}

fn is_unknown(rule: &PolicyRule) -> bool {
    let lists = [
        &rule.verbs,
        &rule.api_groups,
        &rule.resources,
        &rule.resource_names,
    ];
    lists
        .into_iter()
        .flatten()
        .any(|item| placeholder::is_in(item))
}

fn may_allow(rule: &PolicyRule, access: &Access) -> bool {
    let may_have = |items: &[String], wanted: &str| {
        items
            .iter()
            .any(|item| item == "*" || may_be_equal(item, wanted))
    };
    let names = &rule.resource_names;
    let action = &access.action;
    may_have(&rule.verbs, action.verb())
        && may_have(&rule.api_groups, action.group().unwrap_or(""))
        && may_have(&rule.resources, action.resource())
        && (names.is_empty()
            || access
                .name
                .as_ref()
                .is_none_or(|name| may_have(names, name)))
}

/// Lowers the findings that an unread cluster file could well explain.
pub fn doubt_for_unread_cluster(inspection: &mut Inspection, objects: &Objects) {
    let Some(unread) = objects.unread_cluster() else {
        return;
    };
    let grants = Grants::new(&objects.rendered.manifests, &objects.cluster);
    for finding in &mut inspection.findings {
        let may_be_explained = match (&finding.about, finding.about.holder()) {
            (About::Object { .. }, _) => true,
            _ if matches!(finding.rule, Rule::Prohibited | Rule::UnusedGrant) => false,
            (_, Some(Holder::Account(account))) => relies_on_cluster(account, &grants),
            (_, holder) => holder.is_some(),
        };
        if may_be_explained {
            finding.add_doubts(Doubt::UnseenGrants);
            finding.add_detail(format!("It may be in {}, which was not read.", unread.what));
        }
    }
}

/// A cluster rarely adds to an account whose roles are all in the package itself.
fn relies_on_cluster(account: &Account, grants: &Grants<'_>) -> bool {
    let bindings = grants.bindings_of(account);
    bindings.is_empty()
        || bindings
            .iter()
            .any(|binding| grants.policy.role_of(binding).is_none())
}
