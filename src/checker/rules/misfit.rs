//! An account that seems to lack a great deal. Its chart works for its users, so more likely the
//! wrong program, or the wrong part of one, was read.

use std::collections::BTreeSet;

use super::Inspection;
use crate::checker::report::{Finding, Severity};
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// The most resources that one account is believed to lack at once.
const MAX_LACKED: usize = 8;
/// So many granted resources that the code never touches show that the role is for other code.
const MIN_UNTOUCHED: usize = 3;

/// Turns such an account's findings into notes, unless it is the change from `base` that made it so.
pub fn doubt(head: &mut Inspection, base: Option<&[Finding]>) {
    let accounts: BTreeSet<_> = head
        .coverage
        .iter()
        .map(|program| program.account.clone())
        .collect();
    for account in accounts {
        let user = account.user_name();
        let count = lacked(&head.findings, &user, Severity::Warning);
        if count <= MAX_LACKED
            || base.is_some_and(|old| lacked(old, &user, Severity::Warning) <= MAX_LACKED)
        {
            continue;
        }
        let doubts_errors = lacked(&head.findings, &user, Severity::Error) > MAX_LACKED
            && untouched(head, &user) >= MIN_UNTOUCHED;
        let mut doubted = (head
            .findings
            .iter_mut()
            .filter(|finding| is_from_code(finding, &user)))
        .filter(|finding| finding.severity == Severity::Warning || doubts_errors)
        .peekable();
        if doubted.peek().is_some() {
            head.unchecked.push(Unchecked {
                kind: UncheckedKind::Account,
                what: format!("what `{account}` needs"),
                why: format!(
                    "it seems to lack permissions on {count} resources, so it may not run the code that was read, \
                     and the doubtful findings are only notes; name its program with `--runs {account}=PACKAGE`"
                ),
            });
        }
        doubted.for_each(|finding| finding.severity = Severity::Note);
    }
}

fn is_from_code(finding: &Finding, user: &str) -> bool {
    finding.account.as_deref() == Some(user) && !finding.call_path.is_empty()
}

/// `finalizers` do not count: few clusters enforce them, so a working chart may well lack them all.
fn lacked(findings: &[Finding], user: &str, at_least: Severity) -> usize {
    let own = findings
        .iter()
        .filter(|finding| finding.severity >= at_least && is_from_code(finding, user));
    let resources = own.filter_map(|finding| Some((&finding.group, finding.resource.as_deref()?)));
    let enforced = resources.filter(|(_, resource)| !resource.ends_with("/finalizers"));
    enforced
        .map(|(group, resource)| (group, parent(resource)))
        .collect::<BTreeSet<_>>()
        .len()
}

fn untouched(inspection: &Inspection, user: &str) -> usize {
    let resources = |is_used: bool| -> BTreeSet<_> {
        let own = inspection
            .grants
            .iter()
            .filter(|grant| grant.account == user);
        own.filter(|grant| grant.evidence.is_empty() != is_used)
            .map(|grant| (&grant.group, parent(&grant.resource)))
            .collect()
    };
    resources(false).difference(&resources(true)).count()
}

fn parent(resource: &str) -> &str {
    resource.split('/').next().unwrap_or(resource)
}
