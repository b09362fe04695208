//! Confirms the programs that were matched to an account by a name alone.
//!
//! A chart often has other projects' images too, and their accounts have roles for other code.
//! So such a match counts only if the account's grants largely fit what the program needs.

use std::collections::BTreeSet;

use super::doubts::Certainty;
use crate::checker::grants::{Grants, parent_resource};
use crate::checker::needs::go::Analysis;
use crate::checker::needs::{CauseKind, Doubt, Need};
use crate::checker::rbac::{Account, BoundRule, Permission, Policy};
use crate::checker::unchecked::{Unchecked, UncheckedKind};
use crate::checker::workload::Confirmation;

/// Nearly every controller has these, so they do not tell one from another.
const COMMON_RESOURCES: &[&str] = &["events", "leases", "tokenreviews", "subjectaccessreviews"];

/// An account that may not run the programs that were matched to it.
#[derive(Debug)]
pub struct Unconfirmed {
    pub account: Account,
    /// The directories of the `main` packages.
    pub packages: BTreeSet<String>,
    /// The permissions that the account needs whether or not it runs them.
    needed_anyway: BTreeSet<Permission>,
}

impl Unconfirmed {
    pub fn doubts(&self, permission: &Permission) -> bool {
        !self.needed_anyway.contains(permission)
    }

    pub fn unchecked(&self) -> Unchecked {
        let account = &self.account;
        let packages = self.packages.iter();
        let flags: Vec<_> = packages
            .map(|package| format!("--runs {account}={package}"))
            .collect();
        let why = format!(
            "only a name suggests which program it runs, and its roles do not fit that program, so \
             its findings are only notes; if the guess is right, confirm it with `{}`",
            flags.join(" ")
        );
        let what = format!("what `{account}` needs");
        Unchecked::new(UncheckedKind::Account, what, why)
    }
}

/// Confirms the programs whose needs fit their account's grants, and returns the rest.
///
/// It takes [`Doubt::UnconfirmedProgram`] off every need. The base may still confirm a program or
/// a need, so the doubt is put on the findings once the base is known.
pub fn confirm_programs(
    analysis: &mut Analysis,
    declared: &[Need],
    grants: &Grants<'_>,
) -> Vec<Unconfirmed> {
    let mut accounts = BTreeSet::new();
    for program in &analysis.coverage {
        if program.confirmed_by.is_none() {
            accounts.insert(program.account.clone());
        }
    }

    let mut unconfirmed = Vec::new();
    for account in accounts {
        let mut guessed = Vec::new();
        let mut needed_anyway = BTreeSet::new();
        for need in declared.iter().filter(|need| need.account == account) {
            needed_anyway.insert(need.permission.clone());
        }
        for need in &mut analysis.needs {
            if need.account != account {
                continue;
            }
            if need.doubts.contains(Doubt::UnconfirmedProgram) {
                need.doubts.remove(Doubt::UnconfirmedProgram);
                guessed.push(&*need);
            } else if need.certainty() == Certainty::Certain {
                needed_anyway.insert(need.permission.clone());
            }
        }
        let mut rules = grants.rules_of(&account);
        rules.retain(|bound| !Policy::is_builtin_binding(bound.binding));
        let is_confirmed = fits(&guessed, &rules);

        let mut packages = BTreeSet::new();
        for program in &mut analysis.coverage {
            if program.account != account || program.confirmed_by.is_some() {
                continue;
            }
            if is_confirmed {
                program.confirmed_by = Some(Confirmation::Grants);
            } else {
                packages.insert(program.package.clone());
            }
        }
        if !is_confirmed {
            unconfirmed.push(Unconfirmed {
                account,
                packages,
                needed_anyway,
            });
        }
    }
    unconfirmed
}

/// The rules fit if they grant three quarters of what is needed, or if they grant half of it and
/// are for little else.
fn fits(needs: &[&Need], rules: &[BoundRule<'_>]) -> bool {
    let needed = telling_permissions(needs);
    if needed.is_empty() {
        return is_mostly_used(rules, needs);
    }
    let is_granted = |permission: &Permission| {
        let mut rules = rules.iter();
        rules.any(|bound| bound.rule.allows_for_some_name(permission))
    };
    // Another operator's role may share every built-in resource, but not the custom ones.
    let mut custom = needed.clone();
    custom.retain(|permission| permission.has_third_party_group());
    if !custom.is_empty() && !custom.into_iter().any(is_granted) && !is_mostly_used(rules, needs) {
        return false;
    }
    let granted = needed
        .iter()
        .filter(|permission| is_granted(permission))
        .count();
    if 4 * granted >= 3 * needed.len() {
        return true;
    }
    2 * granted >= needed.len() && is_mostly_used(rules, needs)
}

/// The permissions that the program is expected to use, without the common ones unless it has no others.
fn telling_permissions<'a>(needs: &[&'a Need]) -> BTreeSet<&'a Permission> {
    let mut expected = BTreeSet::new();
    for need in needs {
        // A working chart may lack all of these.
        let is_optional = matches!(
            need.cause.kind(),
            CauseKind::OwnerReference | CauseKind::Escalation
        );
        if need.certainty() > Certainty::Possible && !is_optional {
            expected.insert(&need.permission);
        }
    }
    let mut telling = expected.clone();
    telling.retain(|permission| !COMMON_RESOURCES.contains(&permission.resource.as_str()));
    if telling.is_empty() {
        expected
    } else {
        telling
    }
}

/// Whether the program may use three quarters of the resources in the rules.
fn is_mostly_used(rules: &[BoundRule<'_>], needs: &[&Need]) -> bool {
    let mut granted = BTreeSet::new();
    for resource in rules.iter().flat_map(|bound| &bound.rule.resources) {
        if !COMMON_RESOURCES.contains(&resource.as_str()) {
            granted.insert(parent_resource(resource));
        }
    }
    let needed: BTreeSet<_> = needs
        .iter()
        .map(|need| parent_resource(&need.permission.resource))
        .collect();
    4 * granted.intersection(&needed).count() >= 3 * granted.len()
}
