//! Whether an effect comes reliably enough that its absence is worth a read of history.

use super::recent::Recent;
use crate::base::{Span, Time};
use crate::budget::Urgency;

/// How many runs in a row must have had the effect, by the number of false alarms in the last week.
const RUNS_NEEDED: [u32; 6] = [3, 12, 48, 200, 800, 3000];
const FALSE_ALARMS_COUNT_FOR: Span = Span::days(7);
/// A task that writes nothing in every other run passes for reliable now and then, but not for this many runs.
const WELL_PROVEN: u32 = 12;

/// A false alarm is a run that did not fail, and whose effect did not come in time. It counts whether or not it
/// prompted a read, so a task that often writes nothing stays untrusted at no cost.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trust {
    /// The runs that have had the effect since the last false alarm.
    pub(super) runs: u32,
    pub(super) false_alarms: Recent<{ RUNS_NEEDED.len() - 1 }>,
}

impl Trust {
    pub fn note_effect(&mut self) {
        self.runs = self.runs.saturating_add(1);
    }

    pub fn note_false_alarm(&mut self, at: Time) {
        self.runs = 0;
        self.false_alarms.add(at);
    }

    /// How much a missing effect is worth. `None` while it is not trusted.
    pub fn urgency(&self, now: Time) -> Option<Urgency> {
        let false_alarms = self.false_alarms.count_within(FALSE_ALARMS_COUNT_FOR, now);
        let needed = RUNS_NEEDED.get(false_alarms)?;
        (self.runs >= *needed).then_some(match self.runs >= WELL_PROVEN {
            true => Urgency::LikelyFailure,
            false => Urgency::PossibleFailure,
        })
    }
}
