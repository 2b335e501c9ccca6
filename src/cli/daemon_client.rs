//! What the commands that ask a running daemon share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use reqwest::{Method, RequestBuilder, Response, Url};
use secrecy::ExposeSecret;

use crate::config::{self, read_secret};

const TIMEOUT: Duration = Duration::from_secs(30);
pub const WANTS_A_CREDENTIAL: &str =
    "Frostwatch wants a credential; give --bearer-token-file or --basic-user";

#[derive(Args)]
pub struct Login {
    /// The daemon's bearer token, if it asks for one
    #[arg(long, value_name = "FILE", conflicts_with = "basic_user")]
    bearer_token_file: Option<PathBuf>,
    /// The daemon's user, if it asks for one
    #[arg(long, value_name = "USER", requires = "basic_password_file")]
    basic_user: Option<String>,
    /// That user's password
    #[arg(long, value_name = "FILE", requires = "basic_user")]
    basic_password_file: Option<PathBuf>,
}

impl Login {
    /// `base` is what `--url` says, and `route` follows `/api/v1/`.
    pub fn request(&self, method: Method, base: &str, route: &str) -> Result<RequestBuilder> {
        let base = config::external_url(base).context("--url")?;
        let url: Url = format!("{base}/api/v1/{route}").parse().context("--url")?;
        let client = crate::http::client_for(&url)?.timeout(TIMEOUT).build()?;
        let request = client.request(method, url);
        Ok(
            match (
                &self.bearer_token_file,
                &self.basic_user,
                &self.basic_password_file,
            ) {
                (Some(file), ..) => request.bearer_auth(read_secret(file)?.expose_secret()),
                (_, Some(user), Some(file)) => {
                    request.basic_auth(user, Some(read_secret(file)?.expose_secret()))
                }
                _ => request,
            },
        )
    }
}

/// The `error` of an answer that refuses a request.
pub async fn error_of(response: Response) -> Option<String> {
    let answer = response.json::<serde_json::Value>().await.ok()?;
    answer["error"].as_str().map(str::to_owned)
}
