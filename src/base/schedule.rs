//! When a task is meant to run.

use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::time::{Span, Time};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Schedule {
    text: String,
    pattern: Option<Pattern>,
}

#[derive(Clone, Debug)]
enum Pattern {
    Every(Span),
    Cron(Box<Cron>, TimeZone),
}

impl Schedule {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// A schedule that cannot be read has no slots.
    pub fn is_understood(&self) -> bool {
        self.pattern.is_some()
    }

    /// No two slots are closer than this. It saves asking cron about times that cannot hold a slot.
    pub fn shortest_gap(&self) -> Span {
        if let Some(Pattern::Every(interval)) = self.pattern {
            interval
        } else {
            Span::MINUTE
        }
    }

    /// The first slot later than `after`. An interval counts from `anchor`: a resume or an earlier slot.
    pub fn next(&self, anchor: Time, after: Time) -> Option<Time> {
        match self.pattern.as_ref()? {
            Pattern::Every(interval) => {
                Some(anchor + *interval * ((after - anchor).0.div_euclid(interval.0) + 1))
            }
            Pattern::Cron(cron, zone) => next_by_cron(cron, zone, after),
        }
        .filter(|slot| *slot > after)
    }

    pub fn slots(&self, anchor: Time, after: Time) -> impl Iterator<Item = Time> + '_ {
        std::iter::successors(self.next(anchor, after), move |slot| {
            self.next(anchor, *slot)
        })
    }

    /// A cron line's times before `end`, latest first.
    pub fn cron_times_before(&self, end: Time) -> impl Iterator<Item = Time> + '_ {
        let cron = match &self.pattern {
            Some(Pattern::Cron(cron, zone)) => Some((cron, zone)),
            _ => None,
        };
        cron.into_iter().flat_map(move |(cron, zone)| {
            let earlier = cron.iter_before(zone.to_datetime(end.floor(Span::SECOND).timestamp()));
            earlier
                .flat_map(|wall| zone.to_timestamp(wall))
                .map(Time::from)
        })
    }

    pub fn is_interval(&self) -> bool {
        matches!(self.pattern, Some(Pattern::Every(_)))
    }

    /// A time after which about the last `count` slots up to `now` lie.
    pub fn before_last(&self, count: usize, now: Time) -> Option<Time> {
        match self.pattern.as_ref()? {
            Pattern::Every(interval) => Some(now - *interval * count as i64),
            Pattern::Cron(cron, zone) => {
                let earlier = cron
                    .iter_before(zone.to_datetime(now.timestamp()))
                    .nth(count)?;
                zone.to_timestamp(earlier).ok().map(Time::from)
            }
        }
    }
}

/// Snowflake matches the wall clock, so a time that a clock change skips never runs and one that it repeats runs
/// twice. The library would move the first and drop the second, so it is only asked about wall-clock times.
fn next_by_cron(cron: &Cron, zone: &TimeZone, after: Time) -> Option<Time> {
    let mut from = after.floor(Span::SECOND);
    let mut inclusive = false;
    // Each round covers a stretch with one UTC offset.
    for _ in 0..64 {
        let offset = zone.to_offset(from.timestamp());
        let wall = cron
            .find_next_occurrence(&offset.to_datetime(from.timestamp()), inclusive)
            .ok()?;
        let slot = offset.to_timestamp(wall).ok()?;
        match zone.following(from.timestamp()).next() {
            Some(change) if change.timestamp() <= slot => {
                (from, inclusive) = (change.timestamp().into(), true)
            }
            _ => return Some(slot.into()),
        }
    }
    None
}

