//! Finds what a change keeps the check from seeing. Such a change has no findings, and would
//! otherwise pass in silence.

use std::collections::BTreeSet;

use super::inspect::{BaseInspection, InspectedTarget};
use super::plan::Plan;
use super::sides::Side;
use crate::checker::needs::go::Coverage;
use crate::checker::package;
use crate::checker::rbac::Account;
use crate::checker::rules::Inspection;
use crate::checker::source::Tree;
use crate::checker::unchecked::{Unchecked, UncheckedKind, mark_in_base};
use crate::checker::workload::Confirmation;

/// Marks or adds each loss in the head's `unchecked`.
pub fn mark(plan: &Plan<'_>, inspected: &mut InspectedTarget<'_>) {
    let (Ok(head), BaseInspection::Inspected(base)) = (&mut inspected.head, &inspected.base) else {
        return;
    };
    mark_in_base(&mut head.unchecked, &base.unchecked);
    let has_lost_source = !modules_read(base).is_subset(&modules_read(head));
    for entry in &mut head.unchecked {
        let is_lost_library = entry.kind == UncheckedKind::Library && has_lost_source;
        entry.lost = !entry.in_base && (hides_code_or_objects(entry.kind) || is_lost_library);
    }

    let mut losses = accounts_no_longer_read(head, base);
    let package = &inspected.target.package;
    let code = plan
        .overrides
        .code_tree(package, Side::Head, plan.input.head);
    losses.extend(programs_no_longer_run(code, head, base));
    losses.extend(programs_replaced_by_new_runs(head, base));
    head.unchecked.extend(losses);
}

/// New code often has a call or a library that is not understood. That loses nothing.
fn hides_code_or_objects(kind: UncheckedKind) -> bool {
    use UncheckedKind::{Dependency, File, Placeholder, Program};
    matches!(kind, Dependency | File | Placeholder | Program)
}

/// The dependencies whose source was read, without their versions.
fn modules_read(inspection: &Inspection) -> BTreeSet<&str> {
    let programs = inspection.coverage.iter();
    let modules = programs.flat_map(|program| &program.dependencies);
    modules
        .filter_map(|module| module.split('@').next())
        .collect()
}

fn accounts_no_longer_read(head: &Inspection, base: &Inspection) -> Vec<Unchecked> {
    let mut losses = Vec::new();
    for unread in &head.unread {
        let account = &unread.account;
        let was_unread = base.unread.iter().any(|old| old.account == *account);
        if base.held.includes(account) && !was_unread {
            losses.push(Unchecked::lost(
                UncheckedKind::BoundAccount,
                format!("the needs of `{account}`"),
                "they were known at the base, and now its code is not found or no workload runs as it",
            ));
        }
    }
    losses
}

fn programs_no_longer_run(code: &Tree, head: &Inspection, base: &Inspection) -> Vec<Unchecked> {
    let mut losses = Vec::new();
    for program in &base.coverage {
        let is_still_run = head
            .coverage
            .iter()
            .any(|new| new.package == program.package);
        let is_deleted = !package::exists(code, &program.package);
        if !is_still_run && !is_deleted {
            losses.push(Unchecked::lost(
                UncheckedKind::Program,
                format!("the program in {}", program.package),
                "a workload ran it at the base, and none does now. If a value turns it on, set that \
                 value in a `[[chart.profile]]`",
            ));
        }
    }
    losses
}

/// A new `runs` line takes nothing from this check, but it will from the next one.
fn programs_replaced_by_new_runs(head: &Inspection, base: &Inspection) -> Vec<Unchecked> {
    let mut losses = Vec::new();
    for program in &head.coverage {
        let was_run = base
            .coverage
            .iter()
            .any(|old| old.package == program.package);
        if was_run && !is_named_in_runs(program) && has_runs(head, &program.account) {
            losses.push(Unchecked::lost(
                UncheckedKind::Program,
                format!("the program in {}, after this change", program.package),
                format!(
                    "a new `runs` line says that `{}` runs another. If it runs both, name both",
                    program.account
                ),
            ));
        }
    }
    losses
}

fn is_named_in_runs(program: &Coverage) -> bool {
    program.confirmed_by == Some(Confirmation::Runs)
}

fn has_runs(inspection: &Inspection, account: &Account) -> bool {
    let mut programs = inspection.coverage.iter();
    programs.any(|program| program.account == *account && is_named_in_runs(program))
}
