//! When more data will arrive at an object, going by what is running, waiting or broken on the way to it.

mod arrival;
mod graph_run;
mod speed;
#[cfg(test)]
mod tests;

use foldhash::HashMap;

pub use self::arrival::{Arrival, Delay, Trouble};
use self::graph_run::{GraphRun, Progress};
pub use self::speed::Speed;
use super::listing::Tables;
use super::supply::changed_at;
use crate::base::{Span, Time, median};
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::dynamic_table::refreshes::{RefreshState, Refreshes};
use crate::kinds::pipe::model::Pipe;
use crate::kinds::task::model::Task;
use crate::kinds::task::runs::Runs;
use crate::model::{Kind, Log, Object, ObjectId};
use crate::signals::Context;

/// Anything further upstream counts as unknown. It also ends the search in a circle.
const MAX_DEPTH: usize = 100;
/// Snowflake starts a triggered task at most this often.
const TRIGGER_INTERVAL: Span = Span::seconds(30);

pub struct Forecast<'a> {
    context: &'a Context<'a>,
    speed: Speed,
    arrivals: HashMap<ObjectId, Option<Arrival>>,
    changes: HashMap<ObjectId, Option<Time>>,
}

impl<'a> Forecast<'a> {
    pub fn new(context: &'a Context<'a>, speed: Speed) -> Self {
        Self {
            context,
            speed,
            arrivals: HashMap::default(),
            changes: HashMap::default(),
        }
    }

    /// `None` if nothing tells.
    pub fn next(&mut self, id: &ObjectId) -> Option<Arrival> {
        let lineage = self.context.lineage;
        self.arrival(lineage.node(id).map_or(id, |node| lineage.id(node)), 0)
    }

    /// The same for a table, by those of its writers that pass the test if any does.
    pub fn next_by(
        &mut self,
        table: &ObjectId,
        counts: impl Fn(&ObjectId) -> bool,
    ) -> Option<Arrival> {
        let writers = Vec::from_iter(self.context.lineage.inputs(table));
        if writers.iter().all(|it| counts(it)) || !writers.iter().any(|it| counts(it)) {
            return self.next(table);
        }
        first_of(
            writers
                .into_iter()
                .filter(|it| counts(it))
                .filter_map(|it| self.arrival(it, 1)),
        )
    }

    fn arrival(&mut self, id: &ObjectId, depth: usize) -> Option<Arrival> {
        if let Some(known) = self.arrivals.get(id) {
            return known.clone();
        } else if depth > MAX_DEPTH {
            return None;
        }
        self.arrivals.insert(id.clone(), None);
        let snapshot = self.context.snapshot;
        let arrival = match id.kind {
            Task::KIND => self.of_task(snapshot.get(&id.name)?, depth),
            DynamicTable::KIND => self.of_dynamic_table(snapshot.get(&id.name)?, depth),
            Pipe::KIND => {
                let is_stopped = snapshot.get::<Pipe>(&id.name)?.is_stopped();
                is_stopped.then(|| Arrival::never(id, Trouble::Stopped, snapshot.as_of))
            }
            Kind::TABLE => self.of_table(id, depth),
            _ => self.of_inputs(id, depth),
        };
        self.arrivals.insert(id.clone(), arrival.clone());
        arrival
    }

    /// The first to come. An input of which nothing is known, such as a lookup table, does not count.
    fn of_inputs(&mut self, id: &ObjectId, depth: usize) -> Option<Arrival> {
        let inputs = self.context.lineage.inputs(id);
        first_of(inputs.filter_map(|input| self.arrival(input, depth + 1)))
    }

    fn of_table(&mut self, id: &ObjectId, depth: usize) -> Option<Arrival> {
        let (snapshot, lineage) = (self.context.snapshot, self.context.lineage);
        let Some(table) = snapshot.part::<Tables>().get_plain(&id.name) else {
            return self.of_inputs(id, depth);
        };
        // A dbt model has tables for inputs, and is built on a schedule that only its pattern tells.
        let has_writer = lineage.inputs(id).any(|it| !it.kind.is_read_by_sql());
        let by_writer = has_writer.then(|| self.of_inputs(id, depth)).flatten();
        by_writer.or_else(|| {
            let due = table
                .learner
                .next_due(&self.context.policy.of(table).holidays)?;
            match table.learner.late() {
                Some(_) => Some(Arrival::never(id, Trouble::Late, due.usually_by)),
                None => (due.usually_by > snapshot.as_of).then(|| Arrival::at(due.usually_by)),
            }
        })
    }

