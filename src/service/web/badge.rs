//! The status badge of a repository's base branch.

use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::api::base_branch;
use super::api::health::TriggerFilter;
use super::html::badge;
use super::request::{Params, PathRepository, Problem, Result, Viewer};

pub async fn serve(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(filter): Params<TriggerFilter>,
) -> Result<Response> {
    let trigger = filter.trigger.as_deref();
    let mut branches =
        base_branch::load(&viewer, std::slice::from_ref(&repository), trigger).await?;
    let branch = branches.pop().ok_or_else(Problem::not_found)?;
    let badge = badge::draw(&repository, trigger, branch.state);
    let headers = [(header::CONTENT_TYPE, "image/svg+xml")];
    Ok((headers, badge.into_string()).into_response())
}
