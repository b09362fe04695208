//! Needs as the `[[need]]` blocks of `.bowsprit.toml`.

use std::collections::{BTreeMap, BTreeSet};

use toml::Value;

use super::needs::{group_needs, limits};
use super::wording::printable;
use crate::checker::confidence::Certainty;
use crate::checker::needs::{Need, Scope};
use crate::checker::rbac::Account;
use crate::checker::report::Report;

/// All that a block has, apart from its verbs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Block<'a> {
    /// A declared need is an error, so one that is only likely is written as a comment.
    is_commented_out: bool,
    account: &'a Account,
    group: &'a str,
    resource: &'a str,
    scope: &'a Scope,
    name: Option<&'a str>,
}

pub fn needs_as_toml(report: &Report, needs: &[Need]) -> String {
    let mut verbs_by_block: BTreeMap<Block<'_>, BTreeSet<&str>> = BTreeMap::new();
    for (key, group) in group_needs(needs) {
        let certainty = group[0].certainty();
        if certainty == Certainty::Possible {
            continue;
        }
        let block = Block {
            is_commented_out: certainty != Certainty::Certain,
            account: key.account,
            group: &key.permission.group,
            resource: &key.permission.resource,
            scope: key.scope,
            name: key.name,
        };
        verbs_by_block
            .entry(block)
            .or_default()
            .insert(&key.permission.verb);
    }

    let mut paragraphs = Vec::new();
    let limits = limits(report);
    if !limits.is_empty() {
        paragraphs.push(commented(&printable(&limits.join("\n"))));
    }
    for (block, verbs) in verbs_by_block {
        let text = block.to_toml(verbs);
        if block.is_commented_out {
            paragraphs.push(commented(&format!("Likely, but not certain:\n{text}")));
        } else {
            paragraphs.push(text);
        }
    }
    paragraphs.join("\n")
}

impl Block<'_> {
    fn to_toml(&self, verbs: BTreeSet<&str>) -> String {
        let mut text = "[[need]]\n".to_owned();
        let mut add = |key: &str, value: Value| text += &format!("{key} = {value}\n");
        add("account", self.account.to_string().into());
        add("verbs", Vec::from_iter(verbs).into());
        if !self.group.is_empty() {
            add("group", self.group.into());
        }
        add("resources", vec![self.resource].into());
        match self.scope {
            Scope::Cluster => add("namespace", "*".into()),
            Scope::Namespace(namespace) => add("namespace", namespace.as_str().into()),
            Scope::Unknown => {}
        }
        if let Some(name) = self.name {
            add("name", name.into());
        }
        text
    }
}

fn commented(text: &str) -> String {
    text.lines().map(|line| format!("# {line}\n")).collect()
}
