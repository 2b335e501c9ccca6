//! The last few times at which something happened.

use serde::{Deserialize, Serialize};

use crate::base::{Span, Time, keep_latest};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Recent<const KEPT: usize>(Vec<Time>);

impl<const KEPT: usize> Recent<KEPT> {
    pub fn add(&mut self, time: Time) {
        keep_latest(&mut self.0, time, KEPT, |time| *time);
    }

    pub fn count_within(&self, window: Span, now: Time) -> usize {
        self.0.iter().filter(|time| now - **time < window).count()
    }

    /// Whether it has happened `KEPT` times within the window.
    pub fn is_full_within(&self, window: Span, now: Time) -> bool {
        self.count_within(window, now) >= KEPT
    }
}
