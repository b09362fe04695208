//! The chart grants a permission that the user who runs helm does not hold. The API server refuses
//! such a role or binding, unless that user may `escalate` or `bind` the role.

use super::context::Context;
use super::finding::Finding;
use super::rule::Definition;
use super::{Rule, installer};
use crate::checker::confidence::Severity;

pub const RULE: Definition = Definition {
    name: "installer-escalation",
    summary: "The installer does not hold all that the chart grants",
    severity: Severity::Error,
    check,
    access_title: Some(installer::title),
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let installers = context.installers.iter();
    installers
        .flat_map(|installer| installer.findings(Rule::InstallerEscalation))
        .collect()
}
