//! Proof that a push comes from our Pub/Sub subscription.

use std::sync::RwLock;
use std::time::{Duration, Instant};

use anyhow::bail;
use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;
use url::Url;

use super::Settings;
use crate::service::secret::Secret;

const KEY_LIFETIME: Duration = Duration::from_secs(3600);
/// Keeps a flood of made-up key ids from becoming a flood of calls to Google.
const PAUSE_BETWEEN_FETCHES: Duration = Duration::from_secs(5);

pub struct PushAuth {
    token: Option<Secret>,
    oidc: Option<Oidc>,
}

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("{0}")]
    Unauthorized(String),
    /// Our trouble, not the sender's: Pub/Sub should try again.
    #[error("Google's signing keys could not be fetched from cloud_build.jwks_url")]
    KeysUnavailable,
}

fn unauthorized(why: impl ToString) -> Rejection {
    Rejection::Unauthorized(why.to_string())
}

impl PushAuth {
    /// With neither method configured, every push is refused.
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let oidc = match (
            given(&settings.push_audience),
            given(&settings.push_service_account),
        ) {
            (Some(audience), Some(account)) => {
                Some(Oidc::new(&audience, account, settings.jwks_url.clone())?)
            }
            (None, None) => None,
            _ => bail!(
                "set both cloud_build.push_audience and cloud_build.push_service_account: \
                 anyone can get a token from Google for any audience"
            ),
        };
        Ok(Self {
            token: settings
                .push_token
                .clone()
                .filter(|token| !token.is_empty()),
            oidc,
        })
    }

    pub fn is_configured(&self) -> bool {
        self.token.is_some() || self.oidc.is_some()
    }

    /// Takes the `Authorization` header and the query's `token`. Either proof is enough.
    pub async fn verify(
        &self,
        authorization: Option<&str>,
        token: Option<&str>,
    ) -> Result<(), Rejection> {
        if self
            .token
            .as_ref()
            .zip(token)
            .is_some_and(|(secret, token)| secret.matches(token))
        {
            return Ok(());
        }
        let bearer = authorization.and_then(|header| header.split_once(' '));
        match (&self.oidc, bearer) {
            (Some(oidc), Some((scheme, jwt))) if scheme.eq_ignore_ascii_case("bearer") => {
                oidc.verify(jwt).await
            }
            (Some(_), _) => Err(unauthorized("the push has no bearer token")),
            (None, _) if self.token.is_some() => {
                Err(unauthorized("`token` is not cloud_build.push_token"))
            }
            (None, _) => Err(unauthorized(
                "set cloud_build.push_audience and push_service_account, or cloud_build.push_token",
            )),
        }
    }
}

struct Oidc {
    validation: Validation,
    account: String,
    jwks_url: Url,
    http: reqwest::Client,
    keys: RwLock<Option<(Instant, JwkSet)>>,
    /// When keys were last asked for, and whether they came. Held during a fetch.
    last_fetch: tokio::sync::Mutex<Option<(Instant, bool)>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Claims {
    email: String,
    email_verified: bool,
}

impl Oidc {
    fn new(audience: &str, account: String, jwks_url: Url) -> reqwest::Result<Self> {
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
            account,
            jwks_url,
            http,
            keys: RwLock::default(),
            last_fetch: Default::default(),
        })
    }

    async fn verify(&self, jwt: &str) -> Result<(), Rejection> {
        let invalid = |error| unauthorized(format!("the bearer token is not valid: {error}"));
        let key_id = jsonwebtoken::decode_header(jwt)
            .map_err(invalid)?
            .kid
            .unwrap_or_default();
        let key = self.key(&key_id).await?;
        let claims: Claims = jsonwebtoken::decode(jwt, &key, &self.validation)
            .map_err(invalid)?
            .claims;
        if claims.email_verified && claims.email.eq_ignore_ascii_case(&self.account) {
            return Ok(());
        }
        Err(unauthorized(
            "the bearer token is not that of cloud_build.push_service_account",
        ))
    }

    fn cached_key(&self, id: &str, max_age: Duration) -> Option<DecodingKey> {
        let keys = self.keys.read().unwrap();
        let (_, keys) = keys
            .as_ref()
            .filter(|(fetched, _)| fetched.elapsed() < max_age)?;
        DecodingKey::from_jwk(keys.find(id)?).ok()
    }

    async fn key(&self, id: &str) -> Result<DecodingKey, Rejection> {
        if let Some(key) = self.cached_key(id, KEY_LIFETIME) {
            return Ok(key);
        }
        let reachable = self.refresh().await;
        // While Google cannot be reached, yesterday's keys still serve.
        self.cached_key(id, KEY_LIFETIME * 24).ok_or_else(|| {
            if reachable {
                unauthorized("the bearer token's key is not Google's")
            } else {
                Rejection::KeysUnavailable
            }
        })
    }

    async fn refresh(&self) -> bool {
        let mut last_fetch = self.last_fetch.lock().await;
        if let Some((_, succeeded)) =
            last_fetch.filter(|(at, _)| at.elapsed() < PAUSE_BETWEEN_FETCHES)
        {
            return succeeded;
        }
        let fetched = async {
            self.http
                .get(self.jwks_url.clone())
                .send()
                .await?
                .error_for_status()?
                .json()
                .await
        }
        .await;
        let succeeded = fetched.is_ok();
        match fetched {
            Ok(keys) => *self.keys.write().unwrap() = Some((Instant::now(), keys)),
            Err(error) => tracing::warn!(%error, "could not fetch Google's signing keys"),
        }
        *last_fetch = Some((Instant::now(), succeeded));
        succeeded
    }
}