fn read(text: &str) -> Option<Pattern> {
    let words: Vec<&str> = text.split_whitespace().collect();
    match words.as_slice() {
        [using, cron, fields @ .., zone]
            if using.eq_ignore_ascii_case("USING") && cron.eq_ignore_ascii_case("CRON") =>
        {
            let parser = CronParser::builder()
                .seconds(Seconds::Disallowed)
                .year(Year::Disallowed)
                .sloppy_ranges(true);
            let cron = parser.build().parse(&fields.join(" ")).ok()?;
            Some(Pattern::Cron(Box::new(cron), TimeZone::get(zone).ok()?))
        }
        _ => text
            .parse()
            .ok()
            .filter(|interval| *interval >= Span::SECOND)
            .map(Pattern::Every),
    }
}

impl PartialEq for Schedule {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl From<String> for Schedule {
    fn from(text: String) -> Self {
        Self {
            pattern: read(&text),
            text,
        }
    }
}

impl From<Schedule> for String {
    fn from(schedule: Schedule) -> Self {
        schedule.text
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn at(text: &str) -> Time {
        format!("{text}Z")
            .parse::<jiff::Timestamp>()
            .unwrap()
            .into()
    }

    fn slots<const N: usize>(schedule: &str, after: &str, wanted: [&str; N]) {
        let schedule = Schedule::from(schedule.to_owned());
        assert_eq!(
            schedule
                .slots(at(after), at(after))
                .take(N)
                .collect::<Vec<_>>(),
            wanted.map(at)
        );
    }

    #[test]
    fn interval_counts_from_its_anchor() {
        let schedule = Schedule::from("5 MINUTE".to_owned());
        assert_eq!(
            schedule.next(at("2026-01-01T00:01"), at("2026-01-01T00:12")),
            Some(at("2026-01-01T00:16"))
        );
    }

    #[test]
    fn cron_knows_the_last_day_and_its_zone() {
        slots(
            "USING CRON 0 9 L * * Europe/Paris",
            "2026-02-01T00:00",
            ["2026-02-28T08:00", "2026-03-31T07:00"],
        );
    }

    #[test]
    fn cron_knows_the_last_friday_and_does_not_guess_at_a_bare_l() {
        slots(
            "USING CRON 0 9 * * 5L UTC",
            "2026-02-01T00:00",
            ["2026-02-27T09:00", "2026-03-27T09:00"],
        );
        assert!(!Schedule::from("USING CRON 0 9 * * L UTC".to_owned()).is_understood());
    }

    #[test]
    fn cron_joins_day_and_weekday_with_or() {
        slots(
            "using cron 0 0 10 * MON UTC",
            "2026-06-07T00:00",
            ["2026-06-08T00:00", "2026-06-10T00:00"],
        );
    }

    #[test]
    fn time_that_a_clock_change_skips_never_runs() {
        slots(
            "USING CRON 30 2 * * * America/New_York",
            "2026-03-07T00:00",
            ["2026-03-07T07:30", "2026-03-09T06:30"],
        );
    }

    #[test]
    fn time_that_a_clock_change_repeats_runs_twice() {
        let wanted = ["2026-11-01T05:30", "2026-11-01T06:30", "2026-11-02T06:30"];
        slots(
            "USING CRON 30 1 * * * America/New_York",
            "2026-11-01T00:00",
            wanted,
        );
    }

    #[test]
    fn date_that_never_comes_has_no_slot() {
        assert_eq!(
            Schedule::from("USING CRON 0 0 31 2 * UTC".to_owned())
                .next(Time(0), at("2026-01-01T00:00")),
            None
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_text_gives_only_later_slots(
            text in prop_oneof![crate::testing::noise(), "USING CRON ([0-9*/,L#é-]{1,4} ){5}(UTC|Asia/Tokyo)"],
            after in prop_oneof![any::<i64>(), 1_700_000_000_000..1_900_000_000_000_i64],
        ) {
            let schedule = Schedule::from(text);
            prop_assert!(schedule.next(Time(0), Time(after)).is_none_or(|slot| slot > Time(after)));
            prop_assert!(schedule.before_last(8, Time(after)).is_none_or(|time| time <= Time(after) + Span::DAY));
        }
    }
}
