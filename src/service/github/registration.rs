//! Registers an App from a manifest, and reads its settings back.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::client::{Caller, GitHub};
use super::error::{Error, Result};
use super::settings::Settings;
use super::text::{escape, nullable};
use super::transport;
use crate::service::secret::Secret;

/// A new App. GitHub reveals its secrets only this one time.
#[derive(Deserialize)]
pub struct NewApp {
    pub id: i64,
    pub html_url: String,
    pub client_id: String,
    pub client_secret: Secret,
    pub pem: Secret,
    #[serde(deserialize_with = "nullable")]
    pub webhook_secret: Secret,
}

/// What a repository's owner has granted the App. It can be less than the App now asks for.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Installation {
    pub permissions: BTreeMap<String, String>,
    pub events: Vec<String>,
    pub suspended_at: Option<String>,
}

/// Exchanges the code that GitHub gave the browser for the new App. This needs no credentials.
pub async fn convert_manifest(settings: &Settings, code: &str) -> Result<NewApp> {
    const CALL: &str = "the registration's code";
    let api = settings.api_url.as_str().trim_end_matches('/');
    let url = format!("{api}/app-manifests/{}/conversions", escape(code));
    let http = transport::http_client().map_err(|error| Error::transient(CALL, error))?;
    let request = http
        .post(url)
        .header("accept", "application/vnd.github+json")
        .body("");
    transport::redeem_code(CALL, request).await
}

impl GitHub {
    pub async fn installation(&self, repository: &str) -> Result<Installation> {
        self.get(Caller::Itself, &format!("repos/{repository}/installation"))
            .await
    }

    /// Where the App's webhooks go.
    pub async fn webhook_url(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Hook {
            #[serde(default)]
            url: String,
        }
        let hook: Hook = self.get(Caller::Itself, "app/hook/config").await?;
        Ok(hook.url)
    }
}
