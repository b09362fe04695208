//! The client: it picks the credentials for each call, and keeps to rate limits and page limits.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, anyhow};
use http::Method;
use octocrab::{Octocrab, Page};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::auth::{App, Credentials};
use super::error::{Error, Result};
use super::graphql;
use super::rate_limit::{Quota, RateLimits};
use super::settings::Settings;
use super::transport::{self, Request, Response, with_token};
use crate::service::gate::Cleared;
use crate::service::model::ids::InstallationId;
use crate::service::secret::Secret;

/// No list is read further than this.
pub(super) const MAX_PAGES: usize = 100;
/// How often a call is repeated while GitHub answers 401, before the job queue takes over.
const MAX_TRIES_AFTER_401: usize = 2;
/// The wait before a token that GitHub has rejected is tried again.
const NEW_TOKEN_DELAY: Duration = Duration::from_secs(1);

/// Clones share their tokens and rate limits.
#[derive(Clone)]
pub struct GitHub(Arc<Shared>);

struct Shared {
    settings: Settings,
    credentials: Credentials,
    http: reqwest::Client,
    /// These two have no credentials. Each call adds its token to a copy.
    rest: Octocrab,
    graphql: Octocrab,
    rate_limits: RateLimits,
    /// GraphQL has quotas of its own.
    graphql_limits: RateLimits,
    login: OnceLock<String>,
}

/// On whose behalf a call is made.
#[derive(Clone, Copy)]
pub(super) enum Caller<'a> {
    /// The App, or the configured token's user.
    Itself,
    /// The App's installation on this repository, or the configured token's user.
    Repository(&'a str),
    /// Someone who signed in to the dashboard, with their token.
    User(&'a Secret),
}

/// A token that has access to a repository.
#[derive(Clone)]
pub(super) struct Token {
    pub secret: Secret,
    quota: Quota,
}

impl GitHub {
    /// Checks the form of the credentials, and makes no call. It needs a tokio runtime.
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let http = transport::http_client()?;
        let anonymous = |base: &Url| {
            transport::builder(base)
                .and_then(|builder| builder.build_with_reqwest(http.clone()))
                .context("github.api_url is not usable: give one like https://HOST/api/v3")
        };
        Ok(Self(Arc::new(Shared {
            rest: anonymous(&settings.api_url)?,
            graphql: anonymous(&graphql::base(&settings.api_url))?,
            credentials: Credentials::new(settings, &http)?,
            settings: settings.clone(),
            http,
            rate_limits: RateLimits::default(),
            graphql_limits: RateLimits::default(),
            login: OnceLock::new(),
        })))
    }

    pub fn is_app(&self) -> bool {
        matches!(self.0.credentials, Credentials::App(_))
    }

    /// Notes the installation that a webhook named, which saves looking it up.
    pub fn remember_installation(&self, repository: &str, installation: InstallationId) {
        if let Credentials::App(app) = &self.0.credentials {
            app.remember_installation(repository, installation);
        }
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(super) fn http(&self) -> &reqwest::Client {
        &self.0.http
    }

    /// The login that our comments carry, once we have learnt it.
    pub(super) fn known_login(&self) -> &OnceLock<String> {
        &self.0.login
    }

    /// The URL of an API path, which may end in a query. Pass names in it through `escape`.
    pub(super) fn url(&self, path_and_query: &str) -> Url {
        let (path, query) = match path_and_query.split_once('?') {
            Some((path, query)) => (path, Some(query)),
            None => (path_and_query, None),
        };
        let mut url = self.0.settings.api_url.clone();
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        url.set_query(query);
        url
    }

    pub(super) async fn get<T: DeserializeOwned>(
        &self,
        caller: Caller<'_>,
        path: &str,
    ) -> Result<T> {
        let request = Request::get(self.url(path));
        transport::decode(&request, self.send(caller, &request).await?).await
    }

    /// Reads a whole list.
    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        caller: Caller<'_>,
        path: &str,
    ) -> Result<Vec<T>> {
        let mut pages = self.pages(caller, path);
        let mut items = Vec::new();
        for _ in 0..MAX_PAGES {
            items.extend(pages.next().await?);
            if !pages.has_next() {
                return Ok(items);
            }
        }
        let cause = anyhow!("the list has more than {MAX_PAGES} pages");
        Err(Error::transient(path, cause))
    }

    /// Reads a list one page at a time.
    pub(super) fn pages<'a>(&'a self, caller: Caller<'a>, path: &str) -> Pages<'a> {
        let mut first = self.url(path);
        first.query_pairs_mut().append_pair("per_page", "100");
        Pages {
            github: self,
            caller,
            next: Some(first),
        }
    }

    pub(super) async fn send(&self, caller: Caller<'_>, request: &Request) -> Result<Response> {
        match caller {
            Caller::Itself => self.send_as_itself(request).await,
            Caller::User(token) => {
                let client = with_token(&self.0.rest, token);
                transport::send(&client, &self.0.settings.api_url, request).await
            }
            Caller::Repository(repository) => {
                let send = |token: Token| async move {
                    let client = with_token(&self.0.rest, &token.secret);
                    self.send_within(token.quota, &client, request).await
                };
                self.with_repository_token(repository, send).await
            }
        }
    }

    /// Runs a GraphQL mutation in `repository`.
    pub(super) async fn mutate<E>(
        &self,
        cleared: &Cleared<E>,
        repository: &str,
        mutation: &Value,
    ) -> Result<()> {
        let api_url = &self.0.settings.api_url;
        let body = Some(mutation.clone());
        let request = &Request::write(cleared, Method::POST, graphql::url(api_url), body);
        let send = |token: Token| async move {
            let client = with_token(&self.0.graphql, &token.secret);
            let call = async {
                let response = transport::send(&client, api_url, request).await?;
                let headers = response.headers().clone();
                let reply: graphql::Reply = transport::decode(request, response).await?;
                reply.into_result(&headers)
            };
            self.0.rate_limits.wait_to_write(token.quota).await;
            self.0.graphql_limits.guard(token.quota, call).await
        };
        self.with_repository_token(repository, send).await
    }

    /// Whether the repository's rate limit has calls to spare for work that can wait.
    pub(super) async fn has_spare_calls(&self, repository: &str) -> Result<bool> {
        let token = self.repository_token(repository, None).await?;
        Ok(self.0.rate_limits.has_spare_calls(token.quota))
    }

    async fn send_as_itself(&self, request: &Request) -> Result<Response> {
        match &self.0.credentials {
            Credentials::App(app) => self.send_within(Quota::Own, &app.client()?, request).await,
            Credentials::Token(token) => {
                let client = with_token(&self.0.rest, token);
                self.send_within(Quota::Own, &client, request).await
            }
        }
    }

    /// Sends `request` unless `quota` is used up.
    async fn send_within(
        &self,
        quota: Quota,
        client: &Octocrab,
        request: &Request,
    ) -> Result<Response> {
        let limits = &self.0.rate_limits;
        if request.is_write() {
            limits.wait_to_write(quota).await;
        }
        let call = transport::send(client, &self.0.settings.api_url, request);
        let response = limits.guard(quota, call).await?;
        limits.note_headers(quota, response.headers());
        if request.is_write() {
            limits.note_successful_write(quota);
        }
        Ok(response)
    }

    /// Makes `call` with the repository's token. A call that gets 401 had no effect, so it is made
    /// again: with a new token if there is one, and otherwise after a moment.
    async fn with_repository_token<T, F: Future<Output = Result<T>>>(
        &self,
        repository: &str,
        call: impl Fn(Token) -> F,
    ) -> Result<T> {
        let mut token = self.repository_token(repository, None).await?;
        for _ in 0..MAX_TRIES_AFTER_401 {
            match call(token.clone()).await {
                Err(Error::Unauthorized { .. }) => {}
                result => return result,
            }
            let rejected = token.secret;
            token = self.repository_token(repository, Some(&rejected)).await?;
            if rejected.matches(token.secret.expose()) {
                tokio::time::sleep(NEW_TOKEN_DELAY).await;
            }
        }
        call(token).await
    }

    /// A token for `repository`, other than the `rejected` one if we can get another.
    pub(super) async fn repository_token(
        &self,
        repository: &str,
        rejected: Option<&Secret>,
    ) -> Result<Token> {
        let app = match &self.0.credentials {
            Credentials::App(app) => app,
            Credentials::Token(secret) => {
                return Ok(Token {
                    secret: secret.clone(),
                    quota: Quota::Own,
                });
            }
        };
        if let Some(installation) = app.installation_of(repository) {
            match self.installation_token(app, installation, rejected).await {
                // The App was uninstalled, and may have been installed again under a new id.
                Err(Error::NotFound { .. }) => app.forget_installation(repository),
                result => return result,
            }
        }
        let installation = self.look_up_installation(repository).await?;
        app.remember_installation(repository, installation);
        self.installation_token(app, installation, rejected).await
    }

    async fn installation_token(
        &self,
        app: &App,
        installation: InstallationId,
        rejected: Option<&Secret>,
    ) -> Result<Token> {
        let quota = Quota::Installation(installation);
        let request = app.token(installation, rejected);
        let secret = self.0.rate_limits.guard(quota, request).await?;
        Ok(Token { secret, quota })
    }

    async fn look_up_installation(&self, repository: &str) -> Result<InstallationId> {
        #[derive(Deserialize)]
        struct Installation {
            id: InstallationId,
        }
        let request = Request::get(self.url(&format!("repos/{repository}/installation")));
        let response = self.send_as_itself(&request).await?;
        let installation: Installation = transport::decode(&request, response).await?;
        Ok(installation.id)
    }
}

