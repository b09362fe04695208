//! The dashboard's routes, and the middleware that they all pass through.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::live::Live;
use super::request::{Dashboard, Problem, Viewer};
use super::{api, assets, badge, live, pages, sign_in};

/// Allows no inline script or style, nothing from another host, and no framing. `data:` is allowed
/// for the icons in the style sheet.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn router(dashboard: Dashboard) -> Router {
    Router::new()
        .merge(pages::routes())
        .merge(api::routes())
        .route("/repos/{owner}/{name}/badge.svg", get(badge::serve))
        .route("/live", get(live::stream).with_state(Arc::new(Live::new())))
        .route("/auth/sign-in", get(sign_in::start))
        .route("/auth/callback", get(sign_in::finish))
        .route("/auth/sign-out", post(sign_in::sign_out))
        .fallback(async || Problem::not_found())
        .method_not_allowed_fallback(async || wrong_method())
        .layer(middleware::from_fn_with_state(
            Arc::new(dashboard),
            identify_viewer,
        ))
        // A layer applies only to the routes above it, so the assets need no database.
        .route("/assets/{name}", get(assets::serve))
        .layer(middleware::map_response(add_security_headers))
}

/// Works out who the visitor is, and passes that to the handler as a [`Viewer`].
async fn identify_viewer(
    State(dashboard): State<Arc<Dashboard>>,
    mut request: Request,
    next: Next,
) -> Response {
    let uri = request.uri().clone();
    let url = uri.path_and_query().map_or("/", |url| url.as_str());
    let viewer = match Viewer::identify(&dashboard, request.headers(), url).await {
        Ok(viewer) => viewer,
        Err(problem) => {
            let viewer = Viewer::unidentified(&dashboard, url);
            return show_problem(&viewer, problem);
        }
    };
    // Postgres would reject a NUL in any query that it reached.
    if url.contains("%00") {
        let problem = Problem::bad_request("The URL contains a NUL character. Remove it.");
        return show_problem(&viewer, problem);
    }
    request.extensions_mut().insert(viewer.clone());
    let mut response = next.run(request).await;
    match response.extensions_mut().remove::<Problem>() {
        Some(problem) => show_problem(&viewer, problem),
        None => response,
    }
}

/// A problem is JSON in the API, and an error page elsewhere.
fn show_problem(viewer: &Viewer, mut problem: Problem) -> Response {
    if problem.status == StatusCode::NOT_FOUND && viewer.is_unconfirmed() {
        problem = Problem::unconfirmed_access();
    }
    if viewer.url().starts_with("/api/") {
        return problem.into_response();
    }
    (problem.status, pages::problem(viewer, &problem)).into_response()
}

fn wrong_method() -> Problem {
    Problem::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "This route does not take that method. The `Allow` header lists those that it takes.",
    )
}

async fn add_security_headers(mut response: Response) -> Response {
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