    fn of_task(&mut self, task: &Task, depth: usize) -> Option<Arrival> {
        let run = GraphRun::latest(self.context, task, self.speed)?;
        if let Progress::Pending(arrival) = run.progress(task) {
            return Some(arrival);
        }
        let (root, path) = (run.root, run.usual_path(task));
        let start_after = |time: Time| match &root.schedule {
            Some(schedule) => schedule.next(run.slot, time),
            None => root
                .code
                .condition
                .as_ref()
                .map(|_| time + TRIGGER_INTERVAL),
        };
        let has_work = self.newest_input(&root.id(), depth) > Some(run.slot);
        let input = self.of_inputs(&root.id(), depth).filter(|_| !has_work);
        let now = self.context.snapshot.as_of;
        let input = input.or((has_work || root.schedule.is_some()).then(|| Arrival::at(now)))?;
        input.then(|time| Some(start_after(time)? + path))
    }

    fn of_dynamic_table(&mut self, table: &DynamicTable, depth: usize) -> Option<Arrival> {
        let (id, now) = (table.id(), table.header.seen_at);
        let log = self.context.snapshot.part::<Log<Refreshes>>();
        let refreshes = log.get(table.name());
        let recent = refreshes.map_or(&[][..], |it| &it.recent);
        let data_time = table.data_time?;
        let has_failed = recent
            .last()
            .is_some_and(|last| last.state == RefreshState::Failed && last.data_time > data_time);
        let input = self.of_inputs(&id, depth);
        if table.is_suspended() || has_failed {
            let trouble = if has_failed {
                Trouble::Failed
            } else {
                Trouble::Stopped
            };
            return Some(Arrival::never(
                &id,
                trouble,
                input.and_then(|it| it.at).unwrap_or(now),
            ));
        }
        let gaps = recent
            .windows(2)
            .map(|two| two[1].data_time - two[0].data_time);
        let target = table.target(self.context.lineage)?;
        let gap = median(gaps)
            .unwrap_or(target)
            .clamp(Span::SECOND, target.max(Span::SECOND));
        let takes = self
            .speed
            .duration(recent.iter().filter_map(|it| it.duration));
        let is_fed_often = input.is_none() && recent.last().is_some_and(|it| it.brought_rows());
        let has_work = is_fed_often || self.newest_input(&id, depth) > Some(data_time);
        let input = has_work.then(|| Arrival::at(now)).or(input)?;
        input.then(|time| {
            let refreshes_to_come = (time - data_time).0.div_euclid(gap.0) + 1;
            Some(data_time + gap * refreshes_to_come + takes.unwrap_or_default())
        })
    }

    /// When the newest of the rows that an object reads arrived.
    fn newest_input(&mut self, id: &ObjectId, depth: usize) -> Option<Time> {
        let inputs = self.context.lineage.inputs(id);
        inputs
            .filter_map(|input| self.last_change(input, depth + 1))
            .max()
    }

    fn last_change(&mut self, id: &ObjectId, depth: usize) -> Option<Time> {
        if let Some(known) = self.changes.get(id) {
            return *known;
        } else if depth > MAX_DEPTH {
            return None;
        }
        self.changes.insert(id.clone(), None);
        let snapshot = self.context.snapshot;
        let change = match id.kind {
            Task::KIND => snapshot.part::<Log<Runs>>().get(&id.name)?.last_success,
            DynamicTable::KIND => snapshot
                .part::<Log<Refreshes>>()
                .get(&id.name)?
                .last_with_rows(),
            _ => changed_at(self.context, &id.name).or_else(|| self.newest_input(id, depth)),
        };
        self.changes.insert(id.clone(), change);
        change
    }
}

fn first_of(arrivals: impl Iterator<Item = Arrival>) -> Option<Arrival> {
    arrivals.min_by_key(|arrival| (arrival.at.is_none(), arrival.at))
}
