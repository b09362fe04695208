//! The HTTP client: redirects, rate limits and paging. It never repeats a call that may have
//! taken effect; retrying is the job queue's business.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::anyhow;
use chrono::{DateTime, Utc};
use reqwest::{Method, Response, header};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::auth::{Access, Credentials};
use super::error::announced_limit;
use super::{Error, Result, Settings};
use crate::service::gate::{self, Gate, Target, Write};
use crate::service::secret::Secret;

const MAX_REDIRECTS: usize = 3;
pub(super) const MAX_PAGES: usize = 100;

#[derive(Clone)]
pub struct GitHub(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub settings: Settings,
    pub credentials: Credentials,
    pub http: reqwest::Client,
    pub login: OnceLock<String>,
    gate: Gate,
    /// By installation, since each has its own allowance.
    limited_until: Mutex<HashMap<Option<i64>, DateTime<Utc>>>,
}

/// On whose behalf a call is made.
#[derive(Clone, Copy)]
pub(super) enum Caller<'a> {
    /// The App, or the configured token's user.
    Itself,
    /// The App's installation on this repository, or the configured token's user.
    Repository(&'a str),
    /// Someone who signed in, with their token.
    User(&'a Secret),
}

pub(super) struct Call {
    method: Method,
    url: Url,
    body: Option<Value>,
    /// The repository that a call of the App itself is about.
    repository_id: Option<i64>,
}

impl Call {
    pub fn new(method: Method, url: Url) -> Self {
        Self {
            method,
            url,
            body: None,
            repository_id: None,
        }
    }

    pub fn json(self, body: Value) -> Self {
        Self {
            body: Some(body),
            ..self
        }
    }

    pub fn about(self, repository_id: Option<i64>) -> Self {
        Self {
            repository_id,
            ..self
        }
    }
}

impl GitHub {
    /// Checks the credentials' form. Makes no call.
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        Ok(Self(Arc::new(Shared {
            credentials: Credentials::new(settings)?,
            settings: settings.clone(),
            http: http()?,
            login: OnceLock::new(),
            gate: Gate::default(),
            limited_until: Mutex::default(),
        })))
    }

    /// The address of an API path, which may end in a query. Names in it go through [`escape`].
    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = self.0.settings.api_url.clone();
        let (path, query) = path
            .split_once('?')
            .map_or((path, None), |(path, query)| (path, Some(query)));
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        url.set_query(query);
        url
    }

    pub(super) fn graphql_url(&self) -> Url {
        let mut url = self.url("graphql");
        url.set_path(&url.path().replace("/api/v3/graphql", "/api/graphql"));
        url
    }

    /// Shared by every clone of this client.
    pub fn gate(&self) -> &Gate {
        &self.0.gate
    }

    /// A reply in GitHub's place, if the gate holds this call back. No real id is negative.
    async fn withheld(&self, caller: Caller<'_>, call: &Call) -> Result<Option<Response>> {
        if call.method == Method::GET {
            return Ok(None);
        }
        let target = match caller {
            Caller::Repository(name) => Target::Repository(name),
            Caller::Itself | Caller::User(_) => Target::App(call.repository_id),
        };
        let (path, body) = (call.url.path(), call.body.as_ref().unwrap_or(&Value::Null));
        let id = self
            .0
            .gate
            .withhold(&Write {
                target,
                method: &call.method,
                path,
                body,
            })
            .await;
        let id = id.map_err(|error| Error::transient(path, error))?;
        Ok(id.map(|id| gate::stand_in(&json!({"id": -id, "node_id": format!("withheld:{id}")}))))
    }

    pub(super) async fn send(&self, caller: Caller<'_>, call: &Call) -> Result<Response> {
        if let Some(reply) = self.withheld(caller, call).await? {
            return Ok(reply);
        }
        let repository = match caller {
            Caller::Itself => return self.exchange(call, &self.own_access()?).await,
            Caller::User(token) => return self.follow(call, token).await,
            Caller::Repository(name) => name,
        };
        let access = self.access(repository, None).await?;
        match self.exchange(call, &access).await {
            Err(Error::Refused { status: 401, .. }) if self.is_app() => {
                self.exchange(call, &self.access(repository, Some(&access.token)).await?)
                    .await
            }
            other => other,
        }
    }

    pub(super) async fn get<T: DeserializeOwned>(
        &self,
        caller: Caller<'_>,
        path: &str,
    ) -> Result<T> {
        decode(
            self.send(caller, &Call::new(Method::GET, self.url(path)))
                .await?,
        )
        .await
    }

    /// Reads pages of type `P` until `take` returns false or none is left.
    pub(super) async fn each_page<P: DeserializeOwned>(
        &self,
        caller: Caller<'_>,
        path: &str,
        mut take: impl FnMut(P) -> bool,
    ) -> Result<()> {
        let mut url = self.url(path);
        url.query_pairs_mut().append_pair("per_page", "100");
        for _ in 0..MAX_PAGES {
            let response = self.send(caller, &Call::new(Method::GET, url)).await?;
            let next = next_page(&response);
            match (take(decode(response).await?), next) {
                (true, Some(next)) => url = next,
                _ => return Ok(()),
            }
        }
        Err(Error::transient(
            path,
            anyhow!("the list has more than {MAX_PAGES} pages"),
        ))
    }

    /// Makes the call unless its allowance is spent, and notes when that happens.
    pub(super) async fn exchange(&self, call: &Call, access: &Access) -> Result<Response> {
        let limit = self
            .0
            .limited_until
            .lock()
            .unwrap()
            .get(&access.installation)
            .copied();
        if let Some(until) = limit.filter(|until| *until > Utc::now()) {
            return Err(Error::RateLimited { until });
        }
        let result = self.follow(call, &access.token).await;
        let limit = match &result {
            Ok(response) => announced_limit(response.headers()),
            Err(Error::RateLimited { until }) => Some(*until),
            Err(_) => None,
        };
        if let Some(until) = limit {
            self.0
                .limited_until
                .lock()
                .unwrap()
                .insert(access.installation, until);
        }
        result
    }

    /// Follows a renamed repository's redirects by hand: the usual rules turn a POST into a GET.
    async fn follow(&self, call: &Call, token: &Secret) -> Result<Response> {
        let name = format!("{} {}", call.method, call.url.path());
        let mut url = call.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            if url.origin() != self.0.settings.api_url.origin() {
                let message = format!("it points to {url}, which is outside github.api_url");
                return Err(Error::Refused {
                    call: name,
                    status: 301,
                    message,
                });
            }
            let mut request = (self.0.http.request(call.method.clone(), url.clone()))
                .bearer_auth(token.expose())
                .header(header::ACCEPT, "application/vnd.github+json")
                .header("x-github-api-version", "2022-11-28");
            if let Some(body) = &call.body {
                request = request.json(body);
            }
            let response = request
                .send()
                .await
                .map_err(|error| Error::transient(&name, error))?;
            let location = response
                .headers()
                .get(header::LOCATION)
                .and_then(|to| url.join(to.to_str().ok()?).ok());
            match location {
                Some(target) if response.status().is_redirection() => url = target,
                _ => return successful(name, response).await,
            }
        }
        Err(Error::transient(&name, anyhow!("too many redirects")))
    }
}

