//! How long each task and dynamic table ran over the last day.

use std::collections::BTreeMap;

use super::Source;
use super::refresh_history::RefreshRow;
use super::task_history::RunRow;
use super::walk::{Range, Walk};
use crate::model::{Kind, Object, ObjectId, ObjectName, RefreshAction, Snapshot, Span, WorkDone};
use crate::snowflake::Error;

pub async fn last_day(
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
    let day = Range(snapshot.as_of - Span::DAY, snapshot.as_of);
    let mut gaps = Vec::new();
    let names: Vec<_> = snapshot
        .tasks
        .iter()
        .map(|task| task.name().clone())
        .collect();
    if !names.is_empty() {
        let runs = |rows: Vec<RunRow>| {
            rows.iter()
                .for_each(|row| add(Kind::Task, &row.name, row.run.duration(), false))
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
        .dynamic_tables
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
                add(Kind::DynamicTable, name, refresh.duration, is_full);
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
