//! The effects that an account's runs may have, as its lineage tells.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::due;
use super::effect::{Effect, EffectKind};
use super::table_counts::TableCounts;
use super::tally::Sign;
use crate::base::{ObjectName, Span, Time};
use crate::budget::Urgency;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::stream::model::Stream;
use crate::kinds::table::listing::Tables;
use crate::kinds::task::model::Task;
use crate::model::{Kind, Object, Snapshot};
use crate::signals::Context;

/// Each is trusted apart: a procedure may write its log table even when it fails, and its output only when it works.
const MAX_EFFECTS_PER_TASK: usize = 3;
/// It bounds memory. An account this large has more failures than a usual budget has early reads.
const MAX_EFFECTS: usize = 10_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Effects(Vec<Effect>);

/// For how many of the started tasks, or of the active dynamic tables, a missing effect is a sign.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Coverage {
    pub running: usize,
    /// Those that have a schedule, and an effect that SHOW can see.
    pub with_effect: usize,
    pub trusted: usize,
}

type Key<'a> = (EffectKind, &'a ObjectName, &'a ObjectName);

impl Effects {
    /// Follows the objects and their lineage, and keeps what is known of the effects that remain.
    pub fn update(&mut self, context: &Context<'_>) {
        let snapshot = context.snapshot;
        let mut known: HashMap<_, Effect> = (self.0.drain(..))
            .map(|it| ((it.kind, it.runner.clone(), it.target.clone()), it))
            .collect();
        let tasks = snapshot.objects::<Task>().iter();
        let of_tasks = tasks
            .filter(|task| !context.policy.of(*task).ignore)
            .flat_map(|task| effects_of(context, task));
        let of_tables = (snapshot.objects::<DynamicTable>().iter())
            .filter(|table| !context.policy.of(*table).ignore && !table.is_replica)
            .map(|table| (EffectKind::Refresh, table.name(), table.name()));
        for (kind, runner, target) in of_tasks.chain(of_tables).take(MAX_EFFECTS) {
            let (runner, target) = (runner.clone(), target.clone());
            let old = known.remove(&(kind, runner.clone(), target.clone()));
            self.0.push(old.unwrap_or(Effect {
                kind,
                runner,
                target,
                ..Effect::default()
            }));
        }
        // An outage must not undo what was learned.
        let unread = known.into_values();
        (self.0).extend(unread.filter(|effect| !snapshot.is_current(&effect.runner_id())));
        self.0.truncate(MAX_EFFECTS);
        self.0.shrink_to_fit();
    }

    /// The tables to read in a poll at `now`, the most pressing first.
    pub fn tables_to_read(&self, snapshot: &Snapshot, now: Time, every: Span) -> Vec<ObjectName> {
        let writes = self.0.iter().filter(|it| it.kind == EffectKind::Write);
        let mut needed: Vec<_> = writes
            .filter_map(|effect| {
                let read_at = effect.mark.map(|mark| mark.latest.at);
                Some((effect.need(snapshot, now, every)?, read_at, &effect.target))
            })
            .collect();
        needed.sort_unstable();
        needed.into_iter().map(|(.., name)| name.clone()).collect()
    }

    /// See [`Effect::observe`].
    pub fn observe(
        &mut self,
        context: &Context<'_>,
        tables: &TableCounts,
        every: Span,
    ) -> Vec<(Sign, Urgency)> {
        let effects = self.0.iter_mut();
        effects
            .filter_map(|effect| effect.observe(context, tables, every))
            .collect()
    }

    /// See [`Effect::review`].
    pub fn review(&mut self, context: &Context<'_>) {
        self.0.iter_mut().for_each(|effect| effect.review(context));
    }

    /// Of tasks, and of dynamic tables.
    pub fn coverage(&self, context: &Context<'_>) -> [Coverage; 2] {
        let snapshot = context.snapshot;
        let runners = |only_trusted: bool| -> HashSet<_> {
            (self.0.iter())
                .filter(|it| !only_trusted || it.trust.urgency(snapshot.as_of).is_some())
                .map(Effect::runner_id)
                .collect()
        };
        let (with_effect, trusted) = (runners(false), runners(true));
        let mut coverage = [Coverage::default(); 2];
        let [of_tasks, of_tables] = &mut coverage;
        let count = |coverage: &mut Coverage, id, is_scheduled: bool| {
            coverage.running += 1;
            coverage.with_effect += usize::from(is_scheduled && with_effect.contains(&id));
            coverage.trusted += usize::from(is_scheduled && trusted.contains(&id));
        };
        for task in snapshot.objects::<Task>().iter() {
            if task.is_started() && !context.policy.of(task).ignore {
                count(of_tasks, task.id(), due::is_scheduled(context, task));
            }
        }
        for table in snapshot.objects::<DynamicTable>().iter() {
            if !table.is_suspended() && !context.policy.of(table).ignore {
                count(of_tables, table.id(), true);
            }
        }
        coverage
    }

    /// How many times a day a table is to be read: before and after each run that writes to it.
    pub fn table_reads_per_day(&self, context: &Context<'_>) -> f64 {
        let writes = self.0.iter().filter(|it| it.kind == EffectKind::Write);
        writes
            .filter_map(|effect| context.snapshot.get::<Task>(&effect.runner))
            .filter(|task| due::is_scheduled(context, task))
            .filter_map(|task| task.period(context.snapshot, context.lineage))
            .map(|period| 2.0 * Span::DAY.as_seconds() / period.as_seconds())
            .sum()
    }
}

/// Streams go first, since every poll lists them anyway.
fn effects_of<'a>(context: &Context<'a>, task: &'a Task) -> Vec<Key<'a>> {
    let (snapshot, lineage, id) = (context.snapshot, context.lineage, task.id());
    if task.root(snapshot, lineage).schedule.is_none() {
        return Vec::new();
    }
    let tables = &snapshot.part::<Tables>().listed;
    let streams = (lineage.inputs(&id))
        .filter(|input| input.kind == Stream::KIND)
        .map(|stream| (EffectKind::Consumption, task.name(), &stream.name));
    let written = (lineage.consumers(&id))
        .filter(|output| output.kind == Kind::TABLE && tables.may_hold(&output.name))
        .map(|table| (EffectKind::Write, task.name(), &table.name));
    streams.chain(written).take(MAX_EFFECTS_PER_TASK).collect()
}
