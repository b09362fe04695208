//! An answer with its reason: the rule that allows, or the nearest miss.

use std::fmt;

use super::{Binding, BoundRule, Policy, PolicyRule, Request, User};

/// A group can be bound in thousands of namespaces, and a hint is not worth reading them all.
const BINDINGS_SEARCHED_FOR_A_HINT: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Decision<'a> {
    Superuser,
    Allowed(BoundRule<'a>),
    Denied(Miss<'a>),
}

/// How near a denied request came.
#[derive(Clone, Copy, Debug)]
pub enum Miss<'a> {
    /// The rule would allow it but for one thing.
    Rule(BoundRule<'a>, Gap),
    /// One of the user's bindings names a role that does not exist.
    Dangling(&'a Binding),
    Nothing,
}

/// The one thing that keeps a rule from allowing a request, the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Namespace,
    Name,
    Verb,
    Subresource,
    Group,
}

impl Decision<'_> {
    pub fn allowed(&self) -> bool {
        !matches!(self, Self::Denied(_))
    }
}

impl Policy {
    /// As `allows`, with the reason.
    pub fn authorize<'a>(&'a self, user: &User, request: &Request<'_>) -> Decision<'a> {
        if user.is_superuser() {
            return Decision::Superuser;
        }
        match self.allowing(user, request) {
            Some(bound) => Decision::Allowed(bound),
            None => Decision::Denied(self.nearest_miss(user, request)),
        }
    }

    fn nearest_miss<'a>(&'a self, user: &User, request: &Request<'_>) -> Miss<'a> {
        let searched = || {
            self.bound_to(user)
                .flat_map(|ids| ids.iter().take(BINDINGS_SEARCHED_FOR_A_HINT))
        };
        let applies =
            |binding: &Binding| binding.namespace().is_none_or(|own| own == request.scope());
        let elsewhere = searched()
            .filter(|&&id| !applies(self.binding_at(id)))
            .find_map(|&id| self.rules_at(id).find(|bound| bound.rule.allows(request)));
        if let Some(bound) = elsewhere {
            return Miss::Rule(bound, Gap::Namespace);
        }
        let near = self
            .rules_in(user, request.scope())
            .filter_map(|bound| Some((bound, gap(bound.rule, request)?)));
        if let Some((bound, gap)) = near.min_by_key(|&(_, gap)| gap) {
            return Miss::Rule(bound, gap);
        }
        searched()
            .map(|&id| self.binding_at(id))
            .find(|binding| applies(binding) && self.role_of(binding).is_none())
            .map_or(Miss::Nothing, Miss::Dangling)
    }
}

fn gap(rule: &PolicyRule, request: &Request<'_>) -> Option<Gap> {
    if let Some(path) = request.path {
        return rule.has_url(path).then_some(Gap::Verb);
    }
    let same_parent = || {
        rule.resources
            .iter()
            .any(|own| own.split('/').next() == Some(request.resource))
    };
    let resource = rule.has_resource(request.resource, request.subresource);
    match (
        rule.has_verb(request.verb),
        rule.has_group(request.group),
        resource,
        rule.has_name(request.name),
    ) {
        (true, true, true, false) => Some(Gap::Name),
        (false, true, true, true) => Some(Gap::Verb),
        (true, true, false, true) if same_parent() => Some(Gap::Subresource),
        (true, false, true, true) if same_parent() => Some(Gap::Group),
        _ => None,
    }
}

impl fmt::Display for Decision<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Superuser => f.write_str("the group system:masters may do anything"),
            Self::Allowed(bound) => write!(f, "allowed by {bound}"),
            Self::Denied(Miss::Nothing) => f.write_str("no rule allows it, and none comes close"),
            Self::Denied(Miss::Dangling(binding)) => {
                let role = &binding.role_ref;
                write!(
                    f,
                    "no rule allows it; {binding} names {} {}, which does not exist",
                    role.kind, role.name
                )
            }
            Self::Denied(Miss::Rule(bound, gap)) => {
                let why = match gap {
                    Gap::Namespace => "holds only in that binding's namespace",
                    Gap::Name => "holds only for its resourceNames",
                    Gap::Verb => "lacks the verb",
                    Gap::Subresource => "does not name this resource and subresource together",
                    Gap::Group => "is for another API group",
                };
                write!(f, "no rule allows it; the nearest is {bound}, which {why}")
            }
        }
    }
}
