//! Times as Snowflake writes them in cells.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

/// Times are clamped to the years 1 to 9998, so that callers can add and subtract without overflow.
const EARLIEST_SECOND: i64 = -62_135_596_800;
const LATEST_SECOND: i64 = 253_370_764_799;
const SECONDS_PER_DAY: i64 = 86_400;

/// A time, with as much as its type says about where on earth it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Instant(Timestamp),
    WallClock(DateTime),
    Day(Date),
}

impl Moment {
    pub(super) fn in_utc(self) -> Option<Timestamp> {
        match self {
            Self::Instant(time) => Some(time),
            Self::WallClock(time) => clamped(seconds_of(time), time.subsec_nanosecond()),
            Self::Day(day) => clamped(seconds_of(day.into()), 0),
        }
    }
}

/// Reads `2025-03-12 06:59:29.695 Z`, `2025-01-16 08:27:29.142 -0700` and RFC 3339. No offset means UTC.
pub fn parse_text_timestamp(text: &str) -> Option<Timestamp> {
    from_text(text)?.in_utc()
}

pub(super) fn from_text(text: &str) -> Option<Moment> {
    let text = text.trim();
    let (day, clock) = text.split_at_checked("2025-03-12".len())?;
    let offset_at = clock.find(['Z', 'z', 'U', '+', '-']).unwrap_or(clock.len());
    let time: DateTime = text[..day.len() + offset_at].trim_end().parse().ok()?;
    let offset = &clock[offset_at..];
    let seconds = seconds_of(time)
        - if offset.is_empty() {
            0
        } else {
            offset_seconds(offset)?
        };
    let instant = clamped(seconds, time.subsec_nanosecond())?;
    Some(match (clock, offset) {
        ("", _) => Moment::Day(wall_clock(instant).date()),
        (_, "") => Moment::WallClock(wall_clock(instant)),
        _ => Moment::Instant(instant),
    })
}

fn offset_seconds(text: &str) -> Option<i64> {
    if matches!(text, "Z" | "z" | "UTC") {
        return Some(0);
    }
    let (sign, digits) = text.split_at_checked(1)?;
    let (hours, minutes) = digits.split_at_checked(2)?;
    let minutes = if minutes.is_empty() {
        0
    } else {
        number(minutes.strip_prefix(':').unwrap_or(minutes))?
    };
    let seconds =
        Some(number(hours)?).filter(|&hours| hours < 24 && minutes < 60)? * 3600 + minutes * 60;
    match sign {
        "+" => Some(seconds),
        "-" => Some(-seconds),
        _ => None,
    }
}

/// Reads `1616173619.000000000`. An offset may follow, but the seconds are already UTC.
pub(super) fn from_epoch(cell: &str) -> Option<Timestamp> {
    let (time, offset) = cell.split_once(' ').unwrap_or((cell, "0"));
    number(offset)?;
    let (sign, time) = split_sign(time);
    let (whole, fraction) = match time.split_once('.') {
        Some(parts) => parts,
        // The documentation also shows whole nanoseconds.
        None if time.len() == 19 => time.split_at_checked(10)?,
        None => (time, "0"),
    };
    let fraction = fraction.get(..9).unwrap_or(fraction);
    let nanoseconds = number(fraction)? * 10_i64.pow(9 - fraction.len() as u32);
    clamped(sign * number(whole)?, (sign * nanoseconds) as i32)
}

pub(super) fn from_epoch_days(cell: &str) -> Option<Date> {
    let (sign, days) = split_sign(cell);
    Some(
        wall_clock(clamped(
            (sign * number(days)?).saturating_mul(SECONDS_PER_DAY),
            0,
        )?)
        .date(),
    )
}

pub(super) fn wall_clock(time: Timestamp) -> DateTime {
    Offset::UTC.to_datetime(time)
}

fn seconds_of(time: DateTime) -> i64 {
    let since: SignedDuration = time.duration_since(wall_clock(Timestamp::UNIX_EPOCH));
    // Rounded down, because the fraction is added back as a positive one.
    since.as_secs() - i64::from(since.subsec_nanos() < 0)
}

fn clamped(second: i64, nanosecond: i32) -> Option<Timestamp> {
    if second <= EARLIEST_SECOND || second > LATEST_SECOND {
        return Timestamp::from_second(second.clamp(EARLIEST_SECOND, LATEST_SECOND)).ok();
    }
    Timestamp::new(second, nanosecond).ok()
}

fn split_sign(text: &str) -> (i64, &str) {
    text.strip_prefix('-')
        .map_or((1, text), |digits| (-1, digits))
}

/// Digits alone, saturating.
fn number(digits: &str) -> Option<i64> {
    let append = |sum: i64, byte: u8| {
        byte.is_ascii_digit().then(|| {
            sum.saturating_mul(10)
                .saturating_add(i64::from(byte - b'0'))
        })
    };
    digits
        .bytes()
        .try_fold(0, append)
        .filter(|_| !digits.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn epoch_cells_are_read() {
        for (cell, time) in [
            ("1616173619.000000000", "2021-03-19T17:06:59Z"),
            ("1616173619.25 1500", "2021-03-19T17:06:59.25Z"),
            ("1611871777123456789", "2021-01-28T22:09:37.123456789Z"),
            ("-0.500", "1969-12-31T23:59:59.5Z"),
            ("253402300799.999999999", "9998-12-31T23:59:59Z"),
            ("-99999999999999999999999", "0001-01-01T00:00:00Z"),
        ] {
            assert_eq!(from_epoch(cell).unwrap().to_string(), time);
        }
        assert_eq!(["", "1.x", "1 x", "2025-03-12"].map(from_epoch), [None; 4]);
        assert_eq!(from_epoch_days("18262").unwrap().to_string(), "2020-01-01");
    }

    #[test]
    fn text_timestamps_are_read() {
        for (text, time) in [
            ("2025-03-12 06:59:29.695 Z", "2025-03-12T06:59:29.695Z"),
            ("2025-01-16 08:27:29.142 -0700", "2025-01-16T15:27:29.142Z"),
            ("2026-03-17T11:43:25.122Z", "2026-03-17T11:43:25.122Z"),
            ("2026-03-17T11:43:25+05:30", "2026-03-17T06:13:25Z"),
            ("1969-12-31 23:59:59.5", "1969-12-31T23:59:59.5Z"),
            ("9999-12-31 23:59:59 -08", "9998-12-31T23:59:59Z"),
        ] {
            assert_eq!(parse_text_timestamp(text).unwrap().to_string(), time);
        }
        assert_eq!(
            [
                "",
                "yesterday at noon",
                "2025-13-01",
                "2025-01-01 10:00 +99"
            ]
            .map(parse_text_timestamp),
            [None; 4]
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn whatever_is_read_lies_in_the_safe_years(
            text in prop_oneof![crate::testing::noise(), "-?[0-9]{1,22}(\\.[0-9é]{0,12})?", "[0-9]{4}-01-01[ T]10:00[-+Z:0-9é ]{0,7}"]
        ) {
            let day = from_epoch_days(&text).and_then(|day| Moment::Day(day).in_utc());
            for time in [from_epoch(&text), parse_text_timestamp(&text), day].into_iter().flatten() {
                prop_assert!((1..=9998).contains(&wall_clock(time).year()));
            }
        }
    }
}
