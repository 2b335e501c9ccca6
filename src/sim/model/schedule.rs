//! When a task's slots fall. It is written out here so that it can check a client's own reading of cron.

use jiff::tz::TimeZone;

use crate::time::{self, DAY, HOUR, MINUTE, Ms, SECOND};

const MONTHS: [&str; 12] = [
    "JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC",
];
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
/// The bit of the day-of-month field that stands for `L`.
const LAST_DAY: u64 = 1;

pub enum Schedule {
    Every(Ms),
    Cron(Box<Cron>),
}

/// Each field is a set of bits. A day field that is `*` is None.
pub struct Cron {
    minutes: u64,
    hours: u64,
    days: Option<u64>,
    months: u64,
    weekdays: Option<u64>,
    zone: TimeZone,
}

impl Schedule {
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [count, unit] => {
                let unit = match unit.to_ascii_uppercase().as_str() {
                    "S" | "SECOND" | "SECONDS" => SECOND,
                    "M" | "MINUTE" | "MINUTES" => MINUTE,
                    "H" | "HOUR" | "HOURS" => HOUR,
                    _ => return None,
                };
                let interval = Ms::from(count.parse::<u32>().ok()?) * unit;
                (10 * SECOND..=8 * DAY)
                    .contains(&interval)
                    .then_some(Self::Every(interval))
            }
            [using, cron, minutes, hours, days, months, weekdays, zone]
                if using.eq_ignore_ascii_case("USING") && cron.eq_ignore_ascii_case("CRON") =>
            {
                let days = match days {
                    "*" => None,
                    "L" => Some(LAST_DAY),
                    _ => Some(field(days, 1, 31, &[])?),
                };
                Some(Self::Cron(Box::new(Cron {
                    minutes: field(minutes, 0, 59, &[])?,
                    hours: field(hours, 0, 23, &[])?,
                    days,
                    months: field(months, 1, 12, &MONTHS)?,
                    weekdays: if weekdays == "*" {
                        None
                    } else {
                        Some(field(weekdays, 0, 6, &WEEKDAYS)?)
                    },
                    zone: TimeZone::get(zone).ok()?,
                })))
            }
            _ => None,
        }
    }

    /// The slot after `last`, which is a slot or the time of a resume.
    pub fn after(&self, last: Ms) -> Option<Ms> {
        match self {
            Self::Every(interval) => Some(last + interval),
            Self::Cron(cron) => cron.after(last),
        }
    }
}

impl Cron {
    /// Walks real time and reads the wall clock, so a repeated hour has its slots twice and a skipped one has none.
    fn after(&self, last: Ms) -> Option<Ms> {
        let has = |bits: u64, value: i8| bits >> value & 1 == 1;
        let mut time = (last.div_euclid(MINUTE) + 1) * MINUTE;
        while time < last + 1500 * DAY {
            let wall = self.zone.to_datetime(time::timestamp(time));
            let is_last = wall.day() == wall.days_in_month();
            let day = self
                .days
                .map(|days| has(days, wall.day()) || (days == LAST_DAY && is_last));
            let weekday = self
                .weekdays
                .map(|weekdays| has(weekdays, wall.weekday().to_sunday_zero_offset()));
            let on_day = [day, weekday]
                .into_iter()
                .flatten()
                .reduce(|day, weekday| day || weekday)
                .unwrap_or(true);
            if !(on_day && has(self.months, wall.month()) && has(self.hours, wall.hour())) {
                time += (60 - Ms::from(wall.minute())) * MINUTE;
            } else if has(self.minutes, wall.minute()) {
                return Some(time);
            } else {
                time += MINUTE;
            }
        }
        None
    }
}

fn field(text: &str, lowest: usize, highest: usize, names: &[&str]) -> Option<u64> {
    let value = |word: &str| {
        let named = names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(word))
            .map(|index| index + lowest);
        named
            .or_else(|| word.parse().ok())
            .filter(|value| (lowest..=highest).contains(value))
    };
    let mut bits = 0;
    for item in text.split(',') {
        let (range, step) = match item.split_once('/') {
            Some((range, step)) => (range, Some(step.parse().ok().filter(|step| *step > 0)?)),
            None => (item, None),
        };
        let (first, last) = match range.split_once('-') {
            Some((first, last)) => (value(first)?, value(last)?),
            None if range == "*" => (lowest, highest),
            None => (
                value(range)?,
                if step.is_some() {
                    highest
                } else {
                    value(range)?
                },
            ),
        };
        bits |= (first..=last)
            .step_by(step.unwrap_or(1))
            .fold(0, |bits, value| bits | 1 << value);
    }
    Some(bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slots(schedule: &str, from: &str) -> [String; 2] {
        let schedule = Schedule::parse(schedule).unwrap();
        let first = schedule
            .after(from.parse::<jiff::Timestamp>().unwrap().as_millisecond())
            .unwrap();
        [first, schedule.after(first).unwrap()].map(|slot| time::timestamp(slot).to_string())
    }

    #[test]
    fn cron_runs_twice_or_not_at_all_across_a_clock_change() {
        let schedule = "USING CRON 30 2 * * * Europe/Paris";
        assert_eq!(
            slots(schedule, "2026-10-24T12:00Z"),
            ["2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"]
        );
        assert_eq!(
            slots(schedule, "2026-03-28T00:00Z"),
            ["2026-03-28T01:30:00Z", "2026-03-30T00:30:00Z"]
        );
    }

    #[test]
    fn cron_joins_the_last_day_and_a_weekday_with_or() {
        let found = slots("USING CRON 0 9 L * MON UTC", "2026-02-24T00:00Z");
        assert_eq!(found, ["2026-02-28T09:00:00Z", "2026-03-02T09:00:00Z"]);
    }
}
