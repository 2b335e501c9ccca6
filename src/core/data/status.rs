//! The status of the data at one object.

use crate::base::{Span, Time, keywords};
use crate::faults::FaultId;
use crate::signals::Message;

keywords! {
    /// A later one wins over an earlier.
    pub enum DataState {
        /// There is evidence for the object, and nothing upstream is known to be stopped or late.
        Open = "open",
        Unknown = "unknown",
        /// It or something upstream is stopped, late, emptied or thin.
        Closed = "closed",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DataStatus {
    /// The faults that keep data from it. If there are very many, only the first.
    pub holders: Vec<Holder>,
    pub doubt: Option<Doubt>,
    pub has_evidence: bool,
    /// The time of its newest data.
    pub as_of: Option<Time>,
    /// It has had no data since, which can be known where `as_of` is not.
    pub unchanged_since: Option<Time>,
    /// No load has been seen, so `as_of` goes by its writer's runs, which may have written nothing.
    pub is_time_a_guess: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub fault: FaultId,
    /// When it stopped a writer, as long as no table lies between that and this object.
    pub(super) stopped_writer_at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    /// Otherwise a result is on its way.
    pub is_blindness: bool,
    pub why: Message,
}

impl DataStatus {
    pub fn state(&self) -> DataState {
        if !self.holders.is_empty() {
            DataState::Closed
        } else if self.doubt.is_none() && self.has_evidence {
            DataState::Open
        } else {
            DataState::Unknown
        }
    }

    /// Whether its data is known to be older than `max_age`.
    pub fn is_older_than(&self, max_age: Span, now: Time) -> bool {
        let newest = self.as_of.or(self.unchanged_since);
        newest.is_some_and(|newest| now - newest > max_age)
    }

    /// For someone who needs data of at most this age. A time of data that is recent enough is evidence by itself.
    pub fn state_for(&self, max_age: Span, now: Time) -> DataState {
        if !self.holders.is_empty() || self.is_older_than(max_age, now) {
            DataState::Closed
        } else if self.doubt.is_none() && self.as_of.is_some() && !self.is_time_a_guess {
            DataState::Open
        } else {
            DataState::Unknown
        }
    }
}
