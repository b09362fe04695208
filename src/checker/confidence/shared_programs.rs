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

/// An account that lacks what such another has seems to run a different part. Any need that it does
/// not meet may then belong to the other.
pub fn add_doubts(needs: &mut [Need], grants: &Grants<'_>) {
    for (account, others_rules) in rules_of_like_accounts(needs, grants) {
        let own_rules = grants.rules_of(&account);
        let mut unmet: Vec<&mut Need> = needs.iter_mut().collect();
        unmet.retain(|need| {
            need.account == account && is_in_code(need) && !is_met(need, &own_rules)
        });
        if unmet.iter().any(|need| is_met(need, &others_rules)) {
            for need in unmet {
                need.doubts.insert(Doubt::SharedProgram);
            }
        }
    }
}

fn is_met(need: &Need, rules: &[BoundRule<'_>]) -> bool {
    rules.iter().any(|bound| meets_if_bound(bound.rule, need))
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
