//! A Helm hook that runs while its account or its role does not exist. Helm waits for the hook, so
//! the install or the uninstall hangs. `missing-account` and `missing-role` share this.

use std::collections::HashMap;

use super::Rule;
use super::context::Context;
use super::finding::{About, Finding};
use super::fix::Fix;
use crate::checker::confidence::Certainty;
use crate::checker::grants::{Holder, meets};
use crate::checker::needs::{CauseKind, Doubt, Doubts, Need};
use crate::checker::package::{Object, Package, Workload};
use crate::checker::rbac::{BoundRule, Policy};

/// In the order of a release's life.
const EVENTS: [&str; 6] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-delete",
    "post-delete",
];
/// Each takes a search of the package.
const MAX_HOOKS: usize = 100;

/// One run of a hook.
struct Hook<'a> {
    workload: &'a Workload,
    object: &'a Object,
    event: &'static str,
}

pub fn late_accounts(context: &Context<'_>) -> Vec<Finding> {
    first_finding_of_each_hook(context, late_account)
}

pub fn late_roles(context: &Context<'_>) -> Vec<Finding> {
    first_finding_of_each_hook(context, late_role)
}

fn first_finding_of_each_hook(
    context: &Context<'_>,
    check: fn(&Context<'_>, &Hook<'_>) -> Option<Finding>,
) -> Vec<Finding> {
    // Only helm acts on a hook's annotations.
    if !matches!(context.input.package, Package::Helm(_)) {
        return Vec::new();
    }
    let mut objects = context.manifests.objects.iter().collect::<Vec<_>>();
    // Helm waits for no other kind.
    objects
        .retain(|object| !object.hooks.is_empty() && matches!(object.kind.as_str(), "Job" | "Pod"));
    let mut findings = Vec::new();
    for object in objects.into_iter().take(MAX_HOOKS) {
        let Some(workload) = context.manifests.workloads.iter().find(|workload| {
            workload.kind == object.kind
                && workload.name == object.name
                && workload.origin == object.origin
        }) else {
            continue;
        };
        let mut events = EVENTS.into_iter().filter(|event| runs_at(object, event));
        findings.extend(events.find_map(|event| {
            check(
                context,
                &Hook {
                    workload,
                    object,
                    event,
                },
            )
        }));
    }
    findings
}

fn runs_at(object: &Object, event: &str) -> bool {
    object.hooks.iter().any(|own| own == event)
}

fn late_account(context: &Context<'_>, hook: &Hook<'_>) -> Option<Finding> {
    let account = &hook.workload.account;
    if account.name == "default" || context.input.cluster.accounts.contains(account) {
        return None;
    }
    let mut definitions: Vec<&Object> = context.manifests.objects.iter().collect();
    definitions.retain(|object| {
        object.kind == "ServiceAccount"
            && object.name == account.name
            && object.namespace == account.namespace
    });
    if definitions.iter().any(|object| hook.finds(object)) {
        return None;
    }
    let what = format!("its account `{account}`");
    Some(hook.finding(Rule::MissingAccount, &what, definitions.first()?))
}

fn late_role(context: &Context<'_>, hook: &Hook<'_>) -> Option<Finding> {
    // That finding's fix names the roles too.
    if late_account(context, hook).is_some() {
        return None;
    }
    let mut rules = context.grants.rules_of(&hook.workload.account);
    rules.retain(|bound| !Policy::is_builtin_binding(bound.binding));
    let timely = hook.existing_objects(context);
    let late_object = |bound: &BoundRule<'_>| {
        let headers = [
            context.grants.binding_header(bound.binding),
            context.grants.role_header(bound.source),
        ];
        headers
            .into_iter()
            .flatten()
            .find(|header| !timely[&key_of(header)])
    };

    let needs = own_needs(context, hook);
    let (late, doubts) = if needs.is_empty() {
        // Nothing shows what the hook does, so it only counts if it is left with no role at all.
        let has_a_role = rules.iter().any(|bound| late_object(bound).is_none());
        if has_a_role || hook.workload.account.name == "default" {
            return None;
        }
        (
            late_object(rules.first()?)?,
            Doubts::from(Doubt::SourceNotRead),
        )
    } else {
        needs.iter().find_map(|need| {
            let meeting = rules.iter().filter(|bound| meets(bound, need));
            let late: Option<Vec<&Object>> = meeting.map(late_object).collect();
            Some((*late?.first()?, need.doubts))
        })?
    };
    let mut finding = hook.finding(
        Rule::MissingRole,
        &format!("{} `{}`", late.kind, late.name),
        late,
    );
    finding.add_doubts(doubts);
    Some(finding)
}

