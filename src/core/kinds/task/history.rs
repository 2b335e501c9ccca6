//! TASK_HISTORY.

use std::sync::Arc;

use super::model::Task;
use super::runs::{Run, RunState, Runs, member_runs};
use crate::base::ident::{literal, quote};
use crate::base::{ObjectName, Scope, Span, Time};
use crate::model::{Collector, Failure, Lineage, Log, Object, Snapshot};
use crate::query::{
    Answer, Error, Fold, HistoryRow, Past, PastRow, Polled, REACH, Replayable, Row, Source,
    TimeRange, Walk, clipped, fold_uncounted, read_history, row_identity, summary_mut,
};
use crate::watch::HistoryReader;

pub struct RunRow {
    pub name: ObjectName,
    pub run: Run,
    identity: u64,
    failure: Option<Box<Failure>>,
    running_query: Option<String>,
}

pub const READER: HistoryReader = HistoryReader {
    collector: Collector::on_warehouse("task_history"),
    read: |poll, reads| {
        if !reads.runs {
            return None;
        }
        Some(Box::pin(async move {
            let mut past = Past::default();
            let for_replay = reads.replay.then_some(&mut past);
            let polled = read(
                poll.source,
                &reads.warehouse,
                poll.snapshot,
                poll.lineage,
                for_replay,
            )
            .await?;
            Ok(polled.map(|read| Snapshot::default().with_part(read).with_part(past)))
        }))
    },
};

pub async fn read(
    source: &Source,
    warehouse: &str,
    snapshot: &Snapshot,
    lineage: &Lineage,
    for_replay: Option<&mut Past<Run>>,
) -> Result<Polled<Log<Runs>>, Error> {
    let names: Vec<ObjectName> = snapshot
        .objects::<Task>()
        .iter()
        .map(|task| task.name().clone())
        .collect();
    let walk = Walk {
        source,
        warehouse,
        names: &names,
        arguments: "",
    };
    let mut log = Log::clone(snapshot.part::<Log<Runs>>());
    for runs in log
        .summaries
        .values_mut()
        .filter(|runs| !runs.unfinished.is_empty())
        .map(Arc::make_mut)
    {
        (runs.unfinished, runs.running_query) = (Vec::new(), None);
    }
    let Polled {
        value: mut log,
        error,
    } = read_history::<RunRow>(&walk, log, snapshot.as_of, for_replay).await?;
    let Some(cursor) = &log.cursor else {
        return Ok(Polled { value: log, error });
    };
    let (after, until) = (cursor.previous.unwrap_or(cursor.whole_from), cursor.read_to);
    if cursor.previous.is_none() {
        confirm_old_failures(&walk, &mut log, snapshot.as_of - REACH, after).await?;
    }
    for task in snapshot.objects::<Task>().iter() {
        if snapshot.part::<Log<Runs>>().get(task.name()).is_none() {
            summary_mut(&mut log, task.name()).known_from = after;
        }
        let Some((schedule, runs)) = task.schedule.as_ref().zip(log.get(task.name())) else {
            continue;
        };
        let missed = runs.missed_slots(
            &member_runs(lineage, task.name(), &log),
            schedule,
            after,
            until,
        );
        if missed > 0 {
            summary_mut(&mut log, task.name()).missed += missed as u64;
        }
    }
    // A task can run before SHOW lists it, so an unlisted one is only forgotten once it is silent.
    log.summaries.retain(|name, runs| {
        snapshot.may_hold::<Task>(name) || runs.last_scheduled >= Some(until - Span::HOUR)
    });
    Ok(Polled { value: log, error })
}

