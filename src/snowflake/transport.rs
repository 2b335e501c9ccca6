//! Authenticated requests, repeated while the failure looks passing.

use std::error::Error as _;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use frostwatch_core::query::{Error, SetupError, one_line};
use jiff::{SignedDuration, Timestamp};
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE, DATE};
use reqwest::{Method, Url};
use secrecy::{ExposeSecret, SecretString};

use super::Connection;
use super::address::Address;
use super::auth::Authenticator;
use super::reply::{Fault, Reply};
use super::session::CLIENT_ID;
use crate::clock::Clock;

const USER_AGENT: &str = concat!("frostwatch/", env!("CARGO_PKG_VERSION"));
const JSON: &str = "application/json";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Snowflake answers within 45 s, if only to say that the statement still runs.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);
/// As many as one collector uses at once. Each keeps a buffer of up to 800 kB once it has carried a long answer.
const IDLE_CONNECTIONS: usize = 8;
/// Four tries, with 2 to 3 s of pauses in all.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_jitter()
    .with_min_delay(Duration::from_millis(250))
    .with_max_times(3);

pub struct Transport {
    pub address: Address,
    pub clock: Clock,
    http: reqwest::Client,
    authenticator: Mutex<Authenticator>,
    /// Held while a sign-in is renewed, as a refresh token may be good for one use only.
    renewal: tokio::sync::Mutex<()>,
    skew: Mutex<Option<SignedDuration>>,
}

pub struct Request {
    pub url: Url,
    pub purpose: RequestKind,
}

pub enum RequestKind {
    Submit {
        json: String,
    },
    /// Asks whether a statement has ended.
    Poll,
    Fetch,
    Cancel,
    ExchangeToken {
        form: String,
    },
    /// Goes to the ingest host, which takes the scoped token.
    Ingest {
        json: String,
        token: SecretString,
    },
}

impl Transport {
    pub fn new(connection: &Connection, clock: Clock) -> Result<Self, SetupError> {
        let address = Address::new(&connection.account, connection.url.as_deref())?;
        let subject = format!(
            "{}.{}",
            address.jwt_account,
            connection.user.trim().trim_matches('"').to_uppercase()
        );
        let authenticator = Mutex::new(Authenticator::new(&connection.credential, subject)?);
        let http = crate::http::client(address.url.scheme() == "https", address.is_loopback())
            .map_err(|error| SetupError(error.to_string()))?
            .user_agent(USER_AGENT)
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_max_idle_per_host(IDLE_CONNECTIONS)
            .read_timeout(SILENCE_TIMEOUT)
            .build()
            .map_err(|error| SetupError(format!("cannot set up HTTPS: {}", causes(error))))?;
        Ok(Self {
            address,
            clock,
            http,
            authenticator,
            renewal: Default::default(),
            skew: Mutex::new(None),
        })
    }

