//! The `[cloud_build]` section of the configuration.

use serde::Deserialize;
use url::Url;

use crate::service::secret::Secret;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub push_audience: Option<String>,
    pub push_service_account: Option<String>,
    pub jwks_url: Url,
    pub push_token: Option<Secret>,
    pub api_url: Url,
    pub storage_url: Url,
    pub logging_url: Url,
    /// Used in place of Application Default Credentials.
    pub access_token: Option<Secret>,
}

impl Default for Settings {
    fn default() -> Self {
        let url = |text: &str| text.parse().expect("a valid URL");
        Self {
            push_audience: None,
            push_service_account: None,
            jwks_url: url("https://www.googleapis.com/oauth2/v3/certs"),
            push_token: None,
            api_url: url("https://cloudbuild.googleapis.com"),
            storage_url: url("https://storage.googleapis.com"),
            logging_url: url("https://logging.googleapis.com"),
            access_token: None,
        }
    }
}
