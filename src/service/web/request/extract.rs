//! Extractors for a request's path, query and form. They reject bad input with a [`Problem`].

use std::str::FromStr;

use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request};
use axum::http::Uri;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use super::{Problem, Result, Viewer};
use crate::service::store::failures::Kind;
use crate::service::store::history::repositories::Repository;

const MAX_FORM_BYTES: usize = 1024;

/// The query's parameters, with their values trimmed. An HTML form also submits the fields that were
/// left empty, so an empty parameter counts as absent.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        match axum::extract::Query::try_from_uri(&without_empty_parameters(&parts.uri)) {
            Ok(query) => Ok(Self(query.0)),
            Err(rejection) => {
                // axum's text is a generic heading, a colon, and then the parameter and its error.
                let text = rejection.body_text();
                let detail = match text.split_once(": ") {
                    Some((_heading, detail)) => detail,
                    None => &text,
                };
                Err(Problem::bad_request(format!(
                    "The query is not valid: {detail}."
                )))
            }
        }
    }
}

fn without_empty_parameters(uri: &Uri) -> Uri {
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (name, value) in form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()) {
        let value = value.trim();
        if !value.is_empty() {
            query.append_pair(&name, value);
        }
    }
    let cleaned = format!("/?{}", query.finish());
    cleaned.parse().unwrap_or_else(|_| uri.clone())
}

/// The repository that the path's `{owner}/{name}` names, if the viewer may see it.
pub struct PathRepository(pub Repository);

impl<S: Sync> FromRequestParts<S> for PathRepository {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let owner = path_parameter(parts, &["owner"]).await?;
        let name = path_parameter(parts, &["name"]).await?;
        let viewer = Viewer::from_request_parts(parts, &()).await?;
        Ok(Self(viewer.repository(&format!("{owner}/{name}"))?.clone()))
    }
}

/// The path's `{id}` or `{number}`. One that does not parse gives a 404.
pub struct PathId<T>(pub T);

impl<T: FromStr, S: Sync> FromRequestParts<S> for PathId<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        match path_parameter(parts, &["id", "number"]).await?.parse() {
            Ok(id) => Ok(Self(id)),
            Err(_) => Err(Problem::not_found()),
        }
    }
}

/// The test or step that the path's `{kind}/{flake}` names.
pub struct PathFlake {
    pub kind: Kind,
    pub name: String,
}

impl<S: Sync> FromRequestParts<S> for PathFlake {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let kind = match path_parameter(parts, &["kind"]).await?.as_str() {
            "step" => Kind::Step,
            "test" => Kind::Test,
            _ => return Err(Problem::not_found()),
        };
        let name = path_parameter(parts, &["flake"]).await?;
        Ok(Self { kind, name })
    }
}

/// A handler that takes this runs only for a form from one of our pages, or for an API token.
pub struct CsrfChecked;

impl<S: Sync> FromRequest<S> for CsrfChecked {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let (mut parts, body) = request.into_parts();
        let viewer = Viewer::from_request_parts(&mut parts, &()).await?;
        let form = axum::body::to_bytes(body, MAX_FORM_BYTES)
            .await
            .unwrap_or_default();
        let field = form_urlencoded::parse(&form).find(|(name, _)| name == "csrf");
        let (_, token) = field.unwrap_or_default();
        viewer.check_csrf_token(&token)?;
        Ok(Self)
    }
}

/// The value of the first path parameter that has one of these names.
async fn path_parameter(parts: &mut Parts, names: &[&str]) -> Result<String> {
    let Ok(parameters) = RawPathParams::from_request_parts(parts, &()).await else {
        return Err(Problem::not_found());
    };
    for (name, value) in &parameters {
        if names.contains(&name) {
            return Ok(value.to_owned());
        }
    }
    Err(Problem::not_found())
}
