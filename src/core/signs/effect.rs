//! One thing that a good run changes, and whether each run has changed it in time.

use super::due::{self, Due, JITTER};
use super::failures::{Standing, read_to, unrecovered_failure};
use super::mark::{Mark, Reading};
use super::recent::Recent;
use super::table_counts::TableCounts;
use super::tally::Sign;
use super::trust::Trust;
use crate::base::{ObjectName, Span, Time, keep_latest, keywords};
use crate::budget::Urgency;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::stream::model::Stream;
use crate::kinds::task::model::Task;
use crate::model::{Object, ObjectId, Snapshot};
use crate::signals::Context;

/// Enough for the three failures that make a finding critical, and the recovery.
const MAX_PROMPTS: usize = 4;
const PROMPTS_COUNT_FOR: Span = Span::hours(12);
/// A run is passed over if its effect could not be checked for this long after it was due.
const GIVE_UP_AFTER: Span = Span::minutes(10);
const WATCH_FOR_RECOVERY: Span = Span::DAY;
const MAX_UNEXPLAINED: usize = 8;

keywords! {
    #[derive(Default)]
    pub enum EffectKind {
        /// A table's rows or bytes change.
        #[default]
        Write = "write",
        /// A stream's `stale_after` moves. It also does when the task's condition finds the stream empty.
        Consumption = "consumption",
        /// A dynamic table's `data_timestamp` moves. It also does when there is no new data.
        Refresh = "refresh",
    }
}

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub(super) kind: EffectKind,
    /// The task or dynamic table whose runs have the effect.
    pub(super) runner: ObjectName,
    /// The table, stream or dynamic table in which it shows.
    pub(super) target: ObjectName,
    pub(super) trust: Trust,
    /// When it asked for a read. The limit on these keeps an object that fails on and off from spending the budget.
    pub(super) prompts: Recent<MAX_PROMPTS>,
    pub(super) mark: Option<Mark>,
    pub(super) due: Option<Due>,
    /// The runs that lacked the effect, until history has said whether they failed.
    pub(super) unexplained: Vec<Due>,
}

/// Why a table should be read in the next poll. The first goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    TrustedRun,
    Other,
}

impl Effect {
    pub fn runner_id(&self) -> ObjectId {
        let kind = match self.kind {
            EffectKind::Refresh => DynamicTable::KIND,
            EffectKind::Write | EffectKind::Consumption => Task::KIND,
        };
        ObjectId::new(kind, &self.runner)
    }

    /// A table is read just before a run, so that another writer's change is not taken for the run's, and again when
    /// the run should have ended. After a failure it is read at each poll, as the repair is often run by hand.
    pub fn need(&self, snapshot: &Snapshot, now: Time, poll_interval: Span) -> Option<Need> {
        let is_about_to_start =
            |due: Due| now <= due.earliest && due.earliest < now + poll_interval;
        let is_over = self.due.is_some_and(|due| due.latest <= now);
        if is_over && self.trust.urgency(now).is_some() {
            return Some(Need::TrustedRun);
        }
        let may_recover = || self.may_prompt(now) && self.awaits_recovery(snapshot);
        (is_over || self.due.is_some_and(is_about_to_start) || may_recover()).then_some(Need::Other)
    }

    /// Takes in a state poll. Gives the read of history that it asks for, if any.
    pub fn observe(
        &mut self,
        context: &Context<'_>,
        tables: &TableCounts,
        poll_interval: Span,
    ) -> Option<(Sign, Urgency)> {
        let now = context.snapshot.as_of;
        let reading = self.reading(context.snapshot, tables);
        let has_recovered = reading.is_some_and(|it| self.take_reading(it, context.snapshot));
        let mut prompt = has_recovered.then_some((Sign::Recovery, Urgency::Recovery));
        match (self.due, self.mark) {
            (None, _) => self.plan(context, now),
            (Some(due), Some(mark)) if mark.latest.at >= due.latest => {
                let urgency = self.check_run(context, due, mark);
                prompt = urgency.map(|it| (Sign::MissingEffect, it)).or(prompt);
                self.plan(context, (due.slot + JITTER).max(now - poll_interval));
            }
            (Some(due), _) if now - due.latest > GIVE_UP_AFTER => self.plan(context, now),
            _ => {}
        }
        let prompt = prompt.filter(|_| self.may_prompt(now))?;
        self.prompts.add(now);
        Some(prompt)
    }