/// The needs that are known to be the hook's and not another workload's, the most certain first.
fn own_needs<'a>(context: &'a Context<'_>, hook: &Hook<'_>) -> Vec<&'a Need> {
    let account = &hook.workload.account;
    let workloads = context.manifests.workloads.iter();
    let is_shared = workloads.filter(|other| other.account == *account).count() > 1;
    let mut needs = context.needs_of(account);
    needs.retain(|need| {
        let is_own = !is_shared || need.location == hook.workload.origin;
        is_own && need.certainty() > Certainty::Possible && need.cause.kind() != CauseKind::Implied
    });
    needs.sort_by_key(|need| std::cmp::Reverse(need.certainty()));
    needs
}

/// An object's kind, namespace and name.
fn key_of(object: &Object) -> [&str; 3] {
    [&object.kind, &object.namespace, &object.name]
}

impl Hook<'_> {
    /// Whether each of the package's objects exists. A chart may define one twice, once as a hook.
    fn existing_objects<'a>(&self, context: &Context<'a>) -> HashMap<[&'a str; 3], bool> {
        let mut exists = HashMap::new();
        for object in &context.manifests.objects {
            *exists.entry(key_of(object)).or_insert(false) |= self.finds(object);
        }
        exists
    }

    /// Whether `object` exists while the hook runs.
    fn finds(&self, object: &Object) -> bool {
        if object.hooks.is_empty() {
            let is_kept = object.resource_policy.as_deref() == Some("keep");
            return object.from_crds
                || match self.event {
                    "pre-install" => false,
                    "post-delete" => is_kept,
                    _ => true,
                };
        }
        // Helm sorts an event's hooks by weight, then by name, and only then by kind.
        let is_earlier =
            (object.hook_weight, &object.name) <= (self.object.hook_weight, &self.object.name);
        if runs_at(object, self.event) && is_earlier {
            return true;
        }
        let is_cleaned_up = object
            .hook_delete_policies
            .iter()
            .any(|policy| policy == "hook-succeeded");
        let mut earlier_events = EVENTS.into_iter().take_while(|event| *event != self.event);
        !is_cleaned_up && earlier_events.any(|event| runs_at(object, event))
    }

    fn finding(&self, rule: Rule, what: &str, late: &Object) -> Finding {
        let Workload {
            kind,
            name,
            account,
            origin,
            ..
        } = self.workload;
        let event = self.event;
        let about = About::Object {
            name: name.clone(),
            holder: Some(Holder::Account(account.clone())),
        };
        let title = format!("{kind} `{name}` runs as a `{event}` hook, when {what} does not exist");
        let mut finding = Finding::new(rule, about, title);
        finding.add_detail(if late.hooks.is_empty() {
            "Helm creates ordinary objects after the `pre-install` hooks, and deletes them before the `post-delete` hooks."
        } else if runs_at(late, event) {
            "Helm runs hooks in the order of their weights and then of their names, and waits for this one first."
        } else {
            "That object is a hook too, and is either created later or already deleted."
        });
        finding.evidence = vec![origin.clone(), late.origin.clone()];
        finding.fix = Some(Fix::advice(format!(
            "# Give the hook an account, a role and a binding of its own, each with these annotations\n\
             helm.sh/hook: {event}\nhelm.sh/hook-weight: \"{}\"\n",
            self.object.hook_weight.saturating_sub(1)
        )));
        finding
    }
}
