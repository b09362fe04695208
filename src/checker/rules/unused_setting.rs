//! A setting can have no effect. Its author believes that something is checked, and it is not.

use super::Rule;
use super::finding::{About, Finding};
use super::rule::Definition;
use crate::checker::confidence::Severity;
use crate::checker::grants::Holder;
use crate::checker::rbac::Account;
use crate::checker::source::Location;

pub const RULE: Definition = Definition {
    name: "unused-setting",
    summary: "A setting can have no effect",
    severity: Severity::Warning,
    // This is only known once every package has been rendered. `check` then makes the findings.
    check: |_| Vec::new(),
    access_title: None,
};

/// `key` is that of a setting, or of a chart's value. A waiver can match on it as the `name`.
pub fn about_key(key: &str, title: String, advice: &str, place: Option<&Location>) -> Finding {
    let about = About::Object {
        name: key.to_owned(),
        holder: None,
    };
    finding(about, title, advice, place)
}

pub fn about_account(
    account: Account,
    title: String,
    advice: &str,
    place: Option<&Location>,
) -> Finding {
    let about = About::Object {
        name: account.to_string(),
        holder: Some(Holder::Account(account)),
    };
    finding(about, title, advice, place)
}

fn finding(about: About, title: String, advice: &str, place: Option<&Location>) -> Finding {
    let mut finding = Finding::new(Rule::UnusedSetting, about, title);
    finding.add_detail(advice);
    finding.evidence.extend(place.cloned());
    finding
}
