//! The style sheet, the script and the icon, which are part of the binary.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

const ASSETS: [(&str, &str, &str); 3] = [
    (
        "style.css",
        "text/css; charset=utf-8",
        include_str!("assets/style.css"),
    ),
    (
        "page.js",
        "text/javascript; charset=utf-8",
        include_str!("assets/page.js"),
    ),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// Goes into each link to an asset, so that a browser can keep it until an upgrade changes it.
pub fn version() -> u32 {
    static VERSION: LazyLock<u32> =
        LazyLock::new(|| crc32fast::hash(ASSETS.map(|asset| asset.2).concat().as_bytes()));
    *VERSION
}

pub async fn asset(Path(wanted): Path<String>) -> Response {
    match ASSETS.into_iter().find(|(name, ..)| *name == wanted) {
        Some((_, kind, text)) => (
            [
                (CONTENT_TYPE, kind),
                (CACHE_CONTROL, "private, max-age=86400"),
            ],
            text,
        )
            .into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
