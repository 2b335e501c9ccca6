//! Tables that do not do what their own past makes all but certain.

use super::learning::{Dip, Due, UnusualVolume};
use super::listing::{Table, Tables};
use super::signals::{TABLE_LATE, TABLE_SHRANK, TABLE_VOLUME_HIGH, TABLE_VOLUME_LOW};
use crate::base::{Span, Time, grouped};
use crate::kinds::task::dependents::running_reader;
use crate::kinds::task::model::Task;
use crate::model::{Expect, Object, Settings};
use crate::signals::{Baseline, Context, Observation, Severity, Signal, holding, message};

/// Until each day of the week has been seen, a loss of rows may be the table's habit.
const ONE_OF_EACH_DAY: Span = Span::days(8);

pub fn judge(context: &Context<'_>) -> Vec<Observation> {
    let is_unusual = |table: &&Table| {
        let learner = &table.learner;
        learner.late().is_some() || learner.shrank().is_some() || learner.unusual_volume().is_some()
    };
    let unusual = context.snapshot.part::<Tables>().plain().filter(is_unusual);
    unusual
        .flat_map(|table| judge_table(context, table))
        .collect()
}

fn judge_table(context: &Context<'_>, table: &Table) -> Vec<Observation> {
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
    fn may_rest(&self) -> bool {
        self.settings.expect == Some(Expect::Suspended)
    }

    fn observed(&self, signal: Signal, is_certain: bool, since: Time) -> Observation {
        let header = &self.table.header;
        let severity = match is_certain {
            true => Severity::critical_if(self.settings.expects_loads()),
            false => Severity::Info,
        };
        Observation {
            since: since.min(header.seen_at),
            ..Observation::new(signal, severity, &header.name, header.seen_at)
                .whose(header.owner.as_ref(), &self.settings)
                .may_be_symptom(true)
        }
    }

    fn late(&self, context: &Context<'_>, due: Due) -> Option<Observation> {
        let (table, now) = (self.table, self.table.header.seen_at);
        // This opens no fault for a table that was retired long ago. It ends none that is open.
        let looks_retired = now - due.usually_by >= self.settings.limits.abandoned_after
            && !self.settings.expects_loads()
            && running_reader(context.snapshot, context.lineage, &table.id()).is_none();
        if looks_retired || self.may_rest() {
            return None;
        }
        let (last, expectation) = (table.learner.last_load()?, table.learner.expectation()?);
        let is_written_by_task = context
            .lineage
            .inputs(&table.id())
            .any(|writer| writer.kind == Task::KIND);
        Some(
            self.observed(TABLE_LATE, due.is_certain, due.usually_by)
                .message(message![
                    format!("It is {expectation}, and was last loaded at "),
                    last
                ])
                .late(last, due.usually_by)
                .needs_history(is_written_by_task && due.is_certain),
        )
    }

    fn shrank(&self, dip: Dip) -> Observation {
        let learner = &self.table.learner;
        let is_certain = learner.observed_for() >= ONE_OF_EACH_DAY;
        let mut shrank = self
            .observed(TABLE_SHRANK, is_certain, dip.since)
            .message(message![
                format!("It had {} rows until ", grouped(dip.rows_before)),
                dip.since,
                format!(", and has {} now", grouped(learner.rows()))
            ]);
        shrank.facts.event_at = Some(dip.since);
        shrank.facts.baseline = Some(Baseline::Rows(dip.rows_before));
        shrank
    }

    fn volume(&self, volume: UnusualVolume) -> Observation {
        let signal = if volume.is_low() {
            TABLE_VOLUME_LOW
        } else {
            TABLE_VOLUME_HIGH
        };
        let is_warning = volume.is_low() && !self.may_rest();
        self.observed(signal, is_warning, volume.since)
            .message(message![
                "Its loads from ",
                volume.counted_from,
                format!(
                    " on brought about {} rows, and those at like times of earlier weeks about {}",
                    about(volume.rows),
                    about(volume.usual_rows)
                )
            ])
    }
}

/// Two digits, as the counts of the past are no more exact.
fn about(rows: u64) -> String {
    let unit = 10_u64.pow(rows.checked_ilog10().unwrap_or(0).saturating_sub(1));
    grouped(rows.saturating_add(unit / 2) / unit * unit)
}
