//! Answers, from the package's roles, the questions that the Go source leaves open.

use std::collections::{HashMap, HashSet};

use super::plurals;
use super::resource_names::{ResourceNames, is_custom_group};
use crate::checker::needs::go::{Analysis, OpenNeeds, call_without_group};
use crate::checker::needs::{
    CallSites, CauseKind, Doubt, GroupsByPackage, Need, OpenGroup, OpenNeed, OpenResource,
};
use crate::checker::package::Manifests;
use crate::checker::rbac::{BoundRule, Permission, User};

/// A call that would be refused for more kinds than this at once is probably not given them all.
const MAX_REFUSED_KINDS: usize = 5;

/// Turns each open need into a need, or reports its call as unchecked.
pub fn resolve_open_needs(analysis: &mut Analysis, manifests: &Manifests) {
    let programs = std::mem::take(&mut analysis.open);
    if programs.iter().all(|program| program.needs.is_empty()) {
        return;
    }
    let policy = manifests.policy();
    let names = ResourceNames::of(manifests);
    for program in programs {
        let held = policy.rules_for(&User::from(&program.coverage.account));
        let judge = Judge {
            groups_by_package: known_groups(&program, &names),
            names: &names,
            held: &held,
        };
        resolve_program(analysis, program, &judge);
    }
    analysis.unchecked.sort();
    analysis.unchecked.dedup();
}

/// The groups that the source shows for each Go package, and those that the roles show.
fn known_groups(program: &OpenNeeds, names: &ResourceNames<'_>) -> GroupsByPackage {
    let mut known = program.groups_by_package.clone();
    for OpenNeed { resource, .. } in &program.needs {
        if let OpenGroup::Unknown { package, .. } = &resource.group
            && let Some(group) = names.group(resource)
            && !package.is_empty()
        {
            known
                .entry(package.clone())
                .or_default()
                .insert(group.into());
        }
    }
    known
}

fn resolve_program(analysis: &mut Analysis, program: OpenNeeds, judge: &Judge<'_>) {
    let OpenNeeds {
        coverage,
        needs,
        mut calls,
        ..
    } = program;
    let unresolved_before = calls.unresolved.len();
    let mut resolved = Vec::new();
    let mut guessed = HashSet::new();
    let mut renamed = HashSet::new();
    for open in needs {
        let Some(need) = judge.resolve(&open) else {
            report_unresolved(analysis, &mut calls, &open.need);
            continue;
        };
        calls.resolved.insert(need.location.clone());
        if need.permission != open.need.permission {
            renamed.insert(need.permission.clone());
        }
        if open.resource.is_plural_guessed {
            guessed.insert(need.permission.clone());
        }
        resolved.push(need);
    }
    let mut own_needs: Vec<&Need> = analysis.needs.iter().chain(&resolved).collect();
    own_needs.retain(|need| need.account == coverage.account);
    let mut doubts = HashMap::new();
    for permission in guessed {
        if let Some(doubt) = plurals::doubt_about(&permission, judge.held, &own_needs) {
            doubts.insert(permission, doubt);
        }
    }
    for need in &mut resolved {
        if let Some(&doubt) = doubts.get(&need.permission) {
            need.doubts.insert(doubt);
        }
    }
    // A marker counts only where the code does not show the same permission.
    analysis.needs.retain(|need| {
        need.cause.kind() != CauseKind::Marker
            || need.account != coverage.account
            || !renamed.contains(&need.permission)
    });
    analysis.needs.extend(resolved);
    if let Some(own) = analysis.coverage.iter_mut().find(|own| **own == coverage) {
        own.resolved = calls.understood();
        own.unresolved += calls.unresolved.len() - unresolved_before;
    }
}

/// Whether a call was taken for a request only because an argument looked like a Kubernetes object.
fn is_guessed_request(need: &Need) -> bool {
    need.doubts.contains(Doubt::UnknownReceiver) || need.cause.kind() == CauseKind::Library
}

fn report_unresolved(analysis: &mut Analysis, calls: &mut CallSites, need: &Need) {
    if !is_guessed_request(need) && calls.unresolved.insert(need.location.clone()) {
        analysis.unchecked.push(call_without_group(
            &need.location,
            &need.permission.resource,
        ));
    }
}

/// What the package says about one account's open needs.
struct Judge<'a> {
    names: &'a ResourceNames<'a>,
    groups_by_package: GroupsByPackage,
    /// The account's rules, in any namespace.
    held: &'a [BoundRule<'a>],
}

impl Judge<'_> {
    /// Returns `None` if the need's group stays unknown.
    fn resolve(&self, open: &OpenNeed) -> Option<Need> {
        let mut need = open.need.clone();
        let (resource, like) = (&open.resource, &open.need.permission);
        if let Some(permission) = self.names.permission(resource, like) {
            need.permission = permission;
        } else if is_guessed_request(&need) {
            return None;
        } else {
            need.permission =
                self.names
                    .guess_permission(resource, like, &self.groups_by_package)?;
            if self.wildcard_may_grant(&need.permission) {
                return None;
            }
            need.doubts.insert(Doubt::GuessedGroup);
        }
        if let Some(direct_verb) = &open.direct_read_verb {
            let may = |verb: &str| {
                self.is_granted(&Permission {
                    verb: verb.into(),
                    ..need.permission.clone()
                })
            };
            if may(direct_verb) || (may("list") && may("watch")) {
                need.doubts.insert(Doubt::OtherReadGranted);
            }
        }
        if let Some(resources) = &open.resources_at_call
            && self.refuses_too_many(resources, &need.permission)
        {
            need.doubts.insert(Doubt::TooManyKinds);
        }
        Some(need)
    }

    fn refuses_too_many(&self, resources: &[OpenResource], like: &Permission) -> bool {
        if resources.len() <= MAX_REFUSED_KINDS {
            return false;
        }
        let permissions = resources
            .iter()
            .filter_map(|resource| self.names.permission(resource, like));
        let mut refused = permissions.filter(|permission| !self.is_granted(permission));
        refused.nth(MAX_REFUSED_KINDS).is_some()
    }

    /// If the guessed group is wrong, a rule with `resources: ["*"]` for another group may grant it.
    fn wildcard_may_grant(&self, guessed: &Permission) -> bool {
        let is_custom_wildcard = |bound: &BoundRule<'_>| {
            let rule = bound.rule;
            rule.resources.iter().any(|resource| resource == "*")
                && rule.api_groups.iter().any(|group| is_custom_group(group))
        };
        !self.is_granted(guessed) && self.held.iter().any(is_custom_wildcard)
    }

    fn is_granted(&self, permission: &Permission) -> bool {
        self.held
            .iter()
            .any(|bound| bound.rule.allows_for_some_name(permission))
    }
}
