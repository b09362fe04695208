//! Answers, from the package's roles, the questions that the Go source leaves open.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::plurals;
use crate::checker::needs::go::{Analysis, OpenNeeds, call_without_group};
use crate::checker::needs::{CallSites, CauseKind, Doubt, Need, OpenGroup, OpenNeed, OpenResource};
use crate::checker::package::Manifests;
use crate::checker::rbac::{BoundRule, Permission, Resources, User};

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
        resolve_program(
            analysis,
            program,
            &Judge {
                names: &names,
                held: &held,
            },
        );
    }
    analysis.unchecked.sort();
    analysis.unchecked.dedup();
}

fn resolve_program(analysis: &mut Analysis, program: OpenNeeds, judge: &Judge<'_>) {
    let OpenNeeds {
        coverage,
        needs,
        mut calls,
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
    guessed.retain(|permission| {
        plurals::may_be_granted_under_another_name(permission, judge.held, &own_needs)
    });
    for need in &mut resolved {
        if guessed.contains(&need.permission) {
            need.doubts.insert(Doubt::GuessedPlural);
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

fn report_unresolved(analysis: &mut Analysis, calls: &mut CallSites, need: &Need) {
    // These were taken for requests only because an argument looked like a Kubernetes object.
    let is_guess =
        need.doubts.contains(Doubt::UnknownReceiver) || need.cause.kind() == CauseKind::Library;
    if !is_guess && calls.unresolved.insert(need.location.clone()) {
        analysis.unchecked.push(call_without_group(
            &need.location,
            &need.permission.resource,
        ));
    }
}

/// What the package says about one account's open needs.
struct Judge<'a> {
    names: &'a ResourceNames<'a>,
    /// The account's rules, in any namespace.
    held: &'a [BoundRule<'a>],
}

impl Judge<'_> {
    /// Returns `None` if the need's group stays unknown.
    fn resolve(&self, open: &OpenNeed) -> Option<Need> {
        let mut need = open.need.clone();
        need.permission = self
            .names
            .permission(&open.resource, &open.need.permission)?;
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

    fn is_granted(&self, permission: &Permission) -> bool {
        self.held
            .iter()
            .any(|bound| bound.rule.allows_for_some_name(permission))
    }
}

/// For each plural in the package's roles and CRDs, the groups that it appears with.
struct ResourceNames<'a>(BTreeMap<&'a str, BTreeSet<&'a str>>);

impl<'a> ResourceNames<'a> {
    fn of(manifests: &'a Manifests) -> Self {
        let mut names: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for rule in manifests.roles.iter().flat_map(|role| &role.rules) {
            for resource in &rule.resources {
                let groups = rule.api_groups.iter().map(String::as_str);
                names.entry(resource).or_default().extend(groups);
            }
        }
        for crd in &manifests.crds {
            names.entry(&crd.plural).or_default().insert(&crd.group);
        }
        Self(names)
    }

    /// The permission on `resource` with the verb and subresource of `like`.
    fn permission(&self, resource: &OpenResource, like: &Permission) -> Option<Permission> {
        let plural = self.plural(resource);
        let group = match &resource.group {
            OpenGroup::Known(group) => group.as_str(),
            OpenGroup::Unknown { prefix } => self.group(plural, prefix)?,
        };
        let full_name = match like.resource.split_once('/') {
            Some((_, subresource)) => format!("{plural}/{subresource}"),
            None => plural.to_owned(),
        };
        Some(Permission::new(&like.verb, group, full_name))
    }

    fn plural<'r>(&'r self, resource: &'r OpenResource) -> &'r str {
        if self.0.contains_key(resource.plural.as_str()) {
            return &resource.plural;
        }
        if let Some(other) = &resource.other_plural
            && self.0.contains_key(other.as_str())
        {
            return other;
        }
        // A Go name cannot show the hyphens of `network-attachment-definitions`.
        if resource.is_plural_guessed {
            for named in self.0.keys() {
                if named.contains('-') && named.replace('-', "") == resource.plural {
                    return named;
                }
            }
        }
        &resource.plural
    }

    /// The one custom group that has `plural` and fits `prefix`, or else the one that has it at all.
    fn group(&self, plural: &str, prefix: &str) -> Option<&'a str> {
        let mut groups: Vec<&str> = self.0.get(plural)?.iter().copied().collect();
        groups.retain(|group| is_custom_group(group));
        if groups.len() > 1 {
            groups.retain(|group| OpenGroup::fits_prefix(group, prefix));
        }
        match groups[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

fn is_custom_group(group: &str) -> bool {
    group.contains('.')
        && Resources::builtin()
            .iter()
            .all(|resource| resource.group != group)
}
