//! Signing a person in, by the web flow with PKCE.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use reqwest::header;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::client::{Caller, decode, successful};
use super::users::User;
use super::{Error, GitHub, Result};
use crate::service::secret::Secret;

pub struct OAuth<'a> {
    github: &'a GitHub,
    client_id: &'a str,
    client_secret: &'a Secret,
}

impl GitHub {
    /// `None` unless the settings have a client id and its secret.
    pub fn oauth(&self) -> Option<OAuth<'_>> {
        let settings = &self.0.settings;
        Some(OAuth {
            github: self,
            client_id: settings.client_id.as_deref().filter(|id| !id.is_empty())?,
            client_secret: settings
                .client_secret
                .as_ref()
                .filter(|secret| !secret.is_empty())?,
        })
    }
}

impl OAuth<'_> {
    /// Where to send the browser. GitHub sends it back to `callback`, with `state` and a code.
    pub fn authorization_url(&self, callback: &str, state: &str, verifier: &str) -> String {
        let query = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("client_id", self.client_id)
            .append_pair("redirect_uri", callback)
            .append_pair("state", state)
            .append_pair(
                "code_challenge",
                &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier)),
            )
            .append_pair("code_challenge_method", "S256")
            .finish();
        self.github
            .0
            .settings
            .web_link(&format!("login/oauth/authorize?{query}"))
    }

    /// Who came back with `code`. Their token is used for this one question, and dropped.
    pub async fn identify(&self, callback: &str, code: &str, verifier: &str) -> Result<User> {
        #[derive(Deserialize)]
        struct Reply {
            access_token: Option<Secret>,
            #[serde(default)]
            error: String,
        }
        const CALL: &str = "POST /login/oauth/access_token";
        let form = [
            ("client_id", self.client_id),
            ("client_secret", self.client_secret.expose()),
            ("code", code),
            ("code_verifier", verifier),
            ("redirect_uri", callback),
        ];
        let shared = &self.github.0;
        let request = (shared
            .http
            .post(shared.settings.web_link("login/oauth/access_token")))
        .header(header::ACCEPT, "application/json")
        .form(&form);
        let response = request
            .send()
            .await
            .map_err(|error| Error::transient(CALL, error))?;
        let reply: Reply = decode(successful(CALL.to_owned(), response).await?).await?;
        match reply.access_token {
            Some(token) => self.github.get(Caller::User(&token), "user").await,
            None => Err(Error::Refused {
                call: CALL.to_owned(),
                status: 200,
                message: reply.error,
            }),
        }
    }
}
