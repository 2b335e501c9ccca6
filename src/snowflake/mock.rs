//! A scripted server on loopback, and keys made on the spot, for the tests of the wire.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use tokio::net::TcpListener;
use tokio::sync::watch;

use super::{Client, Connection, Credential, SecretSource, TokenKind};
use crate::clock::Clock;

pub const TOKEN: &str = "pat-Zq81LmX0vR55kTa9";

#[derive(Clone)]
pub struct Seen {
    pub method: Method,
    /// Path and query.
    pub target: String,
    pub body: String,
    headers: HeaderMap,
}

impl Seen {
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}

pub struct Mock {
    url: String,
    seen: watch::Receiver<Vec<Seen>>,
}

impl Mock {
    /// `script` gets each request, and how many came before it.
    pub async fn start(script: impl FnMut(&Seen, usize) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (log, seen) = watch::channel(Vec::new());
        let script = Arc::new(Mutex::new(script));
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
            let request = Seen {
                method,
                target: uri.to_string(),
                body,
                headers,
            };
            let earlier = log.borrow().len();
            let response = script.lock().unwrap()(&request, earlier);
            log.send_modify(|seen| seen.push(request));
            response
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { url, seen }
    }

    pub fn client(&self) -> Client {
        self.client_with(Credential::Token {
            kind: TokenKind::AccessToken,
            source: SecretSource::Inline(TOKEN.into()),
        })
    }

    pub fn client_with(&self, credential: Credential) -> Client {
        let connection = Connection {
            account: "xy12345.eu-west-1.aws".into(),
            user: "frostwatch".into(),
            role: Some("WATCHER".into()),
            url: Some(self.url.clone()),
            credential,
        };
        Client::new(&connection, Clock::System).unwrap()
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.borrow().clone()
    }

    pub async fn until_asked_for(&self, target: &str) {
        let mut seen = self.seen.clone();
        let asked = seen.wait_for(|seen| seen.iter().any(|request| request.target == target));
        tokio::time::timeout(std::time::Duration::from_secs(30), asked)
            .await
            .unwrap()
            .unwrap();
    }
}

pub fn reply(status: u16, body: impl ToString) -> Response {
    (StatusCode::from_u16(status).unwrap(), body.to_string()).into_response()
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

pub fn openssl(arguments: &str, input: &[u8]) -> Vec<u8> {
    let mut command = Command::new("openssl");
    command
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A command that makes a key may end without reading this.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "openssl {arguments}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

pub fn rsa_key() -> &'static [u8] {
    static KEY: OnceLock<Vec<u8>> = OnceLock::new();
    KEY.get_or_init(|| openssl("genrsa 2048", b""))
}
