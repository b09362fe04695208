//! The user who runs helm may not make one of the requests that install, upgrade or uninstall the
//! chart.

use super::context::Context;
use super::finding::Finding;
use super::rule::Definition;
use super::{Rule, installer};
use crate::checker::confidence::Severity;

pub const RULE: Definition = Definition {
    name: "installer-access",
    summary: "The installer cannot make a request that helm will make",
    severity: Severity::Error,
    check,
    access_title: Some(installer::title),
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for installer in &context.installers {
        let mut own = installer.findings(Rule::InstallerAccess);
        if !installer.has_binding
            && let Some(first) = own.first_mut()
        {
            first.add_detail(
                "No binding names this user. Pass its roles and bindings with `--cluster`, and \
                 write its full name, as in `system:serviceaccount:NAMESPACE:NAME`.",
            );
        }
        findings.extend(own);
    }
    findings
}
