//! Looks for what never reached us: new builds, the ends of builds, webhooks and pull requests.
//!
//! Every replica runs the timers, and the database gives each turn to one of them. A sweep leaves
//! the slow work to jobs, so it runs beside the queue and blocks none of its lanes.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use futures_util::future::join_all;

use super::{open_pulls, redeliver};
use crate::service::bot::{Bot, Context};
use crate::service::builds::discover;
use crate::service::jobs::record_build;
use crate::service::model::{BuildSource, Provider};
use crate::service::providers;
use crate::service::store::jobs::Work;
use crate::service::store::sweeps::{self, Subject};
use crate::service::store::{self, commands};

const FIRST_SWEEP_AFTER: Duration = Duration::from_secs(5);
/// An unfinished build is asked about once nothing has been heard of it for this long.
const SILENCE: Duration = Duration::from_secs(5);
/// How far each sweep reaches back into the last one, for lists that lag and clocks that differ.
const OVERLAP: TimeDelta = TimeDelta::minutes(5);
/// How long a build may take to start after its command.
const MAX_START_DELAY: Duration = Duration::from_secs(180);
/// Each of these costs a call to GitHub, and can stay as it is for a month. So a sweep asks about
/// only a few held runs, and a few heads with failed runs.
const RUN_SAMPLE_SIZE: u8 = 3;

/// Returns only if there is nothing to sweep.
pub async fn run(bot: &Bot) {
    let mut timers = Vec::new();
    let mut intervals = Vec::new();
    for (repository, settings) in bot.served.all() {
        let interval = settings.builds.sweep_interval();
        intervals.push(interval);
        timers.push(sweep_forever(
            bot,
            Subject::PullRequests { repository },
            interval,
        ));
        if settings.has_builds() {
            timers.push(sweep_forever(bot, Subject::Builds { repository }, interval));
        }
    }
    // Only an App can list its webhook deliveries.
    if bot.github.is_app()
        && let Some(shortest) = intervals.into_iter().min()
    {
        timers.push(sweep_forever(bot, Subject::Deliveries, shortest));
    }
    join_all(timers).await;
}

async fn sweep_forever(bot: &Bot, subject: Subject, interval: Duration) {
    // If this fails, the first turn does the same.
    _ = sweeps::start_watching(&bot.db, subject).await;
    let mut pause = FIRST_SWEEP_AFTER.min(interval);
    let mut last_error = None;
    loop {
        tokio::time::sleep(pause).await;
        // The margin keeps a timer that fires a little early from missing its own turn.
        let min_gap = pause * 9 / 10;
        match take_turn(bot, subject, min_gap).await {
            Ok(()) => last_error = None,
            Err(error) => {
                let error = format!("{error:#}");
                // A lasting fault is logged once, and not at every turn.
                if last_error.as_ref() != Some(&error) {
                    tracing::warn!(
                        error,
                        ?subject,
                        "the sweep failed; the next one covers its time too"
                    );
                }
                last_error = Some(error);
            }
        }
        pause = interval;
    }
}

/// Sweeps, unless a replica began to do so less than `min_gap` ago.
async fn take_turn(bot: &Bot, subject: Subject, min_gap: Duration) -> Result<()> {
    let started_at = Utc::now();
    let Some(covered_until) = sweeps::take_turn(&bot.db, subject, min_gap).await? else {
        return Ok(());
    };
    let since = covered_until - OVERLAP;
    match subject {
        Subject::Deliveries => redeliver::failed_since(bot, since).await?,
        Subject::PullRequests { repository } => {
            if let Some(context) = Context::new(bot, repository).await? {
                open_pulls::sweep(&context).await?;
            }
        }
        Subject::Builds { repository } => {
            let Some(context) = Context::new(bot, repository).await? else {
                return Ok(());
            };
            sweep_builds(&context, since).await?;
        }
    }
    sweeps::mark_covered(&bot.db, subject, started_at).await
}

/// Every part runs even if another fails. For example, following commands up needs no credentials.
async fn sweep_builds(context: &Context<'_>, since: DateTime<Utc>) -> Result<()> {
    let mut results = Vec::new();
    for source in context.history().sources(context.settings).await? {
        results.push(record_new_builds(context, &source, since).await);
        if source.provider == Provider::Actions {
            results.push(record_reruns(context, &source).await);
        }
    }
    results.push(refresh_silent_builds(context).await);
    if context.settings.cloud_build_project.is_some() {
        results.push(follow_up_commands(context).await);
    }
    if let Err(error) = record_build::learn_visibility(context).await {
        tracing::info!(%error, "the repository's visibility is still unknown");
    }
    for result in results {
        result?;
    }
    Ok(())
}

async fn record_new_builds(
    context: &Context<'_>,
    source: &BuildSource,
    since: DateTime<Utc>,
) -> Result<()> {
    let mut pages = context.bot.providers.list(source, since);
    while let Some(page) = pages.next().await? {
        for build in &page {
            discover::record(context, build).await?;
        }
    }
    Ok(())
}

/// A new attempt keeps its run's time of creation, so the list of new runs does not show it.
async fn record_reruns(context: &Context<'_>, source: &BuildSource) -> Result<()> {
    let (db, repository) = (context.db, context.repository.id);
    let heads =
        store::runs::sample_of_failing_heads(db, repository, RUN_SAMPLE_SIZE.into()).await?;
    for head in heads {
        let since = DateTime::UNIX_EPOCH;
        discover::record_builds_of_commit_in(context, source, head.number, &head.commit, since)
            .await?;
    }
    Ok(())
}

async fn refresh_silent_builds(context: &Context<'_>) -> Result<()> {
    let silence = SILENCE.min(context.settings.builds.sweep_interval());
    let mut held_runs = 0;
    for build in store::builds::silent(context.db, context.repository.id, silence).await? {
        if build.provider == Provider::Actions && build.is_awaiting_approval() {
            held_runs += 1;
            if held_runs > RUN_SAMPLE_SIZE {
                continue;
            }
        }
        match context.bot.providers.refresh(&build).await {
            Ok(current) => discover::record(context, &current).await?,
            Err(providers::Error::NotFound { .. }) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Reports each `/gcbrun` that no build followed.
async fn follow_up_commands(context: &Context<'_>) -> Result<()> {
    let (db, repository) = (context.db, context.repository.id);
    for request in commands::build_requests_to_follow_up(db, repository, MAX_START_DELAY).await? {
        if request.unanswered {
            let work = Work::ReportMissingBuild {
                pull_request: request.pull_request,
                commit: request.commit,
                author: request.author,
            };
            context.enqueue(request.pull_request, work, None).await?;
        }
        commands::mark_followed_up(db, request.id).await?;
    }
    Ok(())
}
