//! The code makes a request that the API server will refuse with Forbidden. It may do so directly,
//! or through an informer, an event recorder, leader election or a library.

use super::rule::Definition;
use super::{Rule, unmet};
use crate::checker::confidence::Severity;

pub const RULE: Definition = Definition {
    name: "missing-permission",
    summary: "The code needs a permission that the package does not grant",
    severity: Severity::Error,
    check: |context| unmet::findings(context, Rule::MissingPermission),
    access_title: None,
};
