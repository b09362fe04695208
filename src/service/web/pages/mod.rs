//! The HTML pages, one file each. A page renders the same data that the API returns as JSON.

mod build;
mod builds;
mod cause;
mod checks;
mod commands;
mod flake;
mod flakes;
mod health;
mod help;
mod latest_builds;
mod operations;
mod overview;
mod permissions;
mod pull_request;
mod pull_requests;
mod steps;
mod withheld;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::{get, post};
use maud::{Markup, html};

use super::html::format::with_code_spans;
use super::html::frame::{Frame, Section, sign_in_link};
use crate::service::web::request::{Problem, Viewer};

pub fn routes() -> Router {
    Router::new()
        .route("/", get(overview::page))
        .route("/builds", get(builds::page))
        .route("/builds/{id}", get(build::page))
        .route("/checks", get(checks::list))
        .route("/checks/{id}", get(checks::one))
        .route("/commands", get(commands::page))
        .route("/repos/{owner}/{name}", get(health::page))
        .route("/repos/{owner}/{name}/pulls", get(pull_requests::page))
        .route(
            "/repos/{owner}/{name}/pulls/{number}",
            get(pull_request::page),
        )
        .route("/repos/{owner}/{name}/flakes", get(flakes::page))
        .route(
            "/repos/{owner}/{name}/flakes/{kind}/{*flake}",
            get(flake::page),
        )
        .route("/repos/{owner}/{name}/withheld", get(withheld::page))
        .route("/repos/{owner}/{name}/permissions", get(permissions::page))
        .route("/operations", get(operations::jobs))
        .route("/operations/deliveries", get(operations::deliveries))
        .route("/operations/jobs/{id}/retry", post(operations::retry))
        .route("/help", get(help::page))
}

pub fn problem(viewer: &Viewer, problem: &Problem) -> Markup {
    let title = match problem.status {
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::FORBIDDEN | StatusCode::UNAUTHORIZED => "Not allowed",
        status if status.is_server_error() => "Not available",
        _ => "That did not work",
    };
    let signing_in_may_help = problem.sign_in_for.is_some()
        || matches!(
            problem.status,
            StatusCode::NOT_FOUND | StatusCode::FORBIDDEN
        );
    let wanted = problem.sign_in_for.as_deref().unwrap_or(viewer.url());
    Frame::new(viewer, Section::Problem, title).render(html! {
        div.notice {
            h1 { (title) }
            p { (with_code_spans(&problem.error)) }
            p.actions {
                @if signing_in_may_help && viewer.can_sign_in() {
                    a.button.primary href=(sign_in_link(wanted)) { "Sign in with GitHub" }
                }
                a.button href="/" { "Go to the overview" }
            }
        }
    })
}
