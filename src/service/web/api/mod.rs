//! The JSON API. Each file gathers one answer, which its route serves and its page renders.

pub mod build;
pub mod builds;
pub mod checks;
pub mod commands;
pub mod flakes;
pub mod health;
pub mod help;
pub mod install;
pub mod operations;
pub mod paging;
pub mod permissions;
pub mod pull_requests;

use std::sync::LazyLock;

use axum::routing::{get, post};
use axum::{Json, Router};
use chrono::{Days, NaiveDate, Utc};
use serde::Deserialize;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, ContentBuilder, Ref, ResponseBuilder};
use utoipa::{IntoParams, OpenApi};

use super::problem::{Problem, Result};
use crate::service::store::history::pull_requests::StateFilter;

pub fn routes() -> Router {
    Router::new()
        .route("/api/v1/builds", get(builds::list))
        .route("/api/v1/builds/{id}", get(build::one))
        .route("/api/v1/checks", get(checks::list))
        .route("/api/v1/checks/{id}", get(checks::one))
        .route("/api/v1/commands", get(commands::list))
        .route("/api/v1/repos", get(health::all))
        .route("/api/v1/repos/{owner}/{name}", get(health::one))
        .route(
            "/api/v1/repos/{owner}/{name}/pulls",
            get(pull_requests::list),
        )
        .route(
            "/api/v1/repos/{owner}/{name}/pulls/{id}",
            get(pull_requests::one),
        )
        .route("/api/v1/repos/{owner}/{name}/flakes", get(flakes::ranked))
        .route(
            "/api/v1/repos/{owner}/{name}/permissions",
            get(permissions::granted),
        )
        .route("/api/v1/deliveries", get(operations::deliveries))
        .route("/api/v1/jobs", get(operations::jobs))
        .route("/api/v1/jobs/{id}/retry", post(operations::retry))
        .route("/api/v1/help", get(help::commands))
        .route("/api/v1/openapi.json", get(async || Json(&*DOCUMENT)))
}

#[derive(OpenApi)]
#[openapi(
    info(title = "Bowsprit", description = "Builds, RBAC checks and commands, as the dashboard shows them."),
    paths(
        builds::list,
        build::one,
        checks::list,
        checks::one,
        commands::list,
        health::all,
        health::one,
        pull_requests::list,
        pull_requests::one,
        flakes::ranked,
        permissions::granted,
        operations::deliveries,
        operations::jobs,
        operations::retry,
        help::commands,
    ),
    components(schemas(Problem, flakes::Order, StateFilter)),
    security((), ("token" = []))
)]
struct Api;

/// The OpenAPI document.
pub static DOCUMENT: LazyLock<openapi::OpenApi> = LazyLock::new(|| {
    let mut document = Api::openapi();
    document.info.license = None;
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("token", bearer);
    let content = ContentBuilder::new()
        .schema(Some(Ref::from_schema_name("Problem")))
        .build();
    let problem = ResponseBuilder::new()
        .description("Any error")
        .content("application/json", content)
        .build();
    for item in document.paths.paths.values_mut() {
        for operation in item.get.iter_mut().chain(&mut item.post) {
            operation
                .responses
                .responses
                .insert("default".to_owned(), problem.clone().into());
        }
    }
    document
});

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Scope {
    /// Only this repository, as `OWNER/NAME`.
    pub repository: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Period {
    /// How many days to cover, up to and including today in UTC. The default is 28.
    #[param(minimum = 1, maximum = 365)]
    days: Option<u16>,
}

impl Period {
    pub fn days(self) -> u16 {
        self.days.unwrap_or(28)
    }

    pub fn first_day(self) -> Result<NaiveDate> {
        match self.days() {
            days @ 1..=365 => Ok(Utc::now().date_naive() - Days::new(u64::from(days) - 1)),
            _ => Err(Problem::bad_request("`days` must be from 1 to 365.")),
        }
    }
}
