//! The code sets an owner reference with `blockOwnerDeletion`, and may not update the owner's
//! `finalizers`, or it changes the owners of an object that it may not delete. The
//! `OwnerReferencesPermissionEnforcement` admission plugin refuses both.

use super::context::Context;
use super::finding::Finding;
use super::rule::Definition;
use super::{Rule, unmet};
use crate::checker::confidence::Severity;

pub const RULE: Definition = Definition {
    name: "owner-finalizers",
    summary: "An owner reference needs `update` on the owner's `finalizers`, or `delete` on the object",
    severity: Severity::Error,
    check,
    access_title: None,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = unmet::findings(context, Rule::OwnerFinalizers);
    for finding in &mut findings {
        finding.add_detail(
            "Only clusters that enforce owner references, such as OpenShift, refuse this. \
             To turn this rule off, put `owner_references = false` in the settings.",
        );
    }
    findings
}
