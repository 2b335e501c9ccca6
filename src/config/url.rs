//! Addresses that the configuration gives.

use anyhow::{Context, Result};
use reqwest::Url;

/// The text is not repeated in the error, as a URL can hold a password.
pub fn http_url(text: &str) -> Result<Url> {
    let url = Url::parse(text.trim())
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()));
    url.context("it must be a URL that starts with http:// or https://")
}
