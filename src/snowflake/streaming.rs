//! Reads the status of Snowpipe Streaming channels. It never opens one: that would throw the real writer off it.

use std::sync::Arc;
use std::time::Duration;

use frostwatch_core::base::{ident, table_of_default_pipe};
use frostwatch_core::query::Error;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::sync::Mutex;

use super::auth;
use super::reply::Reply;
use super::transport::{Request, RequestKind, Transport, within};

const TIMEOUT: Duration = Duration::from_secs(30);
/// Snowflake does not say how long a scoped token lasts, so one is also renewed when it is refused.
const TOKEN_REUSE_SECONDS: i64 = 30 * 60;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

pub struct Streaming {
    transport: Arc<Transport>,
    role: Option<String>,
    access: Mutex<Option<ScopedToken>>,
}

#[derive(Clone)]
struct ScopedToken {
    host: Url,
    token: SecretString,
    granted: Timestamp,
}

impl Streaming {
    pub fn new(transport: Arc<Transport>, role: Option<String>) -> Self {
        Self {
            transport,
            role,
            access: Mutex::default(),
        }
    }

    pub async fn channel_statuses(
        &self,
        pipe: [&str; 3],
        channels: &[&str],
    ) -> Result<Map<String, Value>, Error> {
        let [database, schema, pipe] = pipe.map(path_segment);
        let path = format!(
            "/v2/streaming/databases/{database}/schemas/{schema}/pipes/{pipe}:bulk-channel-status"
        );
        let attempts = async {
            match self.read(&path, channels).await {
                Err(error) if error.is_auth() => self.read(&path, channels).await,
                outcome => outcome,
            }
        };
        within(TIMEOUT, attempts).await
    }

    async fn read(&self, path: &str, channels: &[&str]) -> Result<Map<String, Value>, Error> {
        #[derive(Deserialize)]
        struct Statuses {
            channel_statuses: Map<String, Value>,
        }
        let ScopedToken {
            host: mut url,
            token,
            ..
        } = self.access().await?;
        url.set_path(path);
        let purpose = RequestKind::Ingest {
            json: json!({ "channel_names": channels }).to_string(),
            token,
        };
        let outcome = self.transport.send(Request { url, purpose }).await;
        if let Err(
            Error::Http {
                status: 401 | 403, ..
            }
            | Error::Unreachable { .. },
        ) = outcome
        {
            *self.access.lock().await = None;
        }
        let reply = outcome?;
        match serde_json::from_str::<Statuses>(&reply.body) {
            Ok(statuses) => Ok(statuses.channel_statuses),
            Err(_) => Err(Error::Malformed(format!(
                "expected channel statuses, but got: {}",
                reply.summary()
            ))),
        }
    }

    async fn access(&self) -> Result<ScopedToken, Error> {
        let mut cached = self.access.lock().await;
        let now = self.transport.clock.now();
        let is_fresh = |access: &&ScopedToken| {
            (0..TOKEN_REUSE_SECONDS).contains(&now.duration_since(access.granted).as_secs())
        };
        if let Some(access) = cached.as_ref().filter(is_fresh) {
            return Ok(access.clone());
        }
        let host = self.ingest_host().await?;
        let token = self.scoped_token(&host).await?;
        Ok(cached
            .insert(ScopedToken {
                host,
                token,
                granted: now,
            })
            .clone())
    }

    async fn ingest_host(&self) -> Result<Url, Error> {
        let url = self.transport.url(&["v2", "streaming", "hostname"]);
        let reply = self
            .transport
            .send(Request {
                url,
                purpose: RequestKind::Fetch,
            })
            .await?;
        let host = json_or_plain(&reply, &["hostname"]);
        self.transport.address.ingest_url(&host).ok_or_else(|| {
            let host: String = reply.scrub(&host).chars().take(100).collect();
            Error::Malformed(format!(
                "the ingest host {host:?} is not Snowflake's, so it gets no token; check any proxy"
            ))
        })
    }

