//! Who is looking, and what they may see and do.

mod cookies;
pub mod permissions;
pub mod sign_in;

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use futures_util::future::join_all;
use sha2::{Digest, Sha256};
use sqlx::PgPool;

use super::Dashboard;
use super::problem::{Problem, Result};
use crate::service::config::{Access, ApiToken};
use crate::service::github::users::Permission;
use crate::service::model::ids::RepositoryId;
use crate::service::secret::Secret;
use crate::service::store::history::repositories::{self, Repository};
use crate::service::store::sessions;

/// One request's view of the service. Handlers get repositories from here and nowhere else.
#[derive(Clone)]
pub struct Viewer(Arc<View>);

struct View {
    dashboard: Arc<Dashboard>,
    who: Who,
    repositories: Vec<Repository>,
    administered: Vec<RepositoryId>,
    here: String,
}

enum Who {
    Stranger,
    Person(Person),
    Token(ApiToken),
}

pub struct Person {
    pub login: String,
    session: Secret,
}

impl Person {
    /// What this person's forms carry. No other site can read or derive it.
    pub fn csrf_token(&self) -> String {
        hex::encode(Sha256::digest(format!("csrf:{}", self.session.expose())))
    }
}

impl Viewer {
    pub async fn identify(
        dashboard: &Arc<Dashboard>,
        headers: &HeaderMap,
        here: &str,
    ) -> Result<Self> {
        let who = who(dashboard, headers).await?;
        let served: Vec<RepositoryId> = dashboard.served.all().map(|(id, _)| id).collect();
        let all = repositories::list(&dashboard.db, &served).await?;
        let standings = join_all(
            all.iter()
                .map(|repository| standing(dashboard, &who, repository)),
        )
        .await;
        let (mut repositories, mut administered) = (Vec::new(), Vec::new());
        for (repository, standing) in all.into_iter().zip(standings) {
            if standing == Standing::Admin {
                administered.push(repository.id);
            }
            if standing != Standing::Outsider {
                repositories.push(repository);
            }
        }
        Ok(Self(Arc::new(View {
            dashboard: dashboard.clone(),
            who,
            repositories,
            administered,
            here: here.into(),
        })))
    }

    /// For an error page, when it is not known who is looking.
    pub fn nobody(dashboard: &Arc<Dashboard>, here: &str) -> Self {
        let (repositories, administered) = Default::default();
        let (dashboard, who) = (dashboard.clone(), Who::Stranger);
        Self(Arc::new(View {
            dashboard,
            who,
            repositories,
            administered,
            here: here.into(),
        }))
    }

    pub fn dashboard(&self) -> &Arc<Dashboard> {
        &self.0.dashboard
    }

    pub fn db(&self) -> &PgPool {
        &self.0.dashboard.db
    }

    /// The request's path and query.
    pub fn here(&self) -> &str {
        &self.0.here
    }

    pub fn person(&self) -> Option<&Person> {
        match &self.0.who {
            Who::Person(person) => Some(person),
            _ => None,
        }
    }

    pub fn can_sign_in(&self) -> bool {
        matches!(self.0.who, Who::Stranger) && self.0.dashboard.github.oauth().is_some()
    }

    pub fn repositories(&self) -> &[Repository] {
        &self.0.repositories
    }

    /// By its present name or a configured one.
    pub fn repository(&self, name: &str) -> Result<&Repository> {
        let is_named = |repository: &&Repository| {
            let settings = self.0.dashboard.served.settings(repository.id);
            repository.name.eq_ignore_ascii_case(name)
                || settings.is_some_and(|settings| settings.has_name(name))
        };
        self.repositories()
            .iter()
            .find(is_named)
            .ok_or_else(Problem::not_found)
    }

    /// The ids of the repository with this name, or else of all that may be seen.
    pub fn scope(&self, name: Option<&str>) -> Result<Vec<RepositoryId>> {
        match name {
            Some(name) => Ok(vec![self.repository(name)?.id]),
            None => Ok(self
                .repositories()
                .iter()
                .map(|repository| repository.id)
                .collect()),
        }
    }

