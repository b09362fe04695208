//! `bowsprit import`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use sqlx::PgPool;
use tokio::time::Instant;

use super::preview::unknown_repository;
use super::print;
use crate::service::builds::discover::Pages;
use crate::service::builds::findings::Findings;
use crate::service::builds::history::History;
use crate::service::config::{Config, Repository};
use crate::service::failure::explanation::LogState;
use crate::service::model::ids::{BuildId, RepositoryId};
use crate::service::providers::cloud_build::{self, Build, CloudBuild};
use crate::service::served::Served;
use crate::service::store;

const LOGS_AT_ONCE: usize = 4;
const LOG_PATIENCE: Duration = Duration::from_secs(60);
/// The seconds before each further try at a page. Cloud Build's quota is by the minute.
const PAUSES: [u64; 5] = [1, 2, 8, 20, 40];

/// Load past builds from Cloud Build into the history. Posts nothing
#[derive(clap::Args)]
pub struct Args {
    /// The server's settings
    #[arg(long, env = "BOWSPRIT_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// How far back to go
    #[arg(long, default_value_t = 90, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,
    /// Only this repository [default: all]
    #[arg(long, value_name = "OWNER/NAME")]
    repository: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = Config::load(args.config.as_deref())?;
    let is_wanted = |settings: &Repository| {
        args.repository
            .as_ref()
            .is_none_or(|name| settings.has_name(name))
    };
    if args.repository.is_some() && !config.repositories.iter().any(is_wanted) {
        return Err(unknown_repository(&config.repositories));
    }
    let has_builds =
        |settings: &Repository| is_wanted(settings) && settings.cloud_build_project.is_some();
    ensure!(
        config.repositories.iter().any(has_builds),
        "there is nothing to import; give --config a file whose [[repository]] has a `cloud_build_project`"
    );

    tokio::runtime::Runtime::new()?.block_on(async {
        let (options, _private) = super::storage::open(&config).await?;
        let db = store::pool(&options);
        let import = Import {
            served: Served::register(&db, &config.repositories).await?,
            cloud_build: CloudBuild::new(&config.cloud_build)?,
            since: Utc::now() - TimeDelta::days(args.days.into()),
            db,
        };
        for (id, settings) in import
            .served
            .all()
            .filter(|(_, settings)| has_builds(settings))
        {
            let summary = import.repository(id, settings).await;
            print(&summary.with_context(|| {
                format!("cannot import {}; what was loaded stays", settings.name)
            })?)?;
        }
        Ok(ExitCode::SUCCESS)
    })
}

struct Import {
    db: PgPool,
    served: Served,
    cloud_build: CloudBuild,
    since: DateTime<Utc>,
}

impl Import {
    async fn repository(&self, repository: RepositoryId, settings: &Repository) -> Result<String> {
        let history = History {
            db: &self.db,
            repository,
        };
        let (mut count, mut failed) = (0, Vec::new());
        for location in &history.locations(&settings.builds.locations).await? {
            let bar = bar(
                (Utc::now() - self.since).num_hours().unsigned_abs(),
                "{percent}%",
            )?;
            let project = settings.cloud_build_project.as_deref().unwrap_or_default();
            let mut pages = Pages::new(&self.cloud_build, project, location, self.since);
            while let Some(page) = patiently(&mut pages).await? {
                // A running build is the server's to follow, and to comment on.
                for build in page.iter().filter(|build| build.status.is_terminal()) {
                    if self.is_new_or_ended(history, build).await? {
                        let is_parent = build.parent_id().is_none();
                        history
                            .save(build, build.pull_request_number().filter(|_| is_parent))
                            .await?;
                        count += 1;
                        failed.extend(
                            (is_parent && build.status.is_failure()).then(|| build.build_id()),
                        );
                    }
                }
                let oldest = page
                    .last()
                    .and_then(|build| build.create_time)
                    .unwrap_or(self.since);
                bar.set_position((Utc::now() - oldest).num_hours().unsigned_abs());
                bar.set_message(format!("{}: {count} builds", settings.name));
            }
            bar.finish_and_clear();
        }

        let bar = bar(failed.len() as u64, "{pos}/{len}")?
            .with_message(format!("{}: logs", settings.name));
        let reading = stream::iter(&failed).map(|id| self.explain(history, id, settings));
        let read: Vec<_> = reading
            .buffer_unordered(LOGS_AT_ONCE)
            .inspect(|_| bar.inc(1))
            .try_collect()
            .await?;
        bar.finish_and_clear();
        let unread = read.iter().filter(|is_read| !**is_read).count();
        let (name, failed) = (&settings.name, failed.len());
        let remark = match unread {
            0 => String::new(),
            _ => {
                format!(
                    "; the logs of {unread} could not be read (expired, or closed to these credentials)"
                )
            }
        };
        Ok(format!(
            "{name}: {count} builds, {failed} of them failed{remark}\n"
        ))
    }

    /// One whose end the server is waiting for must stay unfinished, or it would get no comment.
    async fn is_new_or_ended(&self, history: History<'_>, build: &Build) -> Result<bool> {
        Ok(
            self.served.of_build(&self.db, build).await? == Some(history.repository)
                && history
                    .get(&build.build_id())
                    .await?
                    .is_none_or(|known| known.data.status.is_terminal()),
        )
    }

    /// Tells whether the build's log has been read, now or before.
    async fn explain(
        &self,
        history: History<'_>,
        id: &BuildId,
        settings: &Repository,
    ) -> Result<bool> {
        let Some(recorded) = history.get(id).await? else {
            return Ok(false);
        };
        if recorded
            .explanation
            .is_some_and(|explanation| explanation.log != LogState::Unavailable)
        {
            return Ok(true);
        }
        let (build, deadline) = (recorded.data, Instant::now() + LOG_PATIENCE);
        let children = store::builds::children(&self.db, id).await?;
        let (own, children) = tokio::join!(
            Findings::read(&self.cloud_build, &build, deadline),
            Findings::of_children(&self.cloud_build, &children, deadline)
        );
        let explanation = own
            .with_children(children)
            .into_explanation(Vec::new(), settings.builds.log_excerpts);
        history.explain(&build, &explanation).await?;
        Ok(explanation.log != LogState::Unavailable)
    }
}

async fn patiently(pages: &mut Pages<'_>) -> cloud_build::Result<Option<Vec<Build>>> {
    for pause in PAUSES {
        match pages.next().await {
            Err(cloud_build::Error::Transient { .. }) => {
                tokio::time::sleep(Duration::from_secs(pause)).await
            }
            other => return other,
        }
    }
    pages.next().await
}

/// Draws only where standard error is a terminal.
fn bar(length: u64, position: &str) -> Result<ProgressBar> {
    let style =
        ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {position}, {{eta}} left"))?;
    Ok(ProgressBar::new(length).with_style(style))
}
