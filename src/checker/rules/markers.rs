//! Decides which account a file's RBAC markers describe.
//!
//! A marker does not name an account. Several programs may share the file that has it, and a
//! generated role belongs to no program at all. The account that already has the most of what the
//! file asks for is taken to be the one that it describes.

use std::collections::{BTreeMap, BTreeSet};

use crate::checker::grants::Grants;
use crate::checker::needs::{Cause, CauseKind, Need};
use crate::checker::rbac::{Account, Permission};

/// What one file asks for.
#[derive(Default)]
struct Claims<'a> {
    permissions: BTreeSet<&'a Permission>,
    /// The accounts that it may describe.
    candidates: BTreeSet<&'a Account>,
}

/// Removes each marker's need from the accounts that the marker does not describe.
pub fn keep_for_described_accounts(needs: &mut Vec<Need>, grants: &Grants<'_>) {
    let mut described_by_file: BTreeMap<String, Vec<Account>> = BTreeMap::new();
    for (path, claims) in claims_by_file(needs, grants) {
        described_by_file.insert(path.to_owned(), best_fitting(&claims, needs, grants));
    }
    needs.retain(|need| {
        !is_marker(need) || described_by_file[&need.location.path].contains(&need.account)
    });
}

fn is_marker(need: &Need) -> bool {
    need.cause.kind() == CauseKind::Marker
}

fn claims_by_file<'a>(needs: &'a [Need], grants: &Grants<'a>) -> BTreeMap<&'a str, Claims<'a>> {
    let mut by_file: BTreeMap<&str, Claims<'_>> = BTreeMap::new();
    for need in needs.iter().filter(|need| is_marker(need)) {
        let claims = by_file.entry(&need.location.path).or_default();
        claims.permissions.insert(&need.permission);
        let is_new_candidate = claims.candidates.insert(&need.account);
        if is_new_candidate && need.cause == Cause::GeneratedRole {
            for workload in &grants.manifests.workloads {
                claims.candidates.insert(&workload.account);
            }
        }
    }
    by_file
}

/// The candidates that hold, or whose code needs, the most of the permissions.
fn best_fitting(claims: &Claims<'_>, needs: &[Need], grants: &Grants<'_>) -> Vec<Account> {
    let mut by_fit: BTreeMap<usize, Vec<Account>> = BTreeMap::new();
    for &account in &claims.candidates {
        let rules = grants.rules_of(account);
        let mut needed_by_code = BTreeSet::new();
        for need in needs {
            if need.account == *account && !is_marker(need) {
                needed_by_code.insert(&need.permission);
            }
        }
        let mut fit = 0;
        for &permission in &claims.permissions {
            let mut held = rules.iter().map(|bound| bound.rule);
            if needed_by_code.contains(permission)
                || held.any(|rule| rule.allows_for_some_name(permission))
            {
                fit += 1;
            }
        }
        by_fit.entry(fit).or_default().push(account.clone());
    }
    by_fit.into_values().next_back().unwrap_or_default()
}
