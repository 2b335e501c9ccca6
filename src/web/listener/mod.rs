//! Accepts connections, and closes those that are slow, idle or too many.

mod progress;
#[cfg(test)]
mod tests;

use std::convert::Infallible;
use std::time::Duration;

use axum::Router;
use foldhash::HashMap;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use progress::{Phase, Progress, TrackedStream};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio_rustls::TlsAcceptor;

use super::tls::Tls;
use super::viewer::Peer;

/// `ENFILE` and `EMFILE`, on Linux and macOS alike.
const OUT_OF_DESCRIPTORS: [i32; 2] = [23, 24];
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(20);
/// Room for the cookies of a proxy that signs people in.
const LARGEST_HEAD: usize = 64 * 1024;

#[derive(Clone, Copy)]
pub struct Limits {
    /// For the TLS handshake, and again for each request's headers.
    head: Duration,
    /// For an answer that makes no progress.
    stall: Duration,
    /// Between requests.
    idle: Duration,
    connections: usize,
}

impl Default for Limits {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self {
            head: seconds(10),
            stall: seconds(30),
            idle: seconds(150),
            connections: 512,
        }
    }
}

impl Limits {
    fn of(&self, phase: Phase) -> Duration {
        match phase {
            Phase::Head => self.head,
            Phase::Working | Phase::Sending => self.stall,
            Phase::Idle => self.idle,
        }
    }
}

#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    open: HashMap<Id, (AbortHandle, Progress)>,
}

impl Connections {
    fn close_overdue(&self, limits: &Limits) {
        for (task, progress) in self.open.values() {
            let (phase, since) = progress.get();
            if since.elapsed() > limits.of(phase) {
                task.abort();
            }
        }
    }

    /// Refusing the newcomer instead would let idle clients lock out a scrape.
    fn close_stalest(&mut self) {
        let stalest = self
            .open
            .iter()
            .min_by_key(|(_, (_, progress))| progress.get().1)
            .map(|(id, _)| *id);
        if let Some((task, _)) = stalest.and_then(|id| self.open.remove(&id)) {
            task.abort();
        }
    }
}

pub async fn serve(
    listener: TcpListener,
    routes: Router,
    tls: Option<Tls>,
    limits: Limits,
) -> Infallible {
    let mut connections = Connections::default();
    let mut sweep = tokio::time::interval(limits.head / 10);
    // It is logged at the next sweep, so that a lasting error does not flood the log.
    let mut failure = None;
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, peer)) => {
                    let progress = Progress::new();
                    let acceptor = tls.as_ref().map(Tls::acceptor);
                    let task = connections.tasks.spawn(connect(stream, Peer(peer), acceptor, routes.clone(), progress.clone()));
                    connections.open.insert(task.id(), (task, progress));
                    if connections.open.len() > limits.connections {
                        connections.close_stalest();
                        tokio::task::yield_now().await;
                    }
                }
                Err(error) => {
                    if error.raw_os_error().is_some_and(|code| OUT_OF_DESCRIPTORS.contains(&code)) {
                        connections.close_stalest();
                    }
                    failure = Some(error);
                    tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                }
            },
            Some(ended) = connections.tasks.join_next_with_id() => {
                connections.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
            _ = sweep.tick() => {
                connections.close_overdue(&limits);
                if let Some(error) = failure.take() {
                    tracing::warn!("cannot accept a connection: {error}");
                }
            }
        }
    }
}

async fn connect(
    stream: TcpStream,
    peer: Peer,
    tls: Option<TlsAcceptor>,
    routes: Router,
    progress: Progress,
) {
    // It fails only on a connection that is already gone, which the first read finds out.
    _ = stream.set_nodelay(true);
    let Some(tls) = tls else {
        return converse(stream, peer, routes, progress).await;
    };
    match tls.accept(stream).await {
        Ok(stream) => {
            progress.enter(Phase::Head);
            converse(stream, peer, routes, progress).await;
        }
        Err(error) => tracing::debug!("a TLS handshake failed: {error}"),
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    peer: Peer,
    routes: Router,
    progress: Progress,
) {
    let stream = TokioIo::new(TrackedStream {
        stream,
        progress: progress.clone(),
    });
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |mut request: hyper::Request<_>| {
        request.extensions_mut().insert(peer);
        progress.enter(Phase::Working);
        routes.call(request)
    });
    let mut http = http1::Builder::new();
    http.header_read_timeout(None)
        .max_header_size(LARGEST_HEAD)
        .writev(true);
    if let Err(error) = http.serve_connection(stream, service).await {
        tracing::debug!("a connection failed: {error}");
    }
}
