//! A request's path and query, read into types. What does not fit is a [`Problem`].

use axum::extract::{FromRequest, FromRequestParts, Query, RawPathParams, Request};
use axum::http::Uri;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use super::access::Viewer;
use super::problem::{Problem, Result};
use crate::service::store::history::repositories::Repository;

/// The query, trimmed. A form sends its empty fields too, so these count as absent.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let Query(params) =
            Query::try_from_uri(&without_empty_fields(&parts.uri)).map_err(|rejection| {
                let text = rejection.body_text();
                let detail = text
                    .split_once(": ")
                    .map_or(text.as_str(), |(_, detail)| detail);
                Problem::bad_request(format!("The query is not valid: {detail}."))
            })?;
        Ok(Self(params))
    }
}

fn without_empty_fields(uri: &Uri) -> Uri {
    let fields = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (name, value) in fields.filter(|(_, value)| !value.trim().is_empty()) {
        query.append_pair(&name, value.trim());
    }
    format!("/?{}", query.finish())
        .parse()
        .unwrap_or_else(|_| uri.clone())
}

/// The repository that the path names, if the viewer may see it.
pub struct Named(pub Repository);

impl<S: Sync> FromRequestParts<S> for Named {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let name = format!(
            "{}/{}",
            segment(parts, "owner").await?,
            segment(parts, "name").await?
        );
        let viewer = Viewer::from_request_parts(parts, &()).await?;
        viewer.repository(&name).cloned().map(Self)
    }
}

/// The path's `{id}`.
pub struct Id<T>(pub T);

impl<T: std::str::FromStr, S: Sync> FromRequestParts<S> for Id<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        segment(parts, "id")
            .await?
            .parse()
            .map(Self)
            .map_err(|_| Problem::not_found())
    }
}

/// Proof that an action was asked for on one of our pages, or with an API token.
pub struct OwnForm;

impl<S: Sync> FromRequest<S> for OwnForm {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        const MAX_FORM: usize = 1024;
        let (mut parts, body) = request.into_parts();
        let viewer = Viewer::from_request_parts(&mut parts, &()).await?;
        let body = axum::body::to_bytes(body, MAX_FORM)
            .await
            .unwrap_or_default();
        let token = form_urlencoded::parse(&body)
            .find(|(name, _)| name == "csrf")
            .map(|(_, value)| value);
        viewer.verify_form(token.as_deref()).map(|()| Self)
    }
}

async fn segment(parts: &mut Parts, wanted: &str) -> Result<String> {
    let params = RawPathParams::from_request_parts(parts, &()).await.ok();
    let found = params.iter().flatten().find(|(name, _)| *name == wanted);
    found
        .map(|(_, value)| value.to_owned())
        .ok_or_else(Problem::not_found)
}
