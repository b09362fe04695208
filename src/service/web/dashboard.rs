//! The dashboard's routes, and what every one of them passes through.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use sqlx::PgPool;
use sqlx::postgres::PgConnectOptions;
use tokio_util::sync::CancellationToken;

use super::access::permissions::Permissions;
use super::access::{Viewer, sign_in};
use super::api::help::CommandHelp;
use super::live::Live;
use super::problem::Problem;
use super::{api, assets, badge, live, pages};
use crate::service::config::{self, Config};
use crate::service::github::GitHub;
use crate::service::served::Served;
use crate::service::store;

/// No inline script or style, nothing from another host, and no framing. Icons are `data:` masks.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Lists the commands that a repository with these settings takes.
pub type Commands = fn(&config::Repository) -> Vec<CommandHelp>;

pub struct Dashboard {
    pub(super) config: Arc<Config>,
    pub(super) served: Arc<Served>,
    pub(super) db: PgPool,
    pub(super) github: GitHub,
    pub(super) commands: Commands,
    pub(super) permissions: Permissions,
    pub(super) live: Live,
}

impl Dashboard {
    /// Live streams end on `stop`.
    pub fn new(
        config: Arc<Config>,
        served: Arc<Served>,
        database: &PgConnectOptions,
        github: GitHub,
        commands: Commands,
        stop: CancellationToken,
    ) -> Self {
        let (db, permissions) = (store::history::pool(database), Permissions::default());
        Self {
            config,
            served,
            db,
            github,
            commands,
            permissions,
            live: Live::new(stop),
        }
    }

    pub fn router(self) -> Router {
        Router::new()
            .merge(pages::routes())
            .merge(api::routes())
            .route("/repos/{owner}/{name}/badge.svg", get(badge::serve))
            .route("/live", get(live::stream))
            .route("/auth/sign-in", get(sign_in::start))
            .route("/auth/callback", get(sign_in::finish))
            .route("/auth/sign-out", post(sign_in::sign_out))
            .fallback(async || Problem::not_found())
            .layer(middleware::from_fn_with_state(Arc::new(self), admit))
            .route("/assets/{name}", get(assets::serve))
            .layer(middleware::map_response(with_safe_headers))
    }
}

/// Works out what the visitor may see, which is all that handlers can reach, and turns a problem
/// into a page unless it is for the API.
async fn admit(
    State(dashboard): State<Arc<Dashboard>>,
    mut request: Request,
    next: Next,
) -> Response {
    let uri = request.uri().clone();
    let here = uri.path_and_query().map_or("/", |here| here.as_str());
    let (viewer, response) = match Viewer::identify(&dashboard, request.headers(), here).await {
        Err(problem) => (Viewer::nobody(&dashboard, here), problem.into_response()),
        Ok(viewer) if here.contains("%00") => (
            viewer,
            Problem::bad_request("The address contains a NUL character; leave it out.")
                .into_response(),
        ),
        Ok(viewer) => {
            request.extensions_mut().insert(viewer.clone());
            (viewer, next.run(request).await)
        }
    };
    match response.extensions().get::<Problem>() {
        Some(problem) if !uri.path().starts_with("/api/") => {
            (problem.status, pages::problem(&viewer, problem)).into_response()
        }
        _ => response,
    }
}

async fn with_safe_headers(mut response: Response) -> Response {
    let defaults = [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "private, no-store"),
        (
            HeaderName::from_static("cross-origin-opener-policy"),
            "same-origin",
        ),
    ];
    for (name, value) in defaults {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
