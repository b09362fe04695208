//! The permissions that a package gives to each holder.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::access::{Access, Action, Holder};
use super::listing::Listing;
use super::matching::{is_nameless, meets_if_bound, parent_resource};
use super::policy::Grants;
use crate::checker::needs::{CauseKind, Need};
use crate::checker::package::Failure;
use crate::checker::rbac::{Account, Combination, Permission, Policy, PolicyRule, Request};
use crate::checker::source::Location;

/// A package that grants more is refused, because the rules look at each permission.
const MAX_PERMISSIONS: usize = 1_000_000;
const MAX_EVIDENCE: usize = 5;
const AGGREGATION_LABEL: &str = "rbac.authorization.k8s.io/aggregate-to-";

/// An effective permission of an account.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(utoipa::ToSchema))]
pub struct Grant {
    #[serde(flatten)]
    #[cfg_attr(feature = "service", schema(value_type = super::access::AccessJson, inline))]
    pub access: Access,
    /// The lines that need it, each a `path` and a `line`.
    #[serde(default)]
    #[cfg_attr(feature = "service", schema(value_type = Vec<Object>))]
    pub evidence: Vec<Location>,
    /// How many more lines need it. It is left out if there is none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub more_evidence: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// The rules that a package's bindings give, and those that its roles add to the built-in ones.
#[derive(Default)]
pub struct Held {
    pub(super) rules: BTreeMap<Holder, BTreeSet<HeldRule>>,
    permission_count: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HeldRule {
    /// `None` if the rule applies cluster-wide.
    pub namespace: Option<String>,
    pub rule: PolicyRule,
}

struct TooManyPermissions;

impl Held {
    /// `chart` names the package if it has to be refused.
    pub fn of(grants: &Grants<'_>, chart: &str) -> Result<Self, Failure> {
        let refuse = |TooManyPermissions| {
            let why = format!("this grants more than {MAX_PERMISSIONS} permissions");
            Failure::in_file(chart, why)
        };
        let mut held = Self::default();
        held.add_bound_rules(grants).map_err(refuse)?;
        held.add_aggregated_rules(grants).map_err(refuse)?;
        Ok(held)
    }

    /// Whether the account is given any rule.
    pub fn includes(&self, account: &Account) -> bool {
        self.rules.keys().any(|holder| holder.is_account(account))
    }

    fn add_bound_rules(&mut self, grants: &Grants<'_>) -> Result<(), TooManyPermissions> {
        for binding in grants.policy.bindings() {
            if Policy::is_builtin_binding(binding) {
                continue;
            }
            let is_packages_binding = grants.binding_header(binding).is_some();
            for bound in grants.policy.rules_of(binding) {
                if !is_packages_binding && grants.role_header(bound.source).is_none() {
                    continue;
                }
                for subject in &binding.subjects {
                    let holder = Holder::of_subject(subject, binding.namespace());
                    self.add(holder, binding.namespace(), bound.rule)?;
                }
            }
        }
        Ok(())
    }

    fn add_aggregated_rules(&mut self, grants: &Grants<'_>) -> Result<(), TooManyPermissions> {
        for role in &grants.manifests.roles {
            if role.namespace().is_some() {
                continue;
            }
            for (label, value) in &role.metadata.labels {
                if let Some(built_in) = label.strip_prefix(AGGREGATION_LABEL)
                    && value == "true"
                {
                    for rule in &role.rules {
                        self.add(Holder::BuiltInRole(built_in.to_owned()), None, rule)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        holder: Holder,
        namespace: Option<&str>,
        rule: &PolicyRule,
    ) -> Result<(), TooManyPermissions> {
        self.permission_count += rule.combinations().count().max(1);
        if self.permission_count > MAX_PERMISSIONS {
            return Err(TooManyPermissions);
        }
        self.rules.entry(holder).or_default().insert(HeldRule {
            namespace: namespace.map(str::to_owned),
            rule: rule.clone(),
        });
        Ok(())
    }

    /// Whether the holder has this access to a resource. An unknown namespace or name may be any.
    pub fn allows(&self, access: &Access) -> bool {
        let (Action::Resource(permission), Some(rules)) =
            (&access.action, self.rules.get(&access.holder))
        else {
            return false;
        };
        rules.iter().any(|held| {
            let request = Request::of(permission);
            let is_in_rule = match &access.name {
                _ if is_nameless(&request) => held.rule.allows(&request),
                Some(name) => held.rule.allows(&request.named(name)),
                None => held.rule.allows_for_some_name(permission),
            };
            is_in_rule && access.scope.is_within(held.namespace.as_deref())
        })
    }

    /// Whether the holder may do anything at all to the resource of `access`, or to its parent.
    pub fn allows_any_verb(&self, access: &Access) -> bool {
        let Some(rules) = self.rules.get(&access.holder) else {
            return false;
        };
        let group = access.action.group().unwrap_or_default();
        let resource = parent_resource(access.action.resource());
        rules.iter().any(|held| {
            held.rule.verbs.iter().any(|verb| {
                let permission = Permission::new(verb, group, resource);
                held.rule.allows_for_some_name(&permission)
            })
        })
    }

    /// Each permission, with the lines that need it.
    pub fn list(&self, needs: &[Need]) -> Listing<Grant> {
        let mut needs_by_account: HashMap<&Account, Vec<&Need>> = HashMap::new();
        for need in needs {
            // A marker asks for a permission, but does not show that the code uses it.
            if need.cause.kind() != CauseKind::Marker {
                needs_by_account
                    .entry(&need.account)
                    .or_default()
                    .push(need);
            }
        }

        let mut grants = Listing::default();
        for (holder, rules) in &self.rules {
            let own_needs = match holder {
                Holder::Account(account) => needs_by_account.remove(account).unwrap_or_default(),
                _ => Vec::new(),
            };
            for held in rules {
                let namespace = held.namespace.as_deref();
                for Combination { request, .. } in held.rule.combinations() {
                    grants.add(&request, || {
                        let lines = lines_that_need(&request, namespace, &own_needs);
                        Grant {
                            access: Access::of_request(holder.clone(), namespace, &request),
                            more_evidence: lines.len().saturating_sub(MAX_EVIDENCE),
                            evidence: lines.into_iter().take(MAX_EVIDENCE).cloned().collect(),
                        }
                    });
                }
            }
        }
        grants
    }
}

fn lines_that_need<'a>(
    request: &Request<'_>,
    namespace: Option<&str>,
    needs: &[&'a Need],
) -> BTreeSet<&'a Location> {
    let rule = PolicyRule::allowing(request);
    let mut lines = BTreeSet::new();
    for need in needs {
        if need.scope.is_within(namespace) && meets_if_bound(&rule, need) {
            lines.insert(&need.location);
        }
    }
    lines
}
