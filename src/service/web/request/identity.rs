//! Authentication: who sent a request.

use axum::http::{HeaderMap, StatusCode, header};
use sha2::{Digest, Sha256};

use super::{Dashboard, Problem, Result, cookies};
use crate::service::config::ApiToken;
use crate::service::secret::Secret;
use crate::service::store::sessions;

pub enum Identity {
    Anonymous,
    Person(Person),
    Token(ApiToken),
}

/// Someone who has signed in with GitHub.
pub struct Person {
    pub login: String,
    /// The value of the session cookie.
    pub session: Secret,
}

impl Person {
    /// The token that this person's forms must include. No other site can read or derive it.
    pub fn csrf_token(&self) -> String {
        hex::encode(Sha256::digest(format!("csrf:{}", self.session.expose())))
    }
}

pub async fn authenticate(dashboard: &Dashboard, headers: &HeaderMap) -> Result<Identity> {
    let tokens = &dashboard.config.dashboard.api_tokens;
    // If no API token is configured, an Authorization header must be meant for a proxy in front of us.
    if !tokens.is_empty()
        && let Some(offered) = bearer_token(headers)
    {
        return match tokens.iter().find(|token| token.token.matches(offered)) {
            Some(token) => Ok(Identity::Token(token.clone())),
            None => Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "The bearer token does not match any `dashboard.api_token`.",
            )),
        };
    }
    let Some(session) = cookies::SESSION.read(&dashboard.config, headers) else {
        return Ok(Identity::Anonymous);
    };
    match sessions::find_login(&dashboard.db, &session).await? {
        Some(login) => Ok(Identity::Person(Person {
            login,
            session: Secret::new(session),
        })),
        None => Ok(Identity::Anonymous),
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let authorization = headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = authorization.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("bearer") {
        return None;
    }
    Some(token.trim())
}
