//! The simulated clock, and the clients that wait on it.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use axum::Json;
use axum::extract::{Query, State};
use axum::http::{HeaderValue, header};
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::oneshot;

use super::Shared;
use crate::time::Ms;

const FASTEST: f64 = 1_000_000.0;
const LONGEST_NAP: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speed {
    /// So many simulated seconds to a real one.
    Times(f64),
    /// Time moves only when the test says so.
    Manual,
}

impl Default for Speed {
    fn default() -> Self {
        Self::Times(1.0)
    }
}

pub struct Clock {
    speed: Speed,
    origin: (Instant, Ms),
    waits: Vec<(Ms, oneshot::Sender<()>)>,
}

impl Clock {
    pub fn new(now: Ms, speed: Speed) -> io::Result<Self> {
        if matches!(speed, Speed::Times(factor) if !(factor > 0.0 && factor <= FASTEST)) {
            let message = format!("the speed must be above 0 and at most {FASTEST}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        Ok(Self {
            speed,
            origin: (Instant::now(), now),
            waits: Vec::new(),
        })
    }

    pub fn free_running_time(&self) -> Option<Ms> {
        let Speed::Times(factor) = self.speed else {
            return None;
        };
        Some(self.origin.1 + (self.origin.0.elapsed().as_secs_f64() * factor * 1000.0) as Ms)
    }

    pub fn jump(&mut self, from: Ms, to: Ms) {
        self.origin.1 += to - from;
        self.waits.retain(|(until, _)| *until > to);
    }

    pub fn earliest_wait(&mut self) -> Option<Ms> {
        // The server drops the handler of a client that has gone, and the receiver with it.
        self.waits.retain(|(_, client)| !client.is_closed());
        self.waits.iter().map(|(until, _)| *until).min()
    }

    pub fn release_all(&mut self) {
        self.waits.clear();
    }

    fn real_length(&self, length: Ms) -> Duration {
        let Speed::Times(factor) = self.speed else {
            return LONGEST_NAP;
        };
        Duration::try_from_secs_f64(length as f64 / 1000.0 / factor)
            .map_or(LONGEST_NAP, |real| real.min(LONGEST_NAP))
    }
}

#[derive(Deserialize)]
pub struct Wait {
    #[serde(default)]
    until: Ms,
}

pub async fn wait(
    State(shared): State<Arc<Shared>>,
    Query(Wait { until }): Query<Wait>,
) -> Json<serde_json::Value> {
    loop {
        let (sender, released) = oneshot::channel();
        let nap = {
            let mut world = shared.world();
            if world.account.now >= until || world.closed {
                break;
            }
            world.clock.waits.retain(|(_, client)| !client.is_closed());
            world.clock.waits.push((until, sender));
            world
                .clock
                .real_length(until.saturating_sub(world.account.now))
        };
        shared.client_waits.notify_waiters();
        if tokio::time::timeout(nap, released).await.is_ok() {
            break;
        }
    }
    let now = shared.world().account.now;
    Json(json!({"now": now}))
}

/// Dates every answer by the simulated clock.
pub async fn date(State(shared): State<Arc<Shared>>, mut response: Response) -> Response {
    let now = UNIX_EPOCH + Duration::from_millis(shared.world().account.now.max(0).unsigned_abs());
    if let Ok(date) = HeaderValue::from_str(&httpdate::fmt_http_date(now)) {
        response.headers_mut().insert(header::DATE, date);
    }
    response
}
