//! Finds builds by asking their provider, since its messages can be late or lost.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use futures_util::future::join_all;

use super::complete;
use crate::service::bot::Context;
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::model::{Build, BuildSource};
use crate::service::store;
use crate::service::store::jobs::Work;
use crate::service::store::sweeps::Subject;

/// How many pages of each source's list are searched for one commit's builds.
const MAX_PAGES: usize = 5;
/// How long a command waits for the provider's list.
const LIST_TIMEOUT: Duration = Duration::from_secs(4);

/// Treats `build` as if a message about it had arrived, if it belongs to this repository and its
/// state is news.
pub async fn record(context: &Context<'_>, build: &Build) -> Result<()> {
    let needs_a_job = match store::builds::state(context.db, &build.id).await? {
        Some(stored) if stored.progress() >= build.state.progress() => return Ok(()),
        Some(_) => true,
        None => {
            let owner = context.bot.served.of_build(context.db, build).await?;
            if owner != Some(context.repository.id) {
                return Ok(());
            }
            !ended_before_first_start(context, build).await?
        }
    };
    let build = &complete::run(context, build).await?;
    // The job is added first. If we crashed after saving, no sweep would see the build as news.
    if needs_a_job {
        let work = Work::RecordDiscoveredBuild {
            build: Box::new(build.clone()),
        };
        context.enqueue(build.pull_request, work, None).await?;
    }
    context.history().save(build, build.pull_request).await?;
    Ok(())
}

/// Records the attempt before `build`, unless its end is known. A list has only a run's latest
/// attempt, and a flake shows only in the earlier ones.
pub async fn record_previous_attempt(context: &Context<'_>, build: &Build) -> Result<()> {
    let providers = &context.bot.providers;
    let Some(previous) = providers.previous_attempt(build) else {
        return Ok(());
    };
    let stored = store::builds::state(context.db, &previous.id).await?;
    if stored.is_some_and(|state| state.is_finished()) {
        return Ok(());
    }
    match providers.refresh(&previous).await {
        Ok(current) => record(context, &current).await,
        Err(error) if error.is_permanent() => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// A build that ended before the server first ran is only history, and gets no comment.
async fn ended_before_first_start(context: &Context<'_>, build: &Build) -> Result<bool> {
    let subject = Subject::Builds {
        repository: context.repository.id,
    };
    let watching_since = store::sweeps::watching_since(context.db, subject).await?;
    match (build.finished_at, watching_since) {
        (Some(finished_at), Some(watching_since)) => Ok(finished_at < watching_since),
        _ => Ok(false),
    }
}

/// Records the builds of one commit of a pull request that were created after `since`.
pub async fn record_builds_of_commit(
    context: &Context<'_>,
    pull_request: PullRequestNumber,
    commit: &CommitSha,
    since: DateTime<Utc>,
) -> Result<()> {
    // One provider's failure must not hide another's builds.
    let sources = context.history().sources(context.settings).await?;
    let searches = sources
        .iter()
        .map(|source| record_builds_of_commit_in(context, source, pull_request, commit, since));
    join_all(searches).await.into_iter().collect()
}

pub async fn record_builds_of_commit_in(
    context: &Context<'_>,
    source: &BuildSource,
    pull_request: PullRequestNumber,
    commit: &CommitSha,
    since: DateTime<Utc>,
) -> Result<()> {
    let mut pages = context.bot.providers.list(source, since).preferring(commit);
    for _ in 0..MAX_PAGES {
        let Some(page) = pages.next().await? else {
            break;
        };
        for build in &page {
            let is_for_another = build.pull_request.is_some_and(|own| own != pull_request);
            if build.commit.as_ref() == Some(commit) && !is_for_another {
                record(context, build).await?;
            }
        }
    }
    Ok(())
}

/// A commit's builds, oldest first. They are up to date if the providers answer in time, and
/// otherwise as their messages left them.
pub async fn current_builds(
    context: &Context<'_>,
    pull_request: PullRequestNumber,
    commit: &CommitSha,
) -> Result<Vec<Build>> {
    let since = Utc::now() - TimeDelta::days(1);
    let listing = record_builds_of_commit(context, pull_request, commit, since);
    if let Ok(Err(error)) = tokio::time::timeout(LIST_TIMEOUT, listing).await {
        tracing::info!(%error, "could not list builds, so the stored ones are used");
    }
    context.history().of_commit(pull_request, commit).await
}