/// The pages of a list that are still to be read.
pub(super) struct Pages<'a> {
    github: &'a GitHub,
    caller: Caller<'a>,
    next: Option<Url>,
}

impl Pages<'_> {
    pub fn has_next(&self) -> bool {
        self.next.is_some()
    }

    /// The items of the next page, or none after the last page.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<Vec<T>> {
        let Some(url) = self.next.take() else {
            return Ok(Vec::new());
        };
        let request = Request::get(url);
        let response = self.github.send(self.caller, &request).await?;
        let page: Page<T> = transport::decode(&request, response).await?;
        if let Some(next) = page.next {
            let next = request.url().join(&next.to_string());
            self.next = Some(next.map_err(|error| Error::transient(&request, error))?);
        }
        Ok(page.items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::service::github::text::escape;

    #[tokio::test]
    async fn finds_enterprise_servers_paths() {
        let settings: Settings =
            toml::from_str("api_url = 'https://git.example/api/v3/'\ntoken = 't'").unwrap();
        assert_eq!(
            graphql::url(&settings.api_url).as_str(),
            "https://git.example/api/graphql"
        );
        let github = GitHub::new(&settings).unwrap();
        let url = github.url(&format!("labels/{}?page=2", escape("kind/a b?")));
        assert_eq!(
            url.as_str(),
            "https://git.example/api/v3/labels/kind%2Fa%20b%3F?page=2"
        );
    }
}
