//! Instants and lengths of time, in milliseconds.
//!
//! Their arithmetic saturates, because Snowflake and configuration files supply the operands.

use std::fmt;
use std::ops::{Add, Div, Mul, Sub};
use std::str::FromStr;
use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use crate::zone::zone_of_shown_times;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Time(pub i64);

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span(pub i64);

impl Time {
    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(if self.0 < 0 {
            Timestamp::MIN
        } else {
            Timestamp::MAX
        })
    }

    /// In the zone that people are shown times in.
    pub fn shown(self) -> ZonedDateTime {
        self.timestamp().to_zoned_datetime(zone_of_shown_times())
    }

    /// Whether it falls on one of the days that start at these times.
    pub fn is_on_any(self, days: &[Self]) -> bool {
        days.iter()
            .any(|start| (*start..*start + Span::DAY).contains(&self))
    }

    /// `None` for the default, which stands for a time that was never set.
    pub fn known(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }

    pub fn epoch_seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// The latest multiple of `step` since the epoch that is not after this time.
    pub fn floor(self, step: Span) -> Self {
        self - Span(self.0.rem_euclid(step.0.max(1)))
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp.as_millisecond())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown().strftime("%Y-%m-%d %H:%M:%S %Z").fmt(out)
    }
}

impl Span {
    pub const ZERO: Self = Self(0);
    pub const SECOND: Self = Self(1000);
    pub const MINUTE: Self = Self::minutes(1);
    pub const HOUR: Self = Self::hours(1);
    pub const DAY: Self = Self::days(1);
    /// The longest length that is read from text.
    const LONGEST: Self = Self::days(36_500);

    pub const fn seconds(count: i64) -> Self {
        Self(count.saturating_mul(1000))
    }

    pub const fn minutes(count: i64) -> Self {
        Self(count.saturating_mul(60_000))
    }

    pub const fn hours(count: i64) -> Self {
        Self(count.saturating_mul(3_600_000))
    }

    pub const fn days(count: i64) -> Self {
        Self(count.saturating_mul(86_400_000))
    }

    pub fn as_seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    fn unit(word: &str) -> Option<Self> {
        Some(match word.to_ascii_lowercase().as_str() {
            "ms" => Self(1),
            "s" | "sec" | "secs" | "second" | "seconds" => Self::SECOND,
            "m" | "min" | "mins" | "minute" | "minutes" => Self::MINUTE,
            "h" | "hr" | "hrs" | "hour" | "hours" => Self::HOUR,
            "d" | "day" | "days" => Self::DAY,
            "w" | "week" | "weeks" => Self::days(7),
            _ => return None,
        })
    }
}

impl From<Duration> for Span {
    fn from(duration: Duration) -> Self {
        Self(duration.as_millis().try_into().unwrap_or(i64::MAX))
    }
}

impl From<Span> for Duration {
    fn from(span: Span) -> Self {
        Self::from_millis(span.0.try_into().unwrap_or(0))
    }
}

/// Reads `90s`, `1h30m`, `1.5h`, and Snowflake's `5 MINUTE` and `1 hour 30 minutes`.
impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (mut rest, mut total) = (text.trim(), 0.0);
            if rest == "0" {
                return Some(Self::ZERO);
            }
            loop {
                let (number, after) =
                    rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
                let after = after.trim_start();
                let (unit, after) = after.split_at(
                    after
                        .find(|c: char| !c.is_alphabetic())
                        .unwrap_or(after.len()),
                );
                total += number.parse::<f64>().ok()? * Self::unit(unit)?.0 as f64;
                rest = after.trim_start_matches([' ', ',']);
                if rest.is_empty() {
                    return Some(Self(total.round() as i64)).filter(|span| *span <= Self::LONGEST);
                }
            }
        };
        read().ok_or_else(|| {
            format!(
                "{text:?} is not a duration; write one like \"90s\", \"15m\", \"1h30m\" or \"7d\""
            )
        })
    }
}

