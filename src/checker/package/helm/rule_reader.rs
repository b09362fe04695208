//! Collects RBAC rules from the text between a template's actions.

use crate::checker::package::disabled::{ConditionId, DisabledRule, Item, ParentRole};

#[derive(Default)]
pub struct RuleReader {
    /// The role that the current rule is in.
    pub role: ParentRole,
    rule: DisabledRule,
    /// The YAML key that the next words belong to.
    key: String,
    finished: Vec<DisabledRule>,
}

impl RuleReader {
    /// Reads a line, or a part of one, that has these false conditions around it.
    pub fn read(&mut self, text: &str, conditions: &[ConditionId]) {
        let text = text.split('#').next().unwrap_or_default();
        if text.starts_with("---") {
            self.end_rule();
            self.role = ParentRole::Unknown;
            return;
        }
        let has_key = text.contains(": ") || text.trim_end().ends_with(':');
        if text.trim_start().starts_with('-') && has_key {
            self.end_rule();
        }
        for word in text.split([' ', '\t', '\r', ',', '[', ']', '{', '}']) {
            if matches!(word, "" | "-") {
                continue;
            }
            if let Some(key) = word.strip_suffix(':') {
                key.clone_into(&mut self.key);
                continue;
            }
            let list = match self.key.as_str() {
                "apiGroups" => &mut self.rule.groups,
                "resources" => &mut self.rule.resources,
                "verbs" => &mut self.rule.verbs,
                _ => continue,
            };
            list.push(Item {
                text: word.replace(['"', '\''], ""),
                conditions: conditions.to_vec(),
            });
        }
    }

    /// The complete rules that have something behind a false condition.
    pub fn finish(mut self) -> Vec<DisabledRule> {
        self.end_rule();
        self.finished
    }

    fn end_rule(&mut self) {
        let mut rule = std::mem::take(&mut self.rule);
        rule.role = self.role;
        self.key.clear();
        let is_complete =
            !rule.groups.is_empty() && !rule.resources.is_empty() && !rule.verbs.is_empty();
        if is_complete && rule.items().any(|item| !item.conditions.is_empty()) {
            self.finished.push(rule);
        }
    }
}
