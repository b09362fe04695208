//! What each subject may do in effect, and how a change alters that.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Grants;
use crate::checker::needs::{CauseKind, Need};
use crate::checker::package::Failure;
use crate::checker::rbac::{self, Policy, PolicyRule, Request, Subject};
use crate::checker::report::{Change, ChangeKind, Grant};

/// Bindings multiply rules. Past this a chart is refused, since a list cut short could hide a gain.
const MAX_LISTED: usize = 1_000_000;
const MAX_EVIDENCE: usize = 5;

/// Each subject's rules, with the namespace in which each holds.
#[derive(Default)]
pub struct Held(BTreeMap<String, BTreeSet<(Option<String>, PolicyRule)>>);

impl Held {
    /// What the chart's bindings give, and what its roles add to the built-in ones.
    pub fn of(context: &Grants<'_>, chart: &str) -> Result<Self, Failure> {
        let mut held = Self::default();
        let mut room = MAX_LISTED;
        let mut hold =
            |subject: String, namespace: Option<&str>, rule: &PolicyRule| -> Result<(), Failure> {
                room = room
                    .checked_sub(rule.combinations().count().max(1))
                    .ok_or_else(|| {
                        Failure::in_file(
                            chart,
                            format!("this grants more than {MAX_LISTED} permissions"),
                        )
                    })?;
                held.0
                    .entry(subject)
                    .or_default()
                    .insert((namespace.map(str::to_owned), rule.clone()));
                Ok(())
            };
        for binding in context
            .policy
            .bindings()
            .filter(|binding| !Policy::is_builtin_binding(binding))
        {
            let is_own = context.binding_header(binding).is_some();
            for bound in context.policy.rules_of(binding) {
                if is_own || context.role_header(bound.source).is_some() {
                    for subject in &binding.subjects {
                        hold(
                            name_of(subject, binding.namespace()),
                            binding.namespace(),
                            bound.rule,
                        )?;
                    }
                }
            }
        }
        for role in &context.manifests.roles {
            let audiences = (role
                .metadata
                .labels
                .iter()
                .filter(|(_, value)| *value == "true"))
            .filter_map(|(label, _)| label.strip_prefix("rbac.authorization.k8s.io/aggregate-to-"));
            for audience in audiences.filter(|_| role.namespace().is_none()) {
                role.rules
                    .iter()
                    .try_for_each(|rule| hold(format!("role:{audience}"), None, rule))?;
            }
        }
        Ok(held)
    }

    fn each(&self) -> impl Iterator<Item = (&str, Option<&str>, Request<'_>, bool)> {
        self.0.iter().flat_map(|(subject, rules)| {
            rules.iter().flat_map(move |(namespace, rule)| {
                rule.combinations()
                    .map(move |(request, all)| (&**subject, namespace.as_deref(), request, all))
            })
        })
    }

    /// What `self` has and `other` does not cover, however either spells its rules.
    fn beyond(&self, other: &Self, change: ChangeKind) -> Vec<Change> {
        let mut changes = Vec::new();
        let none = BTreeSet::new();
        for (subject, rules) in &self.0 {
            let theirs = other.0.get(subject).unwrap_or(&none);
            for (namespace, rule) in rules.difference(theirs) {
                let applying = || {
                    theirs
                        .iter()
                        .filter(|(theirs, _)| theirs.is_none() || theirs == namespace)
                };
                let uncovered = rule
                    .combinations()
                    .filter(|(it, all)| !applying().any(|(_, rule)| rule.covers(it, *all)));
                changes.extend(uncovered.map(|(request, _)| {
                    let Grant {
                        account,
                        verb,
                        group,
                        resource,
                        namespace,
                        name,
                        ..
                    } = grant(subject, namespace.as_deref(), &request);
                    let danger = danger(&request)
                        .filter(|_| change == ChangeKind::Added)
                        .map(str::to_owned);
                    Change {
                        change,
                        account,
                        verb,
                        group,
                        resource,
                        namespace,
                        name,
                        danger,
                    }
                }));
            }
        }
        changes
    }
}

fn name_of(subject: &Subject, namespace: Option<&str>) -> String {
    match subject.account(namespace) {
        Some(account) => account.user_name(),
        None if subject.kind == "Group" => format!("group:{}", subject.name),
        None => subject.name.clone(),
    }
}

fn grant(subject: &str, namespace: Option<&str>, request: &Request<'_>) -> Grant {
    Grant {
        account: subject.to_owned(),
        verb: request.verb.to_owned(),
        group: request.path.is_none().then(|| request.group.to_owned()),
        resource: request
            .path
            .map_or_else(|| request.full_resource(), str::to_owned),
        namespace: namespace.map(str::to_owned),
        name: (!request.name.is_empty()).then(|| request.name.to_owned()),
        evidence: Vec::new(),
    }
}

