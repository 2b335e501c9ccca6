//! What can go wrong between a client and the account.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Duration;

/// A wrong answer to one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Snowflake's JSON error with this status, such as 429, 500, 503 or 408. The statement does not run.
    Status(u16),
    /// A proxy's HTML page with this status, such as 403 or 502. The statement does not run.
    Html(u16),
    /// The statement runs, and the answer is a 504.
    LostAnswer,
    /// The statement runs, and half of the answer's body arrives.
    CutBody,
    /// A partition after the first is gone. It strikes only a request for such a partition.
    LostPartition,
    /// A new statement is answered with 202, and so is the first request for its status.
    Pending,
    /// No answer until the client gives up or [`Faults::clear`] is called.
    Hang,
}

/// Faults strike the SQL and streaming APIs, never `/sim/`.
#[derive(Debug)]
pub struct Faults {
    outage: bool,
    queued: VecDeque<Fault>,
    share: f64,
    mix: Vec<Fault>,
    refused: Vec<String>,
    cancelled: Vec<String>,
    timed_out: Vec<String>,
    slowed: Vec<(String, RangeInclusive<u64>)>,
    streaming_outage: bool,
    rng: fastrand::Rng,
    pub(crate) credentials_expired: bool,
    pub(crate) times_cleared: u64,
}

impl Faults {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            outage: false,
            queued: VecDeque::new(),
            share: 0.0,
            mix: Vec::new(),
            refused: Vec::new(),
            cancelled: Vec::new(),
            timed_out: Vec::new(),
            slowed: Vec::new(),
            streaming_outage: false,
            rng: fastrand::Rng::with_seed(seed),
            credentials_expired: false,
            times_cleared: 0,
        }
    }

    /// While it lasts, every request gets a 503.
    pub fn outage(&mut self, down: bool) -> &mut Self {
        self.outage = down;
        self
    }

    /// Strikes the next `count` requests that the fault can apply to.
    pub fn next(&mut self, count: usize, fault: Fault) -> &mut Self {
        self.queued.extend(std::iter::repeat_n(fault, count));
        self
    }

    /// Strikes a seeded share (0 to 1) of all requests, each with one of `mix`.
    pub fn share(&mut self, share: f64, mix: &[Fault]) -> &mut Self {
        (self.share, self.mix) = (share, mix.to_vec());
        self
    }

    /// While it lasts, every credential gets a 401.
    pub fn expire_credentials(&mut self, expired: bool) -> &mut Self {
        self.credentials_expired = expired;
        self
    }

    /// Fails every statement whose text contains `text`, for want of a privilege.
    pub fn refuse(&mut self, text: &str) -> &mut Self {
        self.refused.push(text.to_owned());
        self
    }

    /// Cancels every statement whose text contains `text`.
    pub fn cancel(&mut self, text: &str) -> &mut Self {
        self.cancelled.push(text.to_owned());
        self
    }

    /// Answers 408 to every statement whose text contains `text`.
    pub fn time_out(&mut self, text: &str) -> &mut Self {
        self.timed_out.push(text.to_owned());
        self
    }

    /// Every statement whose text contains `text` takes a seeded number of real milliseconds to answer.
    pub fn slow(&mut self, text: &str, milliseconds: RangeInclusive<u64>) -> &mut Self {
        self.slowed.push((text.to_owned(), milliseconds));
        self
    }

    /// Every request to the streaming API gets a 503.
    pub fn streaming_outage(&mut self) -> &mut Self {
        self.streaming_outage = true;
        self
    }

    /// Ends every fault, and the requests that hang.
    pub fn clear(&mut self) -> &mut Self {
        *self = Self {
            times_cleared: self.times_cleared + 1,
            ..Self::new(self.rng.u64(..))
        };
        self
    }

    pub(crate) fn refuses(&self, statement: &str) -> bool {
        self.refused.iter().any(|text| statement.contains(text))
    }

    pub(crate) fn times_out(&self, statement: &str) -> bool {
        self.timed_out.iter().any(|text| statement.contains(text))
    }

    pub(crate) fn latency(&mut self, statement: &str) -> Option<Duration> {
        let (_, range) = self
            .slowed
            .iter()
            .find(|(text, _)| statement.contains(text))?;
        Some(Duration::from_millis(self.rng.u64(range.clone())))
    }

    pub(crate) fn cancels(&self, statement: &str) -> bool {
        self.cancelled.iter().any(|text| statement.contains(text))
    }

    pub(crate) fn draw(&mut self, path: &str, applies: impl Fn(Fault) -> bool) -> Option<Fault> {
        if self.outage || (self.streaming_outage && path.starts_with("/v2/streaming/")) {
            return Some(Fault::Status(503));
        }
        if let Some(position) = self.queued.iter().position(|fault| applies(*fault)) {
            return self.queued.remove(position);
        }
        if self.rng.f64() >= self.share {
            return None;
        }
        self.rng
            .choice(&self.mix)
            .copied()
            .filter(|fault| applies(*fault))
    }
}
