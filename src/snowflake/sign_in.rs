//! Signs a person in through their browser, by OAuth's authorization code flow with PKCE.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::get;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use frostwatch_core::query::{Error, SetupError};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};

use super::session::{CLIENT_ID, refusal};
use super::transport::Transport;

const MAX_WAIT_FOR_THE_PERSON: Duration = Duration::from_secs(10 * 60);
/// A browser can hold a spare connection open, so the end of all of them is not worth waiting for.
const TIME_TO_SEND_THE_PAGE: Duration = Duration::from_millis(500);

/// A sign-in that waits for the person to open `url`.
pub struct SignIn {
    pub url: Url,
    transport: Arc<Transport>,
    listener: TcpListener,
    redirect_uri: String,
    /// Ties the browser's return to this sign-in.
    state: String,
    /// Proves to Snowflake that whoever redeems the code also asked for it.
    verifier: SecretString,
}

/// What the browser brings back.
#[derive(Deserialize)]
struct Callback {
    state: Option<String>,
    code: Option<String>,
    error: Option<String>,
    #[serde(default)]
    error_description: String,
}

impl SignIn {
    pub(super) async fn start(
        transport: Arc<Transport>,
        role: Option<&str>,
    ) -> Result<Self, SetupError> {
        let cannot_listen = |error| {
            SetupError(format!(
                "cannot listen on 127.0.0.1 for the sign-in: {error}"
            ))
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .await
            .map_err(cannot_listen)?;
        let redirect_uri = format!("http://{}", listener.local_addr().map_err(cannot_listen)?);
        let (state, verifier) = (random_text()?, random_text()?);
        let challenge = URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()));
        let mut url = transport.url(&["oauth", "authorize"]);
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", CLIENT_ID),
            ("redirect_uri", &redirect_uri),
            ("scope", &scope(role)),
            ("state", &state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ]);
        Ok(Self {
            url,
            transport,
            listener,
            redirect_uri,
            state,
            verifier: verifier.into(),
        })
    }

    /// Waits for the browser to come back, and trades its code for tokens.
    pub async fn finish(self) -> Result<(), Error> {
        let code = wait_for_code(self.listener, self.state).await?;
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", code.expose_secret()),
            ("redirect_uri", &self.redirect_uri),
            ("code_verifier", self.verifier.expose_secret()),
        ];
        self.transport.request_tokens(&grant, &code).await
    }
}

fn random_text() -> Result<String, SetupError> {
    let bytes = ring::rand::generate::<[u8; 32]>(&SystemRandom::new())
        .map_err(|_| SetupError("the system gives no random numbers".to_owned()))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes.expose()))
}

/// Scopes are separated by spaces, so Snowflake has a second form for a role with an unusual name.
fn scope(role: Option<&str>) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    match role {
        None => "refresh_token".to_owned(),
        Some(role) if role.chars().all(is_plain) => format!("refresh_token session:role:{role}"),
        Some(role) => format!(
            "refresh_token session:role-encoded:{}",
            utf8_percent_encode(role, NON_ALPHANUMERIC)
        ),
    }
}

async fn wait_for_code(listener: TcpListener, state: String) -> Result<SecretString, SetupError> {
    let (report, mut reported) = mpsc::channel(1);
    let receive = async move |Query(callback): Query<Callback>| {
        let Some(outcome) = callback.outcome(&state) else {
            let text = "This is not the sign-in that Frostwatch is waiting for. Open the address in your terminal.";
            return (StatusCode::BAD_REQUEST, page(text));
        };
        let text = match outcome {
            Ok(_) => "You can close this tab, and go back to your terminal.",
            Err(_) => "Snowflake refused the sign-in. Your terminal says why, and what to do.",
        };
        // Only the first return counts.
        let _ = report.try_send(outcome);
        (StatusCode::OK, page(text))
    };
    let (stop, stopped) = oneshot::channel::<()>();
    let server = axum::serve(listener, Router::new().route("/", get(receive)))
        .with_graceful_shutdown(async { _ = stopped.await });
    let server = tokio::spawn(server.into_future());
    let outcome = tokio::time::timeout(MAX_WAIT_FOR_THE_PERSON, reported.recv()).await;
    drop(stop);
    let _ = tokio::time::timeout(TIME_TO_SEND_THE_PAGE, server).await;
    outcome.ok().flatten().unwrap_or_else(|| {
        Err(SetupError(format!(
            "nobody signed in within {} minutes; the browser must run on this machine. If Snowflake showed an \
             error there, name another role with --role, or with `role` in a configuration",
            MAX_WAIT_FOR_THE_PERSON.as_secs() / 60
        )))
    })
}

impl Callback {
    /// `None` if it belongs to another sign-in. A refusal gives nobody access, so it may come without the state.
    fn outcome(self, state: &str) -> Option<Result<SecretString, SetupError>> {
        let is_ours = self.state.as_deref() == Some(state);
        match self.error {
            Some(error) if is_ours || self.state.is_none() => {
                Some(Err(refusal(&error, &self.error_description)))
            }
            _ => self.code.filter(|_| is_ours).map(|code| Ok(code.into())),
        }
    }
}

fn page(text: &'static str) -> Html<String> {
    Html(format!(
        "<!doctype html>\n<html lang=\"en\"><title>Frostwatch</title><link rel=\"icon\" href=\"data:,\">\n\
         <h1>Frostwatch</h1>\n<p>{text}</p></html>\n"
    ))
}

#[cfg(test)]
mod tests;
