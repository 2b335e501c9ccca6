//! SHOW TASKS.

use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;

use super::model::GraphPlace;
use super::model::{Task, TaskCode};
use crate::base::{ObjectName, Schedule, Time, ident, without_spare_room};
use crate::model::Listing;
use crate::query::is_suspended;
use crate::query::{Interner, Polled, Show, Source, Splits, show};

const SHOW: Show = Show {
    is_ordered: true,
    ..Show::paged("TASKS", &["state"])
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Relations {
    predecessors: Vec<String>,
    finalized_root_task: Option<String>,
    task_graph: Option<String>,
    finalized_graph: Option<String>,
}

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<Task>,
) -> Polled<Listing<Task>> {
    show::list(source, &SHOW, splits, previous, |answer| {
        let [
            warehouse,
            schedule,
            predecessors,
            relations,
            state,
            body,
            condition,
        ] = answer.columns([
            "warehouse",
            "schedule",
            "predecessors",
            "task_relations",
            "state",
            "definition",
            "condition",
        ]);
        let [committed_on, suspended_on, reason] = answer.columns([
            "last_committed_on",
            "last_suspended_on",
            "last_suspended_reason",
        ]);
        let (mut texts, mut schedules) = (
            Interner::default(),
            HashMap::<String, Arc<Schedule>>::default(),
        );
        move |row, header| {
            let (name, old) = (&header.name, previous.get(&header.name));
            let resolve = |text: &String| name.resolve(&ident::split(text)?);
            let needs_relations = !predecessors.exists()
                || row
                    .text(relations)
                    .is_some_and(|text| text.contains("Finalized") || text.contains("TaskGraph"));
            let relations: Relations = needs_relations
                .then(|| row.json(relations))
                .flatten()
                .unwrap_or_default();
            let listed = row
                .filled(predecessors)
                .filter(|text| *text != "[]")
                .and_then(|_| row.json::<Vec<String>>(predecessors));

            let schedule = row.filled(schedule).map(|text| {
                let unchanged = old
                    .and_then(|old| old.schedule.clone())
                    .filter(|old| old.text() == text);
                let parse = || Arc::new(Schedule::from(text.to_owned()));
                unchanged.unwrap_or_else(|| {
                    schedules
                        .entry(text.to_owned())
                        .or_insert_with(parse)
                        .clone()
                })
            });
            if schedule
                .as_ref()
                .is_some_and(|schedule| !schedule.is_understood())
            {
                source.note_unreadable(name, "schedule");
            }
            let graph = relations
                .task_graph
                .as_ref()
                .or(relations.finalized_graph.as_ref())
                .and_then(resolve);
            let graph = graph.map(|graph| GraphPlace {
                graph,
                is_finalizer: relations.task_graph.is_none(),
                has_graphs_state: false,
            });
            let predecessors = listed.unwrap_or(relations.predecessors);
            Some(Task {
                warehouse: texts.get(row.filled(warehouse)),
                suspended: source.word(name, "state", row.text(state), is_suspended),
                schedule,
                predecessors: without_spare_room(predecessors.iter().filter_map(resolve)),
                finalizes: relations.finalized_root_task.as_ref().and_then(resolve),
                graph: graph.map(Box::new),
                code: code(
                    name,
                    row.text(body).unwrap_or_default(),
                    row.filled(condition),
                    old,
                ),
                last_committed_on: row.timestamp(committed_on).map(Time::from),
                last_suspended_on: row.timestamp(suspended_on).map(Time::from),
                reason_code: texts.get(row.filled(reason)),
                header,
            })
        }
    })
    .await
}

/// SQL is parsed only when it has changed.
fn code(
    name: &ObjectName,
    body: &str,
    condition: Option<&str>,
    old: Option<&Task>,
) -> Arc<TaskCode> {
    match old.map(|old| &old.code) {
        Some(old) if old.body == body && old.condition.as_deref() == condition => old.clone(),
        _ => Arc::new(TaskCode::read(name, body, condition)),
    }
}
