//! Compares GitHub's open pull requests with our records, and adds a job for each that we missed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;

use crate::service::bot::Context;
use crate::service::config::{self, review::Feature};
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::PullRequestNumber;
use crate::service::review::labels::Labels;
use crate::service::store::jobs::Work;
use crate::service::store::open_heads::{self, QueuedWork, Record};

/// Each costs about ten calls, so a backlog is spread over several sweeps.
const MAX_CATCH_UPS: usize = 10;
/// The webhook for a change as recent as this is probably on its way.
const WEBHOOK_DELAY: Duration = Duration::from_secs(30);

pub async fn sweep(context: &Context<'_>) -> Result<()> {
    let (db, repository) = (context.db, context.repository.id);
    open_heads::hurry_failed_jobs(db, repository).await?;
    let open = context.github.open_pull_requests().await?;
    if !context.github.has_spare_calls().await? {
        return Ok(());
    }

    // The queue is read first, so that a job which ends in between is seen in one or the other.
    let mut queued = BTreeMap::new();
    for work in open_heads::queued_work(db, repository).await? {
        queued.insert(work.number, work);
    }
    let mut records = BTreeMap::new();
    for record in open_heads::list(db, repository).await? {
        records.insert(record.number, record);
    }

    let mut missed = Vec::new();
    for pull in &open {
        let record = records.remove(&pull.number);
        let work = queued.get(&pull.number);
        if !may_await_webhook(context, pull) && is_missed(context.settings, pull, record, work) {
            missed.push(pull.number);
        }
    }
    missed.extend(closed_unnoticed(context, &open, &records).await?);

    missed.retain(|number| !queued.get(number).is_some_and(|work| work.has_catch_up));
    for pull_request in missed.into_iter().take(MAX_CATCH_UPS) {
        let work = Work::CatchUp { pull_request };
        context.enqueue(pull_request, work, None).await?;
    }
    Ok(())
}

fn may_await_webhook(context: &Context<'_>, pull: &PullRequest) -> bool {
    let delay = WEBHOOK_DELAY.min(context.settings.builds.sweep_interval());
    let recently = context.bot.started_at.max(Utc::now() - delay);
    pull.updated_at > Some(recently)
}

/// Whether the pull request lacks an answer that no job is about to give.
fn is_missed(
    settings: &config::Repository,
    pull: &PullRequest,
    record: Option<Record>,
    work: Option<&QueuedWork>,
) -> bool {
    let Some(record) = record else {
        return true;
    };
    if record.head_commit != pull.head.sha || record.base_branch != pull.base.name {
        return true;
    }
    if work.is_some_and(|work| work.last_added_at >= record.head_seen_at) {
        return false;
    }
    let lacks_review = !settings.review.is_empty() && !record.is_reviewed;
    let has_hold_label = Labels::new(pull.label_names()).blocking().next().is_some();
    let lacks_hold = settings.reviews(Feature::Hold) && has_hold_label && !record.is_held;
    !record.is_checked || lacks_review || lacks_hold
}

/// Of the pull requests that are open only in our records, those that are worth asking about: the
/// recently closed, and those that may be holding up an open one with the same head.
async fn closed_unnoticed(
    context: &Context<'_>,
    open: &[PullRequest],
    unlisted: &BTreeMap<PullRequestNumber, Record>,
) -> Result<BTreeSet<PullRequestNumber>> {
    let mut numbers = BTreeSet::new();
    if unlisted.is_empty() {
        return Ok(numbers);
    }
    for closed in context.github.recently_closed_pull_requests().await? {
        if unlisted.contains_key(&closed.number) {
            numbers.insert(closed.number);
        }
    }
    for record in unlisted.values() {
        if open.iter().any(|pull| pull.head.sha == record.head_commit) {
            numbers.insert(record.number);
        }
    }
    Ok(numbers)
}
