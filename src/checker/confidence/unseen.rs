//! Doubts that something is really missing, because it may exist where the check cannot see it:
//! on the platform, in a dependency that was not rendered, or under other values.

use super::evidence::{Caveat, Evidence};
use super::values;
use crate::checker::needs::Doubt;
use crate::checker::package::Rendered;
use crate::checker::rbac::{Account, Binding};

/// How the roles that distributions and clouds provide are named.
const PLATFORM_ROLE_PREFIXES: [&str; 6] =
    ["cluster-", "eks:", "gce:", "openshift-", "psp", "system:"];

/// Whether the account may have permissions from a role that the check cannot see.
pub fn doubt_unseen_grants(account: &Account, evidence: &Evidence<'_>) -> Option<Caveat> {
    let bindings = evidence.grants.bindings_of(account);
    let mut missing_roles = Vec::new();
    for binding in &bindings {
        if evidence.grants.policy.role_of(binding).is_none() {
            missing_roles.push(&binding.role_ref.name);
        }
    }

    // A dependency rarely adds to an account whose roles are all in the chart itself.
    let may_rely_on_dependency = bindings.is_empty() || !missing_roles.is_empty();
    if let Some(dependency) = evidence.rendered.omitted.first()
        && may_rely_on_dependency
    {
        return Some(Caveat {
            doubt: Some(Doubt::UnseenGrants),
            explanation: format!(
                "The permission may come from the dependency `{}`, which was not rendered.",
                dependency.name
            ),
        });
    }
    let role = missing_roles
        .into_iter()
        .find(|name| is_platform_role(name))?;
    Some(Caveat {
        doubt: Some(Doubt::UnseenGrants),
        explanation: format!(
            "The permission may come from the role `{role}`, which is not in the package."
        ),
    })
}

/// The doubt about a binding whose role does not exist.
pub fn doubt_missing_role(binding: &Binding, rendered: &Rendered) -> Option<Caveat> {
    if is_platform_role(&binding.role_ref.name) {
        return Some(Caveat {
            doubt: Some(Doubt::PlatformRole),
            explanation: "Its name suggests that the platform provides it.".to_owned(),
        });
    }
    doubt_missing_object(&binding.role_ref.kind, rendered)
}

/// The doubt about a workload whose account does not exist.
pub fn doubt_missing_account(rendered: &Rendered) -> Option<Caveat> {
    doubt_missing_object("ServiceAccount", rendered)
}

/// The doubt about a binding's subject that does not exist, and that no workload runs as.
pub fn doubt_unused_subject(rendered: &Rendered) -> Caveat {
    match doubt_missing_account(rendered) {
        Some(missing) => Caveat {
            doubt: Some(Doubt::OptionalAccount),
            explanation: missing.explanation,
        },
        None => Caveat {
            doubt: Some(Doubt::UnusedAccount),
            explanation: "No workload in the package runs as that account.".to_owned(),
        },
    }
}

fn doubt_missing_object(kind: &str, rendered: &Rendered) -> Option<Caveat> {
    if let Some(condition) = rendered.disabled.condition_hiding_kind(kind) {
        return Some(Caveat {
            doubt: Some(Doubt::ObjectBehindValue),
            explanation: format!(
                "The chart has a {kind} behind {}, which is false for these values.",
                values::describe(condition)
            ),
        });
    }
    let dependency = rendered.omitted.first()?;
    Some(Caveat {
        doubt: Some(Doubt::DependencyNotRendered),
        explanation: format!(
            "It may be in the dependency `{}`, which was not rendered.",
            dependency.name
        ),
    })
}

fn is_platform_role(name: &str) -> bool {
    PLATFORM_ROLE_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
}
