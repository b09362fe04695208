//! The JSON API. Each file loads one kind of response, which the matching page also renders.
//!
//! To add a route, give its handler a `#[utoipa::path]` attribute and list it in [`documented_routes`].

pub mod base_branch;
pub mod build;
pub mod builds;
pub mod checks;
pub mod commands;
pub mod flake;
pub mod flakes;
pub mod health;
pub mod help;
pub mod install;
pub mod operations;
pub mod paging;
mod parameters;
pub mod permissions;
pub mod pull_requests;
mod push_changes;
pub mod question;
mod question_target;
pub mod timeline;
pub mod verdict;
pub mod withheld;

use std::sync::LazyLock;

use axum::routing::get;
use axum::{Json, Router, middleware};
use chrono::{Days, NaiveDate, Utc};
use serde::Deserialize;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, ContentBuilder, Ref, ResponseBuilder};
use utoipa::{IntoParams, OpenApi};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::service::store::history::pull_requests::StateFilter;
use crate::service::web::request::{Problem, Result};

/// Both the router and the OpenAPI document are made from this list.
fn documented_routes() -> OpenApiRouter {
    OpenApiRouter::with_openapi(DocumentHeader::openapi())
        .routes(routes!(builds::list))
        .routes(routes!(build::one))
        .routes(routes!(checks::list))
        .routes(routes!(checks::one))
        .routes(routes!(commands::list))
        .routes(routes!(health::all))
        .routes(routes!(health::one))
        .routes(routes!(pull_requests::list))
        .routes(routes!(pull_requests::one))
        .routes(routes!(flakes::ranked))
        .routes(routes!(flake::one))
        .routes(routes!(permissions::granted))
        .routes(routes!(withheld::list))
        .routes(routes!(operations::deliveries))
        .routes(routes!(operations::jobs))
        .routes(routes!(operations::retry))
        .routes(routes!(help::commands))
}

pub fn routes() -> Router {
    Router::from(documented_routes())
        .route_layer(middleware::from_fn(parameters::refuse_unknown))
        .route("/api/v1/openapi.json", get(async || Json(&*DOCUMENT)))
}

// utoipa finds the schemas of responses by itself, but not those of errors and query parameters.
#[derive(OpenApi)]
#[openapi(
    info(title = "Bowsprit", description = "Builds, RBAC checks and commands, as the dashboard shows them."),
    components(schemas(Problem, flakes::Order, StateFilter)),
    security((), ("token" = []))
)]
struct DocumentHeader;

/// The OpenAPI document.
pub static DOCUMENT: LazyLock<openapi::OpenApi> = LazyLock::new(|| {
    let mut document = documented_routes().into_openapi();
    document.info.license = None;
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("token", bearer);
    add_error_responses(&mut document);
    document
});

/// Documents that every operation can respond with a [`Problem`].
fn add_error_responses(document: &mut openapi::OpenApi) {
    let content = ContentBuilder::new()
        .schema(Some(Ref::from_schema_name("Problem")))
        .build();
    let error = ResponseBuilder::new()
        .description("Any error")
        .content("application/json", content)
        .build();
    for item in document.paths.paths.values_mut() {
        for operation in item.get.iter_mut().chain(&mut item.post) {
            let responses = &mut operation.responses.responses;
            responses.insert("default".to_owned(), error.clone().into());
        }
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RepositoryFilter {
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
        if !(1..=365).contains(&self.days()) {
            return Err(Problem::bad_request("`days` must be from 1 to 365."));
        }
        Ok(Utc::now().date_naive() - Days::new(u64::from(self.days()) - 1))
    }
}