pub fn changes(base: &Held, head: &Held) -> Vec<Change> {
    [
        head.beyond(base, ChangeKind::Added),
        base.beyond(head, ChangeKind::Removed),
    ]
    .concat()
}

/// Keeps one resource's verbs together.
pub fn order(change: &Change) -> (ChangeKind, &str, [Option<&str>; 5]) {
    let Change {
        account,
        group,
        resource,
        namespace,
        name,
        verb,
        ..
    } = change;
    (
        change.change,
        account,
        [
            group.as_deref(),
            Some(resource),
            namespace.as_deref(),
            name.as_deref(),
            Some(verb),
        ],
    )
}

/// Whether `rule`, bound in `namespace` or everywhere, serves `need`. What is not known about a
/// need is taken to fit.
pub fn serves(rule: &PolicyRule, namespace: Option<&str>, need: &Need) -> bool {
    let request = Request::of(&need.permission);
    let name = match is_nameless(&request) {
        true => "",
        false => need
            .name
            .as_ref()
            .or(rule.resource_names.first())
            .map_or("", String::as_str),
    };
    need.scope.is_within(namespace) && rule.allows(&request.named(name))
}

/// These requests reach the authorizer without a name, so `resourceNames` never matches them.
pub fn is_nameless(request: &Request<'_>) -> bool {
    request.verb == "deletecollection" || request.verb == "create" && request.subresource.is_empty()
}

/// Each permission, with the lines that need it.
pub fn list(held: &Held, needs: &[Need]) -> Vec<Grant> {
    let mut by_account: HashMap<String, Vec<&Need>> = HashMap::new();
    for need in needs
        .iter()
        .filter(|need| need.cause.kind() != CauseKind::Marker)
    {
        by_account
            .entry(need.account.user_name())
            .or_default()
            .push(need);
    }
    let describe = |(subject, namespace, request, _)| {
        let rule = PolicyRule::allowing(&request);
        let served = by_account
            .get(subject)
            .into_iter()
            .flatten()
            .filter(|need| serves(&rule, namespace, need));
        let evidence: BTreeSet<_> = served.map(|need| &need.location).collect();
        Grant {
            evidence: evidence.into_iter().take(MAX_EVIDENCE).cloned().collect(),
            ..grant(subject, namespace, &request)
        }
    };
    held.each().map(describe).collect()
}

pub fn merge(grants: &mut Vec<Grant>) {
    let order = |a: &Grant, b: &Grant| {
        let [a, b] = [a, b].map(|it| {
            (
                &it.account,
                &it.group,
                &it.resource,
                &it.namespace,
                &it.name,
                &it.verb,
            )
        });
        a.cmp(&b)
    };
    grants.sort_by(|a, b| order(a, b).then(b.evidence.len().cmp(&a.evidence.len())));
    grants.dedup_by(|a, b| order(a, b).is_eq());
}

/// Why a reviewer should look twice at a gain.
fn danger(request: &Request<'_>) -> Option<&'static str> {
    let Request {
        verb,
        group,
        resource,
        subresource,
        ..
    } = *request;
    let writes = matches!(verb, "create" | "update" | "patch");
    Some(match (verb, group, resource, subresource) {
        ("*", ..) | (_, "*", ..) | (_, _, "*", _) => "wildcard",
        _ if request.path == Some("*") => "wildcard",
        ("escalate", ..) => "can write roles with more than it holds",
        ("bind", ..) => "can hand out roles that it does not hold",
        ("impersonate", ..) => "can act as someone else",
        ("get" | "list" | "watch", "", "secrets", "") => "can read secrets",
        (_, "", "secrets", "") => "can change secrets",
        (_, "", "pods", "exec" | "attach" | "ephemeralcontainers") => "can run commands in pods",
        (_, "", "nodes", "proxy") => "can reach the kubelet's API",
        (_, "", "serviceaccounts", "token") => "can get other accounts' tokens",
        (_, "certificates.k8s.io", "certificatesigningrequests", "approval") => {
            "can approve certificates"
        }
        (_, rbac::GROUP, "clusterrolebindings" | "rolebindings", "") if writes => {
            "can pass on its permissions"
        }
        (
            _,
            "admissionregistration.k8s.io",
            "mutatingwebhookconfigurations" | "validatingwebhookconfigurations",
            "",
        ) if writes => "can intercept writes to any object",
        _ => return None,
    })
}
