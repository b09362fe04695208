//! Escalation prevention: nobody may grant what they do not hold.

use super::{Binding, GROUP, Policy, PolicyRule, Request, Role, User};

/// Why the API server refuses a role or binding to someone who may otherwise write it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Escalation {
    /// It grants these, which the user does not hold. Each has one verb and one resource or URL.
    Unheld(Vec<PolicyRule>),
    /// An `aggregationRule` takes `escalate`, or every permission there is.
    Aggregation,
    /// The binding's role does not exist, and the user may not `bind` it.
    MissingRole,
}

impl Role {
    /// The request that exempts the writer of this role. A POST has no name when it is authorized.
    pub fn escalate_request(&self, named: bool) -> Request<'_> {
        let resource = if self.namespace().is_some() {
            "roles"
        } else {
            "clusterroles"
        };
        Request::new("escalate", GROUP, resource)
            .in_namespace(self.namespace().unwrap_or_default())
            .named(if named { self.name() } else { "" })
    }
}

impl Binding {
    /// The request that exempts the writer of this binding.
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
    /// `named` is false for a POST, and true for a PUT, a patch or a server-side apply.
    pub fn role_escalation(&self, user: &User, role: &Role, named: bool) -> Option<Escalation> {
        if self.allows(user, &role.escalate_request(named)) {
            return None;
        }
        if role.aggregates() && !self.holds_everything(user) {
            return Some(Escalation::Aggregation);
        }
        self.escalation(user, role.namespace(), &role.rules)
    }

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
    fn unheld<'a>(
        &self,
        user: &User,
        namespace: Option<&str>,
        rules: impl IntoIterator<Item = &'a PolicyRule>,
    ) -> Vec<PolicyRule> {
        let held: Vec<_> = self
            .rules_in(user, namespace.unwrap_or_default())
            .map(|bound| bound.rule)
            .collect();
        let mut unheld: Vec<_> = (rules.into_iter().flat_map(PolicyRule::combinations))
            .filter(|(request, every_name)| {
                !held.iter().any(|rule| rule.covers(request, *every_name))
            })
            .map(|(request, _)| PolicyRule::allowing(&request))
            .collect();
        unheld.sort_unstable();
        unheld.dedup();
        unheld
    }

    fn escalation<'a>(
        &self,
        user: &User,
        namespace: Option<&str>,
        rules: impl IntoIterator<Item = &'a PolicyRule>,
    ) -> Option<Escalation> {
        let unheld = self.unheld(user, namespace, rules);
        (!unheld.is_empty()).then_some(Escalation::Unheld(unheld))
    }

    pub(super) fn holds_everything(&self, user: &User) -> bool {
        let everything = [Request::new("*", "*", "*"), Request::url("*", "*")]
            .map(|all| PolicyRule::allowing(&all));
        self.unheld(user, None, &everything).is_empty()
    }
}
