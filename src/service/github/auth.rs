//! Our credentials: a GitHub App, or a plain token. octocrab signs the App's JWT, and requests,
//! caches and renews each installation's token.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, bail};
use octocrab::secrecy::ExposeSecret;
use octocrab::{EncodingKey, Octocrab};

use super::error::{Error, Result};
use super::settings::Settings;
use super::transport;
use crate::service::model::ids::InstallationId;
use crate::service::secret::Secret;

/// A token is renewed this long before it expires, so that it outlasts a slow git fetch.
const RENEWAL_MARGIN: Duration = Duration::from_secs(300);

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
            (Some(id), Some(key), _) => Ok(Self::App(Box::new(App::new(settings, http, id, key)?))),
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
    /// Calls GitHub as the App itself.
    pub client: Octocrab,
    /// Each repository's installation, by the repository's name in lower case.
    installations: Mutex<HashMap<String, InstallationId>>,
    /// One client for each installation, which caches its token. The lock is held while a token is
    /// requested, so that a burst of jobs requests only one.
    token_sources: tokio::sync::Mutex<HashMap<InstallationId, Octocrab>>,
}

impl App {
    fn new(
        settings: &Settings,
        http: &reqwest::Client,
        id: &str,
        pem: &Secret,
    ) -> anyhow::Result<Self> {
        const BAD_KEY: &str = "github.private_key is not an RSA key: \
                               give the text of the PEM file from the App's settings";
        let id: u64 = id.trim().parse().ok().context(
            "github.app_id is not a number: give the App ID from the App's settings, not its client ID",
        )?;
        // A key that came through a one-line environment file has its line breaks escaped.
        let pem = pem.expose().replace("\\n", "\n");
        let key = EncodingKey::from_rsa_pem(pem.as_bytes()).context(BAD_KEY)?;
        // Some bad keys, such as a public one, parse and fail only when they sign.
        octocrab::auth::create_jwt(id.into(), &key).context(BAD_KEY)?;
        let client = transport::builder(&settings.api_url)?
            .app(id.into(), key)
            .build_with_reqwest(http.clone())?;
        Ok(Self {
            client,
            installations: Mutex::default(),
            token_sources: tokio::sync::Mutex::default(),
        })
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

    /// The installation's token. If the cached one is the `rejected` one, it is replaced.
    pub async fn token(
        &self,
        installation: InstallationId,
        rejected: Option<&Secret>,
    ) -> Result<Secret> {
        let mut sources = self.token_sources.lock().await;
        if let Some(source) = sources.get(&installation) {
            let token = token_from(source).await?;
            if !rejected.is_some_and(|rejected| rejected.matches(token.expose())) {
                return Ok(token);
            }
        }
        let source = self
            .client
            .installation(installation.0.unsigned_abs().into())
            .expect("the client was built for an App");
        let token = token_from(&source).await?;
        sources.insert(installation, source);
        Ok(token)
    }
}

async fn token_from(source: &Octocrab) -> Result<Secret> {
    let margin = RENEWAL_MARGIN.try_into().expect("the margin is short");
    match source.installation_token_with_buffer(margin).await {
        Ok(token) => Ok(Secret::new(token.expose_secret())),
        Err(error) => Err(Error::from_octocrab("the installation's token", error)),
    }
}
