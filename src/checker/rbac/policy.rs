//! The roles and bindings of a cluster, indexed by subject.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Binding, PolicyRule, Request, Role, User, aggregation};

/// The roles and bindings of a new cluster.
static BUILTIN: LazyLock<Builtin> = LazyLock::new(|| {
    serde_json::from_str(include_str!("builtin/policy.json")).expect("the built-in policy is valid")
});

#[derive(Deserialize)]
struct Builtin {
    roles: Vec<Arc<Role>>,
    bindings: Vec<Arc<Binding>>,
}

/// A rule, and how it reaches a subject.
#[derive(Clone, Copy, Debug)]
pub struct BoundRule<'a> {
    pub binding: &'a Binding,
    /// The role that the binding names.
    pub role: &'a Role,
    /// The role in which the rule is written: `role`, unless that aggregates.
    pub source: &'a Role,
    /// The rule's place in `source.rules`.
    pub index: usize,
    pub rule: &'a PolicyRule,
}

impl fmt::Display for BoundRule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rule {} of {}", self.index + 1, self.source)?;
        if !std::ptr::eq(self.role, self.source) {
            write!(f, ", aggregated into {}", self.role)?;
        }
        write!(f, ", bound by {}", self.binding)
    }
}

#[derive(Clone, Debug)]
pub struct Policy {
    /// Sorted by namespace and name, as are the bindings.
    roles: Vec<Arc<Role>>,
    bindings: Vec<Arc<Binding>>,
    /// For each binding, the index of its role. All the indexes below point into these two lists.
    role_of_binding: Vec<Option<usize>>,
    /// For each aggregated role, the roles in which its rules are written.
    aggregated: FxHashMap<usize, Vec<usize>>,
    /// Each subject's bindings, in order.
    users: HashMap<String, Vec<usize>>,
    groups: HashMap<String, Vec<usize>>,
}

impl Policy {
    /// These objects on top of the built-in ones. Of two with the same name, the later one wins.
    pub fn new(
        roles: impl IntoIterator<Item = Role>,
        bindings: impl IntoIterator<Item = Binding>,
    ) -> Self {
        Self::layered(&BUILTIN.roles, &BUILTIN.bindings, roles, bindings)
    }

    /// This policy after more objects have been applied.
    pub fn with(
        &self,
        roles: impl IntoIterator<Item = Role>,
        bindings: impl IntoIterator<Item = Binding>,
    ) -> Self {
        Self::layered(&self.roles, &self.bindings, roles, bindings)
    }

    fn layered(
        old_roles: &[Arc<Role>],
        old_bindings: &[Arc<Binding>],
        roles: impl IntoIterator<Item = Role>,
        bindings: impl IntoIterator<Item = Binding>,
    ) -> Self {
        let roles = merge_by_name(old_roles, roles, |role| (role.namespace(), role.name()));
        let bindings = merge_by_name(old_bindings, bindings, |binding| {
            (binding.namespace(), binding.name())
        });
        let mut users: HashMap<String, Vec<usize>> = HashMap::new();
        let mut groups: HashMap<String, Vec<usize>> = HashMap::new();
        for (id, binding) in bindings.iter().enumerate() {
            for subject in &binding.subjects {
                let bound = match (subject.kind.as_str(), subject.account(binding.namespace())) {
                    (_, Some(account)) => users.entry(account.user_name()).or_default(),
                    ("User", _) => users.entry(subject.name.clone()).or_default(),
                    ("Group", _) => groups.entry(subject.name.clone()).or_default(),
                    _ => continue,
                };
                if bound.last() != Some(&id) {
                    bound.push(id);
                }
            }
        }
        let role_of_binding = bindings
            .iter()
            .map(|binding| position(&roles, binding.role_key()?))
            .collect();
        Self {
            aggregated: aggregation::sources(&roles),
            roles,
            bindings,
            role_of_binding,
            users,
            groups,
        }
    }

    /// Whether a cluster comes with this role.
    pub fn is_builtin(role: &Role) -> bool {
        BUILTIN.roles.iter().any(|own| std::ptr::eq(&**own, role))
    }

    pub fn is_builtin_binding(binding: &Binding) -> bool {
        BUILTIN
            .bindings
            .iter()
            .any(|own| std::ptr::eq(&**own, binding))
    }

    pub fn roles(&self) -> impl Iterator<Item = &Role> {
        self.roles.iter().map(Arc::as_ref)
    }

