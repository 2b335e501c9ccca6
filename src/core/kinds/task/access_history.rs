//! ACCOUNT_USAGE.ACCESS_HISTORY: what the real runs of a task read and wrote, where its SQL does not tell.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::history::RunRow;
use super::model::{Accesses, Task};
use crate::base::ident::{literal, quote};
use crate::base::{ObjectName, Scope, Span, Time};
use crate::model::{Collector, Object, Snapshot};
use crate::query::{Error, HistoryRow, Polled, Row, Source, timestamp_literal};
use crate::watch::{HistoryReader, Poll};

/// How late a statement can appear in the view.
const LATENCY: Span = Span::hours(3);
/// The view is slow over long ranges. Each task is asked about daily, so no run falls between two of these.
const WINDOW: Span = Span::days(2);
const TASKS_PER_READ: usize = 50;
const RUNS_A_TASK: usize = 10;

pub const READER: HistoryReader = HistoryReader {
    collector: Collector::on_warehouse("access_history"),
    read: |poll, reads| {
        let asked_at = poll.snapshot.part::<Accesses>().asked_at;
        let has_rested = asked_at.is_none_or(|at| poll.snapshot.as_of - at >= Span::HOUR);
        if !(poll.account.access_history && reads.runs && has_rested) {
            return None;
        }
        Some(Box::pin(async move {
            let polled = read(poll, &reads.warehouse).await;
            Ok(polled.map(|accesses| Snapshot::default().with_part(accesses)))
        }))
    },
};

/// For a command, which does not spread its reads over hours.
pub async fn read_all(poll: &Poll<'_>, warehouse: &str) -> Polled<Accesses> {
    let mut snapshot = poll.snapshot.clone();
    loop {
        let polled = read(
            &Poll {
                snapshot: &snapshot,
                ..*poll
            },
            warehouse,
        )
        .await;
        if polled.error.is_some()
            || polled.value.by_task.len() == snapshot.part::<Accesses>().by_task.len()
        {
            return polled;
        }
        snapshot.set_part(polled.value);
    }
}

/// A failure counts as having asked, so that it costs one try an hour.
async fn read(poll: &Poll<'_>, warehouse: &str) -> Polled<Accesses> {
    let (snapshot, now) = (poll.snapshot, poll.snapshot.as_of);
    let (mut accesses, tasks) = (
        snapshot.part::<Accesses>().clone(),
        snapshot.objects::<Task>(),
    );
    accesses.asked_at = Some(now);
    accesses.by_task.retain(|name, _| {
        tasks
            .get(name)
            .map_or(tasks.may_hold(name), |task| task.is_opaque(snapshot))
    });
    let asked_at = |task: &Task| {
        accesses
            .by_task
            .get(task.name())
            .map(|access| access.asked_at)
    };
    let is_due = |task: &&Task| {
        asked_at(task).is_none_or(|at| now - at >= Span::DAY)
            && task.is_opaque(snapshot)
            && !poll.account.policy.of(*task).ignore
    };
    let mut due: Vec<_> = tasks.iter().filter(is_due).collect();
    due.sort_by_key(|task| asked_at(task));
    due.truncate(TASKS_PER_READ);
    let mut found = match observe(poll.source, warehouse, &due, now).await {
        Ok(found) => found,
        Err(error) => return Polled::with(accesses, &[error.to_string()]),
    };
    for task in due {
        let access = accesses.by_task.entry(task.name().clone()).or_default();
        access.asked_at = now;
        // What was learned stays while the task does not run.
        if let Some(TablesUsed { reads, writes }) = found.remove(task.name()) {
            (access.reads, access.writes) = (
                reads.difference(&writes).cloned().collect(),
                writes.into_iter().collect(),
            );
        }
    }
    Polled::whole(accesses)
}

#[derive(Default)]
struct TablesUsed {
    reads: BTreeSet<ObjectName>,
    writes: BTreeSet<ObjectName>,
}