    /// Takes in a read of history, which says why effects were missing, and may move the next run.
    pub fn review(&mut self, context: &Context<'_>) {
        let (snapshot, id) = (context.snapshot, self.runner_id());
        if !self.unexplained.is_empty() {
            let (standing, read_to) = (Standing::of(snapshot, &id), read_to(snapshot, &id));
            let is_read = |due: &mut Due| Some(due.latest) <= read_to;
            for due in self.unexplained.extract_if(.., is_read) {
                if !explains(&standing, due) {
                    self.trust.note_false_alarm(due.latest);
                }
            }
        }
        if self.due.is_none_or(|due| due.slot > snapshot.as_of) {
            self.plan(context, snapshot.as_of);
        }
    }

    fn may_prompt(&self, now: Time) -> bool {
        !self.prompts.is_full_within(PROMPTS_COUNT_FOR, now)
    }

    fn reading(&self, snapshot: &Snapshot, tables: &TableCounts) -> Option<Reading> {
        match self.kind {
            EffectKind::Write => tables.get(&self.target).map(|counts| counts.contents),
            EffectKind::Consumption => {
                let stream = snapshot.get::<Stream>(&self.target)?;
                Some(Reading::of(stream.stale_after?, stream.header.seen_at))
            }
            EffectKind::Refresh => {
                let table = snapshot.get::<DynamicTable>(&self.target)?;
                Some(Reading::of(table.data_time?, table.header.seen_at))
            }
        }
    }

    /// Gives whether this is the first change since a failure.
    fn take_reading(&mut self, reading: Reading, snapshot: &Snapshot) -> bool {
        let awaits_recovery = self.awaits_recovery(snapshot);
        let mark = self.mark.get_or_insert(Mark::new(reading));
        mark.observe(reading) && awaits_recovery
    }

    /// Whether the runner has failed, and the target has stood still since. One that others write to tells nothing.
    fn awaits_recovery(&self, snapshot: &Snapshot) -> bool {
        let changed_at = self.mark.and_then(|mark| mark.changed_at);
        unrecovered_failure(snapshot, &self.runner_id()).is_some_and(|failed_at| {
            changed_at <= Some(failed_at) && snapshot.as_of - failed_at < WATCH_FOR_RECOVERY
        })
    }

    /// Gives how much a read is worth, if the run lacked its effect and history may have more to say of it.
    fn check_run(&mut self, context: &Context<'_>, due: Due, mark: Mark) -> Option<Urgency> {
        if mark.first_read_at > due.earliest || !self.was_left_alone(context, due) {
            return None;
        }
        if mark.changed_at > Some(due.earliest) {
            self.trust.note_effect();
            return None;
        }
        let id = self.runner_id();
        let standing = Standing::of(context.snapshot, &id);
        if explains(&standing, due) {
            return None;
        }
        keep_latest(&mut self.unexplained, due, MAX_UNEXPLAINED, |due| due.slot);
        let critical_at = context
            .policy
            .of_listed(context.snapshot, &id)
            .limits
            .failures;
        let urgency = self.trust.urgency(context.snapshot.as_of)?;
        match standing.streak {
            0 => Some(urgency),
            streak if streak < critical_at as usize => Some(Urgency::PossibleFailure),
            _ => None,
        }
    }

    /// Whether the run was still meant to happen: nobody has suspended, replaced or resumed the runner meanwhile.
    fn was_left_alone(&self, context: &Context<'_>, due: Due) -> bool {
        let snapshot = context.snapshot;
        if self.kind == EffectKind::Refresh {
            let table = snapshot.get::<DynamicTable>(&self.runner);
            return table.is_some_and(|table| {
                !table.is_suspended() && table.suspended_at() < Some(due.slot)
            });
        }
        snapshot.get::<Task>(&self.runner).is_some_and(|task| {
            let root = task.root(snapshot, context.lineage);
            // A resume starts an interval anew, so the slot that was expected may be none.
            let last_read = read_to(snapshot, &self.runner_id()).min(Some(due.slot));
            due::is_scheduled(context, task) && root.deployed_at(snapshot) < last_read
        })
    }

    fn plan(&mut self, context: &Context<'_>, after: Time) {
        self.due = match self.kind {
            EffectKind::Refresh => (context.snapshot.get::<DynamicTable>(&self.runner))
                .filter(|table| !table.is_suspended())
                .and_then(|table| due::of_dynamic_table(context, table)),
            EffectKind::Write | EffectKind::Consumption => {
                (context.snapshot.get::<Task>(&self.runner))
                    .filter(|task| due::is_scheduled(context, task))
                    .and_then(|task| due::of_task(context, task, after))
            }
        };
    }
}

fn explains(standing: &Standing, due: Due) -> bool {
    standing.last_failure >= Some(due.slot - JITTER)
}
