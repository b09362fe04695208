//! Signs a person in to the dashboard, with OAuth's web flow and PKCE.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::header;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::client::{Caller, GitHub};
use super::error::{Error, Result};
use super::transport;
use super::users::User;
use crate::service::secret::Secret;

pub struct OAuth<'a> {
    github: &'a GitHub,
    client_id: &'a str,
    client_secret: &'a Secret,
}

impl GitHub {
    /// `None` unless the settings have a client id and its secret.
    pub fn oauth(&self) -> Option<OAuth<'_>> {
        let client_id = self.settings().client_id.as_deref()?;
        let client_secret = self.settings().client_secret.as_ref()?;
        if client_id.is_empty() || client_secret.is_empty() {
            return None;
        }
        Some(OAuth {
            github: self,
            client_id,
            client_secret,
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
            .settings()
            .web_link(&format!("login/oauth/authorize?{query}"))
    }

    /// The user whom GitHub sent back with `code`. Their token is used only to ask for their name.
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
        let url = self.github.settings().web_link("login/oauth/access_token");
        let request = self.github.http().post(url);
        let request = request
            .header(header::ACCEPT, "application/json")
            .form(&form);
        let reply: Reply = transport::redeem_code(CALL, request).await?;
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
