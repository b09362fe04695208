//! Doubts that this package is meant to meet a need: it may be met by another chart or at run
//! time, or arise only on another platform.

use super::companions::CompanionChart;
use super::doubts::Certainty;
use super::evidence::{Caveat, Evidence, is_openshift_group};
use crate::checker::needs::{CauseKind, Doubt, Need, Scope};
use crate::checker::rbac::{Request, Role};

pub fn add_doubts(need: &mut Need, evidence: &Evidence<'_>) {
    if is_for_other_platform(need, evidence) {
        need.doubts.insert(Doubt::OtherPlatform);
    }
    if companion_chart(need, evidence).is_some() {
        need.doubts.insert(Doubt::CompanionChart);
    }
    if need.certainty() > Certainty::Possible && role_bound_later(need, evidence).is_some() {
        need.doubts.insert(Doubt::BoundLater);
    }
}

/// Names the chart or the role behind the doubts that [`add_doubts`] added.
pub fn explain(need: &Need, evidence: &Evidence<'_>) -> Vec<Caveat> {
    let mut explained = Vec::new();
    if need.doubts.contains(Doubt::CompanionChart)
        && let Some(chart) = companion_chart(need, evidence)
    {
        explained.push(Caveat {
            doubt: Some(Doubt::CompanionChart),
            explanation: format!("The chart `{}` seems meant to grant it.", chart.directory),
        });
    }
    if need.doubts.contains(Doubt::BoundLater)
        && let Some(role) = role_bound_later(need, evidence)
    {
        explained.push(Caveat {
            doubt: Some(Doubt::BoundLater),
            explanation: format!(
                "The code may bind the account to the role `{}`, which grants it.",
                role.name()
            ),
        });
    }
    explained
}

/// A request that is certain is made on every platform, so it is not doubted.
fn is_for_other_platform(need: &Need, evidence: &Evidence<'_>) -> bool {
    is_openshift_group(&need.permission.group)
        && !evidence.targets_openshift
        && need.certainty() != Certainty::Certain
}

fn companion_chart<'a>(need: &Need, evidence: &Evidence<'a>) -> Option<&'a CompanionChart> {
    let mut charts = evidence.companion_charts.iter().copied();
    charts.find(|chart| chart.seems_to_grant(&need.permission))
}

fn role_bound_later<'a>(need: &Need, evidence: &Evidence<'a>) -> Option<&'a Role> {
    // Such a role is bound in one namespace at a time, and what it grants must be held beforehand.
    if need.scope == Scope::Cluster || need.cause.kind() == CauseKind::Escalation {
        return None;
    }
    let request = Request::of(&need.permission);
    let mut roles = evidence.roles_bound_later.iter().copied();
    roles.find(|role| role.rules.iter().any(|rule| rule.allows(&request)))
}
