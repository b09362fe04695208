//! Refuses a query parameter that a route does not have. Ignoring a misspelt filter would return
//! every row.

use std::collections::HashMap;
use std::sync::LazyLock;

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use url::form_urlencoded;

use super::DOCUMENT;
use crate::service::web::request::{Problem, Result};

/// The names of each route's query parameters, as the OpenAPI document lists them.
static PARAMETERS: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
    let mut by_route = HashMap::new();
    for (route, item) in &DOCUMENT.paths.paths {
        let operation = serde_json::json!(item.get.as_ref().or(item.post.as_ref()));
        let mut names = Vec::new();
        for parameter in operation["parameters"].as_array().into_iter().flatten() {
            if parameter["in"] == "query" {
                names.extend(parameter["name"].as_str().map(str::to_owned));
            }
        }
        by_route.insert(route.clone(), names);
    }
    by_route
});

pub async fn refuse_unknown(route: MatchedPath, request: Request, next: Next) -> Result<Response> {
    if let Some(known) = PARAMETERS.get(route.as_str())
        && let Some(name) = first_unknown(request.uri().query().unwrap_or_default(), known)
    {
        let advice = if known.is_empty() {
            "This route takes none.".to_owned()
        } else {
            format!("This route takes `{}`.", known.join("`, `"))
        };
        let message = format!("There is no parameter `{name}`. {advice}");
        return Err(Problem::bad_request(message));
    }
    Ok(next.run(request).await)
}

fn first_unknown(query: &str, known: &[String]) -> Option<String> {
    let mut names = form_urlencoded::parse(query.as_bytes()).map(|(name, _)| name.into_owned());
    names.find(|name| !known.contains(name))
}
