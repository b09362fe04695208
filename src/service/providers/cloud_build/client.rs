//! HTTP calls to Google, with credentials.

use std::time::Duration;

use google_cloud_auth::credentials::{AccessTokenCredentials, Builder};
use reqwest::{RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::Settings;
use crate::service::model::{BuildSource, GLOBAL_LOCATION};
use crate::service::providers::error::{Error, Result};

const VENDOR: &str = "Google";
const CREDENTIALS_TIMEOUT: Duration = Duration::from_secs(10);

pub struct CloudBuild {
    pub(super) settings: Settings,
    pub(super) http: reqwest::Client,
    credentials: OnceCell<AccessTokenCredentials>,
}

impl CloudBuild {
    /// Credentials are looked for at the first call, since commenting on results needs none.
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder()
            .user_agent(concat!("bowsprit/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(5))
            .timeout(Duration::from_secs(20))
            .build()?;
        Ok(Self {
            settings: settings.clone(),
            http,
            credentials: OnceCell::new(),
        })
    }

    /// The URL of `path` in the source's project and location.
    pub(super) fn url(&self, source: &BuildSource, path: &[&str]) -> Url {
        let mut segments = vec!["v1", "projects", &source.project];
        if source.location != GLOBAL_LOCATION {
            segments.extend(["locations", &source.location]);
        }
        segments.extend(path);
        join(&self.settings.api_url, &segments)
    }

    /// Sends `request`, and turns any status but success into an error.
    pub(super) async fn send(&self, mut request: RequestBuilder) -> Result<Response> {
        if let Some(token) = self.token().await? {
            request = request.bearer_auth(token);
        }
        match request.send().await {
            Ok(response) if response.status().is_success() => Ok(response),
            Ok(response) => Err(error_of(response).await),
            Err(error) => Err(transient("a call", error)),
        }
    }

    /// Sends `request`, and reads the reply as JSON.
    pub(super) async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let response = self.send(request).await?;
        let path = response.url().path().to_owned();
        response
            .json()
            .await
            .map_err(|error| transient(&path, error))
    }

    async fn token(&self) -> Result<Option<String>> {
        if let Some(token) = &self.settings.access_token
            && !token.is_empty()
        {
            return Ok(Some(token.expose().trim().to_owned()));
        }
        // The machine's own credentials must go to nobody but Google.
        let host = self.settings.api_url.host_str().unwrap_or_default();
        if !host.ends_with(".googleapis.com") {
            return Ok(None);
        }
        match self.default_token().await {
            Ok(token) => Ok(Some(token)),
            Err(error) => Err(Error::NoCredentials {
                vendor: VENDOR,
                cause: format!("{error:#}"),
                cure: "set up Application Default Credentials or cloud_build.access_token",
            }),
        }
    }

    /// A token from Application Default Credentials.
    async fn default_token(&self) -> anyhow::Result<String> {
        let load = || async { Builder::default().build_access_token_credentials() };
        let fetch = async {
            let credentials = self.credentials.get_or_try_init(load).await?;
            Ok(credentials.access_token().await?.token)
        };
        tokio::time::timeout(CREDENTIALS_TIMEOUT, fetch).await?
    }
}

async fn error_of(response: Response) -> Error {
    let call = response.url().path().to_owned();
    let status = response.status().as_u16();
    let body: Value = response.json().await.unwrap_or_default();
    let message = body["error"]["message"]
        .as_str()
        .unwrap_or("no reason given");
    match status {
        404 => Error::NotFound {
            vendor: VENDOR,
            call,
        },
        408 | 429 | 500.. => Error::Transient {
            vendor: VENDOR,
            call,
            message: format!("{status}: {message}"),
        },
        _ => Error::Refused {
            vendor: VENDOR,
            call,
            status,
            message: message.to_owned(),
        },
    }
}

pub(super) fn transient(call: &str, cause: reqwest::Error) -> Error {
    Error::Transient {
        vendor: VENDOR,
        call: call.to_owned(),
        // anyhow prints the whole chain of causes.
        message: format!("{:#}", anyhow::Error::from(cause)),
    }
}

/// Appends path segments to a URL, and escapes them.
pub(super) fn join(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}
