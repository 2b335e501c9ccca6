//! The time that the daemon lives by: this machine's, or a simulator's fast clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;

/// How much shorter a retry's pause is on a simulator's clock.
const SIMULATED_SPEEDUP: u32 = 1000;
/// A wall clock can be stepped, so a long sleep is cut into pieces that look at it again.
const LONGEST_NAP: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default)]
pub enum Clock {
    #[default]
    System,
    Simulated(Arc<SimulatedClock>),
}

#[derive(Debug)]
pub struct SimulatedClock {
    url: String,
    http: reqwest::Client,
    now_ms: AtomicI64,
}

impl Clock {
    /// Follows the clock of the simulator at `url`.
    pub async fn of_simulator(url: &str) -> anyhow::Result<Self> {
        let clock = SimulatedClock {
            url: format!("{}/sim/clock", url.trim_end_matches('/')),
            http: crate::http::client(false, true)?.build()?,
            now_ms: AtomicI64::new(0),
        };
        clock.wait_for(0).await?;
        Ok(Self::Simulated(Arc::new(clock)))
    }

    pub fn now(&self) -> Timestamp {
        match self {
            Self::System => Timestamp::now(),
            Self::Simulated(clock) => {
                Timestamp::from_millisecond(clock.now_ms.load(Ordering::Relaxed))
                    .unwrap_or_default()
            }
        }
    }

    fn is_simulated(&self) -> bool {
        matches!(self, Self::Simulated(_))
    }

    /// A short wait within one piece of work, as between retries.
    pub async fn pause(&self, length: Duration) {
        tokio::time::sleep(if self.is_simulated() {
            length / SIMULATED_SPEEDUP
        } else {
            length
        })
        .await;
    }

    /// Waits for the next piece of work. It may return early. `is_busy` tells that other work is under way.
    pub async fn wait_until(&self, time: Timestamp, is_busy: bool) {
        match self {
            // A simulator's clock stands still until the work of this instant is done.
            Self::Simulated(_) if is_busy => std::future::pending().await,
            Self::System => {
                let left =
                    Duration::try_from(time.duration_since(Timestamp::now())).unwrap_or_default();
                tokio::time::sleep(left.min(LONGEST_NAP)).await;
            }
            Self::Simulated(clock) => {
                // Rounded up, or a time within this millisecond would never arrive.
                let until =
                    time.as_millisecond() + i64::from(time.subsec_nanosecond() % 1_000_000 > 0);
                if let Err(error) = clock.wait_for(until).await {
                    tracing::warn!(%error, "cannot read the simulator's clock");
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }
}

impl SimulatedClock {
    async fn wait_for(&self, until_ms: i64) -> Result<(), reqwest::Error> {
        #[derive(Deserialize)]
        struct SimulatedTime {
            now: i64,
        }
        let reply = self
            .http
            .get(&self.url)
            .query(&[("until", until_ms)])
            .send()
            .await?;
        let reading: SimulatedTime = reply.error_for_status()?.json().await?;
        self.now_ms.fetch_max(reading.now, Ordering::Relaxed);
        Ok(())
    }
}
