//! The code writes a role or a binding that grants more than its own account holds. The API server
//! refuses that, unless the account may `escalate` or `bind` that role.

use super::rule::Definition;
use super::{Rule, unmet};
use crate::checker::confidence::Severity;

pub const RULE: Definition = Definition {
    name: "role-escalation",
    summary: "The code creates a role that grants more than its account holds",
    severity: Severity::Warning,
    check: |context| unmet::findings(context, Rule::RoleEscalation),
    access_title: None,
};
