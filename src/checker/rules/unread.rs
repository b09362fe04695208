//! Finds the accounts about which the rules can say nothing, because their needs are unknown.

use std::collections::BTreeSet;

use super::context::Context;
use crate::checker::needs::Cause;
use crate::checker::rbac::{Account, Binding};
use crate::checker::unchecked::UnreadAccount;

pub fn accounts(context: &Context<'_>) -> Vec<UnreadAccount> {
    let workloads = context.manifests.workloads.iter();
    let with_workload: BTreeSet<&Account> = workloads.map(|workload| &workload.account).collect();

    let mut accounts: BTreeSet<Account> = context.analysis.without_source.iter().cloned().collect();
    let bindings = context.manifests.bindings.iter();
    for account in bindings.flat_map(Binding::accounts) {
        if !with_workload.contains(&account)
            && belongs_to_package(context, &account)
            && !context.has_source(&account)
        {
            accounts.insert(account);
        }
    }
    for declaration in context.input.declared_needs {
        accounts.remove(&declaration.account.in_release(context.input.namespace));
    }
    for need in &context.analysis.needs {
        if need.cause == Cause::Observed {
            accounts.remove(&need.account);
        }
    }

    let unread = accounts.into_iter().map(|account| UnreadAccount {
        has_workload: with_workload.contains(&account),
        account,
        in_base: false,
    });
    unread.collect()
}

/// A package may also bind the account of other software, such as Prometheus.
fn belongs_to_package(context: &Context<'_>, account: &Account) -> bool {
    let is_default = account.name == "default" && account.namespace == context.input.namespace;
    is_default || context.manifests.accounts.contains(account)
}
