//! A waiver matches no finding. Left in place, it could hide a later one.

use super::Rule;
use super::finding::{About, Finding};
use super::rule::Definition;
use crate::checker::confidence::Severity;
use crate::checker::source::Location;

pub const RULE: Definition = Definition {
    name: "unused-waiver",
    summary: "A waiver matches no finding",
    severity: Severity::Note,
    // This is only known once every package has been checked. Applying the waivers calls `finding`.
    check: |_| Vec::new(),
    access_title: None,
};

pub fn finding(reason: &str, settings_file: Option<&Location>) -> Finding {
    let about = About::Waiver {
        reason: reason.to_owned(),
    };
    let title = "A waiver matches no finding that it can waive, and can be removed".to_owned();
    let mut finding = Finding::new(Rule::UnusedWaiver, about, title);
    finding.add_detail(format!("Its reason is: {reason}"));
    finding.evidence.extend(settings_file.cloned());
    finding
}
