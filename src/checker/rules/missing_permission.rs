//! A need that no grant covers. Its cause picks the rule's name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Context;
use super::fix;
use super::{about, phrase};
use crate::checker::confidence::Certainty;
use crate::checker::grants::{is_nameless, serves};
use crate::checker::needs::{CauseKind, Need, Scope};
use crate::checker::package::{Condition, ParentRole};
use crate::checker::rbac::{Account, BoundRule, Permission, PolicyRule, Request, User};
use crate::checker::report::{Finding, Severity};

const MAX_EVIDENCE: usize = 20;

/// One permission that an account lacks, and all that need it, the most telling first.
struct Gap<'a> {
    needs: Vec<&'a Need>,
    scope: &'a Scope,
    name: Option<&'a str>,
}

impl Gap<'_> {
    fn lead(&self) -> &Need {
        self.needs[0]
    }
}

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut held: HashMap<&Account, Vec<BoundRule<'_>>> = HashMap::new();
    let mut denied: BTreeMap<(&Account, &Permission), Vec<&Need>> = BTreeMap::new();
    for need in &context.analysis.needs {
        let rules = held
            .entry(&need.account)
            .or_insert_with(|| context.grants.policy.rules_for(&User::from(&need.account)));
        if !rules
            .iter()
            .any(|bound| serves(bound.rule, bound.binding.namespace(), need))
        {
            denied
                .entry((&need.account, &need.permission))
                .or_default()
                .push(need);
        }
    }
    let gaps: Vec<Gap<'_>> = denied.into_values().flat_map(gaps).collect();
    // One rule mends all the verbs that a resource lacks.
    let mut verbs: HashMap<_, Vec<String>> = HashMap::new();
    for gap in &gaps {
        verbs
            .entry(fix_key(gap))
            .or_default()
            .push(gap.lead().permission.verb.clone());
    }
    gaps.iter()
        .map(|gap| {
            finding(
                context,
                gap,
                &verbs[&fix_key(gap)],
                &held[&gap.lead().account],
            )
        })
        .collect()
}

fn fix_key<'a>(
    gap: &Gap<'a>,
) -> (
    &'a Account,
    &'a str,
    &'a str,
    &'a Scope,
    Option<&'a str>,
    Certainty,
) {
    let Need {
        account,
        permission,
        ..
    } = gap.needs[0];
    (
        account,
        &permission.group,
        &permission.resource,
        gap.scope,
        gap.name,
        gap.needs[0].certainty(),
    )
}

/// One gap, in the scope that serves the most certain needs; or one for each namespace that they name.
fn gaps(mut needs: Vec<&Need>) -> Vec<Gap<'_>> {
    needs.sort_by_key(|need| {
        (
            Reverse(need.certainty()),
            need.cause.kind() == CauseKind::Marker,
            need.cause.kind(),
            &need.location,
        )
    });
    let certainty = needs[0].certainty();
    let named: BTreeSet<&Scope> = needs
        .iter()
        .filter(|it| it.certainty() == certainty)
        .map(|it| &it.scope)
        .collect();
    let is_local = |scope: &&Scope| matches!(scope, Scope::Namespace(_));
    let scopes: Vec<&Scope> = match named.iter().all(is_local) {
        true => named.into_iter().collect(),
        // An unknown namespace may be any, so a grant for a known one is no answer to it.
        false => named
            .into_iter()
            .find(|scope| !is_local(scope))
            .into_iter()
            .collect(),
    };
    let gap = |scope| {
        let needs: Vec<&Need> = needs
            .iter()
            .copied()
            .filter(|need| !is_local(&scope) || need.scope == *scope)
            .collect();
        let name = needs[0]
            .name
            .as_deref()
            .filter(|_| !is_nameless(&Request::of(&needs[0].permission)));
        Gap {
            name: name.filter(|_| needs.iter().all(|need| need.name.as_deref() == name)),
            needs,
            scope,
        }
    };
    scopes.into_iter().map(gap).collect()
}

