//! The permissions that each push of a pull request gained or lost.
//!
//! A check lists the changes of the whole pull request, so a push's own changes are the difference
//! between its check and the one before.

use std::collections::BTreeSet;

use sqlx::PgPool;

use super::timeline::{Event, Group};
use crate::checker::report::{Change, ChangeKind};
use crate::service::model::ids::CheckId;
use crate::service::store::history::checks::{self, StoredChanges};
use crate::service::web::request::Result;

pub async fn fill_in(db: &PgPool, groups: &mut [Group]) -> Result<()> {
    let ids: Vec<CheckId> = groups.iter().filter_map(newest_check).collect();
    let mut stored = checks::changes(db, &ids).await?;
    stored.retain(|check| check.report.knows_changes());

    let mut previous = None;
    let mut unchecked_pushes = 0;
    for group in groups {
        let id = newest_check(group);
        let Event::Push(push) = &mut group.heading else {
            continue;
        };
        let Some(check) = stored.iter().find(|check| Some(check.id) == id) else {
            unchecked_pushes += 1;
            continue;
        };
        push.changes = Some(match previous {
            Some(previous) => difference(db, previous, check).await?,
            None => check.report.changes.clone(),
        });
        push.unchecked_pushes = unchecked_pushes;
        previous = Some(check);
        unchecked_pushes = 0;
    }
    Ok(())
}

fn newest_check(group: &Group) -> Option<CheckId> {
    group.events.iter().rev().find_map(|event| match event {
        Event::Check(check) => Some(check.id),
        _ => None,
    })
}

async fn difference(
    db: &PgPool,
    before: &StoredChanges,
    after: &StoredChanges,
) -> Result<Vec<Change>> {
    let earlier: BTreeSet<&Change> = before.report.changes.iter().collect();
    let later: BTreeSet<&Change> = after.report.changes.iter().collect();
    let mut changes: Vec<Change> = later.difference(&earlier).copied().cloned().collect();
    let dropped: Vec<&Change> = earlier.difference(&later).copied().collect();
    if dropped.is_empty() {
        return Ok(changes);
    }

    // A change also leaves the list when a wider rule replaces it, or when a rebase finds it on the
    // base branch. So the push undid it only if the grants say so.
    let grants = checks::grants(db, after.id).await?;
    for change in dropped {
        let is_held = grants
            .iter()
            .any(|grant| grant.access.covers(&change.access));
        let kind = match change.kind {
            ChangeKind::Added if !is_held => ChangeKind::Removed,
            ChangeKind::Removed if is_held => ChangeKind::Added,
            _ => continue,
        };
        changes.push(Change {
            kind,
            access: change.access.clone(),
            danger: None,
        });
    }
    changes.sort();
    changes.dedup_by(|later, kept| later.kind == kept.kind && later.access == kept.access);
    Ok(changes)
}
