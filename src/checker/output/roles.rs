//! The smallest roles that meet each account's needs. They never grant what the chart does not.

use std::collections::{BTreeMap, BTreeSet};

use super::needs::{group_needs, limits};
use super::wording::printable;
use crate::checker::grants::{
    Access, Action, Grant, Holder, Target, is_nameless, meets, meets_if_bound,
};
use crate::checker::needs::{Need, Scope};
use crate::checker::package::Manifests;
use crate::checker::rbac::yaml::{role_and_binding, scalar};
use crate::checker::rbac::{Account, Permission, PolicyRule, Request, User};
use crate::checker::report::Report;

pub fn needs_as_roles(report: &Report, needs: &[Need]) -> String {
    let selection = Selection::new(&report.grants, needs);
    let mut header = limits(report);
    header.extend(listed(
        "Left out, because the package does not grant it",
        &selection.ungranted,
    ));
    header.extend(listed(
        "Left out or narrowed, because no need was found for all of it",
        report
            .grants
            .iter()
            .map(|grant| &grant.access)
            .filter(|access| !selection.keeps(access)),
    ));

    let mut out = String::new();
    for line in header {
        out += &printable(&format!(
            "# {}\n",
            line.replace(['\n', '\u{2028}', '\u{2029}'], " ")
        ));
    }
    for (RoleKey { account, namespace }, verbs_by_rule) in selection.roles() {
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

/// A title, and a line for each target with its verbs. Nothing if there are no accesses.
fn listed<'a>(title: &str, accesses: impl IntoIterator<Item = &'a Access>) -> Vec<String> {
    let mut by_target: BTreeMap<Target<'_>, Vec<&str>> = BTreeMap::new();
    for access in accesses {
        let verbs = by_target.entry(access.target()).or_default();
        verbs.push(access.action.verb());
    }
    if by_target.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![format!("{title}:")];
    for (target, verbs) in by_target {
        let resource = target.describe().replace('`', "");
        lines.push(format!(
            "  {}: {} on {resource}",
            target.holder,
            verbs.join(", ")
        ));
    }
    lines
}

/// How far a grant reaches. `None` means all namespaces, or all objects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Reach<'a> {
    namespace: Option<&'a str>,
    name: Option<&'a str>,
}

impl<'a> Reach<'a> {
    /// A need in an unknown namespace may be in any.
    fn needed_for(need: &'a Need) -> Self {
        let (_, namespace) = need.scope.parts();
        let name = if is_nameless(&Request::of(&need.permission)) {
            None
        } else {
            need.name.as_deref()
        };
        Self { namespace, name }
    }

    fn of_access(access: &'a Access) -> Self {
        Self {
            namespace: access.namespace(),
            name: access.name.as_deref(),
        }
    }

    fn includes(self, other: Self) -> bool {
        (self.namespace.is_none() || self.namespace == other.namespace)
            && (self.name.is_none() || self.name == other.name)
    }

    /// What both reach. `None` if that is nothing.
    fn shared_with(self, other: Self) -> Option<Self> {
        let shared = Self {
            namespace: self.namespace.or(other.namespace),
            name: self.name.or(other.name),
        };
        if other.includes(shared) {
            return Some(shared);
        }
        None
    }
}

/// One of the chart's grants to an account, directly or through a group.
struct ChartRule<'a> {
    rule: PolicyRule,
    reach: Reach<'a>,
}

fn chart_rules<'a>(grants: &'a [Grant], account: &Account) -> Vec<ChartRule<'a>> {
    let groups = User::from(account).groups;
    let mut rules = Vec::new();
    for Grant { access, .. } in grants {
        let applies = match &access.holder {
            Holder::Group(group) => groups.contains(group),
            holder => holder.is_account(account),
        };
        if applies && let Action::Resource(permission) = &access.action {
            let name = access.name.as_deref().unwrap_or_default();
            rules.push(ChartRule {
                rule: PolicyRule::allowing(&Request::of(permission).named(name)),
                reach: Reach::of_access(access),
            });
        }
    }
    rules
}

/// What is both needed and granted.
#[derive(Default)]
struct Selection<'a> {
    kept: BTreeMap<&'a Account, BTreeMap<&'a Permission, BTreeSet<Reach<'a>>>>,
    /// The needs that the chart does not meet.
    ungranted: Vec<Access>,
}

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

impl<'a> Selection<'a> {
    fn new(grants: &'a [Grant], needs: &'a [Need]) -> Self {
        let mut by_account: BTreeMap<&Account, Vec<&Need>> = BTreeMap::new();
        for (key, lines) in group_needs(needs) {
            by_account.entry(key.account).or_default().push(lines[0]);
        }
        let built_in = Manifests::default().policy();
        let mut selection = Self::default();
        for (account, needs) in by_account {
            let in_every_cluster = built_in.rules_for(&User::from(account));
            let rules = chart_rules(grants, account);
            for need in needs {
                let is_met = selection.keep_granted_part(need, &rules);
                if !is_met && !in_every_cluster.iter().any(|bound| meets(bound, need)) {
                    selection.ungranted.push(Access::of_need(need));
                }
            }
        }
        selection
    }

    /// Returns whether the chart meets the need.
    fn keep_granted_part(&mut self, need: &'a Need, rules: &[ChartRule<'a>]) -> bool {
        let mut is_met = false;
        for granted in rules {
            if meets_if_bound(&granted.rule, need)
                && let Some(reach) = Reach::needed_for(need).shared_with(granted.reach)
            {
                let permissions = self.kept.entry(&need.account).or_default();
                permissions
                    .entry(&need.permission)
                    .or_default()
                    .insert(reach);
                is_met |= need.scope != Scope::Cluster || reach.namespace.is_none();
            }
        }
        is_met
    }

    /// Whether the roles grant all of this access.
    fn keeps(&self, access: &Access) -> bool {
        if let Holder::Account(account) = &access.holder
            && let Action::Resource(permission) = &access.action
            && let Some(permissions) = self.kept.get(account)
            && let Some(reaches) = permissions.get(permission)
        {
            return reaches
                .iter()
                .any(|reach| reach.includes(Reach::of_access(access)));
        }
        false
    }

    fn roles(&self) -> BTreeMap<RoleKey<'a>, VerbsByRule<'a>> {
        let mut roles: BTreeMap<RoleKey<'a>, VerbsByRule<'a>> = BTreeMap::new();
        for (&account, permissions) in &self.kept {
            for (&permission, reaches) in permissions {
                for &reach in reaches {
                    if reaches.iter().any(|&it| it != reach && it.includes(reach)) {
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
        }
        roles
    }
}
