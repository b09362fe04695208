//! Works out how to install a passing build, and stores that with the build.
//!
//! A commit's recipes are derived after its check, so a comment usually finds them ready. If it does
//! not, or if the build's log is late, the comment goes out and this job has it edited.

use std::time::Duration;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::checker::check::Input;
use crate::checker::recipe::Recipes;
use crate::checker::source::Tree;
use crate::service::bot::{Context, JobOutcome};
use crate::service::build_comment::install::{self, Origin};
use crate::service::builds::pushed_images::PushedImages;
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber};
use crate::service::model::{Build, InstallInstructions, LogLine, State};
use crate::service::providers::Error;
use crate::service::store::installs;
use crate::service::store::jobs::{Lane, Work};

const MAX_LOG_BYTES: usize = 32 << 20;
/// How long a comment waits for the log.
const LOG_TIME_FOR_COMMENT: Duration = Duration::from_secs(4);
const LOG_TIME_FOR_JOB: Duration = Duration::from_secs(60);
/// The pause after each attempt at which the log or the commit could not be read.
const PAUSE_SECONDS: [i64; 3] = [3, 30, 300];

/// Asks for the recipes of a commit that has just been checked, whose builds are still running.
pub async fn after_check(
    context: &Context<'_>,
    pull_request: PullRequestNumber,
    commit: &CommitSha,
) -> Result<()> {
    if !context.settings.has_builds() {
        return Ok(());
    }
    let work = Work::DeriveRecipes {
        commit: commit.clone(),
    };
    context.enqueue(pull_request, work, None).await
}

/// This only saves time for a later build, which tries again if it fails.
pub async fn derive_in_advance(context: &Context<'_>, commit: &CommitSha) -> Result<JobOutcome> {
    let known = installs::find_recipes(context.db, context.repository.id, commit).await?;
    if known.is_none()
        && let Err(error) = derive(context, commit).await
    {
        tracing::info!(%commit, error = format!("{error:#}"), "could not derive the recipes");
    }
    Ok(JobOutcome::Done)
}

/// For a build that no comment is waiting for.
pub async fn enqueue(context: &Context<'_>, build: &Build) -> Result<()> {
    if !may_have_images(context, build) {
        return Ok(());
    }
    let work = Work::PrepareInstall {
        build: build.id.clone(),
        attempt: 0,
    };
    context.enqueue(Lane::Repository, work, None).await
}

/// Stores what can be said at once, and leaves the rest to the job. It adds the images in the
/// build's log to `build`.
pub async fn for_comment(
    context: &Context<'_>,
    build: &mut Build,
    number: PullRequestNumber,
) -> Result<()> {
    let pull_request = Some(number);
    if !may_have_images(context, build) || installs::find(context.db, &build.id).await?.is_some() {
        return Ok(());
    }
    let log = add_logged_images(context, build, pull_request, LOG_TIME_FOR_COMMENT).await?;
    let recipes = known_recipes(context, build).await?;
    let mut instructions = instructions(context, build, pull_request, recipes.as_ref());
    let lacks_recipes = recipes.is_none() && !build.images.is_empty();
    if lacks_recipes {
        let note = "The install command is still being worked out, and will appear here.";
        instructions.notes.push(note.to_owned());
    }
    if lacks_recipes || log == Reading::WorthRetrying {
        let work = Work::PrepareInstall {
            build: build.id.clone(),
            attempt: 0,
        };
        context.enqueue(pull_request, work, None).await?;
    }
    installs::save_if_missing(context.db, &build.id, &instructions).await
}

pub async fn run(context: &Context<'_>, id: &BuildId, attempt: usize) -> Result<JobOutcome> {
    let Some(recorded) = context.history().get(id).await? else {
        return Ok(JobOutcome::Done);
    };
    let (mut build, pull_request) = (recorded.build, recorded.pull_request);
    let log = add_logged_images(context, &mut build, pull_request, LOG_TIME_FOR_JOB).await?;
    if log == Reading::WorthRetrying {
        try_again(context, id, pull_request, attempt).await?;
    }
    if build.images.is_empty() {
        return Ok(JobOutcome::Done);
    }

    let recipes = match recipes(context, &build).await {
        Ok(recipes) => recipes,
        Err(error) => {
            tracing::info!(build = %id, error = format!("{error:#}"), "could not derive the recipes");
            try_again(context, id, pull_request, attempt).await?;
            Recipes::none("Bowsprit could not fetch or render this commit.")
        }
    };
    let instructions = instructions(context, &build, pull_request, Some(&recipes));
    installs::save(context.db, id, &instructions).await?;
    if let Some(pull_request) = pull_request {
        let work = Work::AnnounceBuild {
            build: id.clone(),
            pull_request,
        };
        context.enqueue(pull_request, work, None).await?;
    }
    Ok(JobOutcome::Done)
}

