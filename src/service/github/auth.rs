//! Our credentials: a GitHub App with its installations' tokens, or a plain token.

use anyhow::{Context, bail};
use chrono::{DateTime, TimeDelta, Utc};
use jsonwebtoken::{Algorithm, Header};
use octocrab::Octocrab;
use serde::Deserialize;
use serde_json::json;
use std::collections::HashMap;
use std::sync::Mutex;

use super::error::{Error, Result};
use super::settings::Settings;
use super::transport;
use crate::service::model::ids::InstallationId;
use crate::service::secret::Secret;

/// A token is renewed this long before it expires, so that it outlasts a slow git fetch.
const RENEWAL_MARGIN: TimeDelta = TimeDelta::minutes(5);
/// GitHub can reject a token for its first few seconds. Replacing it during that time would only
/// start the wait again.
const TIME_TO_TAKE_EFFECT: TimeDelta = TimeDelta::seconds(15);

pub enum Credentials {
    App(Box<App>),
    Token(Secret),
}

impl Credentials {
    pub fn new(settings: &Settings, http: &reqwest::Client) -> anyhow::Result<Self> {
        let app_id = settings.app_id.as_deref().filter(|id| !id.is_empty());
        let private_key = settings.private_key.as_ref().filter(|key| !key.is_empty());
        let token = settings.token.as_ref().filter(|token| !token.is_empty());
        match (app_id, private_key, token) {
            (Some(id), Some(key), _) => {
                let identity = Identity::new(settings, http, id.trim(), key)?;
                Ok(Self::App(Box::new(App::new(identity))))
            }
            (Some(_), None, _) => {
                bail!("github.app_id is set without github.private_key: set both")
            }
            (None, Some(_), _) => {
                bail!("github.private_key is set without github.app_id: set both")
            }
            (None, None, Some(token)) => Ok(Self::Token(Secret::new(token.expose().trim()))),
            (None, None, None) => {
                bail!("set github.app_id and github.private_key, or github.token")
            }
        }
    }
}

pub struct App {
    identity: Identity,
    /// Each repository's installation, by the repository's name in lower case.
    installations: Mutex<HashMap<String, InstallationId>>,
    /// The lock is held while a token is requested, so that a burst of jobs requests only one.
    tokens: tokio::sync::Mutex<HashMap<InstallationId, InstallationToken>>,
}

/// GitHub accepts either of an App's two ids as the issuer of its JWT.
enum Identity {
    /// The numeric App ID, for which octocrab signs each request.
    AppId(Octocrab),
    /// The client ID, which octocrab cannot sign for.
    ClientId {
        id: String,
        key: jsonwebtoken::EncodingKey,
        anonymous: Octocrab,
    },
}

/// octocrab's own type for this reply requires fields that GitHub's API description makes optional.
#[derive(Deserialize)]
struct InstallationToken {
    token: Secret,
    expires_at: DateTime<Utc>,
    /// Until then, it is kept even if GitHub rejects it.
    #[serde(skip)]
    keep_until: DateTime<Utc>,
}

impl Identity {
    fn new(
        settings: &Settings,
        http: &reqwest::Client,
        id: &str,
        pem: &Secret,
    ) -> anyhow::Result<Self> {
        const BAD_KEY: &str = "github.private_key is not an RSA key: \
                               give the text of the PEM file from the App's settings";
        // A key that came through a one-line environment file has its line breaks escaped.
        let pem = pem.expose().replace("\\n", "\n");
        let key = jsonwebtoken::EncodingKey::from_rsa_pem(pem.as_bytes()).context(BAD_KEY)?;
        // Some bad keys, such as a public one, parse and fail only when they sign.
        sign_jwt(id, &key).context(BAD_KEY)?;

        let builder = transport::builder(&settings.api_url)?;
        let Ok(app_id) = id.parse::<u64>() else {
            let anonymous = builder.build_with_reqwest(http.clone())?;
            return Ok(Self::ClientId {
                id: id.to_owned(),
                key,
                anonymous,
            });
        };
        let key = octocrab::EncodingKey::from_rsa_pem(pem.as_bytes()).context(BAD_KEY)?;
        let client = builder
            .app(app_id.into(), key)
            .build_with_reqwest(http.clone())?;
        Ok(Self::AppId(client))
    }
}

fn sign_jwt(issuer: &str, key: &jsonwebtoken::EncodingKey) -> jsonwebtoken::errors::Result<String> {
    // GitHub allows ten minutes. Starting a minute early allows for a clock that is ahead of its own.
    let now = Utc::now().timestamp();
    let claims = json!({"iat": now - 60, "exp": now + 480, "iss": issuer});
    jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, key)
}

impl App {
    fn new(identity: Identity) -> Self {
        Self {
            identity,
            installations: Mutex::default(),
            tokens: tokio::sync::Mutex::default(),
        }
    }

    /// A client that calls GitHub as the App itself.
    pub fn client(&self) -> Result<Octocrab> {
        match &self.identity {
            Identity::AppId(client) => Ok(client.clone()),
            Identity::ClientId { id, key, anonymous } => {
                let jwt =
                    sign_jwt(id, key).map_err(|error| Error::transient("signing in", error))?;
                Ok(transport::with_token(anonymous, &Secret::new(jwt)))
            }
        }
    }

    pub fn installation_of(&self, repository: &str) -> Option<InstallationId> {
        let installations = self.installations.lock().unwrap();
        installations.get(&repository.to_lowercase()).copied()
    }

    pub fn remember_installation(&self, repository: &str, installation: InstallationId) {
        let mut installations = self.installations.lock().unwrap();
        installations.insert(repository.to_lowercase(), installation);
    }

    pub fn forget_installation(&self, repository: &str) {
        let mut installations = self.installations.lock().unwrap();
        installations.remove(&repository.to_lowercase());
    }

    /// The installation's token. If the cached one is the `rejected` one, it is replaced, unless it
    /// has itself only just replaced another.
    pub async fn token(
        &self,
        installation: InstallationId,
        rejected: Option<&Secret>,
    ) -> Result<Secret> {
        let mut tokens = self.tokens.lock().await;
        if let Some(cached) = tokens.get(&installation) {
            let is_fresh = cached.expires_at - Utc::now() > RENEWAL_MARGIN;
            let is_rejected =
                rejected.is_some_and(|rejected| rejected.matches(cached.token.expose()));
            if is_fresh && (!is_rejected || Utc::now() < cached.keep_until) {
                return Ok(cached.token.clone());
            }
        }
        let route = format!("/app/installations/{installation}/access_tokens");
        let mut new: InstallationToken = self
            .client()?
            .post(route, Some(&json!({})))
            .await
            .map_err(|error| Error::from_octocrab("the installation's token", error))?;
        if rejected.is_some() {
            new.keep_until = Utc::now() + TIME_TO_TAKE_EFFECT;
        }
        let token = new.token.clone();
        tokens.insert(installation, new);
        Ok(token)
    }
}
