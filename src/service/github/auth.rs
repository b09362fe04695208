//! Signing in: as an App with its installations' tokens, or with a plain token.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::{Context, bail};
use chrono::{DateTime, TimeDelta, Utc};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::client::{Call, decode};
use super::{Error, GitHub, Result, Settings};
use crate::service::secret::Secret;

pub(super) enum Credentials {
    App(App),
    Token(Secret),
}

pub(super) struct App {
    pub id: String,
    key: EncodingKey,
    /// By the repository's name in lower case.
    installations: Mutex<HashMap<String, i64>>,
    /// Held while a token is made, so that a burst of jobs makes one.
    tokens: tokio::sync::Mutex<HashMap<i64, InstallationToken>>,
}

#[derive(Deserialize)]
struct InstallationToken {
    token: Secret,
    #[serde(default = "in_an_hour")]
    expires_at: DateTime<Utc>,
}

fn in_an_hour() -> DateTime<Utc> {
    Utc::now() + TimeDelta::hours(1)
}

/// A token, and the installation whose rate limit it spends.
pub(super) struct Access {
    pub token: Secret,
    pub installation: Option<i64>,
}

impl Credentials {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let given = |secret: &Option<Secret>| secret.clone().filter(|secret| !secret.is_empty());
        let app_id = settings.app_id.as_deref().filter(|id| !id.is_empty());
        match (app_id, given(&settings.private_key), given(&settings.token)) {
            (Some(id), Some(key), _) => App::new(id, &key).map(Self::App).context(
                "github.private_key is not an RSA key: give the text of the PEM file from the App's settings",
            ),
            (None, None, Some(token)) => Ok(Self::Token(Secret::new(token.expose().trim()))),
            (Some(_), None, _) => bail!("github.app_id is set without github.private_key: set both"),
            (None, Some(_), _) => bail!("github.private_key is set without github.app_id: set both"),
            (None, None, None) => bail!("set github.app_id and github.private_key, or github.token"),
        }
    }
}

impl App {
    fn new(id: &str, pem: &Secret) -> jsonwebtoken::errors::Result<Self> {
        // A key that came through a one-line environment file has its line breaks escaped.
        let key = EncodingKey::from_rsa_pem(pem.expose().replace("\\n", "\n").as_bytes())?;
        let app = Self {
            id: id.to_owned(),
            key,
            installations: Mutex::default(),
            tokens: Default::default(),
        };
        app.sign().map(|_| app)
    }

    fn sign(&self) -> jsonwebtoken::errors::Result<String> {
        let now = Utc::now().timestamp();
        let claims = json!({"iat": now - 60, "exp": now + 480, "iss": self.id});
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key)
    }
}

impl GitHub {
    pub fn is_app(&self) -> bool {
        matches!(self.0.credentials, Credentials::App(_))
    }

    /// Notes the installation that a payload named, which saves looking it up.
    pub fn remember_installation(&self, repository: &str, installation: i64) {
        if let Credentials::App(app) = &self.0.credentials {
            app.installations
                .lock()
                .unwrap()
                .insert(repository.to_lowercase(), installation);
        }
    }

    /// Access as the App itself, or as the token's user.
    pub(super) fn own_access(&self) -> Result<Access> {
        let token = match &self.0.credentials {
            Credentials::Token(token) => token.clone(),
            Credentials::App(app) => Secret::new(
                app.sign()
                    .map_err(|error| Error::transient("signing in", error))?,
            ),
        };
        Ok(Access {
            token,
            installation: None,
        })
    }

    /// Access to `repository`, with any token but the `rejected` one.
    pub(super) async fn access(
        &self,
        repository: &str,
        rejected: Option<&Secret>,
    ) -> Result<Access> {
        let Credentials::App(app) = &self.0.credentials else {
            return self.own_access();
        };
        let name = repository.to_lowercase();
        let known = app.installations.lock().unwrap().get(&name).copied();
        if let Some(installation) = known {
            match self.installation_access(app, installation, rejected).await {
                // The App was removed, and may have been installed again under a new id.
                Err(Error::NotFound { .. }) => app.installations.lock().unwrap().remove(&name),
                other => return other,
            };
        }
        let call = Call::new(
            Method::GET,
            self.url(&format!("repos/{repository}/installation")),
        );
        let found: super::event::Installation =
            decode(self.exchange(&call, &self.own_access()?).await?).await?;
        self.remember_installation(repository, found.id);
        self.installation_access(app, found.id, rejected).await
    }

    async fn installation_access(
        &self,
        app: &App,
        id: i64,
        rejected: Option<&Secret>,
    ) -> Result<Access> {
        let mut tokens = app.tokens.lock().await;
        let usable = tokens.get(&id).is_some_and(|cached| {
            cached.expires_at - Utc::now() > TimeDelta::minutes(5)
                && !rejected.is_some_and(|token| token.matches(cached.token.expose()))
        });
        if !usable {
            let url = self.url(&format!("app/installations/{id}/access_tokens"));
            let call = Call::new(Method::POST, url).json(json!({}));
            tokens.insert(
                id,
                decode(self.exchange(&call, &self.own_access()?).await?).await?,
            );
        }
        Ok(Access {
            token: tokens[&id].token.clone(),
            installation: Some(id),
        })
    }
}
