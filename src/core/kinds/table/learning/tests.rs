use proptest::prelude::*;

use super::hours::Hours;
use super::learner::{Allowances, Learner, Reading, State};
use crate::base::{Span, Time};

/// Monday, 1 June 2026. No clock changes in the weeks after it.
const JUNE: Time = Time(1_780_272_000_000);
/// Monday, 2 February 2026. New York's clocks go forward on day 34.
const FEBRUARY: Time = Time(1_769_990_400_000);
const POLL: Span = Span::minutes(10);
const HOUR: i64 = 60;
const DAY: i64 = 24 * HOUR;

/// A table whose times are minutes from a Monday.
struct Watch {
    start: Time,
    reading: Reading,
    learner: Learner,
    holidays: Vec<Time>,
    /// Each warning, with the minute at which it began.
    raised: Vec<(&'static str, i64)>,
    holding: Vec<&'static str>,
}

impl Watch {
    fn from(start: Time) -> Self {
        let reading = Reading {
            at: start,
            rows: 1000,
            bytes: Some(1),
            created_on: None,
        };
        Self {
            start,
            reading,
            learner: Learner::new(reading),
            holidays: Vec::new(),
            raised: Vec::new(),
            holding: Vec::new(),
        }
    }

    /// `change` is given each poll's minute.
    fn run(&mut self, until: i64, change: impl Fn(i64, &mut Reading)) -> &mut Self {
        while self.reading.at < self.start + Span::minutes(until) {
            self.reading.at = self.reading.at + POLL;
            let minute = (self.reading.at - self.start).0 / Span::MINUTE.0;
            change(minute, &mut self.reading);
            self.learner
                .observe(self.reading, &allowances(&self.holidays));
            let signals = [
                (
                    "late",
                    self.learner.late().is_some_and(|due| due.is_certain),
                ),
                (
                    "low",
                    self.learner
                        .unusual_volume()
                        .is_some_and(|volume| volume.is_low()),
                ),
                ("shrank", self.learner.shrank().is_some()),
            ];
            let holding = Vec::from_iter(
                signals
                    .into_iter()
                    .filter_map(|(name, holds)| holds.then_some(name)),
            );
            let new = holding.iter().filter(|name| !self.holding.contains(name));
            self.raised.extend(new.map(|name| (*name, minute)));
            self.holding = holding;
        }
        self
    }

    fn load(&mut self, until: i64, rows: u64, when: impl Fn(i64) -> bool) -> &mut Self {
        self.run(until, |minute, table| {
            table.rows += rows * u64::from(when(minute))
        })
    }

    fn idle(&mut self, until: i64) -> &mut Self {
        self.run(until, |_, _| ())
    }

    #[track_caller]
    fn raised_only(&self, signal: &str, during: std::ops::RangeInclusive<i64>) {
        let is_right = matches!(self.raised[..], [(raised, minute)] if raised == signal && during.contains(&minute));
        assert!(
            is_right,
            "{:?} is not one {signal} in {during:?}",
            self.raised
        );
    }
}

fn allowances(holidays: &[Time]) -> Allowances<'_> {
    Allowances {
        poll_interval: POLL,
        abandoned_after: Span::days(7),
        holidays,
        stagger: 0,
    }
}

fn hourly(minute: i64) -> bool {
    minute % HOUR == 10
}

fn nightly(minute: i64) -> bool {
    minute % DAY == 6 * HOUR + 10
}

fn on_weekdays(minute: i64) -> bool {
    nightly(minute) && minute / DAY % 7 < 5
}

