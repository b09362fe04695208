//! What a rule consists of.

use std::fmt;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Rule;
use super::context::Context;
use super::finding::Finding;
use crate::checker::confidence::Severity;
use crate::checker::grants::Holder;

/// Each rule's file has one of these, called `RULE`.
pub struct Definition {
    /// The name in reports and waivers. Users rely on it, so it must not change.
    pub name: &'static str,
    pub summary: &'static str,
    /// The severity of a finding that has no doubts.
    pub severity: Severity,
    pub check: fn(&Context<'_>) -> Vec<Finding>,
    /// The title of a finding about an access, if it is not "`ACCOUNT` lacks ACCESS".
    pub access_title: Option<fn(holder: &Holder, access: &str) -> String>,
}

/// Declares the enum `Rule`, with one variant for each rule's module.
macro_rules! table {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(clippy::enum_variant_names, reason = "`DeadRule` is named after the rule `dead-rule`")]
        pub enum Rule {
            $($variant,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            fn definition(self) -> &'static rule::Definition {
                match self {
                    $(Self::$variant => &$module::RULE,)*
                }
            }
        }
    };
}
pub(super) use table;

impl Rule {
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub fn summary(self) -> &'static str {
        self.definition().summary
    }

    /// The severity of a finding that has no doubts.
    pub fn severity(self) -> Severity {
        self.definition().severity
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    Rule::ALL.iter().map(|rule| rule.name())
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let rule = Self::ALL.iter().copied().find(|rule| rule.name() == name);
        rule.ok_or_else(|| D::Error::custom(format!("there is no rule `{name}`")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_rule_with_its_severity() {
        let manual = include_str!("../../../docs/rules.md");
        for rule in Rule::ALL {
            let severity = rule.definition().severity.as_str();
            let row = format!("| `{rule}` | {severity} |");
            assert!(manual.contains(&row), "docs/rules.md has no row {row}");
        }
    }
}
