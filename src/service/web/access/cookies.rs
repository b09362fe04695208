//! Our two cookies.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};
use cookie::{Cookie, SameSite};

use crate::service::config::Config;

pub struct Kind {
    name: &'static str,
    pub lifetime: Duration,
}

pub const SESSION: Kind = Kind {
    name: "bowsprit_session",
    lifetime: Duration::from_secs(12 * 3600),
};
/// Ties GitHub's answer to the browser that went to ask for it.
pub const SIGN_IN: Kind = Kind {
    name: "bowsprit_sign_in",
    lifetime: Duration::from_secs(600),
};

impl Kind {
    pub fn read(&self, config: &Config, headers: &HeaderMap) -> Option<String> {
        let name = self.name(config);
        let lines = headers
            .get_all(header::COOKIE)
            .into_iter()
            .map(|line| String::from_utf8_lossy(line.as_bytes()));
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies
            .find(|cookie| cookie.name() == name)
            .map(|cookie| cookie.value().to_owned())
    }

    pub fn set(&self, config: &Config, value: &str) -> (HeaderName, String) {
        self.header(config, value, self.lifetime)
    }

    pub fn remove(&self, config: &Config) -> (HeaderName, String) {
        self.header(config, "", Duration::ZERO)
    }

    fn header(&self, config: &Config, value: &str, lifetime: Duration) -> (HeaderName, String) {
        let cookie = Cookie::build((self.name(config), value))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(is_https(config))
            .max_age(lifetime.try_into().unwrap_or_default());
        (header::SET_COOKIE, cookie.to_string())
    }

    /// The prefix keeps a sibling domain from planting the cookie.
    fn name(&self, config: &Config) -> String {
        format!(
            "{}{}",
            if is_https(config) { "__Host-" } else { "" },
            self.name
        )
    }
}

fn is_https(config: &Config) -> bool {
    config
        .public_url
        .as_ref()
        .is_some_and(|url| url.scheme() == "https")
}
