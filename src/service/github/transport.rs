//! Sends one request with octocrab.
//!
//! A request that may have taken effect is never sent again from here: retrying is the job
//! queue's business. That is why octocrab's `retry` and `follow-redirect` features are off.

use std::fmt;
use std::time::Duration;

use anyhow::anyhow;
use http::{Method, header};
use http_body_util::combinators::BoxBody;
use hyper::body::Bytes;
use octocrab::{
    DefaultOctocrabBuilderConfig, FromResponse, NoAuth, NoSvc, NotLayerReady, Octocrab,
    OctocrabBuilder,
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::error::{Error, Result};
use crate::service::gate::Cleared;
use crate::service::secret::Secret;

const USER_AGENT: &str = concat!("bowsprit/", env!("CARGO_PKG_VERSION"));
const MAX_REDIRECTS: usize = 3;

pub type Response = http::Response<BoxBody<Bytes, octocrab::Error>>;
type Builder = OctocrabBuilder<NoSvc, DefaultOctocrabBuilderConfig, NoAuth, NotLayerReady>;

pub struct Request {
    method: Method,
    url: Url,
    body: Option<Value>,
    is_download: bool,
}

impl Request {
    pub fn get(url: Url) -> Self {
        Self {
            method: Method::GET,
            url,
            body: None,
            is_download: false,
        }
    }

    /// A GET whose answer is a link to a file. The link is returned and not followed, since it must
    /// not get our token.
    pub fn download(url: Url) -> Self {
        Self {
            is_download: true,
            ..Self::get(url)
        }
    }

    /// The only way to use another method than GET, so every write has passed the gate.
    pub fn write<E>(_: &Cleared<E>, method: Method, url: Url, body: Option<Value>) -> Self {
        Self {
            method,
            url,
            body,
            is_download: false,
        }
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn is_write(&self) -> bool {
        self.method != Method::GET
    }
}

/// Names the request in errors.
impl fmt::Display for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.url.path())
    }
}

/// The connection pool that all octocrab clients share. It follows no redirects.
pub fn http_client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .connect_timeout(Duration::from_secs(5))
        .timeout(Duration::from_secs(20))
        .redirect(reqwest::redirect::Policy::none())
        .build()
}

/// Starts building an octocrab client for the API at `base`.
pub fn builder(base: &Url) -> octocrab::Result<Builder> {
    Octocrab::builder()
        .add_header(header::USER_AGENT, USER_AGENT.to_owned())
        .add_header(header::ACCEPT, "application/vnd.github+json".to_owned())
        .base_uri(base.as_str())
}

/// A copy of a client without credentials, which sends this token.
pub fn with_token(anonymous: &Octocrab, token: &Secret) -> Octocrab {
    anonymous
        .user_access_token(token.expose())
        .expect("adding a token to a client cannot fail")
}

/// Sends `request`, and fails unless GitHub answers with success.
///
/// A renamed repository answers with a redirect. We follow it ourselves, because the usual rules
/// turn a POST into a GET, and only within `api_url`, so that no token goes anywhere else.
pub async fn send(client: &Octocrab, api_url: &Url, request: &Request) -> Result<Response> {
    let mut url = request.url.clone();
    for _ in 0..=MAX_REDIRECTS {
        if url.origin() != api_url.origin() {
            return Err(Error::Refused {
                call: request.to_string(),
                status: 301,
                message: format!("it points to {url}, which is outside github.api_url"),
            });
        }
        let response = send_to(client, &url, request)
            .await
            .map_err(|error| Error::from_octocrab(request, error))?;
        if request.is_download && response.status() == http::StatusCode::FOUND {
            return Ok(response);
        }
        match redirect_target(&response, &url) {
            Some(target) => url = target,
            None => {
                return octocrab::map_github_error(response)
                    .await
                    .map_err(|error| Error::from_octocrab(request, error));
            }
        }
    }
    Err(Error::transient(request, anyhow!("too many redirects")))
}

async fn send_to(client: &Octocrab, url: &Url, request: &Request) -> octocrab::Result<Response> {
    let head = http::Request::builder()
        .method(request.method.clone())
        .uri(url.as_str());
    client
        .execute(client.build_request(head, request.body.as_ref())?)
        .await
}

fn redirect_target(response: &Response, current: &Url) -> Option<Url> {
    if !response.status().is_redirection() {
        return None;
    }
    let location = response.headers().get(header::LOCATION)?.to_str().ok()?;
    current.join(location).ok()
}

/// Reads the response to `request` as one of our types, or as an `octocrab::Page` of them.
pub async fn decode<T: FromResponse>(request: &Request, response: Response) -> Result<T> {
    T::from_response(response)
        .await
        .map_err(|error| Error::from_octocrab(request, error))
}

/// Trades a one-time code for credentials, which needs no token. The URL may hold the code, so
/// errors name the request by `call` alone.
pub async fn redeem_code<T: DeserializeOwned>(
    call: &str,
    request: reqwest::RequestBuilder,
) -> Result<T> {
    let failed = |error: reqwest::Error| Error::transient(call, error.without_url());
    let response = request.send().await.map_err(failed)?;
    let status = response.status();
    if status.is_success() {
        return response.json().await.map_err(failed);
    }
    let headers = response.headers().clone();
    let message = response.text().await.unwrap_or_default();
    Err(Error::from_response(call, status, &headers, &message))
}
