//! Decides when the needs that a chart implies stand in for code that was not read or understood.

use crate::checker::grants::parent_resource;
use crate::checker::needs::go::Analysis;
use crate::checker::needs::{Cause, CauseKind, Need};
use crate::checker::rbac::Account;

/// Whether the source of every program that `account` runs was found, and confirmed.
pub fn has_source(analysis: &Analysis, account: &Account) -> bool {
    let mut programs: Vec<_> = analysis.coverage.iter().collect();
    programs.retain(|program| program.account == *account);
    !programs.is_empty()
        && programs
            .iter()
            .all(|program| program.confirmed_by.is_some())
        && !analysis.without_source.contains(account)
}

/// Whether the code that would have an implied need may have been missed.
pub fn keeps_implied_need(analysis: &Analysis, implied: &Need) -> bool {
    if !has_source(analysis, &implied.account) {
        return true;
    }
    let has_gaps = analysis.coverage.iter().any(|program| {
        program.account == implied.account && (program.resolved == 0 || program.unresolved > 0)
    });
    has_gaps && !analysis.needs.iter().any(|need| supersedes(need, implied))
}

/// Whether `need` comes from the very code that `implied` makes a guess about.
fn supersedes(need: &Need, implied: &Need) -> bool {
    if need.account != implied.account || need.cause.kind() == CauseKind::Marker {
        return false;
    }
    let (found, guessed) = (&need.permission, &implied.permission);
    match &implied.cause {
        Cause::ImpliedElection { .. } => need.cause.kind() == CauseKind::LeaderElection,
        Cause::ImpliedStatus { resource } => {
            matches!(found.verb.as_str(), "update" | "patch")
                && need.cause.kind() == CauseKind::Call
                && found.group == guessed.group
                && parent_resource(&found.resource) == resource.as_str()
        }
        _ => found == guessed,
    }
}
