//! When the names of all objects are written to disk. A large account's file is too large to write after each poll.

use frostwatch_core::base::{Span, Time};
use frostwatch_core::model::Snapshot;

const REGULARLY: Span = Span::HOUR;
/// Writes for new or dropped objects are this far apart for each object, which makes an hour for 100,000.
const PAUSE_PER_OBJECT: Span = Span(36);

#[derive(Default)]
pub struct RosterSaves {
    saved_at: Option<Time>,
    objects: usize,
}

impl RosterSaves {
    /// Gives whether to write them now.
    pub fn take_turn(&mut self, snapshot: &Snapshot, now: Time) -> bool {
        let objects = snapshot.counts().map(|count| count.objects).sum();
        let pause = match objects == self.objects {
            true => REGULARLY,
            false => REGULARLY.min(PAUSE_PER_OBJECT * self.objects as i64),
        };
        let is_due = self
            .saved_at
            .is_none_or(|saved| !(Span::ZERO..pause).contains(&(now - saved)));
        if is_due {
            (self.saved_at, self.objects) = (Some(now), objects);
        }
        is_due
    }
}
