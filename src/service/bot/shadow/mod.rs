//! Shadow mode: every job runs, and what it would have sent is recorded instead.

mod describe;

use std::sync::Arc;

use anyhow::Result;
use futures_util::future::BoxFuture;
use sqlx::PgPool;

use crate::service::config;
use crate::service::gate::{Keeper, Target, Write};
use crate::service::github::repo::Repository;
use crate::service::model::ids::RepositoryId;
use crate::service::served::Served;
use crate::service::store::jobs::{Job, Lane};
use crate::service::store::shadow::{self, Withheld};

tokio::task_local! {
    /// The running job's repository and lane. A call to Cloud Build names neither.
    static JOB: (RepositoryId, Lane);
}

/// Runs `work`, and counts its writes as those of `job`.
pub async fn within<T>(job: &Job, work: impl Future<Output = T>) -> T {
    JOB.scope((job.repository, job.lane), work).await
}

/// Notes which repositories are in shadow, and readies the rest for going live.
pub async fn settle(db: &PgPool, served: &Served) -> Result<()> {
    for (id, settings) in served.all() {
        if settings.shadow {
            shadow::enter(db, id).await?;
            tracing::info!(
                repository = settings.name,
                "shadow mode: nothing is posted and no build is touched"
            );
        } else {
            shadow::leave(db, id).await?;
        }
    }
    Ok(())
}

pub struct Shadow {
    pub served: Arc<Served>,
    pub db: PgPool,
}

impl Keeper for Shadow {
    fn withhold<'a>(&'a self, write: &'a Write<'a>) -> BoxFuture<'a, Result<Option<i64>>> {
        Box::pin(self.decide(write))
    }
}

impl Shadow {
    async fn decide(&self, write: &Write<'_>) -> Result<Option<i64>> {
        if !self.served.all().any(|(_, settings)| settings.shadow) {
            return Ok(None);
        }
        let job = JOB.try_with(|job| *job).ok();
        let repository = self
            .named_by(write.target)
            .await?
            .or(job.map(|(repository, _)| repository));
        let is_live = match repository.and_then(|id| self.served.settings(id)) {
            Some(settings) => !settings.shadow,
            None => self.is_surely_live(write.target),
        };
        if is_live {
            return Ok(None);
        }
        let lane = job
            .filter(|(own, _)| Some(*own) == repository)
            .and_then(|(_, lane)| lane.pull_request());
        let description = describe::write(write);
        let withheld = Withheld {
            repository,
            pull_request: description.pull_request.or(lane),
            kind: description.kind,
            summary: &description.summary,
            body: description.body.as_deref(),
            call: &format!("{} {}", write.method, write.path),
            request: write.body,
        };
        tracing::info!(
            pull_request = withheld.pull_request.map(|number| number.0),
            call = withheld.call,
            "withheld in shadow mode"
        );
        shadow::record(&self.db, &withheld).await.map(Some)
    }

    async fn named_by(&self, target: Target<'_>) -> Result<Option<RepositoryId>> {
        let repository = match target {
            Target::Repository(name) => Repository {
                full_name: name.to_owned(),
                ..Default::default()
            },
            Target::App(Some(id)) => Repository {
                id,
                ..Default::default()
            },
            Target::App(None) | Target::Project(_) => return Ok(None),
        };
        self.served.of_webhook(&self.db, &repository).await
    }

    /// Whether a write of unknown origin can be for no repository in shadow.
    fn is_surely_live(&self, target: Target<'_>) -> bool {
        let could_be_for = |settings: &config::Repository| match target {
            Target::Project(project) => settings.cloud_build_project.as_deref() == Some(project),
            Target::Repository(_) | Target::App(_) => true,
        };
        !self
            .served
            .all()
            .any(|(_, settings)| settings.shadow && could_be_for(settings))
    }
}
