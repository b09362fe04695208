//! The `[github]` section of the configuration.

use serde::{Deserialize, Deserializer};
use url::{Host, Url};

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

    /// Whether this is an Enterprise Server or a subdomain of ghe.com. There a "public" repository
    /// is open only to the people who can sign in.
    pub fn is_enterprise(&self) -> bool {
        is_enterprise_host(&self.api_url) || is_enterprise_host(&self.web_url)
    }

    /// The page of the App called `slug`.
    pub fn app_page(&self, slug: &str) -> String {
        let api_path = self.api_url.path().trim_end_matches('/');
        if api_path.ends_with("/api/v3") {
            self.web_link(&format!("github-apps/{slug}"))
        } else {
            self.web_link(&format!("apps/{slug}"))
        }
    }

    /// The `api_url` of the enterprise whose `web_url` is `https://HOST`.
    pub fn enterprise_api_url(web_url: &str) -> String {
        if web_url.ends_with(".ghe.com") {
            web_url.replacen("://", "://api.", 1)
        } else {
            format!("{web_url}/api/v3")
        }
    }
}

/// Loopback is taken for a simulator of github.com.
fn is_enterprise_host(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => !matches!(name, "github.com" | "api.github.com" | "localhost"),
        Some(Host::Ipv4(address)) => !address.is_loopback(),
        Some(Host::Ipv6(address)) => !address.is_loopback(),
        None => true,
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

#[cfg(test)]
mod tests {
    use super::*;

    fn at(web_url: &str) -> Settings {
        let api_url = Settings::enterprise_api_url(web_url);
        toml::from_str(&format!("web_url = '{web_url}'\napi_url = '{api_url}'")).unwrap()
    }

    #[test]
    fn each_kind_of_host_has_its_own_addresses() {
        let (server, cloud) = (at("https://git.example"), at("https://example.ghe.com"));
        assert_eq!(server.api_url.as_str(), "https://git.example/api/v3");
        assert_eq!(cloud.api_url.as_str(), "https://api.example.ghe.com/");
        assert_eq!(
            server.app_page("bot"),
            "https://git.example/github-apps/bot"
        );
        assert_eq!(
            Settings::default().app_page("bot"),
            "https://github.com/apps/bot"
        );

        assert!(server.is_enterprise() && cloud.is_enterprise());
        assert!(!Settings::default().is_enterprise());
        for loopback in ["http://127.0.0.1:8080", "http://localhost", "http://[::1]"] {
            assert!(!at(loopback).is_enterprise(), "{loopback}");
        }
    }
}
