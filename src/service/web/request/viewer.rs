//! The visitor of one request, and the repositories that they may see.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use futures_util::future::join_all;
use sqlx::PgPool;

use super::access::{self, Role, Standing};
use super::identity::{self, Identity, Person};
use super::{Dashboard, Problem, Result, permission_cache};
use crate::service::github::users::Permission;
use crate::service::model::ids::RepositoryId;
use crate::service::secret::Secret;
use crate::service::store::history::repositories::{self, Repository};

/// Handlers must get their repositories from here, because this is what enforces access.
#[derive(Clone)]
pub struct Viewer(Arc<Inner>);

struct Inner {
    dashboard: Arc<Dashboard>,
    identity: Identity,
    visible: Vec<Repository>,
    administered: Vec<RepositoryId>,
    is_unconfirmed: bool,
    url: String,
}

impl Viewer {
    pub async fn identify(
        dashboard: &Arc<Dashboard>,
        headers: &HeaderMap,
        url: &str,
    ) -> Result<Self> {
        let identity = identity::authenticate(dashboard, headers).await?;
        let all = repositories::list(&dashboard.db, &dashboard.all_repository_ids()).await?;
        let lookups = all
            .iter()
            .map(|repository| access::standing(dashboard, &identity, repository));
        let standings = join_all(lookups).await;
        let is_unconfirmed = standings.iter().any(|standing| standing.is_unconfirmed);

        let mut visible = Vec::new();
        let mut administered = Vec::new();
        for (repository, Standing { role, .. }) in all.into_iter().zip(standings) {
            if role == Role::Admin {
                administered.push(repository.id);
            }
            if role != Role::None {
                visible.push(repository);
            }
        }
        Ok(Self(Arc::new(Inner {
            dashboard: dashboard.clone(),
            identity,
            visible,
            administered,
            is_unconfirmed,
            url: url.to_owned(),
        })))
    }

    /// A viewer who may see nothing, for the error page when [`Self::identify`] has failed.
    pub fn unidentified(dashboard: &Arc<Dashboard>, url: &str) -> Self {
        Self(Arc::new(Inner {
            dashboard: dashboard.clone(),
            identity: Identity::Anonymous,
            visible: Vec::new(),
            administered: Vec::new(),
            is_unconfirmed: false,
            url: url.to_owned(),
        }))
    }

    pub fn dashboard(&self) -> &Arc<Dashboard> {
        &self.0.dashboard
    }

    pub fn db(&self) -> &PgPool {
        &self.0.dashboard.db
    }

    /// The request's path and query.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    pub fn person(&self) -> Option<&Person> {
        match &self.0.identity {
            Identity::Person(person) => Some(person),
            Identity::Anonymous | Identity::Token(_) => None,
        }
    }

    /// Whether GitHub failed to say what the viewer may see, so that some of it may be hidden.
    pub fn is_unconfirmed(&self) -> bool {
        self.0.is_unconfirmed
    }

    pub fn can_sign_in(&self) -> bool {
        matches!(self.0.identity, Identity::Anonymous) && self.0.dashboard.github.oauth().is_some()
    }

    /// The repositories that the viewer may see.
    pub fn repositories(&self) -> &[Repository] {
        &self.0.visible
    }

    /// Finds a visible repository by its current name on GitHub, or by a name in the config.
    pub fn repository(&self, name: &str) -> Result<&Repository> {
        for repository in self.repositories() {
            let settings = self.0.dashboard.served.settings(repository.id);
            if repository.name.eq_ignore_ascii_case(name)
                || settings.is_some_and(|settings| settings.has_name(name))
            {
                return Ok(repository);
            }
        }
        Err(Problem::not_found())
    }

    /// Like [`Self::repository`], for an optional filter.
    pub fn optional_repository(&self, name: Option<&str>) -> Result<Option<&Repository>> {
        match name {
            Some(name) => Ok(Some(self.repository(name)?)),
            None => Ok(None),
        }
    }

    /// The id of the named repository or, without a name, the ids of all visible ones.
    pub fn repository_ids(&self, name: Option<&str>) -> Result<Vec<RepositoryId>> {
        if let Some(name) = name {
            return Ok(vec![self.repository(name)?.id]);
        }
        Ok(self
            .0
            .visible
            .iter()
            .map(|repository| repository.id)
            .collect())
    }

    /// The repositories whose jobs and deliveries the viewer may see. Fails if there is none.
    pub fn administered(&self) -> Result<&[RepositoryId]> {
        if self.0.administered.is_empty() {
            if self.is_unconfirmed() {
                return Err(Problem::unconfirmed_access());
            }
            return Err(Problem::forbidden(
                "Only a repository's admins and the logins in `dashboard.admins` may see Operations.",
            ));
        }
        Ok(&self.0.administered)
    }

    /// Rejects a form that did not come from one of our own pages.
    pub fn check_csrf_token(&self, offered: &str) -> Result<()> {
        let is_valid = match &self.0.identity {
            // A browser never adds an API token by itself, so such a request cannot be forged.
            Identity::Token(_) => true,
            Identity::Person(person) => Secret::new(person.csrf_token()).matches(offered),
            Identity::Anonymous => false,
        };
        if !is_valid {
            return Err(Problem::forbidden(
                "This form has expired or came from another site. Reload the page and try again.",
            ));
        }
        Ok(())
    }

    /// Fails unless the viewer is an admin of the repository. A person must also have write access,
    /// which is checked with GitHub now and not taken from the cache.
    pub async fn require_write_access(&self, id: RepositoryId) -> Result<()> {
        if !self.administered()?.contains(&id) {
            return Err(Problem::not_found());
        }
        let Some(repository) = self.0.visible.iter().find(|visible| visible.id == id) else {
            return Err(Problem::not_found());
        };
        let Some(person) = self.person() else {
            return Ok(());
        };
        match permission_cache::fetch(&self.0.dashboard.github, repository, &person.login).await {
            Some(permission) if permission >= Permission::Write => Ok(()),
            Some(_) => Err(Problem::forbidden(format!(
                "You need write access to {} to do this.",
                repository.name
            ))),
            None => Err(Problem::new(
                StatusCode::BAD_GATEWAY,
                "GitHub did not confirm your access. Try again.",
            )),
        }
    }
}

impl<S: Sync> FromRequestParts<S> for Viewer {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let viewer = parts.extensions.get::<Self>();
        viewer.cloned().ok_or_else(Problem::not_found)
    }
}