#[test]
fn each_schedule_is_put_into_words_and_its_stop_is_found_in_time() {
    type Case = (fn(i64) -> bool, &'static str, i64);
    let cases: [Case; 7] = [
        (|_| true, "at least every 30 minutes", HOUR),
        (hourly, "about every hour", 2 * HOUR),
        (on_weekdays, "by 06:30 UTC on weekdays", 3 * HOUR),
        (
            |at| nightly(at) || nightly(at - 4 * HOUR),
            "by 06:30 and 10:30 UTC each day",
            3 * HOUR,
        ),
        (
            |at| nightly(at) && !matches!(at / DAY % 7, 4 | 5),
            "by 06:30 UTC on Mondays, Tuesdays, Wednesdays, Thursdays and Sundays",
            3 * HOUR,
        ),
        (
            |at| nightly(at) && at / DAY % 7 == 2,
            "by 06:30 UTC on Wednesdays",
            3 * HOUR,
        ),
        (
            |at| (8 * HOUR..18 * HOUR).contains(&(at % DAY)) && at / DAY % 7 < 5,
            "at least every 30 minutes from 08:00 to 18:00 UTC on weekdays",
            HOUR,
        ),
    ];
    for (when, words, within) in cases {
        let (mut watch, stop) = (Watch::from(JUNE), 32 * DAY + 20 * HOUR);
        let missed = (stop + 10..)
            .step_by(10)
            .find(|minute| when(*minute))
            .unwrap();
        watch
            .load(stop, 500, when)
            .idle(45 * DAY)
            .raised_only("late", missed..=missed + within);
        assert_eq!(
            watch.learner.expectation().unwrap(),
            format!("usually loaded {words}")
        );
        assert_eq!(watch.holding, ["late"], "{words}");
    }
}

#[test]
fn table_is_watched_after_two_or_three_weeks_unless_it_has_no_pattern() {
    let state = |days: i64, when: fn(i64) -> bool| {
        Watch::from(JUNE)
            .load(days * DAY, 500, when)
            .learner
            .state()
    };
    let by_hand = |minute| [3000, 9000, 10_500, 22_000, 30_100, 37_000].contains(&minute);
    assert_eq!(
        [state(10, hourly), state(14, hourly)],
        [State::Learning, State::Watched]
    );
    assert_eq!(
        [state(14, nightly), state(21, nightly)],
        [State::Learning, State::Watched]
    );
    assert_eq!(
        [state(27, by_hand), state(29, by_hand)],
        [State::Learning, State::WithoutPattern]
    );
}

#[test]
fn change_of_the_clocks_is_no_news() {
    for shift in [HOUR, -HOUR] {
        let local = |minute: i64| {
            if minute > 34 * DAY {
                minute + shift
            } else {
                minute
            }
        };
        let daytime = |minute| (8 * HOUR..18 * HOUR).contains(&(local(minute) % DAY));
        assert_eq!(
            Watch::from(FEBRUARY).load(56 * DAY, 500, daytime).raised,
            []
        );
        assert_eq!(
            Watch::from(FEBRUARY)
                .load(56 * DAY, 500, |at| nightly(local(at)))
                .raised,
            []
        );
    }
}

#[test]
fn outage_does_not_become_normal() {
    let mut watch = Watch::from(JUNE);
    watch
        .load(23 * DAY, 500, hourly)
        .idle(24 * DAY)
        .load(30 * DAY, 500, hourly)
        .raised
        .clear();
    watch
        .idle(31 * DAY)
        .raised_only("late", 30 * DAY..=30 * DAY + 2 * HOUR);
}

#[test]
fn own_downtime_is_neither_an_outage_nor_a_large_load() {
    let mut watch = Watch::from(JUNE);
    for week in [2, 3] {
        watch.load(week * 7 * DAY, 500, hourly);
        watch.reading.at = watch.reading.at + Span::DAY;
        watch.reading.rows += 24 * 500;
        watch.load((week * 7 + 1) * DAY + 3 * HOUR, 500, hourly);
        assert_eq!(watch.learner.unusual_volume(), None);
    }
    watch.load(28 * DAY + 6 * HOUR, 500, hourly).idle(29 * DAY);
    let due = watch.learner.late().unwrap();
    assert!(
        due.late_at < JUNE + Span::days(28) + Span::hours(9),
        "{due:?}"
    );
}

#[test]
fn lasting_change_of_schedule_or_size_becomes_normal() {
    let mut slower = Watch::from(JUNE);
    slower
        .load(28 * DAY, 500, hourly)
        .load(37 * DAY, 12_000, nightly)
        .raised
        .clear();
    assert_eq!(slower.load(60 * DAY, 12_000, nightly).raised, []);
    assert_eq!(slower.learner.state(), State::Watched);

    let mut smaller = Watch::from(JUNE);
    smaller
        .load(28 * DAY, 5000, hourly)
        .load(34 * DAY, 500, hourly);
    assert_eq!(smaller.holding, ["low"]);
    smaller
        .load(50 * DAY, 500, hourly)
        .raised_only("low", 28 * DAY..=28 * DAY + 5 * HOUR);
    assert!(smaller.holding.is_empty());
}

#[test]
fn small_counts_may_fall_to_a_tenth() {
    assert_eq!(
        Watch::from(JUNE)
            .load(28 * DAY, 10, nightly)
            .load(31 * DAY, 1, nightly)
            .raised,
        []
    );
}

#[test]
fn holiday_excuses_its_own_load_and_not_the_next() {
    let mut watch = Watch::from(JUNE);
    watch.holidays = vec![JUNE + Span::days(30)];
    watch.load(30 * DAY, 500, on_weekdays).idle(33 * DAY);
    watch.raised_only("late", 31 * DAY + 6 * HOUR..=31 * DAY + 9 * HOUR);
}

#[test]
fn purge_is_no_loss_and_does_not_end_a_stop() {
    let purge =
        |minute: i64, table: &mut Reading| table.rows -= 3000 * u64::from(minute % DAY == 3 * HOUR);
    let mut watch = Watch::from(JUNE);
    watch.reading.rows = 100_000;
    watch.run(28 * DAY + 9 * HOUR, |minute, table| {
        table.rows += 125 * u64::from(hourly(minute));
        purge(minute, table);
    });
    watch
        .run(32 * DAY, purge)
        .raised_only("late", 28 * DAY..=28 * DAY + 12 * HOUR);
    assert_eq!(watch.holding, ["late"]);
}

#[test]
fn slow_refill_is_a_habit_until_the_rows_do_not_come_back() {
    let mut watch = Watch::from(JUNE);
    let refill = |minute: i64, table: &mut Reading| {
        table.rows = if (5 * HOUR..6 * HOUR).contains(&(minute % DAY)) {
            0
        } else {
            9000
        };
    };
    watch.run(3 * DAY, refill).raised.clear();
    watch.run(10 * DAY + 5 * HOUR, refill).idle(11 * DAY);
    watch.raised_only("shrank", 10 * DAY + 6 * HOUR..=10 * DAY + 9 * HOUR);
}

#[test]
fn deletion_in_steps_is_one_loss() {
    let mut watch = Watch::from(JUNE);
    watch
        .run(40, |_, table| table.rows -= 150)
        .idle(DAY)
        .raised_only("shrank", 60..=60);
}

#[test]
fn table_that_is_emptied_again_within_the_hour_has_a_new_loss() {
    let mut watch = Watch::from(JUNE);
    watch.reading.rows = 100_000;
    watch.run(2 * HOUR + 20, |minute, table| {
        table.rows = if [60, 120].contains(&minute) {
            0
        } else {
            table.rows + 50
        };
    });
    let since = watch.learner.shrank().unwrap().since;
    assert_eq!(since, JUNE + Span::hours(2));
}

#[test]
fn table_that_was_built_a_few_times_is_not_loaded_regularly() {
    let mut watch = Watch::from(JUNE);
    watch.load(3 * DAY, 100, nightly);
    assert!(!watch.learner.is_loaded_regularly());
    watch.load(4 * DAY, 100, hourly);
    assert!(watch.learner.is_loaded_regularly());
}

#[test]
fn updates_are_loads_unless_the_size_moves_by_itself() {
    for (sees_size, state) in [(true, State::Watched), (false, State::Learning)] {
        let update = |minute: i64, table: &mut Reading| {
            table.bytes = sees_size.then_some(minute as u64 / 60)
        };
        assert_eq!(
            Watch::from(JUNE).run(15 * DAY, update).learner.state(),
            state
        );
    }
}

#[test]
fn backfill_teaches_at_once_and_its_unseen_hours_raise_nothing() {
    let mut past = Hours::default();
    for hour in 1..28 * 24 - 6 {
        past.add_load_in_hour(JUNE - Span::days(28) + Span::hours(hour), Some(3000.0));
    }
    let mut watch = Watch::from(JUNE);
    let covered = JUNE - Span::days(28)..JUNE - Span::hours(6);
    watch.learner.backfill(past, covered, &allowances(&[]));
    assert_eq!(watch.learner.state(), State::Watched);
    watch
        .load(3 * DAY, 500, |_| true)
        .idle(4 * DAY)
        .raised_only("late", 3 * DAY..=3 * DAY + 3 * HOUR);
}

#[test]
fn backfill_tells_a_load_at_the_turn_of_the_hour_from_one_that_is_skipped() {
    for (is_skipped, rows) in [(false, 1000), (false, 3000), (true, 3000)] {
        let (mut by_hour, mut random) = (vec![0; 28 * 24 - 6], 1_u32);
        for hour in 1..by_hour.len() - 1 {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let is_off = random >> 30 == 0;
            if !(is_off && is_skipped) {
                by_hour[hour + usize::from(is_off)] += rows;
            }
        }
        let mut past = Hours::default();
        for (hour, rows) in (0..).zip(by_hour).filter(|(_, rows)| *rows > 0) {
            past.add_load_in_hour(JUNE - Span::days(28) + Span::hours(hour), Some(rows as f64));
        }
        let mut watch = Watch::from(JUNE);
        let covered = JUNE - Span::days(28)..JUNE - Span::hours(6);
        watch.learner.backfill(past, covered, &allowances(&[]));
        let hours = if is_skipped { 4..=12 } else { 2..=3 };
        watch
            .load(DAY, rows, |minute| minute % HOUR == 0)
            .idle(2 * DAY)
            .raised_only(
                "late",
                DAY + hours.start() * HOUR..=DAY + hours.end() * HOUR,
            );
    }
}

#[test]
fn recent_loads_lie_in_their_band_until_they_thin_out() {
    let mut watch = Watch::from(JUNE);
    watch
        .load(28 * DAY, 5000, nightly)
        .load(29 * DAY, 500, nightly);
    let is_within = |load: &super::RecentLoad| {
        let band = load.band.unwrap();
        (band.low..band.high).contains(&load.rows.unwrap())
    };
    let recent = watch.learner.recent_loads(JUNE + Span::days(26));
    assert_eq!(
        Vec::from_iter(recent.iter().map(is_within)),
        [true, true, false]
    );
}

#[test]
fn what_is_stored_has_a_fixed_size_and_goes_on_alike() {
    let mut watch = Watch::from(JUNE);
    let size = |watch: &Watch| serde_json::to_string(&watch.learner).unwrap().len();
    let after_a_month = size(watch.load(31 * DAY, 500, hourly));
    assert!(size(watch.load(70 * DAY, 500, hourly)) <= after_a_month + 4 && after_a_month < 1400);
    watch.learner = serde_json::from_str(&serde_json::to_string(&watch.learner).unwrap()).unwrap();
    watch
        .idle(71 * DAY)
        .raised_only("late", 70 * DAY..=70 * DAY + 2 * HOUR);
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_readings_leave_it_with_the_latest(
        start in prop_oneof![Just(JUNE.0), -377_705_023_201_000..253_402_207_200_000_i64],
        steps in prop::collection::vec((-600..3000_i64, prop_oneof![0..200_u64, any::<u64>()]), 0..80),
    ) {
        let mut reading = Reading { at: Time(start), ..Reading::default() };
        let (mut learner, mut latest) = (Learner::new(reading), reading);
        for (minutes, rows) in steps {
            reading = Reading { at: reading.at + Span::minutes(minutes), rows, ..reading };
            learner.observe(reading, &allowances(&[JUNE + Span::days(20)]));
            latest = if reading.at > latest.at { reading } else { latest };
        }
        prop_assert_eq!(learner.rows(), latest.rows);
        prop_assert_eq!(learner.expectation().is_some(), learner.state() == State::Watched);
        prop_assert!(learner.recent_loads(Time(start)).iter().all(|load| load.at <= latest.at));
    }
}