async fn try_again(
    context: &Context<'_>,
    id: &BuildId,
    pull_request: Option<PullRequestNumber>,
    attempt: usize,
) -> Result<()> {
    let Some(pause) = PAUSE_SECONDS.get(attempt) else {
        return Ok(());
    };
    let work = Work::PrepareInstall {
        build: id.clone(),
        attempt: attempt + 1,
    };
    let run_at = Utc::now() + TimeDelta::seconds(*pause);
    context.enqueue(pull_request, work, Some(run_at)).await
}

fn may_have_images(context: &Context<'_>, build: &Build) -> bool {
    let reads_logs = !context.settings.builds.image_prefixes.is_empty();
    build.state == State::Passed && (reads_logs || !build.images.is_empty())
}

fn instructions(
    context: &Context<'_>,
    build: &Build,
    pull_request: Option<PullRequestNumber>,
    recipes: Option<&Recipes>,
) -> InstallInstructions {
    let origin = Origin {
        repository_url: &context.bot.config.github.web_link(context.github.name()),
        pull_request,
    };
    install::instructions(build, &origin, recipes)
}

#[derive(PartialEq, Eq)]
enum Reading {
    Done,
    WorthRetrying,
}

/// Reads the log of a build that lists no images of its own, and stores those that it pushed.
async fn add_logged_images(
    context: &Context<'_>,
    build: &mut Build,
    pull_request: Option<PullRequestNumber>,
    time_limit: Duration,
) -> Result<Reading> {
    if !build.images.is_empty() {
        return Ok(Reading::Done);
    }
    let mut pushed = PushedImages::under(&context.settings.builds.image_prefixes);
    let mut has_lines = false;
    let mut on_line = |line: LogLine<'_>| {
        has_lines = true;
        pushed.feed(line);
    };
    let providers = &context.bot.providers;
    let reading = providers.read_log(build, MAX_LOG_BYTES, &mut on_line);
    let outcome = timeout(time_limit, reading).await;
    match outcome {
        Ok(Ok(_)) if has_lines => {}
        // A log can be written a little after its build's last message.
        Ok(
            Ok(_)
            | Err(Error::Transient { .. } | Error::NotFound { .. } | Error::RateLimited { .. }),
        )
        | Err(_) => {
            return Ok(Reading::WorthRetrying);
        }
        Ok(Err(error)) => {
            tracing::info!(build = %build.id, %error, "the log could not be read");
            return Ok(Reading::Done);
        }
    }
    build.images = pushed.finish();
    if !build.images.is_empty() {
        context.history().save(build, pull_request).await?;
    }
    Ok(Reading::Done)
}

async fn known_recipes(context: &Context<'_>, build: &Build) -> Result<Option<Recipes>> {
    match build.commit_hash() {
        Some(commit) => installs::find_recipes(context.db, context.repository.id, commit).await,
        None => Ok(Some(Recipes::none("The build does not name its commit."))),
    }
}

async fn recipes(context: &Context<'_>, build: &Build) -> Result<Recipes> {
    match known_recipes(context, build).await? {
        Some(known) => Ok(known),
        None => derive(context, build.commit_hash().unwrap_or_default()).await,
    }
}

async fn derive(context: &Context<'_>, commit: &str) -> Result<Recipes> {
    let mirror = context.mirror().await?;
    let deriver = context.bot.deriver.clone();
    let config = context.bot.config.clone();
    let fallback = context.settings.check.clone();
    let hash = commit.to_owned();
    let recipes = spawn_blocking(move || {
        mirror.fetch_commit(&hash)?;
        let tree = Tree::of_commit(&mirror.git(), &hash)?;
        deriver.derive(&Input {
            head: &tree,
            base: None,
            base_tip: None,
            fallback: fallback.as_ref(),
            dependency_repositories: &config.dependency_repositories,
        })
    });
    let recipes = recipes.await??;
    installs::save_recipes(context.db, context.repository.id, commit, &recipes).await?;
    Ok(recipes)
}
