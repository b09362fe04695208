//! Learns of builds by asking Cloud Build, where its messages cannot be relied on.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};

use crate::service::bot::Context;
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::providers::cloud_build::{self, Build, CloudBuild};
use crate::service::store;
use crate::service::store::jobs::Work;
use crate::service::store::sweeps::Subject;

const PAGES_FOR_A_COMMIT: usize = 5;
const PATIENCE: Duration = Duration::from_secs(4);

/// The builds created in one location since some time, newest first.
pub struct Pages<'a> {
    cloud_build: &'a CloudBuild,
    project: &'a str,
    location: &'a str,
    since: DateTime<Utc>,
    token: Option<String>,
    ended: bool,
}

impl<'a> Pages<'a> {
    pub fn new(
        cloud_build: &'a CloudBuild,
        project: &'a str,
        location: &'a str,
        since: DateTime<Utc>,
    ) -> Self {
        Self {
            cloud_build,
            project,
            location,
            since,
            token: None,
            ended: false,
        }
    }

    /// After an error, the same page can be asked for again.
    pub async fn next(&mut self) -> cloud_build::Result<Option<Vec<Build>>> {
        if self.ended {
            return Ok(None);
        }
        let filter = format!(
            "create_time>\"{}\"",
            self.since.to_rfc3339_opts(SecondsFormat::Secs, true)
        );
        let page = self
            .cloud_build
            .builds(self.project, self.location, &filter, self.token.as_deref())
            .await?;
        self.ended = page.next_page_token.is_none() || page.next_page_token == self.token;
        self.token = page.next_page_token;
        Ok(Some(page.builds))
    }
}

/// Acts on a build as on a message about it, if it is ours and tells us anything new.
pub async fn take(context: &Context<'_>, build: &Build) -> Result<()> {
    let (db, repository) = (context.db, context.repository.id);
    match store::builds::state(db, &build.build_id()).await? {
        Some((_, progress)) if progress >= build.status.rank() => return Ok(()),
        Some(_) => {}
        None if context.bot.served.of_build(db, build).await? != Some(repository) => return Ok(()),
        None => {
            let since = store::sweeps::watching_since(db, Subject::Builds { repository }).await?;
            if build
                .finish_time
                .zip(since)
                .is_some_and(|(finished, since)| finished < since)
            {
                return context
                    .history()
                    .save(build, build.pull_request_number())
                    .await
                    .map(drop);
            }
        }
    }
    // The job goes first: once the build is saved, nobody would find it missing again.
    let work = Work::RecordBuild {
        build: serde_json::to_value(build)?,
    };
    context
        .enqueue(build.pull_request_number(), work, None)
        .await?;
    context
        .history()
        .save(build, build.pull_request_number())
        .await
        .map(drop)
}

/// Brings the record of one commit's builds, created since `since`, up to date.
pub async fn commit(
    context: &Context<'_>,
    number: PullRequestNumber,
    commit: &CommitSha,
    since: DateTime<Utc>,
) -> Result<()> {
    let Some(project) = &context.settings.cloud_build_project else {
        return Ok(());
    };
    for location in context
        .history()
        .locations(&context.settings.builds.locations)
        .await?
    {
        let mut pages = Pages::new(&context.bot.cloud_build, project, &location, since);
        for _ in 0..PAGES_FOR_A_COMMIT {
            let Some(page) = pages.next().await? else {
                break;
            };
            let is_wanted = |build: &&Build| {
                build.commit_sha().as_ref() == Some(commit)
                    && build.pull_request_number().is_none_or(|own| own == number)
            };
            for build in page.iter().filter(is_wanted) {
                take(context, build).await?;
            }
        }
    }
    Ok(())
}

/// A commit's builds, oldest first: as Cloud Build has them if it answers at once, and otherwise as
/// its messages left them.
pub async fn builds_of(
    context: &Context<'_>,
    number: PullRequestNumber,
    head: &CommitSha,
) -> Result<Vec<Build>> {
    let asking = commit(context, number, head, Utc::now() - TimeDelta::days(1));
    if let Ok(Err(error)) = tokio::time::timeout(PATIENCE, asking).await {
        tracing::info!(%error, "going by the builds on record");
    }
    context.history().of_commit(number, head).await
}
