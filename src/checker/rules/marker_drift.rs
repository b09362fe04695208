//! A `+kubebuilder:rbac` marker asks for a permission that the chart does not grant. Markers are
//! often broader than the code, and a permission that the code does use is reported by another rule.

use super::rule::Definition;
use super::{Rule, unmet};
use crate::checker::confidence::Severity;

pub const RULE: Definition = Definition {
    name: "marker-drift",
    summary: "The package lacks a permission that the code's RBAC markers ask for",
    severity: Severity::Note,
    check: |context| unmet::findings(context, Rule::MarkerDrift),
    access_title: None,
};