async fn observe(
    source: &Source,
    warehouse: &str,
    tasks: &[&Task],
    now: Time,
) -> Result<BTreeMap<ObjectName, TablesUsed>, Error> {
    let mut found = BTreeMap::<_, TablesUsed>::new();
    let runs = good_runs(source, warehouse, tasks, now).await?;
    if runs.is_empty() {
        return Ok(found);
    }
    let ids = runs
        .keys()
        .map(|id| literal(id))
        .collect::<Vec<_>>()
        .join(", ");
    let sql = format!(
        "SELECT QUERY_ID, ROOT_QUERY_ID, DIRECT_OBJECTS_ACCESSED, OBJECTS_MODIFIED FROM SNOWFLAKE.ACCOUNT_USAGE.ACCESS_HISTORY \
         WHERE QUERY_START_TIME >= {} AND (ROOT_QUERY_ID IN ({ids}) OR QUERY_ID IN ({ids}))",
        timestamp_literal(now - WINDOW)
    );
    let answer = source
        .on(warehouse, READER.collector.as_str(), &sql)
        .await?;
    let [own, root, accessed, modified] = answer.columns([
        "QUERY_ID",
        "ROOT_QUERY_ID",
        "DIRECT_OBJECTS_ACCESSED",
        "OBJECTS_MODIFIED",
    ]);
    let read = |row: &Row<'_>| {
        if let Some(task) = row
            .filled(root)
            .or(row.filled(own))
            .and_then(|id| runs.get(id))
        {
            let of_task = found.entry(task.clone()).or_default();
            of_task.reads.extend(tables(row.json(accessed)));
            of_task.writes.extend(tables(row.json(modified)));
        }
    };
    answer.for_each(read).await?;
    Ok(found)
}

/// The task of each query id. Only statements that succeed are logged, and only after some time.
async fn good_runs(
    source: &Source,
    warehouse: &str,
    tasks: &[&Task],
    now: Time,
) -> Result<BTreeMap<String, ObjectName>, Error> {
    let mut runs = BTreeMap::new();
    if tasks.is_empty() {
        return Ok(runs);
    }
    let select = |task: &&Task| {
        let [database, schema, name, _] = task.name().parts();
        format!(
            "SELECT DATABASE_NAME, SCHEMA_NAME, NAME, QUERY_ID FROM TABLE({}.INFORMATION_SCHEMA.TASK_HISTORY(\
             SCHEDULED_TIME_RANGE_START => {}, SCHEDULED_TIME_RANGE_END => {}, RESULT_LIMIT => 1000{}, TASK_NAME => {})) \
             WHERE STATE = 'SUCCEEDED'",
            quote(&source.history_database),
            timestamp_literal(now - WINDOW),
            timestamp_literal(now - LATENCY),
            RunRow::narrow(&Scope::Schema(database.to_owned(), schema.to_owned())),
            literal(name),
        )
    };
    let sql = tasks
        .iter()
        .map(select)
        .collect::<Vec<_>>()
        .join(" UNION ALL ");
    let answer = source
        .on(warehouse, READER.collector.as_str(), &sql)
        .await?;
    let (columns, mut counts) = (
        answer.columns(["DATABASE_NAME", "SCHEMA_NAME", "NAME", "QUERY_ID"]),
        BTreeMap::<_, usize>::new(),
    );
    let read = |row: &Row<'_>| {
        if let [Some(database), Some(schema), Some(name), Some(id)] =
            columns.map(|column| row.filled(column))
        {
            let task = ObjectName::new(database, schema, name);
            let count = counts.entry(task.clone()).or_default();
            *count += 1;
            if *count <= RUNS_A_TASK {
                runs.insert(id.to_owned(), task);
            }
        }
    };
    answer.for_each(read).await?;
    Ok(runs)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Accessed {
    object_domain: String,
    object_name: String,
}

/// Leaves out procedures, functions and stages, and a name that Snowflake has cut.
fn tables(objects: Option<Vec<Accessed>>) -> impl Iterator<Item = ObjectName> {
    let holds_rows = |object: &Accessed| {
        let domain = object.object_domain.to_lowercase();
        ["table", "view", "stream"]
            .iter()
            .any(|kind| domain.ends_with(kind))
    };
    objects
        .into_iter()
        .flatten()
        .filter(holds_rows)
        .filter_map(|object| ObjectName::parse(&object.object_name))
}