    pub fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.bindings.iter().map(Arc::as_ref)
    }

    /// The role that `binding` names, if it exists. The binding need not be in this policy.
    pub fn role_of(&self, binding: &Binding) -> Option<&Role> {
        Some(&self.roles[position(&self.roles, binding.role_key()?)?])
    }

    /// What `binding` grants, after aggregation. It need not be in this policy.
    pub fn rules_of<'a>(&'a self, binding: &'a Binding) -> impl Iterator<Item = BoundRule<'a>> {
        self.bound_rules(
            binding,
            binding
                .role_key()
                .and_then(|key| position(&self.roles, key)),
        )
    }

    /// Everything that `user` holds anywhere. A rule holds in its binding's namespace, or everywhere.
    pub fn rules_for<'a>(&'a self, user: &User) -> Vec<BoundRule<'a>> {
        let mut ids: Vec<usize> = self.bindings_of(user).flatten().copied().collect();
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().flat_map(|id| self.rules_at(id)).collect()
    }

    /// What `user` holds in `namespace`, or across the cluster if that is empty.
    pub fn rules_in<'a>(
        &'a self,
        user: &User,
        namespace: &str,
    ) -> impl Iterator<Item = BoundRule<'a>> {
        let applying = self.bindings_of(user).flat_map(move |ids| {
            let local = if namespace.is_empty() {
                &[]
            } else {
                self.bindings_in_namespace(ids, Some(namespace))
            };
            self.bindings_in_namespace(ids, None).iter().chain(local)
        });
        applying.flat_map(|&id| self.rules_at(id))
    }

    pub fn allows(&self, user: &User, request: &Request<'_>) -> bool {
        user.is_superuser() || self.first_allowing(user, request).is_some()
    }

    pub(super) fn first_allowing<'a>(
        &'a self,
        user: &User,
        request: &Request<'_>,
    ) -> Option<BoundRule<'a>> {
        self.rules_in(user, request.scope())
            .find(|bound| bound.rule.allows(request))
    }

    /// For each binding that lets its subjects make `request`, the first rule that does.
    pub fn who_can<'a>(&'a self, request: &Request<'_>) -> impl Iterator<Item = BoundRule<'a>> {
        (0..self.bindings.len())
            .filter(|&id| {
                self.bindings[id]
                    .namespace()
                    .is_none_or(|own| own == request.scope())
            })
            .filter_map(|id| self.rules_at(id).find(|bound| bound.rule.allows(request)))
    }

    /// The bindings of the user, then those of each of its groups.
    pub(super) fn bindings_of<'a>(&'a self, user: &User) -> impl Iterator<Item = &'a [usize]> {
        let of_groups = user
            .groups
            .iter()
            .filter_map(|group| self.groups.get(group));
        self.users
            .get(&user.name)
            .into_iter()
            .chain(of_groups)
            .map(Vec::as_slice)
    }

    pub(super) fn binding_at(&self, id: usize) -> &Binding {
        &self.bindings[id]
    }

    pub(super) fn rules_at(&self, id: usize) -> impl Iterator<Item = BoundRule<'_>> {
        self.bound_rules(&self.bindings[id], self.role_of_binding[id])
    }

    fn bindings_in_namespace<'a>(&self, ids: &'a [usize], namespace: Option<&str>) -> &'a [usize] {
        let rest = &ids[ids.partition_point(|&id| self.bindings[id].namespace() < namespace)..];
        &rest[..rest.partition_point(|&id| self.bindings[id].namespace() == namespace)]
    }

    /// The roles in which this role's rules are written: itself, unless it aggregates others.
    fn sources_of(&self, role: usize) -> impl Iterator<Item = &Role> {
        let (own, aggregated) = match self.aggregated.get(&role) {
            Some(sources) => (None, sources.as_slice()),
            None => (Some(role), &[][..]),
        };
        own.into_iter()
            .chain(aggregated.iter().copied())
            .map(|id| &*self.roles[id])
    }

    fn bound_rules<'a>(
        &'a self,
        binding: &'a Binding,
        role: Option<usize>,
    ) -> impl Iterator<Item = BoundRule<'a>> {
        role.into_iter().flat_map(move |id| {
            let role = &*self.roles[id];
            self.sources_of(id).flat_map(move |source| {
                let rules = source.rules.iter().enumerate();
                rules.map(move |(index, rule)| BoundRule {
                    binding,
                    role,
                    source,
                    index,
                    rule,
                })
            })
        })
    }
}

/// An object's namespace and name.
type Key<'a> = (Option<&'a str>, &'a str);

/// Both lists as one, sorted by key. Of two objects with the same key, the later one is kept.
fn merge_by_name<T>(
    old: &[Arc<T>],
    new: impl IntoIterator<Item = T>,
    key: fn(&T) -> Key<'_>,
) -> Vec<Arc<T>> {
    let mut all: Vec<_> = old
        .iter()
        .cloned()
        .chain(new.into_iter().map(Arc::new))
        .collect();
    all.reverse();
    all.sort_by(|a, b| key(a).cmp(&key(b)));
    all.dedup_by(|a, b| key(a) == key(b));
    all
}

fn position(roles: &[Arc<Role>], key: Key<'_>) -> Option<usize> {
    roles
        .binary_search_by(|role| (role.namespace(), role.name()).cmp(&key))
        .ok()
}
