//! Chooses the role that a missing rule goes in.

use super::context::Context;
use crate::checker::controller_gen::GeneratedRole;
use crate::checker::grants::parent_resource;
use crate::checker::needs::Scope;
use crate::checker::package::Object;
use crate::checker::rbac::{Account, Binding, PolicyRule, Role};

/// A role of the package to which the missing rule could be added, and the binding that gives it.
pub struct Candidate<'a> {
    pub role: &'a Role,
    pub binding: &'a Binding,
    pub header: &'a Object,
    pub generated: Option<&'a GeneratedRole>,
    /// The rule with which this role granted the permission at the base.
    pub lost_rule: Option<&'a PolicyRule>,
    /// A rule in it reaches no other account, and no namespace that is known not to need it.
    pub is_narrow: bool,
}

/// How well a candidate suits the missing rule. Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    lost_the_rule: bool,
    /// A hook's role may be deleted once the hook has run.
    is_permanent: bool,
    is_for_general_use: bool,
    is_narrow: bool,
    has_same_resource: bool,
    /// A known namespace is best served by a Role, and any other scope by a ClusterRole.
    has_same_scope: bool,
    has_same_group: bool,
    rules_in_role: usize,
}

/// The account's role that suits the rule best, of those that apply in `scope`.
pub fn best_role<'a>(
    context: &'a Context<'_>,
    account: &Account,
    scope: &Scope,
    missing: &PolicyRule,
) -> Option<Candidate<'a>> {
    let policy = &context.grants.policy;
    let mut candidates = Vec::new();
    for binding in policy.bindings() {
        let names_account = binding.accounts().any(|named| named == *account);
        if !names_account || !scope.is_within(binding.namespace()) {
            continue;
        }
        // A role that has lost its only rule is not the source of any.
        let bound_role = policy.role_of(binding).filter(|role| !role.aggregates());
        let mut roles: Vec<&Role> = policy.rules_of(binding).map(|bound| bound.source).collect();
        roles.extend(bound_role);
        roles.dedup_by(|a, b| a.name() == b.name());
        for role in roles {
            let Some(header) = context.grants.role_header(role) else {
                continue;
            };
            let mut bindings = policy.bindings().filter(|other| refers_to(other, role));
            let is_narrow = !adds_to_built_in_role(role)
                && is_only_for(binding, account, scope)
                && bindings.all(|other| is_only_for(other, account, scope));
            candidates.push(Candidate {
                role,
                binding,
                header,
                generated: context.input.hints.generated.get(header),
                lost_rule: lost_rule(context, role, missing),
                is_narrow,
            });
        }
    }
    let candidates = candidates.into_iter();
    candidates.max_by_key(|candidate| candidate.fit(scope, missing))
}

fn refers_to(binding: &Binding, role: &Role) -> bool {
    binding.role_key() == Some((role.namespace(), role.name()))
}

fn adds_to_built_in_role(role: &Role) -> bool {
    let mut labels = role.metadata.labels.keys();
    labels.any(|label| label.starts_with("rbac.authorization.k8s.io/aggregate-to-"))
}

/// A chart may make one account in each of several namespaces, and those count as the same.
fn is_only_for(binding: &Binding, account: &Account, scope: &Scope) -> bool {
    let is_too_wide = matches!(scope, Scope::Namespace(_)) && binding.namespace().is_none();
    let own = binding.accounts().filter(|own| own.name == account.name);
    !is_too_wide && own.count() == binding.subjects.len()
}

fn lost_rule<'a>(
    context: &'a Context<'_>,
    role: &Role,
    missing: &PolicyRule,
) -> Option<&'a PolicyRule> {
    let mut old_roles = context.input.hints.base?.roles.iter();
    let old =
        old_roles.find(|old| old.name() == role.name() && old.namespace() == role.namespace())?;
    old.rules.iter().find(|rule| {
        missing.combinations().any(|combination| {
            // The source does not show the name, so it may be one of the rule's.
            let name = match rule.resource_names.first() {
                Some(name) if combination.for_every_name => name.as_str(),
                _ => combination.request.name,
            };
            rule.allows(&combination.request.named(name)) && !role.rules.contains(rule)
        })
    })
}

impl<'a> Candidate<'a> {
    /// For a role that is not the package's, of which nothing more is known.
    pub fn plain(role: &'a Role, binding: &'a Binding, header: &'a Object) -> Self {
        Self {
            role,
            binding,
            header,
            generated: None,
            lost_rule: None,
            is_narrow: true,
        }
    }

    pub fn fit(&self, scope: &Scope, missing: &PolicyRule) -> Fit {
        let is_namespaced = self.binding.namespace().is_some();
        let mut rules = self.role.rules.iter();
        Fit {
            lost_the_rule: self.lost_rule.is_some(),
            is_permanent: self.header.hooks.is_empty(),
            is_for_general_use: self.is_for_general_use(missing),
            is_narrow: self.is_narrow,
            has_same_resource: self.has_same_resource(missing),
            has_same_scope: is_namespaced == matches!(scope, Scope::Namespace(_)),
            has_same_group: rules.any(|rule| shares_group(rule, missing)),
            rules_in_role: self.role.rules.len(),
        }
    }

    /// The scope of a new role, if one would serve better than this.
    pub fn scope_of_better_role(&self, scope: &Scope, missing: &PolicyRule) -> Option<Scope> {
        // A new role would not exist yet when a hook runs.
        let is_hook = !self.header.hooks.is_empty();
        if self.lost_rule.is_some() || self.generated.is_some() || is_hook {
            return None;
        }
        let can_be_edited = self.header.insertion.is_some();
        match (scope, self.binding.namespace()) {
            // The role may be bound in further namespaces, any of which may be the one that matters.
            (Scope::Unknown, Some(_)) if can_be_edited => None,
            (Scope::Unknown, Some(namespace)) => Some(Scope::Namespace(namespace.to_owned())),
            _ if can_be_edited && self.is_narrow && self.is_for_general_use(missing) => None,
            _ => Some(scope.clone()),
        }
    }

    /// The role for leader election often goes away when that is turned off.
    fn is_for_general_use(&self, missing: &PolicyRule) -> bool {
        let is_for_election = self.role.name().contains("election");
        let asks_for_lease = missing.resources == ["leases"];
        !is_for_election || asks_for_lease || self.has_same_resource(missing)
    }

    fn has_same_resource(&self, missing: &PolicyRule) -> bool {
        let is_missing = |own: &String| {
            let mut resources = missing.resources.iter();
            resources.any(|resource| parent_resource(own) == parent_resource(resource))
        };
        let mut rules = self.role.rules.iter();
        rules.any(|rule| shares_group(rule, missing) && rule.resources.iter().any(is_missing))
    }
}

fn shares_group(one: &PolicyRule, other: &PolicyRule) -> bool {
    let mut groups = one.api_groups.iter();
    groups.any(|group| other.api_groups.contains(group))
}
