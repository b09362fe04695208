//! One binary often has several parts, each with an account of its own. If two accounts seem to
//! need just the same, the analysis has probably missed how the arguments choose a part.

use std::collections::{BTreeMap, BTreeSet};

use crate::checker::grants::{Grants, meets_if_bound};
use crate::checker::needs::{Doubt, Need};
use crate::checker::rbac::{Account, Permission};
use crate::checker::source::Location;

/// Two small programs may well make the same few requests through a helper that they share.
const MIN_REQUESTS: usize = 10;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Request<'a> {
    location: &'a Location,
    permission: &'a Permission,
}

pub fn add_doubts(needs: &mut [Need], grants: &Grants<'_>) {
    for accounts in accounts_with_the_same_requests(needs) {
        add_doubts_among(&accounts, needs, grants);
    }
}

/// If one account lacks a permission that another has, they probably run different parts of the
/// program. Each unmet need of the first account may then belong to a part that it does not run.
fn add_doubts_among(accounts: &[Account], needs: &mut [Need], grants: &Grants<'_>) {
    let mut rules = BTreeMap::new();
    for account in accounts {
        rules.insert(account, grants.rules_of(account));
    }
    let mut granted_to_some = BTreeSet::new();
    let mut unmet: BTreeMap<Account, Vec<&mut Need>> = BTreeMap::new();
    for need in needs.iter_mut().filter(|need| is_in_code(need)) {
        let Some(own_rules) = rules.get(&need.account) else {
            continue;
        };
        if own_rules
            .iter()
            .any(|bound| meets_if_bound(bound.rule, need))
        {
            granted_to_some.insert(need.permission.clone());
        } else {
            unmet.entry(need.account.clone()).or_default().push(need);
        }
    }
    for needs in unmet.into_values() {
        if needs
            .iter()
            .any(|need| granted_to_some.contains(&need.permission))
        {
            for need in needs {
                need.doubts.insert(Doubt::SharedProgram);
            }
        }
    }
}

fn is_in_code(need: &Need) -> bool {
    !need.call_path.is_empty()
}

/// Each group has at least two accounts with just the same requests. That shows that the parts were
/// not told apart, so an account that has those requests and a few more belongs to the group too.
fn accounts_with_the_same_requests(needs: &[Need]) -> Vec<Vec<Account>> {
    let mut requests_by_account: BTreeMap<&Account, BTreeSet<Request<'_>>> = BTreeMap::new();
    for need in needs.iter().filter(|need| is_in_code(need)) {
        let request = Request {
            location: &need.location,
            permission: &need.permission,
        };
        requests_by_account
            .entry(&need.account)
            .or_default()
            .insert(request);
    }
    let mut counts: BTreeMap<&BTreeSet<Request<'_>>, usize> = BTreeMap::new();
    for requests in requests_by_account.values() {
        *counts.entry(requests).or_default() += 1;
    }
    let mut groups = Vec::new();
    for (shared, count) in counts {
        if count < 2 || shared.len() < MIN_REQUESTS {
            continue;
        }
        let mut group = Vec::new();
        for (&account, requests) in &requests_by_account {
            let is_mostly_shared = 4 * shared.len() >= 3 * requests.len();
            if is_mostly_shared && requests.is_superset(shared) {
                group.push(account.clone());
            }
        }
        groups.push(group);
    }
    groups
}
