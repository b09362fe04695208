//! Words the finding for a need that no grant meets. Six rules share this, and the cause of the
//! need decides which of them reports it.

use std::collections::HashMap;

use super::Rule;
use super::context::Context;
use super::finding::Finding;
use super::fix;
use crate::checker::confidence::{Certainty, Gap};
use crate::checker::grants::{Target, is_nameless, meets_if_bound};
use crate::checker::needs::{CauseKind, Doubt, Need};
use crate::checker::rbac::{BoundRule, PolicyRule, Request};

const MAX_EVIDENCE: usize = 20;

fn rule_for(need: &Need) -> Rule {
    match need.cause.kind() {
        CauseKind::Call
        | CauseKind::Informer
        | CauseKind::LeaderElection
        | CauseKind::Events
        | CauseKind::Library
        | CauseKind::Tool
        | CauseKind::Observed => Rule::MissingPermission,
        CauseKind::OwnerReference => Rule::OwnerFinalizers,
        CauseKind::Escalation => Rule::RoleEscalation,
        // Such a marker stands in for a controller whose source was not read.
        CauseKind::Marker if need.doubts.contains(Doubt::LibraryRequest) => Rule::MissingPermission,
        CauseKind::Marker => Rule::MarkerDrift,
        CauseKind::Declared => Rule::DeclaredNeed,
        CauseKind::Implied => Rule::ImpliedNeed,
    }
}

/// The gaps that one added rule can close: equally certain verbs on one target.
#[derive(PartialEq, Eq, Hash)]
struct SharedFix<'a> {
    target: Target<'a>,
    certainty: Certainty,
}

impl<'a> SharedFix<'a> {
    fn of(gap: &'a Gap) -> Self {
        Self {
            target: gap.access.target(),
            certainty: gap.need.certainty(),
        }
    }
}

/// The findings for the gaps that belong to `rule`.
pub fn findings(context: &Context<'_>, rule: Rule) -> Vec<Finding> {
    let mut verbs_by_fix: HashMap<SharedFix<'_>, Vec<String>> = HashMap::new();
    for gap in &context.gaps {
        let verbs = verbs_by_fix.entry(SharedFix::of(gap)).or_default();
        verbs.push(gap.need.permission.verb.clone());
    }

    let mut findings = Vec::new();
    for gap in &context.gaps {
        if rule_for(&gap.need) == rule {
            let verbs_in_fix = &verbs_by_fix[&SharedFix::of(gap)];
            findings.push(finding(context, rule, gap, verbs_in_fix));
        }
    }
    findings
}

fn finding(context: &Context<'_>, rule: Rule, gap: &Gap, verbs_in_fix: &[String]) -> Finding {
    let need = &gap.need;
    let mut finding = Finding::about_access(rule, gap.access.clone());
    finding.add_doubts(need.doubts);
    if let Some(sentence) = why_needed(need) {
        finding.add_detail(sentence);
    }
    if let Some(sentence) = near_miss(need, &context.grants.rules_of(&need.account)) {
        finding.add_detail(sentence);
    }
    for caveat in &gap.caveats {
        finding.add_caveat(caveat);
    }

    let name = gap.access.name.as_deref().unwrap_or_default();
    let missing_rule = PolicyRule {
        verbs: verbs_in_fix.to_vec(),
        ..PolicyRule::allowing(&Request::of(&need.permission).named(name))
    };
    finding.fix = Some(fix::grant(
        context,
        &need.account,
        &gap.access.scope,
        &missing_rule,
        &need.location,
    ));
    finding.evidence = gap.locations.iter().take(MAX_EVIDENCE).cloned().collect();
    finding.call_path = need.call_path.clone();
    finding
}

/// `None` for a plain call that is certain, since its line says it all.
fn why_needed(need: &Need) -> Option<String> {
    let needs = match need.certainty() {
        Certainty::Certain => "needs",
        Certainty::Likely => "probably needs",
        Certainty::Possible => "may need",
    };
    match need.cause.explanation() {
        Some(reason) => Some(format!("It {needs} this because {reason}.")),
        None if need.certainty() == Certainty::Certain => None,
        None => Some(format!("It {needs} this.")),
    }
}

/// Explains why a rule that looks as if it meets the need does not.
fn near_miss(need: &Need, rules: &[BoundRule<'_>]) -> Option<String> {
    if let Some(bound) = rules.iter().find(|bound| meets_if_bound(bound.rule, need)) {
        let binding = bound.binding;
        return Some(format!(
            "{binding} grants it in that binding's namespace only."
        ));
    }
    let limited_to_names =
        |bound: &&BoundRule<'_>| bound.rule.allows_for_some_name(&need.permission);
    let role = rules.iter().find(limited_to_names)?.source;
    if is_nameless(&Request::of(&need.permission)) {
        return Some(format!(
            "{role} grants it with `resourceNames`, which never match this request."
        ));
    }
    Some(format!("{role} grants it for other names only."))
}
