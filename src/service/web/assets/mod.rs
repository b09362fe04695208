//! The style sheet, the script and the icon, built into the binary.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

const STYLE: &str = concat!(
    include_str!("theme.css"),
    include_str!("frame.css"),
    include_str!("parts.css"),
    include_str!("data.css")
);

/// Each name, with its media type and its text.
const ASSETS: [(&str, &str, &str); 3] = [
    ("dashboard.css", "text/css; charset=utf-8", STYLE),
    (
        "dashboard.js",
        "text/javascript; charset=utf-8",
        include_str!("dashboard.js"),
    ),
    ("icon.svg", "image/svg+xml", include_str!("icon.svg")),
];

/// An asset's address. It changes with the assets, so a browser may keep them.
pub fn url(name: &str) -> String {
    static VERSION: LazyLock<String> =
        LazyLock::new(|| hex::encode(&Sha256::digest(ASSETS.map(|(.., text)| text).concat())[..6]));
    format!("/assets/{name}?v={}", *VERSION)
}

pub async fn serve(Path(name): Path<String>) -> Response {
    match ASSETS.into_iter().find(|(own, ..)| *own == name) {
        Some((_, kind, text)) => (
            [
                (header::CONTENT_TYPE, kind),
                (header::CACHE_CONTROL, "public, max-age=86400"),
            ],
            text,
        )
            .into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
