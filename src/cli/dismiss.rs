//! `frostwatch dismiss`

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use reqwest::{Method, StatusCode};
use serde_json::json;

use super::daemon_client::{Login, WANTS_A_CREDENTIAL, error_of};
use super::flags::UNKNOWN;
use super::terminal::{self, plain};

#[derive(Args)]
pub struct Arguments {
    /// The incident's id, which its page and its alert's link give
    id: String,
    /// Why it is expected, for the record
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    reason: Option<String>,
    /// Take back its dismissal
    #[arg(long, conflicts_with = "reason")]
    undo: bool,
    /// Where the daemon is reached. Give it once for each replica
    #[arg(long, required = true)]
    url: Vec<String>,
    /// The incident's account, if several have one with this id
    #[arg(long)]
    account: Option<String>,
    #[command(flatten)]
    login: Login,
}

/// Replicas do not coordinate, so each is told, even if another could not be.
pub async fn dismiss(arguments: &Arguments) -> Result<u8> {
    let (mut code, count) = (0, arguments.url.len());
    for (number, url) in (1..).zip(&arguments.url) {
        // A URL can hold a password, so a replica is named by its place.
        let replica = if count > 1 {
            format!(" on replica {number} of {count}")
        } else {
            String::new()
        };
        match tell(arguments, url)
            .await
            .with_context(|| format!("nothing has changed{replica}"))
        {
            Ok(()) => {
                let state = if arguments.undo {
                    "counts again"
                } else {
                    "is dismissed"
                };
                terminal::print(&format!(
                    "The incident {} {state}{replica}.\n",
                    plain(&arguments.id)
                ))?;
            }
            Err(error) => {
                terminal::complain(&error);
                code = UNKNOWN;
            }
        }
    }
    Ok(code)
}

async fn tell(arguments: &Arguments, url: &str) -> Result<()> {
    let body = json!({
        "id": arguments.id,
        "reason": arguments.reason.as_deref().unwrap_or_default(),
        "undo": arguments.undo,
        "account": arguments.account,
    });
    let request = arguments.login.request(Method::POST, url, "dismiss")?;
    let response = request.json(&body).send().await;
    let response = response
        .map_err(|error| anyhow!(error.without_url()).context("cannot reach Frostwatch"))?;
    match response.status() {
        StatusCode::OK => Ok(()),
        StatusCode::UNAUTHORIZED => bail!(WANTS_A_CREDENTIAL),
        status => match error_of(response).await {
            Some(error) => bail!("{error}"),
            None => bail!("the answer was HTTP {status}; check --url"),
        },
    }
}
