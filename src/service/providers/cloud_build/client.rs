//! Calls to Google. None is repeated here: starting a build has no idempotency key.

use std::sync::Arc;
use std::time::Duration;

use google_cloud_auth::credentials::{AccessTokenCredentials, Builder};
use reqwest::{RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::Settings;
use super::build::GLOBAL;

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

    pub(super) async fn send(&self, mut request: RequestBuilder) -> Result<Response> {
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