pub(super) fn http() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder()
        .user_agent(concat!("bowsprit/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(5))
        .timeout(Duration::from_secs(20))
        .redirect(reqwest::redirect::Policy::none())
        .build()
}

pub(super) async fn successful(call: String, response: Response) -> Result<Response> {
    if response.status().is_success() {
        return Ok(response);
    }
    let (status, headers) = (response.status(), response.headers().clone());
    Err(Error::from_reply(
        call,
        status,
        &headers,
        &response.text().await.unwrap_or_default(),
    ))
}

pub(super) async fn decode<T: DeserializeOwned>(response: Response) -> Result<T> {
    let path = response.url().path().to_owned();
    response
        .json()
        .await
        .map_err(|error| Error::transient(&path, error))
}

fn next_page(response: &Response) -> Option<Url> {
    let links = response.headers().get(header::LINK)?.to_str().ok()?;
    let link = links
        .split(',')
        .find(|link| link.contains("rel=\"next\""))?;
    response
        .url()
        .join(link.split_once('<')?.1.split_once('>')?.0)
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::service::github::escape;

    #[test]
    fn finds_enterprise_servers_paths() {
        let settings =
            toml::from_str("api_url = 'https://git.example/api/v3/'\ntoken = 't'").unwrap();
        let github = GitHub::new(&settings).unwrap();
        assert_eq!(
            github.graphql_url().as_str(),
            "https://git.example/api/graphql"
        );
        let url = github.url(&format!("labels/{}?page=2", escape("kind/a b?")));
        assert_eq!(
            url.as_str(),
            "https://git.example/api/v3/labels/kind%2Fa%20b%3F?page=2"
        );
    }
}
