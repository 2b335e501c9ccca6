//! All that is learned of one table, one reading of SHOW TABLES at a time.

use std::ops::Range;
use std::sync::Arc;

use super::dips::{Dip, Dips, is_jump};
use super::due::{Due, Since, next_due};
use super::hours::{Hour, Hours, hour_of};
use super::loads::{HOUR, Loads, SLOT, slot_of, start_of};
use super::rhythm::Rhythm;
use super::volume::{RecentLoad, Spread, UnusualVolume};
use super::words;
use crate::base::{Span, Time};

/// By now any weekly pattern has shown.
const LEARNING: Span = Span::days(28);
/// No table is late after a shorter silence, so its due time is not worked out before.
const SHORTEST_SILENCE: Span = Span::minutes(45);
/// Late loads that are closer together than this are one change of habit.
const ONE_CHANGE: Span = Span::days(2);
/// Loads that are further apart than this are not one batch.
const ONE_BATCH: Span = Span::hours(3);
/// An outage this long would spoil several like days.
const LONG_OUTAGE: Span = Span::days(3);

/// A table that a backfill shows to be this late is not given time to show that it has just resumed.
const LONG_STOPPED: Span = Span::hours(12);

/// One row of SHOW TABLES.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    pub at: Time,
    pub rows: u64,
    /// `None` for a table whose size moves by itself, as under automatic clustering.
    pub bytes: Option<u64>,
    pub created_on: Option<Time>,
}

/// What the configuration says of one table.
#[derive(Clone, Copy, Debug)]
pub struct Allowances<'a> {
    pub poll_interval: Span,
    pub abandoned_after: Span,
    /// The starts of days on which nothing is expected.
    pub holidays: &'a [Time],
    /// Any number that differs between tables. It spreads their periodic work over the polls.
    pub stagger: u32,
}

impl Allowances<'_> {
    fn is_holiday(&self, time: Time) -> bool {
        time.is_on_any(self.holidays)
    }

    /// Whether this table's turn in each `period` has come between two times.
    fn has_turn(&self, period: Span, after: Time, until: Time) -> bool {
        let offset = Span::seconds(self.stagger.into());
        (after + offset).floor(period) != (until + offset).floor(period)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Learning,
    Watched,
    WithoutPattern,
}

impl State {
    pub const ALL: [Self; 3] = [Self::Watched, Self::Learning, Self::WithoutPattern];

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Learning => "learning",
            Self::Watched => "watched",
            Self::WithoutPattern => "without a pattern",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Learner {
    pub(super) latest: Reading,
    pub(super) known_from: Time,
    pub(super) hours: Hours,
    pub(super) last_load: Option<Time>,
    /// While its last change only took rows away: the load before that, or zero if none was seen.
    pub(super) load_before_purge: Option<Time>,
    /// The exact rows of the hour of the last load.
    pub(super) rows_this_hour: Option<u64>,
    /// For each of its last changes of row count, newest in the lowest bit: whether it fell.
    pub(super) falls: u32,
    /// After a backfill: when its unseen last hours ended.
    pub(super) unseen_until: Option<Time>,
    /// When it was first and last late, in a run of late loads.
    pub(super) late_run: Option<(Time, Time)>,
    /// Set when a person has said that its last stop was expected: when it then loaded again.
    pub(super) may_change_schedule_from: Option<Time>,
    /// Most tables never have these, so they take no room.
    pub(super) dips: Option<Box<Dips>>,
    pub(super) volume: Option<Box<UnusualVolume>>,
    pub(super) volume_judged_at: Time,
    /// Stored, so that its state is known before the pattern is worked out again.
    pub(super) has_pattern: bool,
    pub(super) derived: Derived,
}

/// What follows from the rest, and is not stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Derived {
    learned_at: Option<Time>,
    pattern: Option<Arc<(Rhythm, Spread)>>,
    /// `None` until it has been worked out for the last load.
    due: Option<Option<Due>>,
    /// Which holidays `due` allows for.
    holidays: i64,
}

impl Learner {
    pub fn new(first: Reading) -> Self {
        Self {
            latest: first,
            known_from: first.at,
            ..Self::default()
        }
    }

    pub fn observe(&mut self, reading: Reading, allowances: &Allowances<'_>) {
        if reading.at <= self.latest.at {
            return;
        }
        let before = self.latest;
        if self.derived.learned_at.is_none() {
            self.update(allowances);
        }
        if self.is_load(&reading) {
            self.note_load(&reading, allowances);
        }
        if self.dips.is_some() || reading.rows < before.rows || is_jump(before.rows, reading.rows) {
            let dips = self.dips.get_or_insert_default();
            dips.observe(
                before.rows,
                reading.rows,
                reading.at,
                allowances.abandoned_after,
            );
        }
        self.latest = reading;
        self.update(allowances);
    }

