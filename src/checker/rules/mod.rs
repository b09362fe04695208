//! The rules. Each has a file with its name, its explanation and its check, which is a pure
//! function from a `Context` to findings.

// What the rules share.
mod context;
mod finding;
mod finding_json;
mod fix;
mod fix_choice;
mod fix_hints;
mod fix_marker;
mod hook_order;
mod inspection;
mod installer;
mod markers;
mod rule;
mod subjects;
mod typos;
mod unmet;
mod unread;
mod wording;

// The rules.
mod dead_rule;
mod declared_need;
mod implied_need;
mod installer_access;
mod installer_escalation;
mod marker_drift;
mod missing_account;
mod missing_permission;
mod missing_role;
mod owner_finalizers;
mod prohibited;
mod role_escalation;
mod unused_grant;
pub mod unused_setting;
pub mod unused_waiver;
mod wrong_namespace;

pub use context::{Input, Installer};
pub use finding::{About, Finding, Identity};
pub use fix::{Edit, Fix, Form};
pub use fix_hints::FixHints;
pub use inspection::{Inspection, inspect};
pub use installer::InstallerRoles;
pub use rule::names;

rule::table! {
    MissingPermission => missing_permission,
    OwnerFinalizers => owner_finalizers,
    RoleEscalation => role_escalation,
    MarkerDrift => marker_drift,
    DeclaredNeed => declared_need,
    ImpliedNeed => implied_need,
    Prohibited => prohibited,
    InstallerAccess => installer_access,
    InstallerEscalation => installer_escalation,
    MissingRole => missing_role,
    MissingAccount => missing_account,
    WrongNamespace => wrong_namespace,
    DeadRule => dead_rule,
    UnusedGrant => unused_grant,
    UnusedSetting => unused_setting,
    UnusedWaiver => unused_waiver,
}