    async fn scoped_token(&self, host: &Url) -> Result<SecretString, Error> {
        let scope = match &self.role {
            Some(role) => format!("session:role:{role} {}", host.authority()),
            None => host.authority().to_owned(),
        };
        let [grant, scope] = ["urn:ietf:params:oauth:grant-type:jwt-bearer", &scope]
            .map(|text| utf8_percent_encode(text, ESCAPED).to_string());
        let purpose = RequestKind::ExchangeToken {
            form: format!("grant_type={grant}&scope={scope}"),
        };
        let reply = self
            .transport
            .send(Request {
                url: self.transport.url(&["oauth", "token"]),
                purpose,
            })
            .await?;
        let token = json_or_plain(&reply, &["token", "access_token"]);
        if !auth::is_token(&token) || token.starts_with(['{', '<']) {
            return Err(Error::Malformed(
                "the token exchange gave no token; check any proxy".into(),
            ));
        }
        Ok(token.into())
    }
}

/// The documentation shows JSON, and live accounts answer plain text.
fn json_or_plain(reply: &Reply, fields: &[&str]) -> String {
    fields
        .iter()
        .find_map(|name| reply.field(name))
        .unwrap_or_else(|| reply.body.trim().trim_matches('"').to_owned())
}

fn path_segment(name: &str) -> String {
    // Snowflake's own examples write a table's default pipe without quotes.
    let is_default_pipe =
        table_of_default_pipe(name).is_some_and(|table| ident::quote_if_needed(table) == table);
    let spelled = if is_default_pipe {
        name.into()
    } else {
        ident::quote_if_needed(name)
    };
    utf8_percent_encode(&spelled, ESCAPED).to_string()
}

#[cfg(test)]
mod tests {
    use super::super::mock::{Mock, reply};
    use super::*;
    use frostwatch_core::query::SqlApi;

    const STATUSES: &str = r#"{"channel_statuses": {"c1": {"rows_inserted": 5}}}"#;

    #[tokio::test]
    async fn host_and_token_are_cached_and_renewed_when_refused() {
        let mock = Mock::start(
            |request, earlier| match (request.target.as_str(), earlier) {
                ("/v2/streaming/hostname", 0) => reply(200, request.header("host")),
                ("/v2/streaming/hostname", _) => {
                    reply(200, json!({ "hostname": request.header("host") }))
                }
                ("/oauth/token", 1) => reply(200, "first\n"),
                ("/oauth/token", _) => reply(200, r#"{"token": "second"}"#),
                (_, 4) => reply(401, ""),
                _ => reply(200, STATUSES),
            },
        )
        .await;
        let client = mock.client();
        for _ in 0..3 {
            let statuses = client
                .channel_statuses(["RAW", "in/gest", "T-STREAMING"], &["c1", "gone"])
                .await
                .unwrap();
            assert_eq!(statuses["c1"]["rows_inserted"], 5);
        }
        let seen = mock.seen();
        assert_eq!(seen.len(), 8);
        assert!(
            seen[1]
                .body
                .contains("&scope=session%3Arole%3AWATCHER%20127.0.0.1")
        );
        assert_eq!(
            seen[2].target,
            "/v2/streaming/databases/RAW/schemas/%22in%2Fgest%22/pipes/T-STREAMING:bulk-channel-status"
        );
        assert_eq!(
            [&seen[3], &seen[7]].map(|request| request.header("authorization")),
            ["Bearer first", "Bearer second"]
        );
        assert!(seen.iter().all(|request| request.method != "PUT"));
    }

    #[tokio::test]
    async fn no_token_is_fetched_for_a_host_that_is_not_one() {
        let mock = Mock::start(|_, _| reply(200, "<html>Sign in</html>")).await;
        let error = mock
            .client()
            .channel_statuses(["A", "B", "C"], &["c1"])
            .await
            .unwrap_err();
        assert!(error.to_string().contains("is not Snowflake's"), "{error}");
        assert_eq!(mock.seen().len(), 1);
    }
}
