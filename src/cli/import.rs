//! `bowsprit import`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::time::Instant;

use super::preview::unknown_repository;
use super::print;
use crate::service::builds::history::History;
use crate::service::builds::log_analysis::LogAnalysis;
use crate::service::config::{Config, Repository};
use crate::service::failure::explanation::LogState;
use crate::service::github::GitHub;
use crate::service::model::ids::BuildId;
use crate::service::model::{Build, BuildSource, State};
use crate::service::providers::{self, Providers, Retries};
use crate::service::served::Served;
use crate::service::store;

const LOGS_AT_ONCE: usize = 4;
/// Most of this is for waiting, since Cloud Logging allows only 60 calls a minute.
const LOG_TIME_LIMIT: Duration = Duration::from_secs(600);

/// Load past builds from Cloud Build and GitHub Actions into the history. Posts nothing
#[derive(clap::Args)]
pub struct Args {
    /// The server's settings
    #[arg(long, env = "BOWSPRIT_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// How many days to go back
    #[arg(long, default_value_t = 90, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,
    /// Only this repository [default: all]
    #[arg(long, value_name = "OWNER/NAME")]
    repository: Option<String>,
}

impl Args {
    fn selects(&self, settings: &Repository) -> bool {
        match &self.repository {
            Some(name) => settings.has_name(name),
            None => true,
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = Config::load(args.config.as_deref())?;
    let selected: Vec<_> = config
        .repositories
        .iter()
        .filter(|settings| args.selects(settings))
        .collect();
    if args.repository.is_some() && selected.is_empty() {
        return Err(unknown_repository(&config.repositories));
    }
    ensure!(
        selected.iter().any(|settings| settings.has_builds()),
        "there is nothing to import; give --config a file whose [[repository]] has a `cloud_build_project` or [repository.actions]"
    );
    tokio::runtime::Runtime::new()?.block_on(import_selected(&config, &args))?;
    Ok(ExitCode::SUCCESS)
}

async fn import_selected(config: &Config, args: &Args) -> Result<()> {
    let needs_github = |settings: &Repository| args.selects(settings) && settings.actions.is_some();
    let mut github = None;
    if config.repositories.iter().any(needs_github) {
        github = Some(GitHub::new(&config.github)?);
    }
    let (options, _private_postgres) = super::storage::open(config).await?;
    let db = &store::pool(&options);
    let served = &Served::register(db, &config.repositories).await?;
    let providers = &Providers::new(&config.cloud_build, github)?;
    let since = Utc::now() - TimeDelta::days(args.days.into());
    for (repository, settings) in served.all() {
        if !args.selects(settings) || !settings.has_builds() {
            continue;
        }
        let import = Import {
            history: History { db, repository },
            settings,
            served,
            providers,
            since,
        };
        let summary = import.run().await.with_context(|| {
            let name = &settings.name;
            format!("cannot import {name}; the builds that were already loaded are kept")
        })?;
        print(&format!("{summary}\n"))?;
    }
    Ok(())
}

/// The import of one repository.
struct Import<'a> {
    history: History<'a>,
    settings: &'a Repository,
    served: &'a Served,
    providers: &'a Providers,
    since: DateTime<Utc>,
}

#[derive(Default)]
struct Loaded {
    /// A list can have the same build on two pages.
    ids: BTreeSet<BuildId>,
    /// Child builds are left out, since their logs are read with their parent's.
    failed: Vec<BuildId>,
}

/// How the reading of one build's logs ended.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Done,
    Unavailable,
    /// Nothing was stored, so the next import tries again.
    Interrupted,
}

