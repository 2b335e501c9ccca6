//! The HTTP server, and the handle by which a test controls it.

mod auth;
mod clock;
mod gate;
mod results;
mod sign_in;
mod statements;
mod streaming;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{any, get, post};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use jiff::Timestamp;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use self::auth::Credentials;
use self::clock::Clock;
pub use self::clock::Speed;
use self::results::Results;
use crate::{Account, Faults, sql, time};

#[derive(Clone)]
pub struct Options {
    pub listen: SocketAddr,
    pub speed: Speed,
    /// The user's RSA public key. With neither this nor `token`, any bearer token is accepted.
    pub public_key_pem: Option<String>,
    /// A programmatic access token.
    pub token: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            speed: Speed::default(),
            public_key_pem: None,
            token: None,
        }
    }
}

/// Serves an account in background tasks of the current runtime, until it is dropped.
pub struct Simulator {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    world: Mutex<World>,
    client_waits: Notify,
    closing: Notify,
}

struct World {
    account: Account,
    clock: Clock,
    credentials: Credentials,
    issued: sign_in::Issued,
    results: Results,
    closed: bool,
}

impl Shared {
    /// The world, brought up to now.
    fn world(&self) -> MutexGuard<'_, World> {
        let mut world = self.world.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(now) = world.clock.free_running_time() {
            world.account.advance(now);
        }
        world
    }
}

impl Simulator {
    pub async fn start(account: Account, options: Options) -> io::Result<Self> {
        let credentials = Credentials::new(options.public_key_pem.as_deref(), options.token)?;
        let clock = Clock::new(account.now, options.speed)?;
        let listener = TcpListener::bind(options.listen).await?;
        let address = listener.local_addr()?;
        let world = Mutex::new(World {
            account,
            clock,
            credentials,
            issued: sign_in::Issued::default(),
            results: Results::default(),
            closed: false,
        });
        let shared = Arc::new(Shared {
            world,
            client_waits: Notify::new(),
            closing: Notify::new(),
        });
        // A delayed packet would only slow a client down.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let watched = Arc::clone(&shared);
        let server = axum::serve(listener, routes(&shared));
        tokio::spawn(
            server
                .with_graceful_shutdown(async move { watched.closing.notified().await })
                .into_future(),
        );
        Ok(Self { address, shared })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn now(&self) -> Timestamp {
        self.with(|account| account.now())
    }

    /// The account, brought up to now.
    pub fn with<R>(&self, action: impl FnOnce(&mut Account) -> R) -> R {
        action(&mut self.shared.world().account)
    }

    pub fn faults(&self, change: impl FnOnce(&mut Faults) -> &mut Faults) {
        change(self.shared.world().account.faults());
    }

    /// From now on the only token is this one, sent with this `X-Snowflake-Authorization-Token-Type`.
    pub fn rotate_token(&self, token_type: &str, token: &str) {
        self.shared.world().credentials.set_token(token_type, token);
    }

    /// From now on the only key is this one.
    pub fn rotate_key(&self, public_key_pem: &str) -> io::Result<()> {
        self.shared.world().credentials.set_key(public_key_pem)
    }

    /// Waits until a client is blocked on the clock, and returns the earliest time that one waits for.
    pub async fn settled(&self) -> Timestamp {
        loop {
            let client_waits = self.shared.client_waits.notified();
            let earliest = self.shared.world().clock.earliest_wait();
            match earliest {
                Some(time) => return time::timestamp(time),
                None => client_waits.await,
            }
        }
    }

    /// Moves the clock forward, and releases the clients that are due.
    pub fn advance_to(&self, time: Timestamp) {
        let world = &mut *self.shared.world();
        let before = world.account.now;
        world.account.advance_to(time);
        world.clock.jump(before, world.account.now);
    }

    /// Moves in lockstep with the client until the clock is at `time` and the client is blocked again.
    pub async fn run_until(&self, time: Timestamp) {
        loop {
            let wanted = self.settled().await;
            if self.now().as_millisecond() >= time.as_millisecond() {
                return;
            }
            self.advance_to(wanted.min(time));
        }
    }

    /// Ends every wait on the clock early. Call it after killing a client, whose connection takes a moment to close.
    pub fn release_clients(&self) {
        self.shared.world().clock.release_all();
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        let mut world = self
            .shared
            .world
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        world.closed = true;
        world.clock.release_all();
        self.shared.closing.notify_one();
    }
}

fn routes(shared: &Arc<Shared>) -> Router {
    Router::new()
        .route("/api/v2/statements", post(statements::submit))
        .route("/api/v2/statements/{handle}", get(statements::fetch))
        .route(
            "/api/v2/statements/{handle}/cancel",
            post(statements::cancel),
        )
        .route("/v2/streaming/hostname", get(streaming::hostname))
        .route("/oauth/token", post(streaming::scoped_token))
        .route(
            "/v2/streaming/databases/{database}/schemas/{schema}/pipes/{pipe}",
            post(streaming::channel_status),
        )
        .route(
            "/v2/streaming/databases/{database}/schemas/{schema}/pipes/{pipe}/channels/{name}",
            any(streaming::open),
        )
        .route_layer(middleware::from_fn_with_state(
            Arc::clone(shared),
            gate::admit,
        ))
        .route(
            "/oauth/authorize",
            get(sign_in::ask_for_consent).post(sign_in::take_decision),
        )
        .route("/oauth/token-request", post(sign_in::issue_tokens))
        .route("/sim/clock", get(clock::wait))
        .route("/sim/sql", post(run_by_hand))
        .layer(middleware::map_response_with_state(
            Arc::clone(shared),
            clock::date,
        ))
        .with_state(Arc::clone(shared))
}

async fn run_by_hand(State(shared): State<Arc<Shared>>, script: String) -> (StatusCode, String) {
    match sql::run_by_hand(&mut shared.world().account, &script) {
        Ok(printed) => (StatusCode::OK, printed),
        Err(error) => {
            let cause = error.message.replace('\n', " ");
            (
                StatusCode::BAD_REQUEST,
                format!(
                    "{cause} Statements can start with {}.\n",
                    sql::known_by_hand().join(", ")
                ),
            )
        }
    }
}
