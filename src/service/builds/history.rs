//! Keeps builds, and the failures that flakes are counted from.

use std::collections::BTreeSet;

use anyhow::Result;
use sqlx::PgPool;

use super::{has_result, trigger_of};
use crate::service::bot::Context;
use crate::service::failure::explanation::Explanation;
use crate::service::failure::steps;
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber, RepositoryId};
use crate::service::providers::cloud_build::Build;
use crate::service::store;
use crate::service::store::builds::{self, NewBuild, Recorded};
use crate::service::store::failures::{self, Kind};

/// One repository's builds.
#[derive(Clone, Copy)]
pub struct History<'a> {
    pub db: &'a PgPool,
    pub repository: RepositoryId,
}

impl<'a> Context<'a> {
    pub fn history(&self) -> History<'a> {
        History {
            db: self.db,
            repository: self.repository.id,
        }
    }
}

impl History<'_> {
    /// Saves `build` as one of `pull_request`. Gives `false` if a later state is on record.
    pub async fn save(
        self,
        build: &Build,
        pull_request: Option<PullRequestNumber>,
    ) -> Result<bool> {
        let row = NewBuild {
            id: &build.build_id(),
            repository: self.repository,
            pull_request,
            commit: build.commit_sha(),
            branch: build.branch(),
            trigger: Some(trigger_of(build)).filter(|name| !name.is_empty()),
            parent_id: build.parent_id().map(BuildId::from),
            status: build.status.as_str(),
            progress: build.status.rank(),
            failed_step: steps::blamed(build).first().map(|(_, step)| step.label()),
            images: build.images(),
            created_at: build.create_time,
            started_at: build.start_time,
            finished_at: build.finish_time,
            data: build,
        };
        if !builds::save(self.db, &row).await? {
            return Ok(false);
        }
        if has_result(build) && build.parent_id().is_none() {
            let blamed = if build.status.is_failure() {
                steps::blamed_names(build)
            } else {
                Vec::new()
            };
            failures::add(self.db, &build.build_id(), Kind::Step, &blamed).await?;
        }
        if let Some(number) = pull_request {
            store::commands::link_to_builds(self.db, self.repository, number).await?;
        }
        Ok(true)
    }

    pub async fn get(self, id: &BuildId) -> Result<Option<Recorded<Build, Explanation>>> {
        builds::get(self.db, self.repository, id).await
    }

    /// Oldest first.
    pub async fn of_commit(
        self,
        pull_request: PullRequestNumber,
        commit: &CommitSha,
    ) -> Result<Vec<Build>> {
        builds::of_commit(self.db, self.repository, pull_request, commit).await
    }

    /// The `configured` locations, and those in which the repository has had builds.
    pub async fn locations(self, configured: &[String]) -> Result<BTreeSet<String>> {
        let seen = builds::locations(self.db, self.repository).await?;
        Ok(seen.into_iter().chain(configured.iter().cloned()).collect())
    }

    /// Keeps why `build` failed, and counts its failing tests.
    pub async fn explain(self, build: &Build, explanation: &Explanation) -> Result<()> {
        let blamed = steps::blamed_names(build);
        let mut tests = Vec::new();
        for cause in &explanation.causes {
            // A child's tests ran under the step that waited for it.
            let own_step = blamed
                .iter()
                .find(|(_, name)| cause.child.is_none() && *name == cause.step);
            let step = own_step
                .or(blamed.first())
                .map_or(build.steps.len(), |(index, _)| *index);
            tests.extend(cause.tests.iter().map(|test| (step, test.name.clone())));
        }
        if !tests.is_empty() {
            failures::add(self.db, &build.build_id(), Kind::Test, &tests).await?;
        }
        failures::explain(self.db, &build.build_id(), explanation).await
    }
}
