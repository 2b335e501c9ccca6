//! Sends a statement and waits for its answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use frostwatch_core::query::{Answer, Error, SetupError, SqlApi, Statement};
use frostwatch_core::sql::read_only;
use futures_util::future::LocalBoxFuture;
use jiff::SignedDuration;
use serde_json::{Map, Value, json};

use super::Connection;
use super::answer::answer_of;
use super::cancel::{Canceller, Running};
use super::reply::Reply;
use super::sign_in::SignIn;
use super::streaming::Streaming;
use super::transport::{Request, RequestKind, Transport, within};
use crate::clock::Clock;

/// Snowflake reads a timeout of 0 as seven days.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
/// Lets Snowflake's own timeout come first, since that one stops the statement and says why.
const GRACE: Duration = Duration::from_secs(2);
const FIRST_POLL_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_POLL_PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Client {
    transport: Arc<Transport>,
    canceller: Arc<Canceller>,
    streaming: Arc<Streaming>,
    role: Option<Arc<str>>,
    sent: Arc<AtomicU64>,
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub url: String,
    pub jwt_subject: Option<String>,
    /// As `DESCRIBE USER` shows it: `SHA256:…`.
    pub fingerprint: Option<String>,
}

impl Client {
    /// Opens the key or token and checks the address, without reaching Snowflake.
    pub fn new(connection: &Connection, clock: Clock) -> Result<Self, SetupError> {
        let transport = Arc::new(Transport::new(connection, clock)?);
        Ok(Self {
            canceller: Canceller::new(Arc::clone(&transport)),
            streaming: Arc::new(Streaming::new(
                Arc::clone(&transport),
                connection.role.clone(),
            )),
            role: connection.role.as_deref().map(Arc::from),
            sent: Arc::default(),
            transport,
        })
    }

    /// `None` if the credential needs no person. Otherwise no statement works until the sign-in has finished.
    pub async fn start_sign_in(&self) -> Result<Option<SignIn>, SetupError> {
        if self.transport.authenticator().session().is_none() {
            return Ok(None);
        }
        SignIn::start(Arc::clone(&self.transport), self.role.as_deref())
            .await
            .map(Some)
    }

    pub async fn query(&self, statement: Statement<'_>) -> Result<Answer, Error> {
        read_only::check(statement.sql).map_err(Error::NotReadOnly)?;
        let timeout = statement.timeout.clamp(SHORTEST_TIMEOUT, LONGEST_TIMEOUT);
        let request = self.request_for(statement, timeout);
        self.sent.fetch_add(1, Ordering::Relaxed);
        let reply = within(timeout + GRACE, async {
            // A statement has no handle until Snowflake first answers. Its own task waits for that
            // even when this future is dropped, and then drops the `Running`, which cancels it.
            let submission = tokio::spawn(self.clone().submit(request, timeout));
            match submission
                .await
                .unwrap_or(Err(Error::Timeout(timeout.as_secs())))?
            {
                Submitted::Ended(reply) => Ok(reply),
                Submitted::Running(running) => self.wait_for(running, timeout).await,
            }
        });
        answer_of(reply.await?, Arc::clone(&self.transport), timeout + GRACE)
    }

    fn request_for(&self, statement: Statement<'_>, timeout: Duration) -> Request {
        let mut body = json!({
            "statement": statement.sql,
            "timeout": timeout.as_secs(),
            "parameters": {
                "query_tag": format!("frostwatch:{}", statement.tag),
                "timezone": "UTC",
                "multi_statement_count": "1",
                // A limit that is set on the user or the account would cut answers with no sign.
                "rows_per_resultset": 0,
            },
        });
        for (key, name) in [
            ("role", self.role.as_deref()),
            ("warehouse", statement.warehouse),
        ] {
            if let Some(name) = name {
                body[key] = name.into();
            }
        }
        let mut url = self.transport.url(&["api", "v2", "statements"]);
        url.query_pairs_mut()
            .append_pair("requestId", &uuid::Uuid::new_v4().to_string());
        Request {
            url,
            purpose: RequestKind::Submit {
                json: body.to_string(),
            },
        }
    }

    async fn submit(self, request: Request, timeout: Duration) -> Result<Submitted, Error> {
        let reply = within(timeout + GRACE, self.transport.send(request)).await?;
        if reply.status != 202 {
            return Ok(Submitted::Ended(reply));
        }
        match reply.field("statementHandle") {
            Some(handle) => Ok(Submitted::Running(self.canceller.watch(handle))),
            None => Err(Error::Malformed(
                "a statement is running, but has no handle".into(),
            )),
        }
    }

    async fn wait_for(&self, running: Running, timeout: Duration) -> Result<Reply, Error> {
        let url = self
            .transport
            .url(&["api", "v2", "statements", &running.handle]);
        // Pauses are added up as well, so that the limit also holds on a simulator's fast clock.
        let (mut pause, mut waited) = (FIRST_POLL_PAUSE, Duration::ZERO);
        while waited < timeout {
            self.transport.clock.pause(pause).await;
            waited += pause;
            pause = (pause * 2).min(LONGEST_POLL_PAUSE);
            match self
                .transport
                .send(Request {
                    url: url.clone(),
                    purpose: RequestKind::Poll,
                })
                .await
            {
                Ok(Reply {
                    status: 202 | 429, ..
                }) => {}
                Err(error) if !error.is_statement() && !error.is_timeout() => return Err(error),
                outcome => {
                    running.ended();
                    return outcome;
                }
            }
        }
        Err(Error::Timeout(timeout.as_secs()))
    }

    /// Retries are not counted: Snowflake runs them once.
    pub fn statements_sent(&self) -> u64 {
        self.sent.load(Ordering::Relaxed)
    }

    /// Cancels what is still running, within 2 s. A statement that has no handle yet ends at its timeout.
    pub async fn cancel_all(&self) {
        self.canceller.cancel_all().await;
    }

    pub fn identity(&self) -> Identity {
        let (jwt_subject, fingerprint) = self.transport.authenticator().key_identity().unzip();
        Identity {
            url: self
                .transport
                .address
                .url
                .as_str()
                .trim_end_matches('/')
                .to_owned(),
            jwt_subject,
            fingerprint,
        }
    }

    /// The server's clock minus ours, to the second, as of its last response.
    pub fn clock_skew(&self) -> Option<SignedDuration> {
        self.transport.skew()
    }
}

impl SqlApi for Client {
    fn query<'a>(&'a self, statement: Statement<'a>) -> LocalBoxFuture<'a, Result<Answer, Error>> {
        Box::pin(self.query(statement))
    }

    fn channel_statuses<'a>(
        &'a self,
        pipe: [&'a str; 3],
        channels: &'a [&'a str],
    ) -> LocalBoxFuture<'a, Result<Map<String, Value>, Error>> {
        Box::pin(self.streaming.channel_statuses(pipe, channels))
    }

    fn pause(&self, length: Duration) -> LocalBoxFuture<'_, ()> {
        Box::pin(self.transport.clock.pause(length))
    }
}

enum Submitted {
    Ended(Reply),
    Running(Running),
}

#[cfg(test)]
mod tests;
