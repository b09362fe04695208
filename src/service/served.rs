//! The configured repositories, and which of them an event belongs to.

use anyhow::Result;
use sqlx::PgPool;

use crate::service::config::Repository;
use crate::service::model::ids::{GitHubRepositoryId, RepositoryId};
use crate::service::model::{Build, Provider};
use crate::service::{github, store};

/// Each configured repository, under its id in the database.
pub struct Served(Vec<(RepositoryId, Repository)>);

impl Served {
    pub async fn register(db: &PgPool, repositories: &[Repository]) -> Result<Self> {
        let mut served = Vec::new();
        for repository in repositories {
            let id = store::repositories::register(db, &repository.name, &repository.other_names)
                .await?;
            served.push((id, repository.clone()));
        }
        Ok(Self(served))
    }

    pub fn all(&self) -> impl Iterator<Item = (RepositoryId, &Repository)> {
        self.0.iter().map(|(id, settings)| (*id, settings))
    }

    pub fn settings(&self, id: RepositoryId) -> Option<&Repository> {
        self.all()
            .find(|(own, _)| *own == id)
            .map(|(_, settings)| settings)
    }

    pub async fn of_webhook(
        &self,
        db: &PgPool,
        repository: &github::repo::Repository,
    ) -> Result<Option<RepositoryId>> {
        self.named(db, &repository.full_name, repository.id).await
    }

    pub async fn with_github_id(
        &self,
        db: &PgPool,
        github_id: GitHubRepositoryId,
    ) -> Result<Option<RepositoryId>> {
        self.named(db, "", Some(github_id)).await
    }

    /// The repository that `build` belongs to, if its config takes the build's project and trigger.
    pub async fn of_build(&self, db: &PgPool, build: &Build) -> Result<Option<RepositoryId>> {
        let mut candidates: Vec<_> = self.all().collect();
        candidates.retain(|(_, settings)| takes_project(settings, build));
        if candidates.is_empty() {
            return Ok(None);
        }
        if let Some(name) = &build.repository {
            let named = self.named(db, name, None).await?;
            candidates.retain(|(id, _)| Some(*id) == named);
        } else if let Some(short_name) = &build.repository_short_name {
            candidates.retain(|(_, settings)| has_short_name(settings, short_name));
        } else if candidates.len() > 1 {
            // A build that names no repository belongs only to a project's sole repository.
            return Ok(None);
        }
        match candidates.first() {
            Some((id, settings)) if takes_trigger(settings, build) => Ok(Some(*id)),
            _ => Ok(None),
        }
    }

    async fn named(
        &self,
        db: &PgPool,
        name: &str,
        github_id: Option<GitHubRepositoryId>,
    ) -> Result<Option<RepositoryId>> {
        if let Some((id, _)) = self.all().find(|(_, settings)| settings.has_name(name)) {
            return Ok(Some(id));
        }
        let renamed = store::repositories::find(db, github_id, name).await?;
        Ok(renamed.filter(|id| self.settings(*id).is_some()))
    }
}

fn takes_project(settings: &Repository, build: &Build) -> bool {
    // A run's project is its repository, which is looked up under all its names.
    if build.provider == Provider::Actions {
        return settings.actions.is_some();
    }
    let mut sources = settings.build_sources().into_iter();
    sources.any(|source| source.provider == build.provider && source.project == build.project)
}

/// A short name is the repository's own, or that of a provider's link to it or mirror of it.
fn has_short_name(settings: &Repository, short_name: &str) -> bool {
    for (owner, name) in settings.names().filter_map(|name| name.split_once('/')) {
        let forms = [
            name.to_owned(),
            format!("{owner}-{name}"),
            format!("github_{owner}_{name}"),
        ];
        if forms
            .iter()
            .any(|form| form.eq_ignore_ascii_case(short_name))
        {
            return true;
        }
    }
    false
}

fn takes_trigger(settings: &Repository, build: &Build) -> bool {
    if build.provider == Provider::Actions {
        return settings.takes_workflow_of(build);
    }
    // A child build has no trigger of its own.
    if settings.triggers.is_empty() || build.parent.is_some() {
        return true;
    }
    settings.triggers.iter().any(|trigger| {
        build.trigger_name.as_ref() == Some(trigger) || build.trigger_id.as_ref() == Some(trigger)
    })
}
