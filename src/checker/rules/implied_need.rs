//! A workload's source was not found, but the chart's own objects suggest a need that is not met.
//! For example, a container has `--leader-elect` and its account may not write leases.

use super::rule::Definition;
use super::{Rule, unmet};
use crate::checker::confidence::Severity;

pub const RULE: Definition = Definition {
    name: "implied-need",
    summary: "The package lacks a permission that its own objects imply",
    severity: Severity::Warning,
    check: |context| unmet::findings(context, Rule::ImpliedNeed),
    access_title: None,
};
