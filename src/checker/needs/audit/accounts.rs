//! Matches the accounts in a log to a package's, though the test run may have used another release name.

use std::collections::{BTreeMap, BTreeSet};

use super::log::{AuditLog, Caller};
use crate::checker::needs::{Doubt, Doubts};
use crate::checker::package::Manifests;
use crate::checker::rbac::{Account, Binding, Permission, User};

/// A package as it was rendered for the check.
pub struct Release<'a> {
    pub manifests: &'a Manifests,
    pub name: &'a str,
    /// The chart's name, which most accounts' names have after the release's.
    pub chart: String,
}

pub struct Match<'a> {
    pub caller: &'a Caller,
    pub account: Account,
    pub doubts: Doubts,
}

pub fn match_callers<'a>(log: &'a AuditLog, release: &Release<'_>) -> Vec<Match<'a>> {
    let mut unmatched: BTreeMap<&Caller, Vec<&Permission>> = BTreeMap::new();
    for (caller, permission) in log.observed.requests.keys() {
        unmatched.entry(caller).or_default().push(permission);
    }
    // A longer name says more, so it has the first choice.
    let mut accounts: Vec<Account> = release.accounts().into_iter().collect();
    accounts.sort_by_key(|account| std::cmp::Reverse(account.name.len()));

    let mut matches = Vec::new();
    let mut without_caller = Vec::new();
    for account in accounts {
        let count = matches.len();
        unmatched.retain(|caller, _| {
            let is_match = release.is_named_like(&account, caller);
            if is_match {
                matches.push(Match {
                    caller,
                    account: account.clone(),
                    doubts: Doubts::NONE,
                });
            }
            !is_match
        });
        if matches.len() == count {
            without_caller.push(account);
        }
    }
    for account in without_caller {
        if let Some(guess) = release.guess_caller(account, &unmatched) {
            unmatched.remove(guess.caller);
            matches.push(guess);
        }
    }
    matches
}

impl Release<'_> {
    /// Each account takes a search of the log.
    const MAX_ACCOUNTS: usize = 200;
    /// Fewer requests than this would fit almost any role.
    const MIN_FITTING_REQUESTS: usize = 3;

    fn accounts(&self) -> BTreeSet<Account> {
        let manifests = self.manifests;
        let mut accounts: BTreeSet<Account> = manifests.accounts.iter().cloned().collect();
        accounts.extend(
            manifests
                .workloads
                .iter()
                .map(|workload| workload.account.clone()),
        );
        // Every namespace has this account, so it only counts if the package gives it a role.
        let bound: BTreeSet<Account> = manifests
            .bindings
            .iter()
            .flat_map(Binding::accounts)
            .collect();
        accounts.retain(|account| account.name != "default" || bound.contains(account));
        accounts.into_iter().take(Self::MAX_ACCOUNTS).collect()
    }

    /// Whether the names are the same, or differ only in the release's name before the chart's.
    fn is_named_like(&self, account: &Account, caller: &Caller) -> bool {
        if caller.name == account.name {
            return true;
        }
        let stem = match account.name.strip_prefix(&format!("{}-", self.name)) {
            Some(rest) if rest.starts_with(&self.chart) => rest,
            _ => account.name.as_str(),
        };
        stem.starts_with(&self.chart)
            && (caller.name == stem || caller.name.ends_with(&format!("-{stem}")))
    }

    /// For a name such as `RELEASE-controller`, which many accounts could have. It picks the caller
    /// whose requests fit the account's roles best, if at least three quarters of them do.
    fn guess_caller<'a>(
        &self,
        account: Account,
        callers: &BTreeMap<&'a Caller, Vec<&Permission>>,
    ) -> Option<Match<'a>> {
        let (prefix, suffix) = account.name.split_once(self.name)?;
        let policy = self.manifests.policy();
        let rules = policy.rules_for(&User::from(&account));
        let mut best: Option<&'a Caller> = None;
        let mut most_granted = Self::MIN_FITTING_REQUESTS - 1;
        for (caller, permissions) in callers {
            if caller.is_in_kube_system
                || !caller.name.starts_with(prefix)
                || !caller.name.ends_with(suffix)
            {
                continue;
            }
            let is_granted = |permission: &Permission| {
                rules
                    .iter()
                    .any(|bound| bound.rule.allows_for_some_name(permission))
            };
            let granted = permissions
                .iter()
                .filter(|permission| is_granted(permission))
                .count();
            if 4 * granted >= 3 * permissions.len() && granted > most_granted {
                best = Some(*caller);
                most_granted = granted;
            }
        }
        let caller = best?;
        // No other program is likely to use the package's own custom resources.
        let is_own_group = |group: &str| self.manifests.crds.iter().any(|crd| crd.group == group);
        let is_confirmed = callers[caller]
            .iter()
            .any(|permission| is_own_group(&permission.group));
        Some(Match {
            caller,
            doubts: Doubts::when(!is_confirmed, Doubt::GuessedAccount),
            account,
        })
    }
}