    /// Takes in the loads of the time before the first reading.
    pub fn backfill(&mut self, mut past: Hours, covered: Range<Time>, allowances: &Allowances<'_>) {
        let (from, until) = (covered.start, covered.end);
        let Some(last_loaded) = past.last_loaded().filter(|_| from < self.known_from) else {
            return;
        };
        past.even_out();
        if until < self.known_from {
            past.mark_unseen(until, self.known_from);
        }
        let own = self.hours.range();
        for hour in hour_of(self.known_from).max(own.start)..own.end {
            if self.hours.get(hour) != Hour::default() {
                past.set(hour, self.hours.get(hour));
            }
        }
        if self.last_load.is_none() {
            self.last_load = Some(last_loaded + Span::minutes(59));
            self.unseen_until = (until < self.known_from).then_some(self.known_from);
            self.volume_judged_at = self.latest.at;
        }
        let known_from = past
            .first_loaded()
            .map_or(from, |first| from.max(first - Span::days(3)));
        (self.hours, self.known_from, self.derived) =
            (past, known_from.min(self.known_from), Derived::default());
        self.update(allowances);
    }

    /// Takes its present number of rows, and the size of its latest loads, as normal.
    pub fn accept_size(&mut self) {
        if let Some(dips) = &mut self.dips {
            (dips.open, dips.falling, dips.has_regrown) = Default::default();
        }
        if let Some(unusual) = self.unusual_volume() {
            self.forget_counts_before(unusual.since);
        }
    }

    /// Its stop was expected. If it does not go on as it used to, that is its new schedule.
    pub fn accept_schedule(&mut self) {
        self.may_change_schedule_from = self.last_load;
    }

    pub fn state(&self) -> State {
        match self.has_pattern {
            true => State::Watched,
            false if self.observed_for() < LEARNING => State::Learning,
            false => State::WithoutPattern,
        }
    }

    /// Whether it is loaded as a matter of course, unlike a table that a pull request has built a few times.
    pub fn is_loaded_regularly(&self) -> bool {
        const HOURS_WITH_LOADS: usize = 8;
        let loaded = self
            .hours
            .range()
            .filter(|hour| self.hours.get(*hour).is_loaded());
        self.has_pattern || loaded.count() >= HOURS_WITH_LOADS
    }

    pub fn observed_for(&self) -> Span {
        self.latest.at - self.known_from
    }

    pub fn rows(&self) -> u64 {
        self.latest.rows
    }

    /// Whether a load that leaves the number of rows alone can be seen.
    pub fn sees_updates(&self) -> bool {
        self.latest.bytes.is_some()
    }

    pub fn last_load(&self) -> Option<Time> {
        self.last_load
    }

    /// `None` while there are hours since its last known load that were not observed.
    pub fn last_load_seen(&self) -> Option<Time> {
        self.last_load.filter(|_| self.unseen_until.is_none())
    }

    /// The last load that can have brought data, which a purge does not.
    pub fn last_fill_seen(&self) -> Option<Time> {
        match self.load_before_purge {
            Some(load) => load.known(),
            None => self.last_load_seen(),
        }
    }

    /// Since when it has been read with no gap that could hide its last load.
    pub fn watched_from(&self) -> Time {
        self.unseen_until.unwrap_or(self.known_from)
    }

    /// The stretches since `since` in which it may or may not have been loaded.
    pub fn unseen(&self, since: Time) -> Vec<Range<Time>> {
        let hours = hour_of(since)..self.hours.range().end;
        let unseen = Vec::from_iter(hours.filter(|hour| self.hours.get(*hour) == Hour::UNSEEN));
        let stretch = |run: &[i64]| {
            start_of(run[0] * HOUR)..start_of((run[run.len() - 1] + 1) * HOUR).min(self.latest.at)
        };
        unseen.chunk_by(|a, b| a + 1 == *b).map(stretch).collect()
    }

    /// When it lost half of its rows, unless that is its habit. It may still be being refilled.
    pub fn emptied_since(&self) -> Option<Time> {
        let dips = self.dips.as_ref()?;
        Some(dips.open.filter(|dip| !dips.is_habit(*dip))?.since)
    }

    /// The due time that it has missed.
    pub fn late(&self) -> Option<Due> {
        self.derived
            .due?
            .filter(|due| self.latest.at >= due.late_at)
    }

    /// When its load usually comes, if that has passed. It need not be late yet.
    pub fn overdue_since(&self) -> Option<Time> {
        Some(self.derived.due??.usually_by).filter(|due| *due < self.latest.at)
    }

    pub fn shrank(&self) -> Option<Dip> {
        self.dips.as_ref()?.unusual(self.latest.at)
    }

    pub fn unusual_volume(&self) -> Option<UnusualVolume> {
        self.volume.as_deref().copied()
    }

