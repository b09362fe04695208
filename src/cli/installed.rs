//! Works out the namespace and the release that a chart was installed with, from the accounts that
//! a log names.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;

use super::objects::ObjectArgs;
use crate::checker::denials::{self, Denial};
use crate::checker::package::Manifests;
use crate::checker::rbac::Account;

/// A release's name that shows where a chart puts that name in its accounts' names.
const PROBE: &str = "zq0xj";
/// Each guess takes a render.
const MAX_GUESSES: usize = 10;

/// The chart as it was installed, or else `rendered`. A flag always wins over the log.
pub fn as_installed(
    rendered: Manifests,
    args: &ObjectArgs,
    namespace_flag: Option<&str>,
    denials: &[Denial],
) -> Result<Manifests> {
    let Some(chart) = &args.chart else {
        return Ok(rendered);
    };
    let mut denied: BTreeSet<Account> = denials
        .iter()
        .filter_map(|denial| Account::from_user_name(denial.user.as_ref()?))
        .collect();
    let own = denials::accounts(&rendered);
    if !own.is_disjoint(&denied) {
        return Ok(rendered);
    }
    denied.retain(|account| {
        account.name != "default" && namespace_flag.is_none_or(|flag| flag == account.namespace)
    });
    for account in &denied {
        if own.iter().any(|own| own.name == account.name) {
            return args.load(Some(&account.namespace));
        }
    }
    if denied.is_empty() || args.release.is_some() {
        return Ok(rendered);
    }

    // A chart may refuse a release's name, which only shows that the name is wrong.
    let Ok(probed) = args.load_chart(chart, namespace_flag, Some(PROBE)) else {
        return Ok(rendered);
    };
    for Guess { account, release } in guesses(&denied, &denials::accounts(&probed)) {
        let namespace = &account.namespace;
        if let Ok(manifests) = args.load_chart(chart, Some(namespace), Some(release))
            && denials::accounts(&manifests).contains(account)
        {
            eprintln!("note: assuming --release {release} --namespace {namespace}");
            return Ok(manifests);
        }
    }
    Ok(rendered)
}

/// A release's name under which the chart may have the account.
#[derive(PartialEq)]
struct Guess<'a> {
    account: &'a Account,
    release: &'a str,
}

/// The likeliest come first. `probed` has the chart's accounts in the release `PROBE`.
fn guesses<'a>(denied: &'a BTreeSet<Account>, probed: &BTreeSet<Account>) -> Vec<Guess<'a>> {
    let mut all = Vec::new();
    for own in probed {
        let Some((prefix, suffix)) = own.name.split_once(PROBE) else {
            continue;
        };
        for account in denied {
            let Some(rest) = account.name.strip_prefix(prefix) else {
                continue;
            };
            // The usual `fullname` helper leaves out the chart's name if the release's has it, so
            // only the end of the suffix may be there.
            for ending in endings(suffix) {
                if let Some(release) = rest.strip_suffix(ending) {
                    all.push(Guess { account, release });
                }
            }
        }
    }
    // The more of an account's name the chart itself accounts for, the better the guess.
    all.sort_by_key(|guess| Reverse(guess.account.name.len() - guess.release.len()));

    let mut best = Vec::new();
    for guess in all {
        if best.len() < MAX_GUESSES && !guess.release.is_empty() && !best.contains(&guess) {
            best.push(guess);
        }
    }
    best
}

/// For `-a-b`, these are `-a-b`, `-b` and the empty string.
fn endings(suffix: &str) -> Vec<&str> {
    let mut endings = vec![suffix];
    for (index, _) in suffix.match_indices('-') {
        endings.push(&suffix[index..]);
    }
    endings.push("");
    endings
}