/// Where only failures were read, a success that came after them must be looked for, one task at a time.
async fn confirm_old_failures(
    walk: &Walk<'_>,
    log: &mut Log<Runs>,
    oldest: Time,
    whole_from: Time,
) -> Result<(), Error> {
    for name in walk.names {
        let Some(first) = log
            .get(name)
            .and_then(|runs| runs.streak.unconfirmed_since(whole_from))
        else {
            continue;
        };
        let arguments = RunRow::only(name);
        let successes = |rows: Vec<RunRow>| {
            let rows = rows
                .into_iter()
                .filter(|row| row.name == *name && row.run.state == RunState::Succeeded);
            rows.for_each(|row| fold_uncounted(log, row));
        };
        let one_task = Walk {
            arguments: &arguments,
            names: &[],
            ..*walk
        };
        match one_task
            .run(
                TimeRange(first.max(oldest), whole_from - Span(1)),
                usize::MAX,
                successes,
            )
            .await
        {
            Err(error) if !error.is_missing_object() => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

impl HistoryRow for RunRow {
    const FUNCTION: &str = "TASK_HISTORY";
    const RANGE: [&str; 2] = ["SCHEDULED_TIME_RANGE_START", "SCHEDULED_TIME_RANGE_END"];
    const COLUMNS: &str = "NAME, DATABASE_NAME, SCHEMA_NAME, STATE, SCHEDULED_TIME, QUERY_START_TIME, COMPLETED_TIME, \
                           GRAPH_RUN_GROUP_ID, ATTEMPT_NUMBER, QUERY_ID, ERROR_CODE, ERROR_MESSAGE";
    const CUT_KEEPS_LATEST: bool = true;

    fn narrow(scope: &Scope) -> String {
        let exactly = |name: &str| literal(&quote(name));
        match scope {
            Scope::Account => String::new(),
            Scope::Database(database) => format!(", DATABASE_NAME => {}", exactly(database)),
            Scope::Schema(database, schema) => {
                format!(
                    ", DATABASE_NAME => {}, SCHEMA_NAME => {}",
                    exactly(database),
                    exactly(schema)
                )
            }
        }
    }

    fn reader<'a>(
        source: &'a Source,
        answer: &Answer,
    ) -> impl FnMut(&Row<'_>) -> Option<Self> + Send + use<'a> {
        let [database, schema, name, state, scheduled, started, ended] = answer.columns([
            "DATABASE_NAME",
            "SCHEMA_NAME",
            "NAME",
            "STATE",
            "SCHEDULED_TIME",
            "QUERY_START_TIME",
            "COMPLETED_TIME",
        ]);
        let [group, attempt, query_id, code, error] = answer.columns([
            "GRAPH_RUN_GROUP_ID",
            "ATTEMPT_NUMBER",
            "QUERY_ID",
            "ERROR_CODE",
            "ERROR_MESSAGE",
        ]);
        move |row| {
            // Without USAGE the database and schema are null. Such a row still tells where an answer was cut.
            let name = ObjectName::new(
                row.text(database).unwrap_or_default(),
                row.text(schema).unwrap_or_default(),
                row.text(name)?,
            );
            let [scheduled, started, ended] =
                [scheduled, started, ended].map(|column| row.timestamp(column).map(Time::from));
            let attempt = row.integer(attempt).unwrap_or(1);
            source.check_row(&name, row);
            let state = source
                .word(&name, "STATE", row.text(state), |text| text.parse().ok())
                .unwrap_or(RunState::Unknown);
            let mut run = Run::new(scheduled?, state, started, ended);
            run.is_retry = attempt > 1;
            let query_id = || row.filled(query_id).map(clipped);
            let failure = || Failure {
                at: run.rank(),
                code: row.filled(code).map(clipped),
                error: clipped(row.text(error).unwrap_or_default()),
                query_id: query_id(),
            };
            Some(Self {
                identity: match row.filled(group) {
                    Some(group) => row_identity(&name, group, attempt),
                    None => row_identity(&name, &run.scheduled.0.to_string(), attempt),
                },
                failure: state.is_failed_or_cancelled().then(|| Box::new(failure())),
                running_query: (state == RunState::Executing).then(query_id).flatten(),
                name,
                run,
            })
        }
    }

    fn name(&self) -> &ObjectName {
        &self.name
    }

    fn at(&self) -> Time {
        self.run.scheduled
    }
}

impl Replayable for RunRow {
    type Attempt = Run;

    fn past_row(&self) -> Option<PastRow<Run>> {
        (self.run.state == RunState::Succeeded || self.failure.is_some()).then(|| PastRow {
            ended: self.run.ended().unwrap_or(self.run.scheduled),
            attempt: self.run,
            failure: self.failure.clone(),
        })
    }

    fn only(name: &ObjectName) -> String {
        let schema = Scope::Schema(name.database().to_owned(), name.schema().to_owned());
        format!(
            "{}, TASK_NAME => {}",
            Self::narrow(&schema),
            literal(name.name())
        )
    }
}

impl Fold for RunRow {
    type Summary = Runs;

    fn identity(&self) -> u64 {
        self.identity
    }

    fn has_ended(&self) -> bool {
        self.run.has_ended()
    }

    fn count(&self, runs: &mut Runs) {
        runs.count(self.run.state);
    }

    fn fold(self, runs: &mut Runs) {
        let running = self.running_query.map(|id| (self.run.scheduled, id));
        runs.running_query = runs.running_query.take().into_iter().chain(running).min();
        runs.add(self.run, self.failure);
    }
}