    /// `usually loaded by 06:30 UTC on weekdays`
    pub fn expectation(&self) -> Option<String> {
        let (rhythm, _) = self.pattern()?;
        Some(words::expectation(self.loads(), &rhythm, self.latest.at))
    }

    pub fn next_due(&self, holidays: &[Time]) -> Option<Due> {
        let ((rhythm, _), loads) = (self.pattern()?, self.loads());
        let after = |moment| next_due(&loads, &rhythm, Since::Moment(moment));
        let last_load = self.last_load?;
        let mut due = next_due(&loads, &rhythm, Since::Load(last_load));
        if let Some(seen_from) = self.unseen_until {
            let unseen_from = start_of(loads.unseen_since(slot_of(seen_from)));
            due = match due {
                Some(due) if due.late_at + LONG_STOPPED <= unseen_from => Some(due),
                // It had stopped before, unless it shows soon that it has resumed.
                Some(due) if due.late_at <= unseen_from => Some(Due {
                    late_at: seen_from + Span::HOUR,
                    ..due
                }),
                _ => after(seen_from + Span::HOUR),
            };
        }
        let mut waits_from = last_load;
        for holiday in holidays {
            let end = *holiday + Span::DAY;
            let overlaps = |due: Due| {
                let first_missed = due.usually_by
                    - SLOT * rhythm.usual_pause.min(HOUR) * rhythm.loads_to_miss as i64;
                due.usually_by > *holiday && first_missed < end
            };
            if end > waits_from && due.is_some_and(overlaps) {
                (waits_from, due) = (end, after(end - SLOT));
            }
        }
        due
    }

    /// The loads since `since`, each with the rows that were expected of it.
    pub fn recent_loads(&self, since: Time) -> Vec<RecentLoad> {
        let loads = self.hourly_loads();
        let spread = self.pattern().filter(|_| !self.is_rewritten());
        let recent = |position: usize| RecentLoad {
            at: start_of(loads.all[position].slot),
            rows: loads.all[position].rows.map(|rows| rows.count),
            band: spread.and_then(|(_, spread)| spread.band(&loads, position)),
        };
        (loads.after(slot_of(since) - 1)..loads.all.len())
            .map(recent)
            .collect()
    }

    fn pattern(&self) -> Option<(Rhythm, Spread)> {
        self.derived.pattern.as_deref().copied()
    }

    fn open_dip(&self) -> Option<Dip> {
        self.dips.as_ref()?.open
    }

    fn loads(&self) -> Loads {
        Loads::of(&self.hours, self.known_from)
    }

    fn hourly_loads(&self) -> Loads {
        Loads::hourly(&self.hours, self.known_from)
    }

    /// Its count falls twice running, which a purge after each load does not do. Its gains then say nothing.
    fn is_rewritten(&self) -> bool {
        self.falls & (self.falls >> 1) != 0
    }

    fn is_load(&self, reading: &Reading) -> bool {
        let before = &self.latest;
        if reading.rows < before.rows {
            // A purge goes on when the loader has stopped, and must not end the finding.
            let is_purge = self.late().is_some() && !self.is_rewritten();
            return reading.rows > 0 && (reading.created_on != before.created_on || !is_purge);
        }
        let is_resized = before
            .bytes
            .zip(reading.bytes)
            .is_some_and(|(old, new)| old != new);
        reading.rows > before.rows || is_resized || reading.created_on != before.created_on
    }

    fn note_load(&mut self, reading: &Reading, allowances: &Allowances<'_>) {
        let (before, now) = (self.latest, reading.at);
        let is_purge = reading.rows < before.rows
            && reading.created_on == before.created_on
            && self.open_dip().is_none()
            && !self.is_rewritten();
        self.load_before_purge = is_purge.then(|| self.last_fill_seen().unwrap_or_default());
        let was_late = self.late().is_some();
        let was_away = now - before.at > (allowances.poll_interval * 3).max(Span::minutes(40));
        if was_away {
            self.hours.mark_unseen(before.at, now);
        }
        if let Some(due) = self.late() {
            self.note_late_load(due, now, allowances.abandoned_after);
        }
        for holiday in allowances.holidays {
            let end = *holiday + Span::DAY - Span::SECOND;
            if self.last_load.is_some_and(|last| last < end) && *holiday < now {
                self.hours.mark_unseen(*holiday, end.min(now));
            }
        }
        let is_refill = self
            .open_dip()
            .is_some_and(|dip| reading.rows > dip.rows_before / 2);
        let is_appended = reading.created_on == before.created_on && !is_refill;
        let is_like_others = !was_away && !was_late && !allowances.is_holiday(now);
        let added = reading
            .rows
            .checked_sub(before.rows)
            .filter(|_| is_appended && is_like_others);

        let (hour, old) = (hour_of(now), self.hours.get(hour_of(now)));
        let so_far = if old.is_loaded() {
            self.rows_this_hour
        } else {
            Some(0)
        };
        self.rows_this_hour = so_far.zip(added).map(|(old, new)| old.saturating_add(new));
        let mut halves = old.halves();
        halves[slot_of(now).rem_euclid(HOUR) as usize] = true;
        self.hours.set(
            hour,
            Hour::new(halves, self.rows_this_hour.map(|rows| rows as f64)),
        );

        let compared_with = self
            .open_dip()
            .filter(|_| is_refill)
            .map_or(before.rows, |dip| dip.rows_before);
        if reading.rows != compared_with {
            self.falls = self.falls << 1 | u32::from(reading.rows < compared_with);
        }
        (self.last_load, self.unseen_until, self.derived.due) = (Some(now), None, None);
    }

