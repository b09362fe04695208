//! One binary often has several parts, each with an account of its own. If two accounts seem to
//! need just the same, the analysis has probably missed how the arguments choose a part.

use std::collections::{BTreeMap, BTreeSet};

use crate::checker::grants::{Grants, meets_if_bound};
use crate::checker::needs::{Doubt, Need};
use crate::checker::rbac::{Account, BoundRule, Permission};
use crate::checker::source::Location;

/// Two small programs may well make the same few requests through a helper that they share.
const MIN_REQUESTS: usize = 10;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Request<'a> {
    location: &'a Location,
    permission: &'a Permission,
}

/// Doubts each need that seems to belong to the part which the other account runs.
pub fn add_doubts(needs: &mut [Need], grants: &Grants<'_>) {
    for (account, others_rules) in rules_of_like_accounts(needs, grants) {
        let own_rules = grants.rules_of(&account);
        for need in needs
            .iter_mut()
            .filter(|need| need.account == account && is_in_code(need))
        {
            let is_met_by = |rules: &[BoundRule<'_>]| {
                rules.iter().any(|bound| meets_if_bound(bound.rule, need))
            };
            if is_met_by(&others_rules) && !is_met_by(&own_rules) {
                need.doubts.insert(Doubt::SharedProgram);
            }
        }
    }
}

fn is_in_code(need: &Need) -> bool {
    !need.call_path.is_empty()
}

/// For each account, the rules of the others whose code makes the very same requests.
fn rules_of_like_accounts<'g>(
    needs: &[Need],
    grants: &'g Grants<'_>,
) -> BTreeMap<Account, Vec<BoundRule<'g>>> {
    let mut requests: BTreeMap<&Account, BTreeSet<Request<'_>>> = BTreeMap::new();
    for need in needs.iter().filter(|need| is_in_code(need)) {
        let request = Request {
            location: &need.location,
            permission: &need.permission,
        };
        requests.entry(&need.account).or_default().insert(request);
    }
    requests.retain(|_, own| own.len() >= MIN_REQUESTS);

    let mut rules: BTreeMap<Account, Vec<BoundRule<'_>>> = BTreeMap::new();
    for (&account, own) in &requests {
        for (&other, others) in &requests {
            if other != account && others == own {
                rules
                    .entry(account.clone())
                    .or_default()
                    .extend(grants.rules_of(other));
            }
        }
    }
    rules
}
