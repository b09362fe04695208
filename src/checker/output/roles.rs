//! Each account's needs, as the smallest roles that meet them.

use std::collections::{BTreeMap, BTreeSet};

use super::needs::{NeedKey, group_needs, limits};
use super::wording::printable;
use crate::checker::grants::is_nameless;
use crate::checker::needs::Need;
use crate::checker::rbac::yaml::{role_and_binding, scalar};
use crate::checker::rbac::{Account, PolicyRule, Request};
use crate::checker::report::Report;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RoleKey<'a> {
    account: &'a Account,
    /// `None` for the ClusterRole.
    namespace: Option<&'a str>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RuleKey<'a> {
    group: &'a str,
    resource: &'a str,
    name: Option<&'a str>,
}

type VerbsByRule<'a> = BTreeMap<RuleKey<'a>, BTreeSet<&'a str>>;

/// How far a grant reaches. `None` means all namespaces, or all objects.
#[derive(Clone, Copy, PartialEq)]
struct Reach<'a> {
    namespace: Option<&'a str>,
    name: Option<&'a str>,
}

impl<'a> Reach<'a> {
    /// A need in an unknown namespace may be in any, so it takes a cluster-wide grant.
    fn needed_for(need: &NeedKey<'a>) -> Self {
        let (_, namespace) = need.scope.parts();
        let name = if is_nameless(&Request::of(need.permission)) {
            None
        } else {
            need.name
        };
        Self { namespace, name }
    }

    fn is_wider_than(self, other: Self) -> bool {
        self != other
            && (self.namespace.is_none() || self.namespace == other.namespace)
            && (self.name.is_none() || self.name == other.name)
    }
}

pub fn needs_as_roles(report: &Report, needs: &[Need]) -> String {
    let mut out = String::new();
    for limit in limits(report) {
        out += &printable(&format!("# {limit}\n"));
    }
    for (RoleKey { account, namespace }, verbs_by_rule) in smallest_roles(needs) {
        let mut rules = Vec::new();
        for (key, verbs) in verbs_by_rule {
            let request =
                Request::new("", key.group, key.resource).named(key.name.unwrap_or_default());
            rules.push(PolicyRule {
                verbs: verbs.into_iter().map(str::to_owned).collect(),
                ..PolicyRule::allowing(&request)
            });
        }
        let name = format!("{}-{}", account.namespace, account.name);
        out += "---\n";
        out += &role_and_binding(&name, namespace, &rules, &account.user_name(), scalar);
    }
    out
}

fn smallest_roles(needs: &[Need]) -> BTreeMap<RoleKey<'_>, VerbsByRule<'_>> {
    let keys: Vec<NeedKey<'_>> = group_needs(needs).into_keys().collect();
    let mut roles: BTreeMap<RoleKey<'_>, VerbsByRule<'_>> = BTreeMap::new();
    for same_permission in
        keys.chunk_by(|a, b| a.account == b.account && a.permission == b.permission)
    {
        let NeedKey {
            account,
            permission,
            ..
        } = same_permission[0];
        let reaches: Vec<_> = same_permission.iter().map(Reach::needed_for).collect();
        for &reach in &reaches {
            if reaches.iter().any(|other| other.is_wider_than(reach)) {
                continue;
            }
            let role = RoleKey {
                account,
                namespace: reach.namespace,
            };
            let rule = RuleKey {
                group: &permission.group,
                resource: &permission.resource,
                name: reach.name,
            };
            let verbs = roles.entry(role).or_default().entry(rule).or_default();
            verbs.insert(&permission.verb);
        }
    }
    roles
}