    /// One outage is left out of the past. Being late again and again is a new habit, which replaces the past.
    fn note_late_load(&mut self, due: Due, now: Time, abandoned_after: Span) {
        let run = self
            .late_run
            .filter(|(_, last)| due.late_at - *last <= ONE_CHANGE);
        self.late_run = Some((run.map_or(due.usually_by, |(first, _)| first), now));
        match run {
            Some((first, _)) if now - first >= abandoned_after => {
                (self.known_from, self.late_run, self.volume) = (first, None, None);
                self.derived = Derived::default();
            }
            None if now - due.late_at > LONG_OUTAGE => self.hours.mark_unseen(due.usually_by, now),
            _ => {}
        }
    }

    fn update(&mut self, allowances: &Allowances<'_>) {
        let (Some(last_load), now) = (self.last_load, self.latest.at) else {
            return;
        };
        let is_due_to_learn = self.derived.learned_at.is_none_or(|learned_at| {
            let has_news = last_load > learned_at || self.state() == State::Learning;
            has_news && allowances.has_turn(Span::DAY / 2, learned_at, now)
        });
        if is_due_to_learn {
            let rhythm = Rhythm::of(&self.loads(), self.observed_for().0 / SLOT.0);
            self.has_pattern = rhythm.is_some();
            self.derived = Derived {
                learned_at: Some(now),
                pattern: rhythm.map(|rhythm| Arc::new((rhythm, Spread::of(&self.hourly_loads())))),
                ..Derived::default()
            };
        }
        let holidays = allowances
            .holidays
            .iter()
            .fold(0, |sum: i64, day| sum.wrapping_add(day.0));
        if (self.derived.due.is_none() || self.derived.holidays != holidays)
            && now - last_load >= SHORTEST_SILENCE
        {
            (self.derived.due, self.derived.holidays) =
                (Some(self.next_due(allowances.holidays)), holidays);
        }
        if let Some(from) = self.may_change_schedule_from {
            if self.late().is_some() {
                (self.known_from, self.late_run, self.volume) = (from, None, None);
                (self.derived, self.has_pattern) = Default::default();
                self.may_change_schedule_from = None;
            } else if last_load - from > ONE_BATCH {
                self.may_change_schedule_from = None;
            }
        }
        self.judge_volume(last_load, allowances);
    }

    /// A batch is judged when it has ended, and other loads when their hour has.
    fn judge_volume(&mut self, last_load: Time, allowances: &Allowances<'_>) {
        let (now, judged_at) = (self.latest.at, self.volume_judged_at);
        if let Some(unusual) = self
            .unusual_volume()
            .filter(|unusual| now - unusual.since >= allowances.abandoned_after)
        {
            self.forget_counts_before(unusual.since);
        }
        let Some((_, spread)) = self.pattern().filter(|_| !self.is_rewritten()) else {
            self.volume = None;
            return;
        };
        let has_paused = |time: Time| time - last_load >= SLOT;
        let has_news = judged_at < last_load + Span::hours(4);
        let has_turn = allowances.has_turn(Span::HOUR, judged_at, now)
            || has_paused(now) && !has_paused(judged_at);
        if !has_news || !has_turn {
            return;
        }
        self.volume_judged_at = now;
        let loads = self.hourly_loads();
        let ended = match loads.batch_length {
            Some(length) if now - last_load < SLOT * if length > HOUR { length } else { 1 } => {
                return;
            }
            Some(_) => loads.all.len(),
            None => loads.after(hour_of(now) * HOUR - 1),
        };
        if let Some(last) = ended
            .checked_sub(1)
            .filter(|last| loads.all[*last].rows.is_some())
        {
            self.volume = spread
                .judge(&loads, last, self.unusual_volume())
                .map(Box::new);
        }
    }

    fn forget_counts_before(&mut self, time: Time) {
        for number in self.hours.range().start..hour_of(time) {
            let hour = self.hours.get(number);
            if hour.is_loaded() {
                self.hours.set(number, Hour::new(hour.halves(), None));
            }
        }
        self.volume = None;
    }
}
