//! The dashboard's cookies.

use std::borrow::Cow;
use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};
use cookie::{Cookie, SameSite};

use crate::service::config::Config;

pub struct CookieSpec {
    name: Cow<'static, str>,
    pub lifetime: Duration,
}

pub const SESSION: CookieSpec = CookieSpec {
    name: Cow::Borrowed("bowsprit_session"),
    lifetime: Duration::from_secs(12 * 3600),
};

/// Proves that the browser which returns from GitHub is the one that started the sign-in. Each
/// sign-in has a cookie of its own, named after its `state`, so that two tabs can sign in at once.
pub fn sign_in(state: &str) -> CookieSpec {
    let letters = state.chars().filter(char::is_ascii_alphanumeric);
    let suffix: String = letters.take(8).collect();
    CookieSpec {
        name: format!("bowsprit_sign_in_{suffix}").into(),
        lifetime: Duration::from_secs(600),
    }
}

impl CookieSpec {
    pub fn read(&self, config: &Config, headers: &HeaderMap) -> Option<String> {
        let name = self.name(config);
        for line in headers.get_all(header::COOKIE) {
            let line = String::from_utf8_lossy(line.as_bytes());
            for cookie in Cookie::split_parse(line).flatten() {
                if cookie.name() == name {
                    return Some(cookie.value().to_owned());
                }
            }
        }
        None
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

    /// Browsers do not let a sibling domain set a cookie whose name starts with `__Host-`.
    fn name(&self, config: &Config) -> String {
        if is_https(config) {
            format!("__Host-{}", self.name)
        } else {
            self.name.to_string()
        }
    }
}

fn is_https(config: &Config) -> bool {
    config
        .public_url
        .as_ref()
        .is_some_and(|url| url.scheme() == "https")
}
