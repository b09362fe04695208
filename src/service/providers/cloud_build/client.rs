//! HTTP calls to Google, with credentials.

use std::time::Duration;

use google_cloud_auth::credentials::{Builder, CacheableResource, Credentials};
use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::Settings;
use super::pacer::Pacer;
use crate::service::model::{BuildSource, GLOBAL_LOCATION};
use crate::service::providers::error::{Error, Result};

const VENDOR: &str = "Google";
const CREDENTIALS_TIMEOUT: Duration = Duration::from_secs(10);

pub struct CloudBuild {
    pub(super) settings: Settings,
    pub(super) http: reqwest::Client,
    pub(super) logging_pacer: Pacer,
    credentials: OnceCell<Credentials>,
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
            logging_pacer: Pacer::default(),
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
    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Response> {
        match self.authorize(request).await?.send().await {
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

    async fn authorize(&self, request: RequestBuilder) -> Result<RequestBuilder> {
        if let Some(token) = &self.settings.access_token
            && !token.is_empty()
        {
            return Ok(request.bearer_auth(token.expose().trim()));
        }
        // The machine's own credentials must go to nobody but Google.
        let host = self.settings.api_url.host_str().unwrap_or_default();
        if !host.ends_with(".googleapis.com") {
            return Ok(request);
        }
        match self.default_headers().await {
            Ok(headers) => Ok(request.headers(headers)),
            Err(error) => Err(Error::NoCredentials {
                vendor: VENDOR,
                cause: format!("{error:#}"),
                cure: "set up Application Default Credentials or cloud_build.access_token",
            }),
        }
    }

    /// The token of the Application Default Credentials, and their quota project if they have one.
    /// Google refuses a user's credentials without it.
    async fn default_headers(&self) -> anyhow::Result<HeaderMap> {
        let load = || async { Builder::default().build() };
        let fetch = async {
            let credentials = self.credentials.get_or_try_init(load).await?;
            match credentials.headers(http::Extensions::new()).await? {
                CacheableResource::New { data, .. } => Ok(data),
                CacheableResource::NotModified => anyhow::bail!("the credentials gave no token"),
            }
        };
        tokio::time::timeout(CREDENTIALS_TIMEOUT, fetch).await?
    }
}

async fn error_of(response: Response) -> Error {
    let call = response.url().path().to_owned();
    let status = response.status().as_u16();
    let body = response.text().await.unwrap_or_default();
    let message = reason_in(&body).unwrap_or_else(|| "no reason given".to_owned());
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
            message,
        },
    }
}

/// Cloud Storage answers in XML, and the other services in JSON.
fn reason_in(body: &str) -> Option<String> {
    if let Ok(json) = serde_json::from_str::<Value>(body) {
        return json["error"]["message"].as_str().map(str::to_owned);
    }
    let element = |name: &str| {
        let (_, rest) = body.split_once(&format!("<{name}>"))?;
        let (text, _) = rest.split_once('<')?;
        Some(text.to_owned())
    };
    element("Details").or_else(|| element("Message"))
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

#[cfg(test)]
mod tests {
    use axum::routing::post;
    use google_cloud_auth::credentials::user_account;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_reason_is_read_from_json_and_from_xml() {
        let xml = "<?xml version='1.0' encoding='UTF-8'?><Error><Code>AccessDenied</Code>\
                   <Message>Access denied.</Message><Details>No storage.objects.get.</Details></Error>";
        assert_eq!(reason_in(xml).unwrap(), "No storage.objects.get.");
        assert_eq!(
            reason_in(r#"{"error": {"message": "No."}}"#).unwrap(),
            "No."
        );
        assert_eq!(reason_in("Bad gateway"), None);
    }

    #[tokio::test]
    async fn a_users_credentials_come_with_their_quota_project() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let token_uri = format!("http://{}/token", listener.local_addr().unwrap());
        let token = || async { axum::Json(json!({"access_token": "abc", "token_type": "Bearer"})) };
        let tokens = axum::Router::new().route("/token", post(token));
        tokio::spawn(axum::serve(listener, tokens).into_future());
        let user = json!({
            "type": "authorized_user", "client_id": "id", "client_secret": "secret",
            "refresh_token": "refresh", "quota_project_id": "billed", "token_uri": token_uri,
        });
        let google = CloudBuild::new(&Settings::default()).unwrap();
        let credentials = user_account::Builder::new(user).build().unwrap();
        google.credentials.set(credentials).unwrap();

        // The request is only built, and never sent.
        let request = google.authorize(google.http.get("http://127.0.0.1/")).await;
        let request = request.unwrap().build().unwrap();
        assert_eq!(request.headers()["authorization"], "Bearer abc");
        assert_eq!(request.headers()["x-goog-user-project"], "billed");
    }
}
