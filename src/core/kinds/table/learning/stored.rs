//! How what is learned of a table is written to disk.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD as BASE64;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::dips::{Dip, Dips, PastDip};
use super::hours::{Hour, Hours, hour_of};
use super::learner::{Learner, Reading};
use super::volume::UnusualVolume;
use crate::base::{Span, Time, stored_as};

stored_as! {
    struct StoredLearner for Learner {
        "latest" => latest: Reading,
        "from" => known_from: Time,
        "hours" => hours: Hours,
        "loaded" => last_load: Option<Time>,
        #[serde(default)] "before_purge" => load_before_purge: Option<Time>,
        "hour_rows" => rows_this_hour: Option<u64>,
        "falls" => falls: u32,
        "unseen_until" => unseen_until: Option<Time>,
        "late_run" => late_run: Option<(Time, Time)>,
        #[serde(default)] "may_change" => may_change_schedule_from: Option<Time>,
        "dips" => dips: Option<Box<Dips>>,
        "volume" => volume: Option<Box<UnusualVolume>>,
        "judged" => volume_judged_at: Time,
        "watched" => has_pattern: bool,
        ..Learner::default()
    }
}

stored_as! {
    struct StoredReading for Reading {
        "at" => at: Time,
        "rows" => rows: u64,
        "bytes" => bytes: Option<u64>,
        "created" => created_on: Option<Time>,
    }
}

stored_as! {
    struct StoredDips for Dips {
        "falling" => falling: Dip,
        "open" => open: Option<Dip>,
        #[serde(default)] "regrown" => has_regrown: bool,
        #[serde(default)] "jump" => jump: Option<Dip>,
        "past" => past: [PastDip; 2],
    }
}

stored_as! {
    struct StoredDip for Dip {
        "since" => since: Time,
        "rows" => rows_before: u64,
    }
}

stored_as! {
    struct StoredPastDip for PastDip {
        "since" => since: Time,
        "lasted" => lasted: Span,
    }
}

stored_as! {
    struct StoredVolume for UnusualVolume {
        "since" => since: Time,
        "counted_from" => counted_from: Time,
        "rows" => rows: u64,
        "usual_rows" => usual_rows: u64,
    }
}

/// The start of the first hour that holds anything, and the bytes from there on.
impl Serialize for Hours {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut hours = self.range();
        let first = hours
            .clone()
            .find(|hour| self.get(*hour) != Hour::default());
        hours.start = first.unwrap_or(hours.end);
        let start = Time::default() + Span::hours(hours.start);
        let bytes: Vec<u8> = hours.map(|hour| self.get(hour).0).collect();
        (start, BASE64.encode(bytes)).serialize(output)
    }
}

impl<'de> Deserialize<'de> for Hours {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (start, text) = <(Time, String)>::deserialize(input)?;
        let mut hours = Self::default();
        for (hour, byte) in (hour_of(start)..).zip(BASE64.decode(text).map_err(D::Error::custom)?) {
            hours.set(hour, Hour(byte));
        }
        Ok(hours)
    }
}
