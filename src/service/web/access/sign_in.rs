//! Signing in through GitHub, and out again.

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Deserialize;

use super::Viewer;
use super::cookies::{SESSION, SIGN_IN};
use crate::service::config::Config;
use crate::service::github::oauth::OAuth;
use crate::service::secret::{Secret, random};
use crate::service::store::sessions;
use crate::service::web::extract::{OwnForm, Params};
use crate::service::web::problem::{Problem, Result};

#[derive(Deserialize)]
pub struct Start {
    next: Option<String>,
}

pub async fn start(
    viewer: Viewer,
    Params(params): Params<Start>,
    headers: HeaderMap,
) -> Result<Response> {
    let config = &viewer.dashboard().config;
    let (state, verifier) = (random()?, random()?);
    let next = BASE64_URL_SAFE_NO_PAD.encode(local(params.next.as_deref().unwrap_or_default()));
    let url = oauth(&viewer)?.authorization_url(&callback(config, &headers), &state, &verifier);
    Ok((
        [SIGN_IN.set(config, &format!("{state}.{verifier}.{next}"))],
        Redirect::to(&url),
    )
        .into_response())
}

#[derive(Deserialize)]
pub struct Finish {
    code: Option<String>,
    #[serde(default)]
    state: String,
}

pub async fn finish(
    viewer: Viewer,
    Params(params): Params<Finish>,
    headers: HeaderMap,
) -> Result<Response> {
    let config = &viewer.dashboard().config;
    let started = SIGN_IN.read(config, &headers).unwrap_or_default();
    let (verifier, next) = match started.split('.').collect::<Vec<_>>()[..] {
        [state, verifier, next] if Secret::new(state).matches(&params.state) => (verifier, next),
        _ => {
            return Err(Problem::bad_request(
                "This sign-in took too long, or began elsewhere. Sign in again.",
            ));
        }
    };
    let code = params
        .code
        .ok_or_else(|| Problem::forbidden("The sign-in was declined at GitHub."))?;
    let user = oauth(&viewer)?
        .identify(&callback(config, &headers), &code, verifier)
        .await;
    let user = user
        .inspect_err(|error| tracing::warn!(%error, "a sign-in failed"))
        .ok();
    let user = user.filter(|user| !user.login.is_empty()).ok_or_else(|| {
        let error =
            "GitHub did not confirm the sign-in. Try again; if it persists, the service's log says why.";
        Problem::new(StatusCode::BAD_GATEWAY, error)
    })?;

    let session = random()?;
    sessions::create(viewer.db(), &session, &user.login, SESSION.lifetime).await?;
    let next = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(next).unwrap_or_default())
        .unwrap_or_default();
    let cookies = AppendHeaders([SESSION.set(config, &session), SIGN_IN.remove(config)]);
    Ok((cookies, Redirect::to(local(&next))).into_response())
}

pub async fn sign_out(viewer: Viewer, _: OwnForm) -> Result<Response> {
    if let Some(person) = viewer.person() {
        sessions::delete(viewer.db(), person.session.expose()).await?;
    }
    Ok((
        [SESSION.remove(&viewer.dashboard().config)],
        Redirect::to("/"),
    )
        .into_response())
}

fn oauth(viewer: &Viewer) -> Result<OAuth<'_>> {
    viewer.dashboard().github.oauth().ok_or_else(|| {
        Problem::forbidden(
            "Signing in is not set up. It takes `github.client_id` and `github.client_secret`.",
        )
    })
}

/// GitHub refuses any address but the App's own, so a forged `Host` leads nowhere.
fn callback(config: &Config, headers: &HeaderMap) -> String {
    config.link("/auth/callback").unwrap_or_else(|| {
        let host = headers
            .get(header::HOST)
            .and_then(|host| host.to_str().ok());
        format!("http://{}/auth/callback", host.unwrap_or_default())
    })
}

/// `path` if it is one of our pages, and otherwise the front page.
fn local(path: &str) -> &str {
    let is_plain = path.len() < 2000
        && path
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let is_ours = path.starts_with('/') && !path.starts_with("//") && !path.starts_with("/auth/");
    if is_plain && is_ours { path } else { "/" }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_sign_in_returns_only_to_our_own_pages() {
        assert_eq!(
            super::local("/builds?status=failed"),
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
            assert_eq!(super::local(path), "/");
        }
    }
}
