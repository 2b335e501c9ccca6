//! How well the changes of the event table have matched the failures in history.
//!
//! Its rows are never read, since that takes a warehouse too. So a change is matched with a failure by time alone.

use super::event_source::EventSource;
use super::failures::NewFailure;
use super::mark::{Mark, Reading};
use super::recent::Recent;
use crate::base::{ObjectName, Span, Time, keep_latest, keywords};
use crate::budget::Urgency;

/// A failure's event must show within this time.
const MAX_DELAY: Span = Span::minutes(3);
/// An answer's time is when its statement began, so it can hold an event from a little later.
const MAX_LEAD: Span = Span::seconds(5);
/// It is not listened to while it has changed three times in this long with no failure to match.
const LOGS_COUNT_FOR: Span = Span::hours(6);
/// Nor while it has changed three times in this long for objects that were known to be failing. Fewer such reads cost
/// no more than the slower timed reads save.
const REPEATS_COUNT_FOR: Span = Span::HOUR;
/// Of changes, and of failures. It covers four hours of polls between two reads of history.
const KEPT: usize = 256;

keywords! {
    #[derive(Default)]
    pub enum EventTableState {
        /// The account does not record failures.
        #[default]
        Off = "off",
        /// The role cannot see it change.
        Hidden = "hidden",
        /// Its changes prompt reads, but it has yet to announce a failure.
        Unproven = "unproven",
        /// It has announced a failure and missed none, so timed reads are slower.
        Trusted = "trusted",
        /// It changes too often to tell of anything new.
        Noisy = "noisy",
        /// It has missed a failure. Its changes still prompt reads.
        Unreliable = "unreliable",
    }
}

/// The table changed between two readings.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    after: Time,
    seen_at: Time,
    is_judged: bool,
}

impl Change {
    fn may_tell_of(&self, failure: &NewFailure) -> bool {
        self.seen_at + MAX_LEAD >= failure.ended && self.after < failure.ended + MAX_DELAY
    }
}

#[derive(Clone, Debug, Default)]
pub struct EventTable {
    /// The table that the record below is of.
    pub(super) table: Option<ObjectName>,
    pub(super) has_announced: bool,
    /// The latest failure that it did not announce.
    pub(super) missed: Option<(ObjectName, Time)>,
    /// Changes that matched no failure.
    pub(super) logs: Recent<3>,
    /// Changes that matched only further failures of objects that were failing already.
    pub(super) repeats: Recent<3>,
    pub(super) source: EventSource,
    pub(super) mark: Option<Mark>,
    pub(super) changes: Vec<Change>,
    /// The latest failures, each with whether the table still has time to announce it.
    pub(super) failures: Vec<(NewFailure, bool)>,
}

impl EventTable {
    /// Another table has to prove itself anew, and so has one that was switched off and on.
    pub fn set_source(&mut self, source: EventSource) {
        let table = match &source {
            EventSource::Hidden(table) => Some(table),
            readable => readable.readable_table(),
        };
        if table != self.table.as_ref() {
            *self = Self {
                table: table.cloned(),
                ..Self::default()
            };
        }
        if source != self.source {
            (self.source, self.mark) = (source, None);
            (self.changes, self.failures) = Default::default();
        }
    }

    pub fn state(&self, now: Time) -> EventTableState {
        match self.source {
            EventSource::Off => EventTableState::Off,
            EventSource::Hidden(_) => EventTableState::Hidden,
            _ if self.missed.is_some() => EventTableState::Unreliable,
            _ if self.is_noisy(now) => EventTableState::Noisy,
            _ if self.has_announced => EventTableState::Trusted,
            _ => EventTableState::Unproven,
        }
    }

    /// Whether it can be relied on to have told of any failure between these times.
    pub fn covers(&self, from: Time, to: Time) -> bool {
        let was_watched =
            |mark: Mark| mark.first_read_at <= from && to - mark.latest.at < MAX_DELAY;
        self.state(to) == EventTableState::Trusted && self.mark.is_some_and(was_watched)
    }

    /// Takes in a state poll. Gives how much a read of history is worth, if the table has changed.
    pub fn observe(&mut self, reading: Reading) -> Option<Urgency> {
        let mark = self.mark.get_or_insert(Mark::new(reading));
        let (after, now) = (mark.latest.at, reading.at);
        let has_changed = mark.observe(reading);
        if has_changed {
            let change = Change {
                after,
                seen_at: now,
                is_judged: false,
            };
            let forgotten = keep_latest(&mut self.changes, change, KEPT, |it| it.seen_at);
            mark.first_read_at = forgotten.map_or(mark.first_read_at, |it| it.seen_at);
        }
        self.judge_failures();
        (has_changed && !self.is_noisy(now)).then_some(match self.has_announced {
            true => Urgency::LikelyFailure,
            false => Urgency::PossibleFailure,
        })
    }

    /// Takes in the failures that history had by `read_to`.
    pub fn review(&mut self, failures: &[NewFailure], read_to: Time) {
        if self.mark.is_none() {
            return;
        }
        for failure in failures {
            keep_latest(&mut self.failures, (failure.clone(), true), KEPT, |it| {
                it.0.ended
            });
        }
        let is_covered = |it: &&mut Change| !it.is_judged && it.seen_at <= read_to + MAX_LEAD;
        for change in self.changes.iter_mut().filter(is_covered) {
            change.is_judged = true;
            let known = self.failures.iter().map(|(failure, _)| failure);
            let matches = known.chain(failures).filter(|it| change.may_tell_of(it));
            match matches.map(|failure| failure.is_first).max() {
                None => self.logs.add(change.seen_at),
                Some(false) => self.repeats.add(change.seen_at),
                Some(true) => {}
            }
        }
        self.judge_failures();
    }

    fn is_noisy(&self, now: Time) -> bool {
        self.logs.is_full_within(LOGS_COUNT_FOR, now)
            || self.repeats.is_full_within(REPEATS_COUNT_FOR, now)
    }

    fn judge_failures(&mut self) {
        let Some(mark) = self.mark else { return };
        // A table that is full of logs changes after every failure, which proves nothing.
        let is_quiet = !self.logs.is_full_within(LOGS_COUNT_FOR, mark.latest.at);
        for (failure, is_open) in self.failures.iter_mut().filter(|(_, is_open)| *is_open) {
            if failure.ended < mark.first_read_at + MAX_LEAD {
                *is_open = false;
            } else if self.changes.iter().any(|it| it.may_tell_of(failure)) {
                *is_open = false;
                self.has_announced |= is_quiet;
            } else if mark.latest.at >= failure.ended + MAX_DELAY {
                *is_open = false;
                if self.missed.is_none() {
                    tracing::warn!(
                        object = ?failure.name.dotted(), failed_at = %failure.ended,
                        "the event table did not change after a failure, so history is read at its usual interval"
                    );
                }
                self.missed = Some((failure.name.clone(), failure.ended));
            }
        }
    }
}
