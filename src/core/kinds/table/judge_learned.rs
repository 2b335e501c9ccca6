//! Tables that do not do what their own past makes all but certain.

use super::learning::{Dip, Due, UnusualVolume};
use super::listing::{Table, Tables};
use super::signals::{TABLE_LATE, TABLE_SHRANK, TABLE_VOLUME_HIGH, TABLE_VOLUME_LOW};
use crate::base::{Span, Time, grouped};
use crate::findings::{Context, Finding, Severity, Signal, holding};
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::task::model::Task;
use crate::model::{Expect, Object, ObjectId, Settings};

/// Until each day of the week has been seen, a loss of rows may be the table's habit.
const ONE_OF_EACH_DAY: Span = Span::days(8);
/// How many views and streams may lie between a table and what reads it.
const MOST_STEPS_TO_A_READER: usize = 3;

pub fn judge(context: &Context<'_>) -> Vec<Finding> {
    let is_unusual = |table: &&Table| {
        let learner = &table.learner;
        learner.late().is_some() || learner.shrank().is_some() || learner.unusual_volume().is_some()
    };
    let unusual = context.snapshot.part::<Tables>().plain().filter(is_unusual);
    unusual
        .flat_map(|table| judge_table(context, table))
        .collect()
}

fn judge_table(context: &Context<'_>, table: &Table) -> Vec<Finding> {
    let (learner, settings) = (&table.learner, context.policy.of(table));
    if settings.ignore {
        return Vec::new();
    }
    let judged = Judged { table, settings };
    let (late, dip) = (learner.late(), learner.shrank());
    // The last load's size is no news beside a stop or a loss.
    let volume = learner
        .unusual_volume()
        .filter(|_| late.is_none() && dip.is_none());
    holding([
        late.and_then(|due| judged.late(context, due)),
        dip.map(|dip| judged.shrank(dip)),
        volume.map(|volume| judged.volume(volume)),
    ])
}

struct Judged<'a> {
    table: &'a Table,
    settings: Settings,
}

impl Judged<'_> {
    /// An entry that names no kind is about pipelines, and not about every table that its glob matches.
    fn must_be_loaded(&self) -> bool {
        self.settings.expect == Some(Expect::Running) && self.settings.is_expected_by_kind
    }

    fn may_rest(&self) -> bool {
        self.settings.expect == Some(Expect::Suspended)
    }

    fn finding(&self, signal: Signal, is_certain: bool, since: Time) -> Finding {
        let header = &self.table.header;
        let severity = match is_certain {
            true => Severity::critical_if(self.must_be_loaded()),
            false => Severity::Info,
        };
        Finding {
            owner: header.owner.clone(),
            labels: self.settings.labels.clone(),
            since: since.min(header.seen_at),
            may_be_symptom: true,
            ..Finding::new(signal, severity, &header.name, header.seen_at)
        }
    }

    fn late(&self, context: &Context<'_>, due: Due) -> Option<Finding> {
        let (table, now) = (self.table, self.table.header.seen_at);
        let is_retired = now - due.usually_by >= self.settings.limits.abandoned_after
            && !self.must_be_loaded()
            && !has_live_reader(context, &table.id(), MOST_STEPS_TO_A_READER);
        if is_retired || self.may_rest() {
            return None;
        }
        let last = table.learner.last_load()?;
        let message = format!(
            "It is {}; last on {}, {} ago",
            table.learner.expectation()?,
            day_and_time(last),
            now - last
        );
        let is_written_by_task = context
            .lineage
            .inputs(&table.id())
            .any(|writer| writer.kind == Task::KIND);
        Some(Finding {
            needs_history: is_written_by_task && due.is_certain,
            ..self
                .finding(TABLE_LATE, due.is_certain, due.usually_by)
                .with_message(message)
                .late(last, due.usually_by)
        })
    }

    fn shrank(&self, dip: Dip) -> Finding {
        let learner = &self.table.learner;
        let is_certain = learner.observed_for() >= ONE_OF_EACH_DAY;
        self.finding(TABLE_SHRANK, is_certain, dip.since)
            .with_message(format!(
                "It had {} rows until {}, and has {} now",
                grouped(dip.rows_before),
                day_and_time(dip.since),
                grouped(learner.rows())
            ))
    }

    fn volume(&self, volume: UnusualVolume) -> Finding {
        let signal = if volume.is_low() {
            TABLE_VOLUME_LOW
        } else {
            TABLE_VOLUME_HIGH
        };
        let is_warning = volume.is_low() && !self.may_rest();
        self.finding(signal, is_warning, volume.since).with_message(format!(
            "Its loads from {} on brought about {} rows, and those at like times of earlier weeks about {}",
            day_and_time(volume.counted_from),
            about(volume.rows),
            about(volume.usual_rows)
        ))
    }
}

fn has_live_reader(context: &Context<'_>, id: &ObjectId, steps: usize) -> bool {
    let snapshot = context.snapshot;
    context
        .lineage
        .consumers(id)
        .any(|reader| match reader.kind {
            Task::KIND => snapshot
                .get::<Task>(&reader.name)
                .is_some_and(Task::is_started),
            DynamicTable::KIND => snapshot
                .get::<DynamicTable>(&reader.name)
                .is_some_and(|table| !table.is_suspended()),
            _ => steps > 0 && has_live_reader(context, reader, steps - 1),
        })
}

/// `Friday 2 October at 06:10 UTC`
fn day_and_time(time: Time) -> String {
    time.timestamp()
        .strftime("%A %-d %B at %H:%M UTC")
        .to_string()
}

/// Two digits, as the counts of the past are no more exact.
fn about(rows: u64) -> String {
    let unit = 10_u64.pow(rows.checked_ilog10().unwrap_or(0).saturating_sub(1));
    grouped(rows.saturating_add(unit / 2) / unit * unit)
}
