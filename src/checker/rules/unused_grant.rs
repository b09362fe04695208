//! `unused-grant`: a permission that nothing needs, where all of the account's code was understood.

use std::collections::BTreeSet;

use super::Context;
use super::{UNUSED_GRANT, about, phrase};
use crate::checker::grants::serves;
use crate::checker::needs::{CauseKind, Scope};
use crate::checker::rbac::{self, Account, Permission, PolicyRule, Request, User};
use crate::checker::report::{Finding, Severity};

const MAX_PER_ACCOUNT: usize = 1000;

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let coverage = &context.analysis.coverage;
    let is_understood = |account: &&Account| {
        context.has_source(account)
            && coverage
                .iter()
                .all(|it| it.account != **account || it.unresolved == 0)
    };
    let accounts: BTreeSet<_> = coverage
        .iter()
        .filter(|it| it.resolved > 0)
        .map(|it| &it.account)
        .collect();
    accounts
        .into_iter()
        .filter(is_understood)
        .flat_map(|account| unused(context, account))
        .collect()
}

fn unused(context: &Context<'_>, account: &Account) -> Vec<Finding> {
    let needs: Vec<_> = context
        .analysis
        .needs
        .iter()
        .filter(|it| it.account == *account && it.cause.kind() != CauseKind::Marker)
        .collect();
    // Whoever writes roles must hold what it hands out, without ever using it.
    if needs.iter().any(|it| {
        it.permission.group == rbac::GROUP
            && matches!(&*it.permission.verb, "create" | "patch" | "update")
    }) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for bound in context.grants.policy.rules_for(&User::from(account)) {
        let Some(header) = context.grants.role_header(bound.source) else {
            continue;
        };
        let namespace = bound.binding.namespace();
        for (request, _) in bound
            .rule
            .combinations()
            .filter(|(request, _)| shows_in_code(request))
        {
            let rule = PolicyRule::allowing(&request);
            if findings.len() == MAX_PER_ACCOUNT
                || needs.iter().any(|need| serves(&rule, namespace, need))
            {
                continue;
            }
            let permission = Permission::new(request.verb, request.group, request.full_resource());
            let scope = namespace.map_or(Scope::Cluster, |namespace| {
                Scope::Namespace(namespace.to_owned())
            });
            let name = Some(request.name).filter(|name| !name.is_empty());
            let message = format!(
                "`{account}` has {}, which its code does not use under these values.",
                phrase(&permission, &scope, name)
            );
            let finding = Finding {
                evidence: vec![header.item_origin(bound.index)],
                ..Finding::new(UNUSED_GRANT, Severity::Note, message)
            };
            findings.push(about(finding, account, &permission, &scope, name));
        }
    }
    findings
}

/// Admission plugins and proxies in the same pod use some grants that no call of the program shows.
fn shows_in_code(request: &Request<'_>) -> bool {
    request.path.is_none()
        && request.subresource != "finalizers"
        && !matches!(request.resource, "tokenreviews" | "subjectaccessreviews")
        && !matches!(
            request.verb,
            "use" | "bind" | "escalate" | "impersonate" | "approve" | "sign" | "attest"
        )
}
