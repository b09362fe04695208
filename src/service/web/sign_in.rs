//! Signing in with GitHub (OAuth with PKCE), and signing out.

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Deserialize;

use super::request::cookies::{self, SESSION};
use super::request::{CsrfChecked, Params, Problem, Result, Viewer};
use crate::service::config::Config;
use crate::service::github::oauth::OAuth;
use crate::service::secret::{Secret, random};
use crate::service::store::sessions;

const MAX_NEXT_BYTES: usize = 2000;

/// What the browser keeps in a cookie while it is at GitHub.
struct PendingSignIn {
    state: String,
    verifier: String,
    /// The page to return to.
    next: String,
}

impl PendingSignIn {
    fn to_cookie(&self) -> String {
        let next = BASE64_URL_SAFE_NO_PAD.encode(&self.next);
        format!("{}.{}.{next}", self.state, self.verifier)
    }

    fn from_cookie(cookie: &str) -> Option<Self> {
        let parts: Vec<&str> = cookie.split('.').collect();
        let [state, verifier, next] = parts[..] else {
            return None;
        };
        let next = BASE64_URL_SAFE_NO_PAD.decode(next).unwrap_or_default();
        Some(Self {
            state: state.to_owned(),
            verifier: verifier.to_owned(),
            next: String::from_utf8(next).unwrap_or_default(),
        })
    }
}

#[derive(Deserialize)]
pub struct ReturnParams {
    /// The page to return to.
    #[serde(default)]
    next: String,
}

/// Sends the browser to GitHub.
pub async fn start(
    viewer: Viewer,
    Params(params): Params<ReturnParams>,
    headers: HeaderMap,
) -> Result<Response> {
    let config = &viewer.dashboard().config;
    let pending = PendingSignIn {
        state: random()?,
        verifier: random()?,
        next: safe_redirect(&params.next).to_owned(),
    };
    let callback = callback_url(config, &headers);
    let url = oauth(&viewer)?.authorization_url(&callback, &pending.state, &pending.verifier);
    let cookie = cookies::sign_in(&pending.state).set(config, &pending.to_cookie());
    Ok(([cookie], Redirect::to(&url)).into_response())
}

#[derive(Deserialize)]
pub struct CallbackParams {
    code: Option<String>,
    #[serde(default)]
    state: String,
}

/// Handles the browser's return from GitHub, and creates a session.
pub async fn finish(
    viewer: Viewer,
    Params(params): Params<CallbackParams>,
    headers: HeaderMap,
) -> Result<Response> {
    let config = &viewer.dashboard().config;
    let sign_in = cookies::sign_in(&params.state);
    let cookie = sign_in.read(config, &headers).unwrap_or_default();
    let pending = match PendingSignIn::from_cookie(&cookie) {
        Some(pending) if Secret::new(pending.state.as_str()).matches(&params.state) => pending,
        // Such as after the Back button, or when another tab signed in while this one waited.
        _ if viewer.person().is_some() => return Ok(Redirect::to("/").into_response()),
        _ => {
            let message =
                "This sign-in has expired or was started in another browser. Sign in again.";
            return Err(Problem::bad_request(message).with_sign_in_for("/"));
        }
    };
    let wanted = safe_redirect(&pending.next);
    let Some(code) = params.code else {
        return Err(
            Problem::forbidden("The sign-in was declined on GitHub.").with_sign_in_for(wanted)
        );
    };
    let callback = callback_url(config, &headers);
    let user = match oauth(&viewer)?
        .identify(&callback, &code, &pending.verifier)
        .await
    {
        Ok(user) if !user.login.is_empty() => user,
        Ok(_) => return Err(not_confirmed().with_sign_in_for(wanted)),
        Err(error) => {
            tracing::warn!(%error, "a sign-in failed");
            return Err(not_confirmed().with_sign_in_for(wanted));
        }
    };

    let mut cookies = Vec::new();
    // If another tab has signed in meanwhile, its session is kept, so that its forms still work.
    if viewer
        .person()
        .is_none_or(|person| person.login != user.login)
    {
        let session = random()?;
        sessions::create(viewer.db(), &session, &user.login, SESSION.lifetime).await?;
        cookies.push(SESSION.set(config, &session));
    }
    cookies.push(sign_in.remove(config));
    Ok((AppendHeaders(cookies), Redirect::to(wanted)).into_response())
}

pub async fn sign_out(
    viewer: Viewer,
    Params(params): Params<ReturnParams>,
    headers: HeaderMap,
    form: Result<CsrfChecked>,
) -> Result<Response> {
    let redirect = Redirect::to(safe_redirect(&params.next));
    // Another tab has signed out. Or another site sent this, without our cookie, which must then stay.
    let Some(person) = viewer.person() else {
        return Ok(redirect.into_response());
    };
    // A tab that was loaded in an earlier session has an old token, but the browser can vouch for it.
    let site = headers.get("sec-fetch-site");
    if site.is_none_or(|site| site != "same-origin") {
        form?;
    }
    sessions::delete(viewer.db(), person.session.expose()).await?;
    let cookie = SESSION.remove(&viewer.dashboard().config);
    Ok(([cookie], redirect).into_response())
}

fn not_confirmed() -> Problem {
    Problem::new(
        StatusCode::BAD_GATEWAY,
        "GitHub did not confirm the sign-in. Try again. If it keeps failing, see the service's log.",
    )
}

fn oauth(viewer: &Viewer) -> Result<OAuth<'_>> {
    viewer.dashboard().github.oauth().ok_or_else(|| {
        Problem::forbidden(
            "Signing in is not set up. Set `github.client_id` and `github.client_secret`.",
        )
    })
}

fn callback_url(config: &Config, headers: &HeaderMap) -> String {
    if let Some(url) = config.link("/auth/callback") {
        return url;
    }
    // A forged Host header does no harm: GitHub accepts only the App's registered callback URL.
    let host = headers
        .get(header::HOST)
        .and_then(|host| host.to_str().ok());
    format!("http://{}/auth/callback", host.unwrap_or_default())
}

/// Returns `path` if it is one of our own pages, and otherwise the front page.
fn safe_redirect(path: &str) -> &str {
    // Browsers read `//host` and `/\host` as another site, and drop tabs and newlines first.
    let has_safe_characters = path
        .bytes()
        .all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let is_our_page =
        path.starts_with('/') && !path.starts_with("//") && !path.starts_with("/auth/");
    if path.len() < MAX_NEXT_BYTES && has_safe_characters && is_our_page {
        path
    } else {
        "/"
    }
}

#[cfg(test)]
mod tests {
    use super::safe_redirect;

    #[test]
    fn a_sign_in_returns_only_to_our_own_pages() {
        assert_eq!(
            safe_redirect("/builds?status=failed"),
            "/builds?status=failed"
        );
        for path in [
            "",
            "//a.example",
            "/\\a.example",
            "/\t/a.example",
            "https://a.example",
            "/auth/sign-in",
        ] {
            assert_eq!(safe_redirect(path), "/");
        }
    }
}
