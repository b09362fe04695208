//! A rule, or a part of one, matches no request, as with `secret` for `secrets`. The API server
//! accepts such a rule without a warning.

use std::collections::HashMap;

use super::Rule;
use super::context::Context;
use super::finding::{About, Finding};
use super::fix::Fix;
use super::rule::Definition;
use super::typos::{self, Typo};
use crate::checker::confidence::Severity;
use crate::checker::grants::meets_if_bound;
use crate::checker::needs::Doubt;
use crate::checker::needs::declared::Declaration;
use crate::checker::rbac::{Account, PolicyRule, Role};

pub const RULE: Definition = Definition {
    name: "dead-rule",
    summary: "A rule, or a part of one, matches no request",
    severity: Severity::Warning,
    check,
    access_title: None,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for need in context.input.declared_needs {
        findings.extend(in_settings(context, "a `[[need]]`", need));
    }
    for prohibition in context.input.prohibitions {
        findings.extend(in_settings(context, "a `[[never]]`", prohibition));
    }

    let mut holders_by_role: HashMap<_, Vec<Account>> = HashMap::new();
    for binding in &context.manifests.bindings {
        if let Some(role) = binding.role_key() {
            holders_by_role
                .entry(role)
                .or_default()
                .extend(binding.accounts());
        }
    }
    for role in &context.manifests.roles {
        let holders = holders_by_role.get(&(role.namespace(), role.name()));
        findings.extend(in_role(context, role, holders.map_or(&[], Vec::as_slice)));
    }
    findings
}

/// With a typo, a prohibition holds whatever the chart grants, and a need asks for a useless rule.
fn in_settings(context: &Context<'_>, table: &str, declaration: &Declaration) -> Vec<Finding> {
    let rule = PolicyRule {
        api_groups: vec![declaration.group.clone()],
        resources: declaration.resources.clone(),
        verbs: declaration.verbs.clone(),
        ..PolicyRule::default()
    };
    let origin = match &declaration.origin {
        Some(origin) => origin.clone(),
        None => context.input.settings_location(),
    };
    let mut findings = Vec::new();
    for typo in typos::find(&rule, &context.resources) {
        let mut finding = finding(table, None, &rule, &typo);
        if typo.meant.is_none() {
            finding.add_doubts(Doubt::NoCorrection);
        }
        finding.evidence.push(origin.clone());
        findings.push(finding);
    }
    findings
}

/// `holders` are the accounts that the package binds to the role.
fn in_role(context: &Context<'_>, role: &Role, holders: &[Account]) -> Vec<Finding> {
    let Some(header) = context.grants.role_header(role) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    for (index, rule) in role.rules.iter().enumerate() {
        for typo in typos::find(rule, &context.resources) {
            let origin = header.item_origin(index);
            let mut finding = finding(&role.to_string(), Some(role), rule, &typo);
            match &typo.meant {
                // The API server refuses the whole role, whatever was meant.
                _ if typos::is_incomplete(rule) => {}
                Some(meant) if is_missed(context, role, holders, meant) => {}
                Some(_) => finding.add_doubts(Doubt::NotMissed),
                None => finding.add_doubts(Doubt::NoCorrection),
            }
            if let Some(meant) = &typo.meant {
                let text = format!("# {origin}: what was probably meant\n{}", meant.to_yaml());
                finding.fix = Some(Fix::advice(text).granting(meant));
            }
            finding.evidence.push(origin);
            findings.push(finding);
        }
    }
    findings
}

fn finding(place: &str, role: Option<&Role>, rule: &PolicyRule, typo: &Typo) -> Finding {
    let about = About::PolicyRule {
        role: role.map(|role| role.name().to_owned()),
        verb: typo.verb.clone(),
        group: rule.api_groups.first().cloned(),
        resource: typo.resource.as_ref().or(rule.resources.first()).cloned(),
    };
    let mut finding = Finding::new(
        Rule::DeadRule,
        about,
        format!("In {place}, {}", typo.problem),
    );
    finding.add_detail(&typo.hint);
    finding
}

/// Whether anyone may miss the rule that was meant. Nobody does if other rules make up for it, or
/// if the code was analysed and does not need it.
fn is_missed(context: &Context<'_>, role: &Role, holders: &[Account], meant: &PolicyRule) -> bool {
    let own_rules: Vec<_> = role.rules.iter().collect();
    if is_covered(meant, &own_rules) {
        return false;
    }
    holders.is_empty()
        || holders
            .iter()
            .any(|account| is_missed_by(context, account, meant))
}

fn is_missed_by(context: &Context<'_>, account: &Account, meant: &PolicyRule) -> bool {
    let bound_rules = context.grants.rules_of(account);
    let held: Vec<_> = bound_rules.iter().map(|bound| bound.rule).collect();
    if is_covered(meant, &held) {
        return false;
    }
    if !context.has_source(account) {
        return true;
    }
    context.needs_of(account).into_iter().any(|need| {
        meets_if_bound(meant, need) && !held.iter().any(|rule| meets_if_bound(rule, need))
    })
}

fn is_covered(wanted: &PolicyRule, rules: &[&PolicyRule]) -> bool {
    wanted
        .combinations()
        .all(|combination| rules.iter().any(|rule| rule.covers(&combination)))
}
