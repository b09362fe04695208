//! Rules and objects that a package has in its templates, behind conditions that were false in
//! this render. They only explain a missing permission, and never count as granted.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::checker::rbac::Permission;
use crate::checker::source::Location;

/// An index into `Disabled::conditions`.
pub type ConditionId = usize;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Disabled {
    pub(super) conditions: Vec<Condition>,
    pub(super) rules: Vec<DisabledRule>,
    pub(super) objects: Vec<DisabledObject>,
}

/// A template's condition that was false.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    /// As it is written, as in `if .Values.metrics.enabled`.
    pub text: String,
    pub location: Location,
}

/// An RBAC rule that is left out, wholly or in part.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct DisabledRule {
    pub groups: Vec<Item>,
    pub resources: Vec<Item>,
    pub verbs: Vec<Item>,
    pub role: ParentRole,
}

/// One group, resource or verb of a rule, with the false conditions around it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Item {
    pub text: String,
    pub conditions: Vec<ConditionId>,
}

/// An object that is left out. It is listed once for each false condition around it.
#[derive(Debug, Serialize, Deserialize)]
pub struct DisabledObject {
    pub kind: String,
    pub condition: ConditionId,
}

/// The role that a disabled rule is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParentRole {
    /// A role that was rendered, with its index in `Manifests::objects`.
    Rendered(usize),
    /// The rule is in a helper template, which any role may include.
    #[default]
    Unknown,
    /// A role that other values would add.
    Optional { is_namespaced: bool },
    /// A role that other values would put in place of a rendered one, as a Role for a ClusterRole.
    Alternative { is_namespaced: bool },
}

impl Disabled {
    /// The conditions that keep out a rule for `permission`, in a role that `accepts_role` accepts.
    /// Of several such rules, one in a rendered role is preferred, and then the least hidden.
    pub fn conditions_hiding_rule(
        &self,
        permission: &Permission,
        accepts_role: impl Fn(ParentRole) -> bool,
    ) -> Vec<&Condition> {
        let mut candidates = Vec::new();
        for rule in &self.rules {
            if let Some(conditions) = rule.conditions_hiding(permission)
                && !conditions.is_empty()
                && accepts_role(rule.role)
            {
                candidates.push((rule.role, conditions));
            }
        }
        let best = candidates.into_iter().min_by_key(|(role, conditions)| {
            let is_rendered = matches!(role, ParentRole::Rendered(_));
            (!is_rendered, conditions.len())
        });
        let (_, conditions) = best.unwrap_or_default();
        conditions.iter().map(|id| &self.conditions[*id]).collect()
    }

    /// Whether a condition of another render is false in this one too.
    pub fn is_false(&self, condition: &Condition) -> bool {
        self.conditions.contains(condition)
    }

    /// A condition that keeps out an object of this kind.
    pub fn condition_hiding_kind(&self, kind: &str) -> Option<&Condition> {
        let object = self.objects.iter().find(|object| object.kind == kind)?;
        Some(&self.conditions[object.condition])
    }
}

impl DisabledRule {
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.groups.iter().chain(&self.resources).chain(&self.verbs)
    }

    pub fn items_mut(&mut self) -> impl Iterator<Item = &mut Item> {
        let groups = self.groups.iter_mut();
        groups.chain(&mut self.resources).chain(&mut self.verbs)
    }

    /// `None` if the rule would not grant `permission` even with every condition true.
    fn conditions_hiding(&self, permission: &Permission) -> Option<BTreeSet<ConditionId>> {
        let mut conditions = BTreeSet::new();
        for (items, wanted) in [
            (&self.groups, &permission.group),
            (&self.resources, &permission.resource),
            (&self.verbs, &permission.verb),
        ] {
            let least_hidden = items
                .iter()
                .filter(|item| item.text == *wanted || item.text == "*")
                .min_by_key(|item| item.conditions.len())?;
            conditions.extend(&least_hidden.conditions);
        }
        Some(conditions)
    }
}
