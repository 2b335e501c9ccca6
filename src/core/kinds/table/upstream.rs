//! Says where the rows of a late or stale table stop: at its writer, at a table above it, or outside Snowflake.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::listing::Tables;
use super::model::reading_of;
use crate::base::{ObjectName, Span, Time};
use crate::kinds::channel::model::Channel;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::pipe::model::Pipe;
use crate::kinds::task::model::Task;
use crate::model::{Kind, Object, ObjectId};
use crate::signals::{Context, Fix, Literal, Observation, sql};

/// Bounds the walk of each observation, as one outage can make thousands.
const MAX_VISITED: usize = 100;
/// A table that was watched for less than this may just not have had its turn.
const SHORTEST_WATCH: Span = Span::HOUR;

/// Leaves alone the observations that have a fix of their own.
pub fn explain(context: &Context<'_>, observations: &mut [Observation]) {
    let has_stopped = |observation: &Observation| observation.signal.stops_data();
    if !observations.iter().any(has_stopped) {
        return;
    }
    let mut walk = UpstreamSearch {
        context,
        late: observations
            .iter()
            .filter(|it| has_stopped(it))
            .map(|it| it.id.name.clone())
            .collect(),
        newest_rows: HashMap::default(),
    };
    for check in context.checks.iter().filter(|check| check.filter.is_none()) {
        let newest = reading_of(context.snapshot, check).and_then(|reading| reading.newest_row());
        walk.newest_rows
            .extend(newest.map(|newest| (&check.table, newest)));
    }
    for observation in observations
        .iter_mut()
        .filter(|it| has_stopped(it) && it.fix == Fix::advice(it.signal.remedy))
    {
        walk.explain(observation);
    }
}

struct UpstreamSearch<'a> {
    context: &'a Context<'a>,
    late: HashSet<ObjectName>,
    newest_rows: HashMap<&'a ObjectName, Time>,
}

impl<'a> UpstreamSearch<'a> {
    fn explain(&self, observation: &mut Observation) {
        let Some(node) = self.context.lineage.node(&observation.id) else {
            return;
        };
        let own = self.context.lineage.id(node);
        let first = self.first_quiet_table(own);
        if first != own {
            observation.facts.quiet_source = Some(first.name.clone());
            let how = if self.late.contains(&first.name) {
                "is late too"
            } else {
                "has not changed either"
            };
            observation.message.add_sentence(format!(
                "Upstream, {} {how}, and is the first table that gets no rows.",
                first.name
            ));
        }
        let table = &first.name;
        let writer = match first.kind {
            DynamicTable::KIND => Some(first),
            _ => self
                .context
                .lineage
                .inputs(first)
                .find(|input| is_writer(input)),
        };
        let Some(writer) = writer else {
            if let Some(fresh) = self.fresh_source(first) {
                observation.fix = Fix::advice(format!(
                    "Its source {} still gets rows: look at the query of {table}.",
                    fresh.name
                ));
            } else if first != own {
                observation.fix = Fix::advice(format!("Look at the system that loads {table}."));
            }
            return;
        };
        let named = format!("{} {}", writer.kind.in_words(), writer.name);
        if writer != first {
            let what = if first == own { "It" } else { "That table" };
            observation
                .message
                .add_sentence(format!("{what} is written by the {named}."));
        }
        observation.fix = match (writer.kind, self.fresh_source(first)) {
            (Pipe::KIND, _) => Fix::advice(format!(
                "Check that files still reach the stage of the {named}, and that Snowflake is told of them:"
            ))
            .run(sql!("SELECT SYSTEM$PIPE_STATUS({})", Literal(&writer.name.to_string()))),
            (Channel::KIND, _) => Fix::advice(format!("Check that the client of the {named} still sends rows.")),
            (_, Some(fresh)) => Fix::advice(format!(
                "{} still gets rows, and the {named} passes none on: look at its schedule, condition, filters and joins.",
                fresh.name
            )),
            (_, None) => Fix::advice(format!("Check that the {named} runs, and that what it reads has new rows.")),
        };
    }

    /// The furthest table upstream that can be reached through tables that have stopped too.
    fn first_quiet_table(&self, own: &'a ObjectId) -> &'a ObjectId {
        let (mut first, mut visited) = (own, HashSet::from_iter([own]));
        while visited.len() < MAX_VISITED {
            let sources = self.sources(first);
            let late = sources
                .iter()
                .find(|source| self.late.contains(&source.name));
            // A lookup table never changes, so a quiet source counts only if all of them are.
            let all_are_quiet = sources
                .iter()
                .all(|source| self.is_fresher(source, first) == Some(false));
            let newest = sources.iter().max_by_key(|source| self.last_change(source));
            match late.or(newest.filter(|_| all_are_quiet)) {
                Some(source) if visited.insert(*source) => first = source,
                _ => break,
            }
        }
        first
    }

    fn fresh_source(&self, table: &'a ObjectId) -> Option<&'a ObjectId> {
        let mut sources = self.sources(table).into_iter();
        sources.find(|source| {
            !self.late.contains(&source.name) && self.is_fresher(source, table) == Some(true)
        })
    }

    /// The nearest tables upstream, past tasks, streams and views.
    fn sources(&self, table: &'a ObjectId) -> Vec<&'a ObjectId> {
        let (mut pending, mut visited, mut sources) = (
            VecDeque::from([table]),
            HashSet::from_iter([table]),
            Vec::new(),
        );
        while let Some(id) = pending.pop_front().filter(|_| visited.len() < MAX_VISITED) {
            for input in self
                .context
                .lineage
                .inputs(id)
                .filter(|input| visited.insert(*input))
            {
                let is_known = self.late.contains(&input.name)
                    || self.newest_rows.contains_key(&input.name)
                    || self.tables().listed.get(&input.name).is_some();
                match input.kind.is_read_by_sql() && is_known {
                    true => sources.push(input),
                    false => pending.push_back(input),
                }
            }
        }
        sources
    }

    /// Whether `source` has changed since `table` did. `None` if that is not known.
    fn is_fresher(&self, source: &ObjectId, table: &ObjectId) -> Option<bool> {
        match self.last_change(source) {
            Some(changed) => Some(Some(changed) > self.last_change(table)),
            None => {
                let listed = self.tables().listed.get(&source.name)?;
                (listed.header.seen_at - listed.learner.watched_from() >= SHORTEST_WATCH)
                    .then_some(false)
            }
        }
    }

    fn last_change(&self, table: &ObjectId) -> Option<Time> {
        let seen = || {
            self.tables()
                .listed
                .get(&table.name)?
                .learner
                .last_load_seen()
        };
        self.newest_rows.get(&table.name).copied().or_else(seen)
    }

    fn tables(&self) -> &'a Tables {
        self.context.snapshot.part()
    }
}

fn is_writer(id: &ObjectId) -> bool {
    const WRITERS: [Kind; 3] = [Task::KIND, Pipe::KIND, Channel::KIND];
    WRITERS.contains(&id.kind)
}
