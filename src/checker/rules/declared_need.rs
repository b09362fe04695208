//! The chart does not grant a `[[need]]` of the settings. That is how a project states the needs of
//! code that cannot be analysed.

use super::rule::Definition;
use super::{Rule, unmet};
use crate::checker::confidence::Severity;

pub const RULE: Definition = Definition {
    name: "declared-need",
    summary: "The package lacks a permission that the settings declare",
    severity: Severity::Error,
    check: |context| unmet::findings(context, Rule::DeclaredNeed),
    access_title: None,
};
