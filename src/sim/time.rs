//! The model counts in milliseconds; its callers use `jiff`.

use jiff::{SignedDuration, Timestamp};

/// Milliseconds, since the epoch or as a length.
pub type Ms = i64;

pub const SECOND: Ms = 1000;
pub const MINUTE: Ms = 60 * SECOND;
pub const HOUR: Ms = 60 * MINUTE;
pub const DAY: Ms = 24 * HOUR;

pub fn timestamp(time: Ms) -> Timestamp {
    Timestamp::from_millisecond(time).unwrap_or(if time < 0 {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    })
}

/// Held to a century, so that sums of times cannot overflow.
pub fn millis(length: SignedDuration) -> Ms {
    length.as_millis().clamp(0, i128::from(36_500 * DAY)) as Ms
}

/// As SYSTEM$PIPE_STATUS writes a time.
pub fn iso_text(time: Ms) -> String {
    format!(
        "{}.{:03}Z",
        timestamp(time).strftime("%Y-%m-%dT%H:%M:%S"),
        time.rem_euclid(SECOND)
    )
}

/// As a time is written inside an OBJECT.
pub fn variant_text(time: Ms) -> String {
    format!(
        "{}.{:03} Z",
        timestamp(time).strftime("%Y-%m-%d %H:%M:%S"),
        time.rem_euclid(SECOND)
    )
}

/// As SHOW DYNAMIC TABLES writes a lag: `1 hour 30 minutes`.
pub fn lag_text(mut lag: Ms) -> String {
    let mut parts = Vec::new();
    for (unit, word) in [
        (DAY, "day"),
        (HOUR, "hour"),
        (MINUTE, "minute"),
        (SECOND, "second"),
    ] {
        match lag / unit {
            0 => {}
            1 => parts.push(format!("1 {word}")),
            count => parts.push(format!("{count} {word}s")),
        }
        lag %= unit;
    }
    parts.join(" ")
}
