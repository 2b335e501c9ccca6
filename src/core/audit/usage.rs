//! How long each task and dynamic table ran over the last day.

use std::collections::BTreeMap;

use crate::base::{ObjectName, Span};
use crate::kinds::dynamic_table::graph_history;
use crate::kinds::dynamic_table::history::RefreshRow;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::dynamic_table::refreshes::RefreshAction;
use crate::kinds::task::history::RunRow;
use crate::kinds::task::model::Task;
use crate::model::{Object, ObjectId, Snapshot, part};
use crate::query::{Error, Polled, Source, TimeRange, Walk, unless_refused};
use crate::watch::{Collection, Poll};

/// The runs of a task, or the refreshes of a dynamic table, added up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WorkDone {
    pub runs: u64,
    pub time: Span,
    /// The part of `time` that went to full refreshes and reinitializations.
    pub full_time: Span,
}

/// What was read for the audit, or why it could not be.
#[derive(Clone, Default)]
struct Usage(Option<Result<BTreeMap<ObjectId, WorkDone>, String>>);

part!(Usage);

pub fn has_spenders(snapshot: &Snapshot) -> bool {
    !snapshot.objects::<Task>().is_empty() || !snapshot.objects::<DynamicTable>().is_empty()
}

/// All that the audit reads on a warehouse: the graph of dynamic tables where the role may, and the last day's work.
pub fn collection<'a>(poll: &'a Poll<'a>, warehouse: &'a str) -> Collection<'a> {
    let update = async move {
        let work = read_last_day(poll.source, warehouse, poll.snapshot).await;
        let mut polled = Polled::whole(
            Snapshot::default().with_part(Usage(Some(work.map_err(|error| error.to_string())))),
        );
        if !poll.snapshot.objects::<DynamicTable>().is_empty() {
            match unless_refused(graph_history::read(poll.source, warehouse).await) {
                Ok(graph) => polled.value.set_part(graph.unwrap_or_default()),
                Err(error) => polled.error = Some(error.to_string()),
            }
        }
        Ok(polled)
    };
    Collection {
        collector: graph_history::READER.collector,
        update: Box::pin(update),
    }
}

/// What [`collection`] has read, or why there is nothing.
pub fn last_day(snapshot: &Snapshot) -> Result<BTreeMap<ObjectId, WorkDone>, String> {
    match &snapshot.part::<Usage>().0 {
        Some(work) => work.clone(),
        None if snapshot.as_of.known().is_none() => Err("Snowflake did not answer".to_owned()),
        None if has_spenders(snapshot) => {
            Err("it needs a warehouse, and none may be used".to_owned())
        }
        None => Ok(BTreeMap::new()),
    }
}

async fn read_last_day(
    source: &Source,
    warehouse: &str,
    snapshot: &Snapshot,
) -> Result<BTreeMap<ObjectId, WorkDone>, Error> {
    let mut work = BTreeMap::<_, WorkDone>::new();
    let mut add = |kind, name: &ObjectName, time: Option<Span>, is_full: bool| {
        if let Some(time) = time {
            let done = work.entry(ObjectId::new(kind, name)).or_default();
            (done.runs, done.time) = (done.runs + 1, done.time + time);
            done.full_time = done.full_time + if is_full { time } else { Span::ZERO };
        }
    };
    let day = TimeRange(snapshot.as_of - Span::DAY, snapshot.as_of);
    let mut gaps = Vec::new();
    let names: Vec<_> = snapshot
        .objects::<Task>()
        .iter()
        .map(|task| task.name().clone())
        .collect();
    if !names.is_empty() {
        let runs = |rows: Vec<RunRow>| {
            rows.iter()
                .for_each(|row| add(Task::KIND, &row.name, row.run.duration(), false))
        };
        gaps.extend(
            Walk {
                source,
                warehouse,
                names: &names,
                arguments: "",
            }
            .run(day, usize::MAX, runs)
            .await?
            .gaps,
        );
    }
    let names: Vec<_> = snapshot
        .objects::<DynamicTable>()
        .iter()
        .map(|table| table.name().clone())
        .collect();
    if !names.is_empty() {
        // A refresh that finds no new data uses no warehouse.
        let refreshes = |rows: Vec<RefreshRow>| {
            for RefreshRow { name, refresh, .. } in rows
                .iter()
                .filter(|row| row.refresh.action != RefreshAction::NoData)
            {
                let is_full = matches!(
                    refresh.action,
                    RefreshAction::Full | RefreshAction::Reinitialize
                );
                add(DynamicTable::KIND, name, refresh.duration, is_full);
            }
        };
        gaps.extend(
            Walk {
                source,
                warehouse,
                names: &names,
                arguments: "",
            }
            .run(day, usize::MAX, refreshes)
            .await?
            .gaps,
        );
    }
    gaps.pop()
        .map_or(Ok(work), |(_, gap)| Err(Error::Malformed(gap)))
}
