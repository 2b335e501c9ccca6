//! A value that is read now and then, and when it was seen to change.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use crate::base::Time;

/// A value as of Snowflake's answer. Only whether it differs from the last one matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    fingerprint: u64,
    pub at: Time,
}

impl Reading {
    pub fn of(value: impl Hash, at: Time) -> Self {
        let fingerprint = BuildHasherDefault::<DefaultHasher>::default().hash_one(value);
        Self { fingerprint, at }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub first_read_at: Time,
    pub latest: Reading,
    /// The time of the latest reading that differed from the one before it.
    pub changed_at: Option<Time>,
}

impl Mark {
    pub fn new(first: Reading) -> Self {
        Self {
            first_read_at: first.at,
            latest: first,
            changed_at: None,
        }
    }

    /// Gives whether the value has changed.
    pub fn observe(&mut self, reading: Reading) -> bool {
        let has_changed = reading.fingerprint != self.latest.fingerprint;
        if has_changed {
            self.changed_at = Some(reading.at);
        }
        self.latest = reading;
        has_changed
    }
}
