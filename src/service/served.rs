//! The configured repositories, and which of them an event belongs to.

use anyhow::Result;
use sqlx::PgPool;

use crate::service::config::Repository;
use crate::service::model::ids::{GitHubRepositoryId, RepositoryId};
use crate::service::providers::cloud_build::Build;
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

    pub async fn of_build(&self, db: &PgPool, build: &Build) -> Result<Option<RepositoryId>> {
        let in_project: Vec<_> = self
            .all()
            .filter(|(_, settings)| {
                settings.cloud_build_project.as_ref() == Some(&build.project_id)
            })
            .collect();
        let id = match (
            build.repository(),
            build.repository_short_name(),
            in_project.as_slice(),
        ) {
            (_, _, []) => None,
            (Some(name), ..) => self.named(db, name, None).await?,
            (None, Some(short), all) => all
                .iter()
                .find(|(_, settings)| has_short_name(settings, short))
                .map(|(id, _)| *id),
            (None, None, [(only, _)]) => Some(*only),
            (None, None, _) => None,
        };
        Ok(id.filter(|id| {
            in_project
                .iter()
                .any(|(own, settings)| own == id && counts(settings, build))
        }))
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

/// `REPO_NAME` is the bare name, or that of a connection's or a mirror's copy of the repository.
fn has_short_name(settings: &Repository, short: &str) -> bool {
    settings
        .names()
        .filter_map(|name| name.split_once('/'))
        .any(|(owner, name)| {
            [
                name.to_owned(),
                format!("{owner}-{name}"),
                format!("github_{owner}_{name}"),
            ]
            .iter()
            .any(|form| form.eq_ignore_ascii_case(short))
        })
}

/// A child build has no trigger of its own.
fn counts(settings: &Repository, build: &Build) -> bool {
    let is_its = |trigger: &String| {
        [build.trigger_name(), build.build_trigger_id.as_deref()].contains(&Some(trigger))
    };
    settings.triggers.is_empty()
        || build.parent_id().is_some()
        || settings.triggers.iter().any(is_its)
}
