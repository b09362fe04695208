//! Escalation prevention: nobody may grant what they do not hold.

use super::{Binding, GROUP, Policy, PolicyRule, Request, Role, User};

/// Why the API server refuses a role or binding to someone who may otherwise write it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Escalation {
    /// It grants these rules, which the user does not hold. Each has one verb and one resource or URL.
    NotHeld(Vec<PolicyRule>),
    /// An `aggregationRule` takes `escalate`, or every permission there is.
    Aggregation,
    /// The binding's role does not exist, and the user may not `bind` it.
    MissingRole,
}

/// How a role is written. It decides whether `escalate` can be limited by `resourceNames`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoleWrite {
    /// A POST, whose URL has no name.
    Post,
    /// A PUT, a patch or a server-side apply.
    ByName,
}

impl Role {
    /// The permission that lets a user write this role without holding its rules.
    pub fn escalate_request(&self, write: RoleWrite) -> Request<'_> {
        let resource = if self.namespace().is_some() {
            "roles"
        } else {
            "clusterroles"
        };
        Request::new("escalate", GROUP, resource)
            .in_namespace(self.namespace().unwrap_or_default())
            .named(if write == RoleWrite::ByName {
                self.name()
            } else {
                ""
            })
    }
}

impl Binding {
    /// The permission that lets a user write this binding without holding its role's rules.
    pub fn bind_request(&self) -> Request<'_> {
        let resource = if self.role_ref.kind == "Role" {
            "roles"
        } else {
            "clusterroles"
        };
        Request::new("bind", GROUP, resource)
            .in_namespace(self.namespace().unwrap_or_default())
            .named(&self.role_ref.name)
    }
}

impl Policy {
    /// Why `user` may not write this role, or `None` if they may.
    pub fn role_escalation(
        &self,
        user: &User,
        role: &Role,
        write: RoleWrite,
    ) -> Option<Escalation> {
        if self.allows(user, &role.escalate_request(write)) {
            return None;
        }
        if role.aggregates() && !self.holds_everything(user) {
            return Some(Escalation::Aggregation);
        }
        self.escalation(user, role.namespace(), &role.rules)
    }

    /// Why `user` may not write this binding, or `None` if they may.
    pub fn binding_escalation(&self, user: &User, binding: &Binding) -> Option<Escalation> {
        if self.allows(user, &binding.bind_request()) {
            return None;
        }
        if self.role_of(binding).is_none() {
            return Some(Escalation::MissingRole);
        }
        self.escalation(
            user,
            binding.namespace(),
            self.rules_of(binding).map(|bound| bound.rule),
        )
    }

    /// The parts of `rules` that `user` does not hold in `namespace`, or across the cluster.
    fn not_held<'a>(
        &self,
        user: &User,
        namespace: Option<&str>,
        rules: impl IntoIterator<Item = &'a PolicyRule>,
    ) -> Vec<PolicyRule> {
        let held: Vec<_> = self
            .rules_in(user, namespace.unwrap_or_default())
            .map(|bound| bound.rule)
            .collect();
        let mut not_held = Vec::new();
        for combination in rules.into_iter().flat_map(PolicyRule::combinations) {
            if !held.iter().any(|rule| rule.covers(&combination)) {
                not_held.push(PolicyRule::allowing(&combination.request));
            }
        }
        not_held.sort_unstable();
        not_held.dedup();
        not_held
    }

    fn escalation<'a>(
        &self,
        user: &User,
        namespace: Option<&str>,
        rules: impl IntoIterator<Item = &'a PolicyRule>,
    ) -> Option<Escalation> {
        let not_held = self.not_held(user, namespace, rules);
        if not_held.is_empty() {
            None
        } else {
            Some(Escalation::NotHeld(not_held))
        }
    }

    pub(super) fn holds_everything(&self, user: &User) -> bool {
        let everything = [Request::new("*", "*", "*"), Request::url("*", "*")]
            .map(|all| PolicyRule::allowing(&all));
        self.not_held(user, None, &everything).is_empty()
    }
}