fn finding(
    context: &Context<'_>,
    gap: &Gap<'_>,
    verbs: &[String],
    held: &[BoundRule<'_>],
) -> Finding {
    let need = gap.lead();
    let Need {
        account,
        permission,
        ..
    } = need;
    let (mut severity, modal) = match need.certainty() {
        Certainty::Certain => (Severity::Error, "needs"),
        Certainty::Likely => (Severity::Warning, "probably needs"),
        Certainty::Possible => (Severity::Note, "may need"),
    };
    let lacks = phrase(permission, gap.scope, gap.name);
    let mut message = format!(
        "`{account}` lacks {lacks}. It {modal} that because {}.",
        need.cause
    );
    message.extend(near_miss(need, held));
    let gates = gates(context, need, held);
    if !gates.is_empty() {
        let conditions: Vec<_> = gates
            .iter()
            .map(|gate| format!("`{}` ({})", gate.text, gate.location))
            .collect();
        message += &format!(
            " The chart has the rule behind {}, which these values leave off.",
            conditions.join(" and ")
        );
        if need.certainty() != Certainty::Certain
            || gates.iter().any(|gate| gate.is_visible_to_pods)
        {
            severity = if need.cause.kind() == CauseKind::Declared {
                severity
            } else {
                Severity::Note
            };
        } else if need.cause.kind() != CauseKind::Declared {
            // Such a rule is often a deliberate opt-in, for a call that only some objects lead to.
            message += " No workload is told of that value, so the code can still make the call.";
            severity = Severity::Warning;
        }
    }
    if let Some(unseen) = unseen_grantor(context, account) {
        message += &format!(" It may come from {unseen}.");
        severity = severity.min(Severity::Warning);
    }
    if need.cause.kind() == CauseKind::OwnerReference {
        message += " Only clusters that enforce owner references, such as OpenShift, refuse this; \
                    `owner_references = false` in the settings turns the rule off.";
    }

    let request = Request::of(permission).named(gap.name.unwrap_or_default());
    let rule = PolicyRule {
        verbs: verbs.to_vec(),
        ..PolicyRule::allowing(&request)
    };
    let fix = fix::grant(context, account, gap.scope, &rule);
    let mut seen = BTreeSet::new();
    let evidence = gap
        .needs
        .iter()
        .map(|need| &need.location)
        .filter(|location| seen.insert(*location));
    let finding = Finding {
        evidence: evidence.take(MAX_EVIDENCE).cloned().collect(),
        fix: Some(fix.text),
        edit: fix.edit,
        call_path: need.call_path.clone(),
        ..Finding::new(rule_name(need.cause.kind()), severity, message)
    };
    about(finding, account, permission, gap.scope, gap.name)
}

/// The conditions, left off, behind which a template has a rule for `need`.
fn gates<'a>(context: &'a Context<'_>, need: &Need, held: &[BoundRule<'_>]) -> Vec<&'a Condition> {
    let is_held_elsewhere = held.iter().any(|bound| serves(bound.rule, None, need));
    let is_wanted = |host: ParentRole| {
        let role = match host {
            ParentRole::Rendered(index) => &context.manifests.objects[index],
            ParentRole::Unknown => return true,
            ParentRole::Optional { is_namespaced } => {
                return !(is_namespaced && need.scope == Scope::Cluster);
            }
            // Two variants of a role should agree, so one excuses the other only for its scope.
            ParentRole::Alternative { is_namespaced } => {
                return !is_namespaced && is_held_elsewhere;
            }
        };
        let is_this = |bound: &&BoundRule<'_>| {
            context
                .grants
                .role_header(bound.source)
                .is_some_and(|it| std::ptr::eq(it, role))
        };
        let mut rules = held.iter().filter(is_this).peekable();
        let is_bound = || {
            let bindings = context
                .manifests
                .bindings
                .iter()
                .filter(|it| it.role_ref.name == role.name);
            bindings
                .flat_map(|binding| binding.accounts())
                .any(|account| account == need.account)
        };
        // If the role has the rule already, its condition was on and something else is wrong.
        (rules.peek().is_some() || is_bound()) && !rules.any(|bound| serves(bound.rule, None, need))
    };
    context
        .input
        .rendered
        .disabled
        .conditions_hiding_rule(&need.permission, is_wanted)
}

/// Something that may well grant the account more, and that the check cannot see.
fn unseen_grantor(context: &Context<'_>, account: &Account) -> Option<String> {
    let own = || {
        context
            .manifests
            .bindings
            .iter()
            .filter(|binding| binding.accounts().any(|it| it == *account))
    };
    let mut dangling = own()
        .filter(|binding| context.grants.policy.role_of(binding).is_none())
        .map(|it| &it.role_ref.name);
    // A dependency hardly adds to an account whose roles the chart itself writes.
    let omitted = context.input.rendered.omitted.first();
    if let Some(omitted) =
        omitted.filter(|_| own().next().is_none() || dangling.clone().next().is_some())
    {
        return Some(format!(
            "the dependency `{}`, which was not rendered",
            omitted.name
        ));
    }
    let role = dangling.find(|name| super::wiring::is_platform_role(name))?;
    Some(format!("the role `{role}`, which is not in the chart"))
}

fn rule_name(cause: CauseKind) -> &'static str {
    match cause {
        CauseKind::Call
        | CauseKind::Informer
        | CauseKind::LeaderElection
        | CauseKind::Events
        | CauseKind::Library => "missing-permission",
        CauseKind::OwnerReference => "owner-finalizers",
        CauseKind::Escalation => "role-escalation",
        CauseKind::Marker => super::MARKER_DRIFT,
        CauseKind::Declared => "declared-need",
        CauseKind::Implied => "implied-need",
    }
}

/// Explains a grant that looks as if it should do.
fn near_miss(need: &Need, held: &[BoundRule<'_>]) -> Option<String> {
    if let Some(bound) = held.iter().find(|bound| serves(bound.rule, None, need)) {
        return Some(format!(
            " {} grants it in that binding's namespace only.",
            bound.binding
        ));
    }
    let request = Request::of(&need.permission);
    let by_name = |bound: &&BoundRule<'_>| {
        bound
            .rule
            .resource_names
            .first()
            .is_some_and(|it| bound.rule.allows(&request.named(it)))
    };
    let role = held.iter().find(by_name)?.source;
    Some(match is_nameless(&request) {
        true => format!(" {role} grants it with `resourceNames`, which never match this request."),
        false => format!(" {role} grants it for other names only."),
    })
}
