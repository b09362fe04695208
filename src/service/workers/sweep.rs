//! Looks for what never reached us: builds, the ends of builds, and webhooks.
//!
//! Every replica keeps the time, and the database gives each turn to one of them. Sweeps only
//! read and enqueue, so they run beside the queue and hold up none of its lanes.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use futures_util::future::join_all;

use super::redeliver;
use crate::service::bot::{Bot, Context};
use crate::service::builds::discover::{self, Pages};
use crate::service::jobs::record_build;
use crate::service::providers::cloud_build::{self, Build};
use crate::service::store::jobs::Work;
use crate::service::store::sweeps::{self, Subject};
use crate::service::store::{self, commands};

const FIRST_AFTER: Duration = Duration::from_secs(5);
/// How far each sweep reaches into the last one, for lists that lag and clocks that differ.
const OVERLAP: TimeDelta = TimeDelta::minutes(5);
/// How long a build may take to follow its command.
const PATIENCE: Duration = Duration::from_secs(180);

/// Never returns while there is anything to sweep.
pub async fn run(bot: &Bot) {
    let with_builds = bot
        .served
        .all()
        .filter(|(_, settings)| settings.cloud_build_project.is_some());
    let builds = with_builds.map(|(repository, settings)| {
        (
            Subject::Builds { repository },
            settings.builds.sweep_interval(),
        )
    });
    // Only an App can list its deliveries.
    let shortest = bot
        .served
        .all()
        .map(|(_, settings)| settings.builds.sweep_interval())
        .min();
    let deliveries = shortest
        .filter(|_| bot.github.is_app())
        .map(|interval| (Subject::Deliveries, interval));
    join_all(
        builds
            .chain(deliveries)
            .map(|(subject, interval)| repeat(bot, subject, interval)),
    )
    .await;
}

async fn repeat(bot: &Bot, subject: Subject, interval: Duration) {
    // The first turn does the same, should this fail.
    _ = sweeps::watch(&bot.db, subject).await;
    let (mut pause, mut last_problem) = (FIRST_AFTER.min(interval), None);
    loop {
        tokio::time::sleep(pause).await;
        let problem = turn(bot, subject, pause * 9 / 10)
            .await
            .err()
            .map(|error| format!("{error:#}"));
        if let Some(error) = problem.as_ref().filter(|_| problem != last_problem) {
            tracing::warn!(
                error,
                ?subject,
                "the sweep failed; the next one covers its time too"
            );
        }
        (pause, last_problem) = (interval, problem);
    }
}

async fn turn(bot: &Bot, subject: Subject, since_last: Duration) -> Result<()> {
    let began = Utc::now();
    let Some(covered) = sweeps::take_turn(&bot.db, subject, since_last).await? else {
        return Ok(());
    };
    match subject {
        Subject::Deliveries => redeliver::failed_since(bot, covered - OVERLAP).await?,
        Subject::Builds { repository } => {
            let Some(context) = Context::new(bot, repository).await? else {
                return Ok(());
            };
            // None depends on another's success: commands are followed up without credentials, too.
            let outcomes = [
                new_builds(&context, covered - OVERLAP).await,
                silent_builds(&context).await,
                unanswered_commands(&context).await,
            ];
            if let Err(error) = record_build::learn_visibility(&context).await {
                tracing::info!(%error, "the repository's visibility is still unknown");
            }
            outcomes.into_iter().collect::<Result<()>>()?;
        }
    }
    sweeps::cover(&bot.db, subject, began).await
}

async fn new_builds(context: &Context<'_>, since: DateTime<Utc>) -> Result<()> {
    let project = context
        .settings
        .cloud_build_project
        .as_deref()
        .unwrap_or_default();
    let mut outcome = Ok(());
    for location in context
        .history()
        .locations(&context.settings.builds.locations)
        .await?
    {
        let mut pages = Pages::new(&context.bot.cloud_build, project, &location, since);
        let listed = async {
            while let Some(page) = pages.next().await? {
                for build in &page {
                    discover::take(context, build).await?;
                }
            }
            anyhow::Ok(())
        };
        outcome = outcome.and(listed.await);
    }
    outcome
}

async fn silent_builds(context: &Context<'_>) -> Result<()> {
    let silence = FIRST_AFTER.min(context.settings.builds.sweep_interval());
    for build in store::builds::silent::<Build>(context.db, context.repository.id, silence).await? {
        match context.bot.cloud_build.build(build.reference()).await {
            Err(cloud_build::Error::NotFound { .. }) => {}
            now => discover::take(context, &now?).await?,
        }
    }
    Ok(())
}

async fn unanswered_commands(context: &Context<'_>) -> Result<()> {
    for request in
        commands::build_requests_to_follow_up(context.db, context.repository.id, PATIENCE).await?
    {
        let commands::BuildRequest {
            id,
            pull_request,
            commit,
            author,
            unanswered,
        } = request;
        if unanswered {
            context
                .enqueue(
                    pull_request,
                    Work::ReportMissingBuild {
                        pull_request,
                        commit,
                        author,
                    },
                    None,
                )
                .await?;
        }
        commands::mark_followed_up(context.db, id).await?;
    }
    Ok(())
}
