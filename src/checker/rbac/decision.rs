//! The authorizer's decision with its reason: the rule that allows the request, or the one that
//! comes closest.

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

/// What came closest to first_allowing a denied request.
#[derive(Clone, Copy, Debug)]
pub enum Miss<'a> {
    /// This rule differs from the request in one respect.
    Rule(BoundRule<'a>, Gap),
    /// One of the user's bindings names a role that does not exist.
    Dangling(&'a Binding),
    Nothing,
}

/// The one respect in which a rule differs from a request. Earlier ones make better hints.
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
    /// Decides as `allows` does, and gives the reason too.
    pub fn authorize<'a>(&'a self, user: &User, request: &Request<'_>) -> Decision<'a> {
        if user.is_superuser() {
            return Decision::Superuser;
        }
        match self.first_allowing(user, request) {
            Some(bound) => Decision::Allowed(bound),
            None => Decision::Denied(self.nearest_miss(user, request)),
        }
    }

    fn nearest_miss<'a>(&'a self, user: &User, request: &Request<'_>) -> Miss<'a> {
        let searched_bindings = || {
            self.bindings_of(user)
                .flat_map(|ids| ids.iter().take(BINDINGS_SEARCHED_FOR_A_HINT))
        };
        let applies =
            |binding: &Binding| binding.namespace().is_none_or(|own| own == request.scope());
        let elsewhere = searched_bindings()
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
        for &id in searched_bindings() {
            let binding = self.binding_at(id);
            if applies(binding) && self.role_of(binding).is_none() {
                return Miss::Dangling(binding);
            }
        }
        Miss::Nothing
    }
}

/// How `rule`, which does not allow `request`, differs from it. `None` if in more than one respect.
fn gap(rule: &PolicyRule, request: &Request<'_>) -> Option<Gap> {
    if let Some(path) = request.path {
        return rule.has_url(path).then_some(Gap::Verb);
    }
    let has_verb = rule.has_verb(request.verb);
    let has_group = rule.has_group(request.group);
    let has_resource = rule.has_resource(request.resource, request.subresource);
    let has_name = rule.has_name(request.name);
    let matches = [has_verb, has_group, has_resource, has_name];
    if matches.iter().filter(|is_match| !**is_match).count() != 1 {
        return None;
    }
    if !has_name {
        return Some(Gap::Name);
    }
    if !has_verb {
        return Some(Gap::Verb);
    }
    // A rule for another group or subresource is only a hint if it names the same resource.
    let is_same_resource = |own: &String| own.split('/').next() == Some(request.resource);
    if !rule.resources.iter().any(is_same_resource) {
        return None;
    }
    Some(if has_group {
        Gap::Subresource
    } else {
        Gap::Group
    })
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