    /// The ids of the repositories whose operations may be seen.
    pub fn administered(&self) -> Result<&[RepositoryId]> {
        match self.0.administered.as_slice() {
            [] => Err(Problem::forbidden(
                "Operations are for a repository's admins, and for those in `dashboard.admins`.",
            )),
            ids => Ok(ids),
        }
    }

    /// Refuses a form that one of our pages did not make. A browser never adds an API token by itself.
    pub fn verify_form(&self, csrf_token: Option<&str>) -> Result<()> {
        match &self.0.who {
            Who::Token(_) => Ok(()),
            Who::Person(person)
                if Secret::new(person.csrf_token()).matches(csrf_token.unwrap_or_default()) =>
            {
                Ok(())
            }
            _ => Err(Problem::forbidden(
                "This form is out of date, or not ours. Reload the page and try again.",
            )),
        }
    }

    /// Refuses an action on `repository` unless its admin has write access at this moment.
    pub async fn require_write_access(&self, repository: RepositoryId) -> Result<()> {
        let administered = self.administered()?;
        let repository = (self.repositories().iter())
            .find(|shown| shown.id == repository && administered.contains(&shown.id))
            .ok_or_else(Problem::not_found)?;
        let Some(person) = self.person() else {
            return Ok(());
        };
        match permissions::ask(&self.0.dashboard.github, repository, &person.login).await {
            Some(permission) if permission >= Permission::Write => Ok(()),
            Some(_) => Err(Problem::forbidden(format!(
                "This takes write access to {}.",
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
        parts
            .extensions
            .get()
            .cloned()
            .ok_or_else(Problem::not_found)
    }
}

async fn who(dashboard: &Dashboard, headers: &HeaderMap) -> Result<Who> {
    let tokens = &dashboard.config.dashboard.api_tokens;
    // Where no token is configured, the header is a proxy's business.
    if let Some(offered) = bearer(headers).filter(|_| !tokens.is_empty()) {
        let token = tokens.iter().find(|token| token.token.matches(offered));
        return token.cloned().map(Who::Token).ok_or_else(|| {
            Problem::new(
                StatusCode::UNAUTHORIZED,
                "The bearer token is not a `dashboard.api_token`.",
            )
        });
    }
    let Some(session) = cookies::SESSION.read(&dashboard.config, headers) else {
        return Ok(Who::Stranger);
    };
    let login = sessions::find_login(&dashboard.db, &session).await?;
    Ok(login.map_or(Who::Stranger, |login| {
        Who::Person(Person {
            login,
            session: Secret::new(session),
        })
    }))
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers
        .get(header::AUTHORIZATION)?
        .to_str()
        .ok()?
        .split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

#[derive(PartialEq, Eq)]
enum Standing {
    Outsider,
    Reader,
    Admin,
}

async fn standing(dashboard: &Dashboard, who: &Who, repository: &Repository) -> Standing {
    let settings = &dashboard.config.dashboard;
    let needed = match settings.access {
        Access::Everyone if !repository.private => Permission::None,
        Access::Everyone | Access::Readers => Permission::Read,
        Access::Writers => Permission::Write,
    };
    let (held, is_listed) = match who {
        Who::Token(token)
            if dashboard
                .served
                .settings(repository.id)
                .is_some_and(|own| token.opens(own)) =>
        {
            (Permission::Write, token.admin)
        }
        Who::Stranger | Who::Token(_) => (Permission::None, false),
        Who::Person(Person { login, .. }) => {
            let held = dashboard
                .permissions
                .of(&dashboard.github, repository, login)
                .await;
            let at_least = if repository.private {
                Permission::None
            } else {
                Permission::Read
            };
            (
                held.max(at_least),
                settings
                    .admins
                    .iter()
                    .any(|admin| admin.eq_ignore_ascii_case(login)),
            )
        }
    };
    if held < needed {
        Standing::Outsider
    } else if is_listed || held == Permission::Admin {
        Standing::Admin
    } else {
        Standing::Reader
    }
}
