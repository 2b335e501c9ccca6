//! The time zone in which people are shown times. It is the same for the whole process, as it is a top-level setting.

use std::sync::{PoisonError, RwLock};

use jiff::tz::TimeZone;

static SHOWN_IN: RwLock<TimeZone> = RwLock::new(TimeZone::UTC);

pub fn show_times_in(zone: TimeZone) {
    *SHOWN_IN.write().unwrap_or_else(PoisonError::into_inner) = zone;
}

pub fn zone_of_shown_times() -> TimeZone {
    SHOWN_IN
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .clone()
}
