//! Calls to Google. None is repeated here: starting a build has no idempotency key.

use std::sync::Arc;
use std::time::Duration;

use google_cloud_auth::credentials::{AccessTokenCredentials, Builder};
use reqwest::{Method, Request, RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Url;

use super::Settings;
use super::build::GLOBAL;
use crate::service::gate::{self, Gate, Target, Write};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Google found nothing at {call}")]
    NotFound { call: String },
    /// Asking again would get the same answer.
    #[error("Google refused {call} with {status}: {message}")]
    Refused {
        call: String,
        status: u16,
        message: String,
    },
    /// Worth another try. A write may have taken effect all the same.
    #[error("Google failed on {call}: {message}")]
    Transient { call: String, message: String },
    /// Nothing was sent.
    #[error(
        "no Google credentials ({0}): set up Application Default Credentials or cloud_build.access_token"
    )]
    Credentials(String),
}

impl Error {
    pub fn is_permanent(&self) -> bool {
        matches!(self, Self::NotFound { .. } | Self::Refused { .. })
    }

    pub(super) fn transient(call: &str, cause: impl Into<anyhow::Error>) -> Self {
        Self::Transient {
            call: call.to_owned(),
            message: format!("{:#}", cause.into()),
        }
    }
}

#[derive(Clone)]
pub struct CloudBuild {
    pub(super) settings: Arc<Settings>,
    pub(super) http: reqwest::Client,
    credentials: Arc<OnceCell<AccessTokenCredentials>>,
    gate: Arc<Gate>,
}

impl CloudBuild {
    /// Looks for credentials only at the first call: reporting results needs none.
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder()
            .user_agent(concat!("bowsprit/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(5))
            .timeout(Duration::from_secs(20))
            .build()?;
        Ok(Self {
            settings: Arc::new(settings.clone()),
            http,
            credentials: Arc::default(),
            gate: Arc::default(),
        })
    }

    /// The address of `rest` in a project. A path without a location means the global one.
    pub(super) fn url(&self, project: &str, location: &str, rest: &[&str]) -> Url {
        let region: &[&str] = if location == GLOBAL {
            &[]
        } else {
            &["locations", location]
        };
        join(
            &self.settings.api_url,
            &[&["v1", "projects", project], region, rest].concat(),
        )
    }

    async fn token(&self) -> Result<Option<String>> {
        if let Some(token) = self
            .settings
            .access_token
            .as_ref()
            .filter(|token| !token.is_empty())
        {
            return Ok(Some(token.expose().trim().to_owned()));
        }
        // The machine's own credentials are for Google's eyes alone.
        if !self
            .settings
            .api_url
            .host_str()
            .is_some_and(|host| host.ends_with(".googleapis.com"))
        {
            return Ok(None);
        }
        let find = async {
            let build = || async { Builder::default().build_access_token_credentials() };
            anyhow::Ok(Some(
                self.credentials
                    .get_or_try_init(build)
                    .await?
                    .access_token()
                    .await?
                    .token,
            ))
        };
        let found = tokio::time::timeout(Duration::from_secs(10), find).await;
        found
            .unwrap_or_else(|late| Err(late.into()))
            .map_err(|error| Error::Credentials(format!("{error:#}")))
    }

    /// Shared by every clone of this client.
    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// A reply in Google's place, if the gate holds this request back.
    async fn withheld(&self, request: &Request) -> Result<Option<Response>> {
        let (method, path) = (request.method(), request.url().path());
        // Cloud Logging is read with a POST.
        if method == Method::GET || path.ends_with("/entries:list") {
            return Ok(None);
        }
        let project = path
            .split('/')
            .skip_while(|segment| *segment != "projects")
            .nth(1);
        let bytes = request
            .body()
            .and_then(|body| body.as_bytes())
            .unwrap_or_default();
        let body = &serde_json::from_slice(bytes).unwrap_or_default();
        let write = Write {
            target: Target::Project(project.unwrap_or_default()),
            method,
            path,
            body,
        };
        let id = self
            .gate
            .withhold(&write)
            .await
            .map_err(|error| Error::transient(path, error))?;
        Ok(id.map(|_| gate::stand_in(&json!({}))))
    }

    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let request = request
            .build()
            .map_err(|error| Error::transient("a call", error))?;
        if let Some(reply) = self.withheld(&request).await? {
            return Ok(reply);
        }
        let mut request = RequestBuilder::from_parts(self.http.clone(), request);
        if let Some(token) = self.token().await? {
            request = request.bearer_auth(token);
        }
        let response = request
            .send()
            .await
            .map_err(|error| Error::transient("a call", error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (call, status) = (response.url().path().to_owned(), response.status().as_u16());
        let body: Value = response.json().await.unwrap_or_default();
        let message = body["error"]["message"]
            .as_str()
            .unwrap_or("no reason given")
            .to_owned();
        Err(match status {
            404 => Error::NotFound { call },
            408 | 429 | 500.. => Error::Transient {
                call,
                message: format!("{status}: {message}"),
            },
            _ => Error::Refused {
                call,
                status,
                message,
            },
        })
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let response = self.send(request).await?;
        let path = response.url().path().to_owned();
        response
            .json()
            .await
            .map_err(|error| Error::transient(&path, error))
    }
}

/// Appends escaped segments to a base address.
pub(super) fn join(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}
