//! The rules, one to a file. Each is a pure function from a `Context` to findings.

mod context;
mod dead_rule;
mod fix;
mod inspection;
mod installer;
mod misfit;
mod missing_permission;
mod prohibited;
mod unused_grant;
mod wiring;

use context::Context;
pub use context::{Input, Installer};
pub use inspection::{Inspection, inspect};

use crate::checker::report::Finding;

use crate::checker::needs::Scope;
use crate::checker::rbac::{Account, Permission};

pub const MARKER_DRIFT: &str = "marker-drift";
pub const PROHIBITED: &str = "prohibited";
pub const UNUSED_GRANT: &str = "unused-grant";
pub const UNUSED_WAIVER: &str = "unused-waiver";

/// The most names that are searched for the one that was meant.
const MAX_SUGGESTIONS: usize = 200;

pub struct Definition {
    pub name: &'static str,
    pub summary: &'static str,
}

const fn rule(name: &'static str, summary: &'static str) -> Definition {
    Definition { name, summary }
}

pub const ALL: &[Definition] = &[
    rule(
        "missing-permission",
        "The code needs a permission that the chart does not grant",
    ),
    rule(
        "owner-finalizers",
        "An owner reference needs `update` on the owner's `finalizers`",
    ),
    rule(
        "role-escalation",
        "The code creates a role that grants more than its account holds",
    ),
    rule(
        MARKER_DRIFT,
        "The chart lacks a permission that the code's RBAC markers ask for",
    ),
    rule(
        "declared-need",
        "The chart lacks a permission that the settings declare",
    ),
    rule(
        "implied-need",
        "The chart lacks a permission that its own objects imply",
    ),
    rule(
        PROHIBITED,
        "An account can do what the settings say it never may",
    ),
    rule(
        "installer-access",
        "The installer cannot make a request that helm will make",
    ),
    rule(
        "installer-escalation",
        "The installer does not hold all that the chart grants",
    ),
    rule("missing-role", "A binding names a role that does not exist"),
    rule(
        "missing-account",
        "A workload or a binding names an account that is never created",
    ),
    rule(
        "wrong-namespace",
        "A binding looks for its account in the wrong namespace",
    ),
    rule("dead-rule", "A rule, or a part of one, matches no request"),
    rule(
        UNUSED_GRANT,
        "No code uses a permission that the chart grants",
    ),
    rule(UNUSED_WAIVER, "A waiver matches no finding"),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|rule| rule.name)
}

fn apply(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = missing_permission::check(context);
    findings.extend(prohibited::check(context));
    findings.extend(wiring::check(context));
    findings.extend(dead_rule::check(context));
    findings.extend(unused_grant::check(context));
    findings
}

/// Fills in whose permission a finding is about.
fn about(
    finding: Finding,
    account: &Account,
    permission: &Permission,
    scope: &Scope,
    name: Option<&str>,
) -> Finding {
    let (scope, namespace) = scope.parts();
    Finding {
        account: Some(account.user_name()),
        verb: Some(permission.verb.clone()),
        group: Some(permission.group.clone()),
        resource: Some(permission.resource.clone()),
        scope: Some(scope.to_owned()),
        namespace: namespace.map(str::to_owned),
        name: name.map(str::to_owned),
        ..finding
    }
}

/// As in "`update` on `fleets/status` (agones.dev) in namespace `games`".
pub fn phrase(permission: &Permission, scope: &Scope, name: Option<&str>) -> String {
    let Permission {
        verb,
        group,
        resource,
    } = permission;
    let group = if group.is_empty() {
        String::new()
    } else {
        format!(" ({group})")
    };
    let name = name
        .map(|name| format!(" named `{name}`"))
        .unwrap_or_default();
    let place = match scope {
        Scope::Cluster => " cluster-wide".to_owned(),
        Scope::Namespace(namespace) => format!(" in namespace `{namespace}`"),
        Scope::Unknown => String::new(),
    };
    format!("`{verb}` on `{resource}`{group}{name}{place}")
}
