//! An error response, whose message is safe to show to anyone.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Problem {
    #[serde(skip)]
    pub status: StatusCode,
    /// What went wrong, and what to do about it.
    pub error: String,
    /// Set if signing in may help: the page to return to afterwards.
    #[serde(skip)]
    pub sign_in_for: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self {
            status,
            error: error.into(),
            sign_in_for: None,
        }
    }

    /// Makes the error page offer a sign-in that returns to `page`.
    pub fn with_sign_in_for(self, page: &str) -> Self {
        Self {
            sign_in_for: Some(page.to_owned()),
            ..self
        }
    }

    /// Like [`Self::not_found`], this is the same whether or not the page exists.
    pub fn unconfirmed_access() -> Self {
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "GitHub did not confirm your access, so for now only what is open to everyone can be shown. \
             Try again in a moment. If this goes on, Bowsprit's credentials for GitHub may be failing; \
             `bowsprit doctor` tests them.",
        )
    }

    pub fn bad_request(error: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, error)
    }

    pub fn forbidden(error: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, error)
    }

    /// The same response for what does not exist and for what is private, so that it reveals neither.
    pub fn not_found() -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            "This page does not exist, or it is private and you do not have access.",
        )
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!(error = format!("{error:#}"), "a dashboard request failed");
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "The history cannot be read right now. Try again in a moment.",
        )
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        // The middleware looks for this, to show an error page in place of the JSON.
        response.extensions_mut().insert(self);
        response
    }
}