/// The two largest units, in words: `1 hour 30 minutes`.
impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [(u64, &str); 4] = [
            (86_400, "day"),
            (3600, "hour"),
            (60, "minute"),
            (1, "second"),
        ];
        let seconds = self.0.unsigned_abs() / 1000;
        let words =
            |count: u64, unit: &str| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
        let largest = UNITS
            .iter()
            .position(|(size, _)| seconds >= *size)
            .unwrap_or(UNITS.len() - 1);
        let (size, unit) = UNITS[largest];
        match UNITS
            .get(largest + 1)
            .map(|(smaller, name)| (seconds % size / smaller, name))
        {
            Some((rest, smaller)) if rest > 0 => {
                write!(
                    out,
                    "{} {}",
                    words(seconds / size, unit),
                    words(rest, smaller)
                )
            }
            _ => out.write_str(&words(seconds / size, unit)),
        }
    }
}

macro_rules! saturating {
    ($($operator:ident::$method:ident($left:ty, $right:ty) -> $result:ident = $saturating:ident;)*) => {$(
        impl $operator<$right> for $left {
            type Output = $result;
            fn $method(self, right: $right) -> $result {
                $result(self.0.$saturating(right.0))
            }
        }
    )*};
}

saturating! {
    Add::add(Time, Span) -> Time = saturating_add;
    Sub::sub(Time, Span) -> Time = saturating_sub;
    Sub::sub(Time, Time) -> Span = saturating_sub;
    Add::add(Span, Span) -> Span = saturating_add;
    Sub::sub(Span, Span) -> Span = saturating_sub;
}

impl Mul<i64> for Span {
    type Output = Self;
    fn mul(self, factor: i64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

impl Div<i64> for Span {
    type Output = Self;
    fn div(self, divisor: i64) -> Self {
        Self(self.0.checked_div(divisor).unwrap_or(i64::MAX))
    }
}

/// The span that this share of the others are shorter than.
pub fn quantile(spans: impl IntoIterator<Item = Span>, share: f64) -> Option<Span> {
    let mut spans = Vec::from_iter(spans);
    spans.sort_unstable();
    let position = (spans.len().checked_sub(1)? as f64 * share).round();
    spans.get(position as usize).copied()
}

pub fn median(spans: impl IntoIterator<Item = Span>) -> Option<Span> {
    let mut spans: Vec<Span> = spans.into_iter().collect();
    spans.sort_unstable();
    let upper = *spans.get(spans.len() / 2)?;
    Some((spans[(spans.len() - 1) / 2] + upper) / 2)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_durations_as_people_and_snowflake_write_them() {
        let cases = [
            ("90s", 90),
            ("1h30m", 5400),
            ("1.5H", 5400),
            ("5 MINUTE", 300),
            ("90 S", 90),
            ("0", 0),
        ];
        for (text, seconds) in cases
            .into_iter()
            .chain([("1 hour 30 minutes", 5400), (" 2 days ", 172_800)])
        {
            assert_eq!(text.parse(), Ok(Span::seconds(seconds)), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_duration() {
        for text in [
            "",
            "soon",
            "60",
            "-5m",
            "5 months",
            "m",
            "1h30",
            "99999999999999999999d",
            "1.2.3s",
        ] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn shows_the_two_largest_units() {
        let shown = [0, 1, 90, 3600, 93_784].map(|seconds| Span::seconds(seconds).to_string());
        assert_eq!(
            shown,
            [
                "0 seconds",
                "1 second",
                "1 minute 30 seconds",
                "1 hour",
                "1 day 2 hours"
            ]
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn arbitrary_text_is_refused_or_in_range(text in crate::testing::noise()) {
            if let Ok(span) = text.parse::<Span>() {
                prop_assert!((Span::ZERO..=Span::LONGEST).contains(&span));
            }
        }

        #[test]
        fn any_time_floors_and_prints(time: i64, step: i64) {
            prop_assert!(Time(time).floor(Span(step)) <= Time(time));
            prop_assert!(Time(time).to_string().ends_with("UTC"));
        }
    }
}