impl Import<'_> {
    /// Returns a line that sums it up.
    async fn run(&self) -> Result<String> {
        let mut loaded = Loaded::default();
        for source in self.history.sources(self.settings).await? {
            self.load_builds(&source, &mut loaded).await?;
        }
        let readings = self.explain_all(&loaded.failed).await?;
        let count_of = |wanted| readings.iter().filter(|found| **found == wanted).count();
        let unreadable = count_of(Reading::Unavailable);
        let interrupted = count_of(Reading::Interrupted);

        let (name, count, failed) = (&self.settings.name, loaded.ids.len(), loaded.failed.len());
        let mut summary = format!("{name}: {count} builds, {failed} of them failed");
        if unreadable > 0 {
            summary += &format!(
                "; the logs of {unreadable} could not be read (they have expired, or these credentials may not read them)"
            );
        }
        if interrupted > 0 {
            summary += &format!(
                "; the provider was too busy to give the logs of {interrupted} (run the import again for those)"
            );
        }
        Ok(summary)
    }

    async fn load_builds(&self, source: &BuildSource, loaded: &mut Loaded) -> Result<()> {
        // The number of builds is not known in advance, so progress is measured in time covered.
        let bar = progress_bar(hours_since(self.since), "{percent}%")?;
        let mut pages = self.providers.list(source, self.since);
        while let Some(page) = with_retries(async || pages.next().await).await? {
            for build in &page {
                self.load_attempts(build, loaded).await?;
            }
            let oldest = page.last().and_then(|build| build.created_at);
            bar.set_position(hours_since(oldest.unwrap_or(self.since)));
            bar.set_message(format!(
                "{}: {} builds",
                self.settings.name,
                loaded.ids.len()
            ));
        }
        bar.finish_and_clear();
        Ok(())
    }

    /// Loads `latest` and the attempts before it, which no list shows.
    async fn load_attempts(&self, latest: &Build, loaded: &mut Loaded) -> Result<()> {
        let owner = self.served.of_build(self.history.db, latest).await?;
        if owner != Some(self.history.repository) || loaded.ids.contains(&latest.id) {
            return Ok(());
        }
        let mut build = latest.clone();
        loop {
            self.load(&build, loaded).await?;
            let Some(previous) = self.providers.previous_attempt(&build) else {
                return Ok(());
            };
            build = match self.history.get(&previous.id).await? {
                Some(stored) => stored.build,
                None => {
                    match with_retries(async || self.providers.refresh(&previous).await).await {
                        Err(providers::Error::NotFound { .. }) => return Ok(()),
                        result => result?,
                    }
                }
            };
        }
    }

    /// A build that is running, or whose end the server is still waiting for, is left to the server.
    /// If it were stored as finished here, it would get no comment.
    async fn load(&self, build: &Build, loaded: &mut Loaded) -> Result<()> {
        if !build.state.is_finished() {
            return Ok(());
        }
        match self.history.get(&build.id).await? {
            Some(stored) if stored.build.state.is_finished() => {
                self.save(&stored.build, loaded).await
            }
            Some(_) => Ok(()),
            None => self.save(&self.with_steps(build).await?, loaded).await,
        }
    }

    /// A workflow run's steps cost a call to GitHub, and those of a run that passed tell little.
    async fn with_steps(&self, build: &Build) -> Result<Build> {
        let mut build = build.clone();
        if build.state != State::Passed {
            with_retries(async || self.providers.add_steps(&mut build).await).await?;
        }
        Ok(build)
    }

    async fn save(&self, build: &Build, loaded: &mut Loaded) -> Result<()> {
        loaded.ids.insert(build.id.clone());
        if build.parent.is_some() {
            self.history.save(build, None).await?;
            return Ok(());
        }
        self.history.save(build, build.pull_request).await?;
        if build.state.is_failure() {
            loaded.failed.push(build.id.clone());
        }
        Ok(())
    }

    async fn explain_all(&self, builds: &[BuildId]) -> Result<Vec<Reading>> {
        let bar = progress_bar(builds.len() as u64, "{pos}/{len}")?;
        bar.set_message(format!("{}: logs", self.settings.name));
        let readings = stream::iter(builds)
            .map(|id| self.explain(id))
            .buffer_unordered(LOGS_AT_ONCE)
            .inspect(|_| bar.inc(1))
            .try_collect()
            .await;
        bar.finish_and_clear();
        readings
    }

    /// Does nothing for a build whose log was read before.
    async fn explain(&self, id: &BuildId) -> Result<Reading> {
        let Some(recorded) = self.history.get(id).await? else {
            return Ok(Reading::Unavailable);
        };
        if let Some(earlier) = &recorded.explanation
            && earlier.log != LogState::Unavailable
        {
            return Ok(Reading::Done);
        }
        let build = &recorded.build;
        let children = store::builds::children(self.history.db, id).await?;
        let deadline = Instant::now() + LOG_TIME_LIMIT;
        let (mut analysis, of_children) = tokio::join!(
            LogAnalysis::of_build(self.providers, build, deadline),
            LogAnalysis::of_children(self.providers, &children, deadline)
        );
        analysis.add_children(of_children);
        if analysis.was_interrupted {
            return Ok(Reading::Interrupted);
        }
        if !self.settings.builds.log_excerpts {
            analysis.drop_excerpts();
        }
        let explanation = analysis.into_explanation(Vec::new());
        self.history.save_explanation(build, &explanation).await?;
        if explanation.log == LogState::Unavailable {
            return Ok(Reading::Unavailable);
        }
        Ok(Reading::Done)
    }
}

async fn with_retries<T>(
    mut call: impl AsyncFnMut() -> providers::Result<T>,
) -> providers::Result<T> {
    let mut retries = Retries::default();
    loop {
        let result = call().await;
        let Some(pause) = retries.pause_after(&result) else {
            return result;
        };
        if let Err(error @ providers::Error::RateLimited { .. }) = &result {
            eprintln!("{error}; waiting");
        }
        tokio::time::sleep(pause).await;
    }
}

fn hours_since(time: DateTime<Utc>) -> u64 {
    (Utc::now() - time).num_hours().unsigned_abs()
}

/// It is drawn only if standard error is a terminal.
fn progress_bar(length: u64, position_template: &str) -> Result<ProgressBar> {
    let template = format!("{{msg}} {{wide_bar}} {position_template}, {{eta}} left");
    Ok(ProgressBar::new(length).with_style(ProgressStyle::with_template(&template)?))
}