    pub fn authenticator(&self) -> MutexGuard<'_, Authenticator> {
        self.authenticator
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn skew(&self) -> Option<SignedDuration> {
        *self.skew.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A path on the account's host.
    pub fn url(&self, segments: &[&str]) -> Url {
        let mut url = self.address.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    /// Gives a success, or to a poll the 429 that means "still running".
    pub async fn send(&self, mut request: Request) -> Result<Reply, Error> {
        let mut pauses = BACKOFF.build();
        let mut renewed = false;
        let mut marked = false;
        loop {
            self.renew_sign_in().await;
            let outcome = self.send_once(&request).await;
            if let Ok(reply @ Reply { status: 401, .. }) = &outcome
                && let Some(session) = self.authenticator().session()
            {
                session.note_refused(&reply.token);
            }
            let status = outcome.as_ref().map(|reply| reply.status).ok();
            let error = match outcome {
                Ok(reply) if (200..300).contains(&reply.status) => return Ok(reply),
                Ok(reply)
                    if reply.status == 429 && matches!(request.purpose, RequestKind::Poll) =>
                {
                    return Ok(reply);
                }
                Ok(reply) => reply.into_error(self.authenticator().advice_when_refused()),
                Err(Fault::Lasting(error)) => return Err(error),
                Err(fault) => error_of(fault, &request.url),
            };
            match status {
                Some(401) if matches!(request.purpose, RequestKind::Ingest { .. }) => {
                    return Err(error);
                }
                Some(401) if renewed => {
                    // The server's time did not help, and may have been a proxy's.
                    self.authenticator().start_over(SignedDuration::ZERO);
                    return Err(error);
                }
                Some(401) => {
                    renewed = true;
                    self.authenticator()
                        .start_over(self.skew().unwrap_or_default());
                }
                None | Some(429 | 500..) => {
                    let Some(pause) = pauses.next() else {
                        return Err(error);
                    };
                    tracing::debug!(%error, "trying again");
                    self.clock.pause(pause).await;
                    if !marked && matches!(request.purpose, RequestKind::Submit { .. }) {
                        // With the same request id, this makes Snowflake run the statement once at most.
                        request.url.query_pairs_mut().append_pair("retry", "true");
                        marked = true;
                    }
                }
                Some(_) => return Err(error),
            }
        }
    }

    /// Trades a person's code or refresh token, which is `secret`, for the tokens that requests then carry.
    pub async fn request_tokens(
        &self,
        grant: &[(&str, &str)],
        secret: &SecretString,
    ) -> Result<(), Error> {
        let url = self.url(&["oauth", "token-request"]);
        let form = [grant, &[("client_id", CLIENT_ID)]].concat();
        let request = self.http.post(url.clone()).header(ACCEPT, JSON).form(&form);
        let response = request
            .send()
            .await
            .map_err(|error| unreachable(&url, error))?;
        let reply = Reply::read(response, secret.clone())
            .await
            .map_err(|fault| error_of(fault, &url))?;
        if let Some(session) = self.authenticator().session() {
            session.take(&reply, self.clock.now())?;
        }
        Ok(())
    }

    /// After a failure the old token stays in use, as it may have some time left.
    async fn renew_sign_in(&self) {
        let _turn = self.renewal.lock().await;
        let now = self.clock.now();
        let Some(token) = self
            .authenticator()
            .session()
            .and_then(|it| it.due_for_renewal(now))
        else {
            return;
        };
        let grant = [
            ("grant_type", "refresh_token"),
            ("refresh_token", token.expose_secret()),
        ];
        if let Err(error) = self.request_tokens(&grant, &token).await {
            tracing::warn!(%error, "cannot renew the sign-in");
        }
    }

    async fn send_once(&self, request: &Request) -> Result<Reply, Fault> {
        let (method, content_type, body) = match &request.purpose {
            RequestKind::Poll | RequestKind::Fetch => (Method::GET, JSON, None),
            RequestKind::Cancel => (Method::POST, JSON, Some("{}")),
            RequestKind::Submit { json } | RequestKind::Ingest { json, .. } => {
                (Method::POST, JSON, Some(json.as_str()))
            }
            RequestKind::ExchangeToken { form } => (
                Method::POST,
                "application/x-www-form-urlencoded",
                Some(form.as_str()),
            ),
        };
        let mut http = self.http.request(method, request.url.clone());
        http = http
            .header(ACCEPT, JSON)
            .header(ACCEPT_ENCODING, "gzip")
            .header(CONTENT_TYPE, content_type);
        if let Some(body) = body {
            http = http.body(body.to_owned());
        }
        let token = if let RequestKind::Ingest { token, .. } = &request.purpose {
            token.clone()
        } else {
            let mut authenticator = self.authenticator();
            http = http.header(
                "X-Snowflake-Authorization-Token-Type",
                authenticator.token_type(),
            );
            authenticator
                .token(self.clock.now())
                .map_err(|error| Fault::Lasting(error.into()))?
        };
        let response = http
            .bearer_auth(token.expose_secret())
            .send()
            .await
            .map_err(Fault::Network)?;
        if let Some(date) = date_of(&response) {
            *self.skew.lock().unwrap_or_else(PoisonError::into_inner) =
                Some(date.duration_since(self.clock.now()));
        }
        Reply::read(response, token).await
    }
}

fn date_of(response: &reqwest::Response) -> Option<Timestamp> {
    httpdate::parse_http_date(response.headers().get(DATE)?.to_str().ok()?)
        .ok()?
        .try_into()
        .ok()
}

fn error_of(fault: Fault, url: &Url) -> Error {
    match fault {
        Fault::Lasting(error) => error,
        Fault::Cut => Error::Malformed("it was cut short; check any proxy".into()),
        Fault::Network(error) => unreachable(url, error),
    }
}

fn unreachable(url: &Url, error: reqwest::Error) -> Error {
    let cause = causes(error);
    let advice = if cause.contains("dns error") {
        "check `account` and this machine's DNS, or set HTTPS_PROXY"
    } else if cause.contains("certificate") {
        "check `account`, and that the system's roots include any proxy's certificate"
    } else {
        "check the network, `url` and HTTPS_PROXY"
    };
    Error::Unreachable {
        host: url.authority().to_owned(),
        cause,
        advice,
    }
}

/// reqwest's own words say little: the cause is further down.
fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let sources: Vec<_> = std::iter::successors(error.source(), |&cause| cause.source())
        .map(ToString::to_string)
        .collect();
    let telling: Vec<_> = sources
        .into_iter()
        .filter(|text| !text.starts_with("client error"))
        .collect();
    one_line(&if telling.is_empty() {
        error.to_string()
    } else {
        telling.join(": ")
    })
}

/// Gives up on `work` after `limit`.
pub async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    tokio::time::timeout(limit, work)
        .await
        .unwrap_or(Err(Error::Timeout(limit.as_secs())))
}
