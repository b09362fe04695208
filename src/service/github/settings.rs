//! The `[github]` section of the configuration.

use serde::{Deserialize, Deserializer};
use url::Url;

use crate::service::secret::Secret;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub api_url: Url,
    pub web_url: Url,
    #[serde(deserialize_with = "number_or_text")]
    pub app_id: Option<String>,
    /// The App's key, as PEM text.
    pub private_key: Option<Secret>,
    pub token: Option<Secret>,
    pub webhook_secret: Secret,
    /// Also accepted, while the secret is being changed.
    pub previous_webhook_secret: Option<Secret>,
    pub client_id: Option<String>,
    pub client_secret: Option<Secret>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            api_url: "https://api.github.com".parse().expect("a valid URL"),
            web_url: "https://github.com".parse().expect("a valid URL"),
            app_id: None,
            private_key: None,
            token: None,
            webhook_secret: Secret::default(),
            previous_webhook_secret: None,
            client_id: None,
            client_secret: None,
        }
    }
}

impl Settings {
    /// The URL of `path` on GitHub's web host.
    pub fn web_link(&self, path: &str) -> String {
        format!("{}/{path}", self.web_url.as_str().trim_end_matches('/'))
    }
}

fn number_or_text<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "the App's id, as a number or a string")]
    enum Id {
        Number(u64),
        Text(String),
    }
    Ok(Some(match Id::deserialize(input)? {
        Id::Number(number) => number.to_string(),
        Id::Text(text) => text,
    }))
}
