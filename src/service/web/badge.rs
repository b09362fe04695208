//! The status badge of a repository's base branch.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use maud::html;

use super::access::Viewer;
use super::api::health::{self, BranchState};
use super::extract::Named;
use super::problem::{Problem, Result};

const MAX_LABEL: usize = 30;

pub async fn serve(viewer: Viewer, Named(repository): Named) -> Result<Response> {
    let base = health::base_branches(&viewer, std::slice::from_ref(&repository))
        .await?
        .pop();
    let (state, colour) = match base.ok_or_else(Problem::not_found)?.state {
        BranchState::Passing => ("passing", "#1a7f4b"),
        BranchState::Failing => ("failing", "#c2323c"),
        BranchState::Unknown => ("unknown", "#66717f"),
    };
    let label: String = repository
        .default_branch
        .as_deref()
        .unwrap_or("build")
        .chars()
        .take(MAX_LABEL)
        .collect();
    let width = |text: &str| text.chars().count() * 7 + 12;
    let (left, right) = (width(&label), width(state));
    let badge = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(left + right) height="20" role="img"
            font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle" {
            title { (label) ": " (state) }
            rect width=(left + right) height="20" rx="3" fill=(colour) {}
            path d={ "M3 0H" (left) "V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" } fill="#24303f" {}
            text x=(left / 2) y="14" fill="#fff" { (label) }
            text x=(left + right / 2) y="14" fill="#fff" { (state) }
        }
    };
    Ok((
        [(header::CONTENT_TYPE, "image/svg+xml")],
        badge.into_string(),
    )
        .into_response())
}
