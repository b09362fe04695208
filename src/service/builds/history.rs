//! Stores builds, and the failures that flakes are counted from.

use std::collections::BTreeSet;

use anyhow::Result;
use sqlx::PgPool;

use crate::service::bot::Context;
use crate::service::config;
use crate::service::failure::explanation::{Cause, Explanation};
use crate::service::failure::steps::{self, BlamedStep};
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber, RepositoryId};
use crate::service::model::{Build, BuildSource, Provider};
use crate::service::store;
use crate::service::store::builds::{self, NewBuild, Recorded, SaveOutcome};
use crate::service::store::failures::{self, Kind, NewFailure};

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
    /// Saves `build` as a build of `pull_request`, unless a later state of it is already stored.
    pub async fn save(
        self,
        build: &Build,
        pull_request: Option<PullRequestNumber>,
    ) -> Result<SaveOutcome> {
        let blamed = steps::blamed(build);
        let row = NewBuild {
            build,
            repository: self.repository,
            pull_request,
            failed_step: blamed.first().map(|step| step.name.as_str()),
        };
        if builds::save(self.db, &row).await? == SaveOutcome::Outdated {
            return Ok(SaveOutcome::Outdated);
        }
        if build.state.has_result() && build.parent.is_none() {
            let mut failed_steps = Vec::new();
            if build.state.is_failure() {
                for step in &blamed {
                    failed_steps.push(NewFailure {
                        name: step.name.clone(),
                        step: step.index,
                    });
                }
            }
            // A passing build adds none, but it can turn the commit's earlier failures into flakes.
            failures::add(self.db, &build.id, Kind::Step, &failed_steps).await?;
        }
        if let Some(number) = pull_request {
            store::commands::link_to_builds(self.db, self.repository, number).await?;
        }
        Ok(SaveOutcome::Saved)
    }

    pub async fn get(self, id: &BuildId) -> Result<Option<Recorded>> {
        builds::get(self.db, self.repository, id).await
    }

    /// Why the build failed, if that has been worked out.
    pub async fn explanation(self, id: &BuildId) -> Result<Option<Explanation>> {
        let recorded = self.get(id).await?;
        Ok(recorded.and_then(|recorded| recorded.explanation))
    }

    /// The builds of one commit of a pull request, oldest first.
    pub async fn of_commit(
        self,
        pull_request: PullRequestNumber,
        commit: &CommitSha,
    ) -> Result<Vec<Build>> {
        builds::of_commit(self.db, self.repository, pull_request, commit).await
    }

    /// Where to look for builds: the configured sources, and the locations of recent builds.
    pub async fn sources(self, settings: &config::Repository) -> Result<BTreeSet<BuildSource>> {
        let recent = builds::recent_locations(self.db, self.repository).await?;
        let mut sources = BTreeSet::new();
        for mut source in settings.build_sources() {
            if source.provider == Provider::Actions {
                // After a rename, the configured name may belong to somebody else.
                source.project = store::repositories::get(self.db, self.repository)
                    .await?
                    .name;
            }
            for seen in &recent {
                if seen.provider == source.provider {
                    sources.insert(source.in_location(&seen.location));
                }
            }
            sources.insert(source);
        }
        Ok(sources)
    }

    /// Stores why `build` failed, and counts its failing tests.
    pub async fn save_explanation(self, build: &Build, explanation: &Explanation) -> Result<()> {
        let blamed = steps::blamed(build);
        let mut failed_tests = Vec::new();
        for cause in &explanation.causes {
            // An index past the last step stands for the build as a whole.
            let step = step_of(cause, &blamed).map_or(build.steps.len(), |step| step.index);
            for test in &cause.tests {
                let name = failures::history_name(self.db, self.repository, test).await?;
                failed_tests.push(NewFailure { name, step });
            }
        }
        if !failed_tests.is_empty() {
            failures::add(self.db, &build.id, Kind::Test, &failed_tests).await?;
        }
        let children = explanation.causes.iter().flat_map(|cause| &cause.child);
        for id in children.map(|child| &child.id).collect::<BTreeSet<_>>() {
            failures::save_explanation(self.db, id, &explanation.of_child(id)).await?;
        }
        failures::save_explanation(self.db, &build.id, explanation).await
    }
}

/// The step that ran the tests of `cause`. A child build's tests count for the parent's first
/// blamed step, which is the one that waited for the child.
fn step_of<'a>(cause: &Cause, blamed: &'a [BlamedStep]) -> Option<&'a BlamedStep> {
    if cause.child.is_none()
        && let Some(step) = blamed.iter().find(|step| step.name == cause.step)
    {
        return Some(step);
    }
    blamed.first()
}
