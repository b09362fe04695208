//! Where GraphQL calls go, and how their replies report errors.

use http::HeaderMap;
use serde::Deserialize;
use url::Url;

use super::error::{Error, Result, limit_from_headers};
use super::text::nullable;

#[derive(Deserialize)]
pub struct Reply {
    #[serde(default, deserialize_with = "nullable")]
    errors: Vec<ReplyError>,
}

/// octocrab's own type for this leaves out `type`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ReplyError {
    #[serde(rename = "type")]
    kind: String,
    message: String,
}

impl Reply {
    /// GraphQL reports its errors under status 200.
    pub fn into_result(self, headers: &HeaderMap) -> Result<()> {
        if self.errors.is_empty() {
            return Ok(());
        }
        let mut messages = Vec::new();
        for error in self.errors {
            if matches!(error.kind.as_str(), "RATE_LIMIT" | "RATE_LIMITED") {
                return Err(limit_from_headers(headers));
            }
            messages.push(error.message);
        }
        Err(Error::from_response(
            "a GraphQL call",
            http::StatusCode::OK,
            headers,
            &messages.join(" "),
        ))
    }
}

/// The URL under which `/graphql` is. Enterprise Server has it under `/api`, not under `/api/v3`.
pub fn base(api_url: &Url) -> Url {
    let mut base = api_url.clone();
    if let Some(prefix) = api_url.path().trim_end_matches('/').strip_suffix("/api/v3") {
        base.set_path(&format!("{prefix}/api"));
    }
    base
}

pub fn url(api_url: &Url) -> Url {
    let mut url = base(api_url);
    url.set_path(&format!("{}/graphql", url.path().trim_end_matches('/')));
    url
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_limit_is_known_by_either_type_whatever_its_message() {
        for kind in ["RATE_LIMIT", "RATE_LIMITED"] {
            let body = json!({"errors": [{"type": kind, "message": "Try again later."}]});
            let reply: Reply = serde_json::from_value(body).unwrap();
            let result = reply.into_result(&HeaderMap::new());
            let is_limit = matches!(result, Err(Error::SlowDown { .. }));
            assert!(is_limit, "{kind}: {result:?}");
        }
    }
}
