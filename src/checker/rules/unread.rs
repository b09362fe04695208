//! Finds the accounts about which the rules can say nothing, because their needs are unknown.

use std::collections::BTreeSet;

use super::context::Context;
use crate::checker::needs::Cause;
use crate::checker::rbac::{Account, Binding};
use crate::checker::unchecked::UnreadAccount;
use crate::checker::workload::Confirmation;

pub fn accounts(context: &Context<'_>) -> Vec<UnreadAccount> {
    let workloads = context.manifests.workloads.iter();
    let with_workload: BTreeSet<&Account> = workloads.map(|workload| &workload.account).collect();

    let mut accounts: BTreeSet<Account> = context.analysis.without_source.iter().cloned().collect();
    let bindings = context.manifests.bindings.iter();
    for account in bindings.flat_map(Binding::accounts) {
        let runs_elsewhere = !with_workload.contains(&account)
            && belongs_to_package(context, &account)
            && !context.has_source(&account);
        if runs_elsewhere || runs_only_idle_programs(context, &account) {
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

/// An account is given roles for a reason. If no API call was found in its programs, they are
/// probably the wrong ones, or their calls were not understood.
fn runs_only_idle_programs(context: &Context<'_>, account: &Account) -> bool {
    let mut has_program = false;
    for program in &context.analysis.coverage {
        if program.account != *account {
            continue;
        }
        if program.resolved > 0 || program.confirmed_by == Some(Confirmation::Runs) {
            return false;
        }
        has_program = true;
    }
    has_program
}

/// A package may also bind the account of other software, such as Prometheus.
fn belongs_to_package(context: &Context<'_>, account: &Account) -> bool {
    let is_default = account.name == "default" && account.namespace == context.input.namespace;
    is_default || context.manifests.accounts.contains(account)
}
