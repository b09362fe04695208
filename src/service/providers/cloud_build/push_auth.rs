//! Checks that a push comes from our Pub/Sub subscription.

use std::sync::RwLock;
use std::time::{Duration, Instant};

use anyhow::bail;
use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;
use url::Url;

use super::Settings;
use crate::service::secret::Secret;

/// Google's signing keys are fetched again after this long.
const KEY_LIFETIME: Duration = Duration::from_secs(3600);
/// While Google cannot be reached, keys of up to this age are still used.
const STALE_KEY_LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// Keeps a flood of made-up key ids from becoming a flood of calls to Google.
const PAUSE_BETWEEN_FETCHES: Duration = Duration::from_secs(5);

pub struct PushAuth {
    /// A shared secret in the URL's query.
    token: Option<Secret>,
    /// A bearer token that Google signs.
    oidc: Option<Oidc>,
}

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("{0}")]
    Unauthorized(String),
    /// The sender is not at fault, so Pub/Sub should try again.
    #[error("Google's signing keys could not be fetched from cloud_build.jwks_url")]
    KeysUnavailable,
}

fn unauthorized(reason: impl Into<String>) -> Rejection {
    Rejection::Unauthorized(reason.into())
}

impl PushAuth {
    /// With neither method configured, every push is refused.
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let audience = settings.push_audience.as_deref().unwrap_or_default();
        let account = settings.push_service_account.as_deref().unwrap_or_default();
        if audience.is_empty() != account.is_empty() {
            bail!(
                "set both cloud_build.push_audience and cloud_build.push_service_account: \
                 anyone can get a token from Google for any audience"
            );
        }
        let mut oidc = None;
        if !audience.is_empty() {
            oidc = Some(Oidc::new(audience, account, &settings.jwks_url)?);
        }
        let token = settings.push_token.clone();
        Ok(Self {
            token: token.filter(|token| !token.is_empty()),
            oidc,
        })
    }

    pub fn is_configured(&self) -> bool {
        self.token.is_some() || self.oidc.is_some()
    }

    /// Takes the `Authorization` header and the query's `token`. Either one is enough.
    pub async fn verify(
        &self,
        authorization: Option<&str>,
        token: Option<&str>,
    ) -> Result<(), Rejection> {
        if let (Some(secret), Some(token)) = (&self.token, token)
            && secret.matches(token)
        {
            return Ok(());
        }
        if let Some(oidc) = &self.oidc {
            return match authorization.and_then(|header| header.split_once(' ')) {
                Some((scheme, jwt)) if scheme.eq_ignore_ascii_case("bearer") => {
                    oidc.verify(jwt).await
                }
                _ => Err(unauthorized("the push has no bearer token")),
            };
        }
        if self.token.is_some() {
            return Err(unauthorized("`token` is not cloud_build.push_token"));
        }
        Err(unauthorized(
            "set cloud_build.push_audience and push_service_account, or cloud_build.push_token",
        ))
    }
}

struct Oidc {
    validation: Validation,
    account: String,
    jwks_url: Url,
    http: reqwest::Client,
    keys: RwLock<Option<CachedKeys>>,
    /// Locked during a fetch, so that only one runs at a time.
    last_fetch: tokio::sync::Mutex<Option<Fetch>>,
}

struct CachedKeys {
    keys: JwkSet,
    fetched_at: Instant,
}

#[derive(Clone, Copy)]
struct Fetch {
    ended_at: Instant,
    succeeded: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Claims {
    email: String,
    email_verified: bool,
}

impl Oidc {
    fn new(audience: &str, account: &str, jwks_url: &Url) -> reqwest::Result<Self> {
        let mut validation = Validation::new(Algorithm::RS256);
        validation.set_audience(&[audience]);
        validation.set_issuer(&["https://accounts.google.com", "accounts.google.com"]);
        validation.set_required_spec_claims(&["exp", "aud", "iss"]);
        validation.leeway = 10;
        let http = reqwest::Client::builder()
            .timeout(Duration::from_secs(5))
            .build()?;
        Ok(Self {
            validation,
            account: account.to_owned(),
            jwks_url: jwks_url.clone(),
            http,
            keys: RwLock::default(),
            last_fetch: Default::default(),
        })
    }

    async fn verify(&self, jwt: &str) -> Result<(), Rejection> {
        let invalid = |error| unauthorized(format!("the bearer token is not valid: {error}"));
        let header = jsonwebtoken::decode_header(jwt).map_err(invalid)?;
        let key = self.key(&header.kid.unwrap_or_default()).await?;
        let token = jsonwebtoken::decode::<Claims>(jwt, &key, &self.validation).map_err(invalid)?;
        let claims = token.claims;
        if claims.email_verified && claims.email.eq_ignore_ascii_case(&self.account) {
            return Ok(());
        }
        Err(unauthorized(
            "the bearer token is not that of cloud_build.push_service_account",
        ))
    }

    async fn key(&self, id: &str) -> Result<DecodingKey, Rejection> {
        if let Some(key) = self.cached_key(id, KEY_LIFETIME) {
            return Ok(key);
        }
        let fetch = self.refresh_keys().await;
        match self.cached_key(id, STALE_KEY_LIFETIME) {
            Some(key) => Ok(key),
            None if fetch.succeeded => Err(unauthorized("the bearer token's key is not Google's")),
            None => Err(Rejection::KeysUnavailable),
        }
    }

    fn cached_key(&self, id: &str, max_age: Duration) -> Option<DecodingKey> {
        let cache = self.keys.read().unwrap();
        let cached = cache.as_ref()?;
        if cached.fetched_at.elapsed() >= max_age {
            return None;
        }
        DecodingKey::from_jwk(cached.keys.find(id)?).ok()
    }

    /// Fetches the keys, unless that was just done. Returns the latest fetch.
    async fn refresh_keys(&self) -> Fetch {
        let mut last_fetch = self.last_fetch.lock().await;
        if let Some(fetch) = *last_fetch
            && fetch.ended_at.elapsed() < PAUSE_BETWEEN_FETCHES
        {
            return fetch;
        }
        let downloaded = self.download_keys().await;
        let fetch = Fetch {
            ended_at: Instant::now(),
            succeeded: downloaded.is_ok(),
        };
        match downloaded {
            Ok(keys) => {
                let fetched_at = fetch.ended_at;
                *self.keys.write().unwrap() = Some(CachedKeys { keys, fetched_at });
            }
            Err(error) => tracing::warn!(%error, "could not fetch Google's signing keys"),
        }
        *last_fetch = Some(fetch);
        fetch
    }

    async fn download_keys(&self) -> reqwest::Result<JwkSet> {
        let response = self.http.get(self.jwks_url.clone()).send().await?;
        response.error_for_status()?.json().await
    }
}
