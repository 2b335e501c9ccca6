//! DYNAMIC_TABLE_REFRESH_HISTORY.

use super::model::DynamicTable;
use super::refreshes::{Refresh, RefreshAction, RefreshState, Refreshes};
use crate::base::ident::{literal, quote_if_needed};
use crate::base::{ObjectName, Scope, Span, Time};
use crate::model::{Collector, Failure, Log, Object, Snapshot};
use crate::query::{
    Answer, Error, Fold, HistoryRow, Past, PastRow, Polled, Replayable, Row, Source, Walk, clipped,
    read_history, row_identity,
};
use crate::watch::HistoryReader;

pub struct RefreshRow {
    pub name: ObjectName,
    pub refresh: Refresh,
    has_ended: bool,
    detail: Option<Box<Failure>>,
}

pub const READER: HistoryReader = HistoryReader {
    collector: Collector::on_warehouse("refresh_history"),
    read: |poll, reads| {
        if !reads.runs {
            return None;
        }
        Some(Box::pin(async move {
            let mut past = Past::default();
            let for_replay = reads.replay.then_some(&mut past);
            let polled = read(poll.source, &reads.warehouse, poll.snapshot, for_replay).await?;
            Ok(polled.map(|read| Snapshot::default().with_part(read).with_part(past)))
        }))
    },
};

pub async fn read(
    source: &Source,
    warehouse: &str,
    snapshot: &Snapshot,
    for_replay: Option<&mut Past<Refresh>>,
) -> Result<Polled<Log<Refreshes>>, Error> {
    let (tables, now) = (snapshot.objects::<DynamicTable>(), snapshot.as_of);
    let names: Vec<ObjectName> = tables.iter().map(|table| table.name().clone()).collect();
    let walk = Walk {
        source,
        warehouse,
        names: &names,
        arguments: "",
    };
    let mut log = Log::clone(snapshot.part::<Log<Refreshes>>());
    for refreshes in log
        .summaries
        .values_mut()
        .filter(|refreshes| refreshes.executing.is_some())
    {
        std::sync::Arc::make_mut(refreshes).executing = None;
    }
    let mut polled = read_history::<RefreshRow>(&walk, log, now, for_replay).await?;
    polled.value.summaries.retain(|name, refreshes| {
        snapshot.may_hold::<DynamicTable>(name)
            || refreshes
                .recent
                .last()
                .is_some_and(|last| last.ended >= now - Span::HOUR)
    });
    Ok(polled)
}

impl HistoryRow for RefreshRow {
    const FUNCTION: &str = "DYNAMIC_TABLE_REFRESH_HISTORY";
    const RANGE: [&str; 2] = ["DATA_TIMESTAMP_START", "DATA_TIMESTAMP_END"];
    const COLUMNS: &str = "NAME, DATABASE_NAME, SCHEMA_NAME, STATE, DATA_TIMESTAMP, REFRESH_START_TIME, REFRESH_END_TIME, \
                           REFRESH_ACTION, REFRESH_TRIGGER, QUERY_ID, STATE_CODE, STATE_MESSAGE, REINIT_REASON";
    const CUT_KEEPS_LATEST: bool = false;

    fn narrow(scope: &Scope) -> String {
        let prefix = match scope {
            Scope::Account => return String::new(),
            Scope::Database(database) => format!("{}.", quote_if_needed(database)),
            Scope::Schema(database, schema) => {
                format!("{}.{}.", quote_if_needed(database), quote_if_needed(schema))
            }
        };
        format!(", NAME_PREFIX => {}", literal(&prefix))
    }

    fn reader<'a>(
        source: &'a Source,
        answer: &Answer,
    ) -> impl FnMut(&Row<'_>) -> Option<Self> + Send + use<'a> {
        let [database, schema, name, state, data_time, started, ended] = answer.columns([
            "DATABASE_NAME",
            "SCHEMA_NAME",
            "NAME",
            "STATE",
            "DATA_TIMESTAMP",
            "REFRESH_START_TIME",
            "REFRESH_END_TIME",
        ]);
        let [action, trigger, query_id, code, message, reason] = answer.columns([
            "REFRESH_ACTION",
            "REFRESH_TRIGGER",
            "QUERY_ID",
            "STATE_CODE",
            "STATE_MESSAGE",
            "REINIT_REASON",
        ]);
        move |row| {
            let name = ObjectName::new(
                row.text(database).unwrap_or_default(),
                row.text(schema).unwrap_or_default(),
                row.text(name)?,
            );
            let [data_time, started, ended] =
                [data_time, started, ended].map(|column| row.timestamp(column).map(Time::from));
            source.check_row(&name, row);
            let state = source
                .word(&name, "STATE", row.text(state), |text| text.parse().ok())
                .unwrap_or(RefreshState::Unknown);
            let action = source.word(&name, "REFRESH_ACTION", row.filled(action), |text| {
                text.parse().ok()
            });
            let refresh = Refresh {
                data_time: data_time?,
                ended: ended.or(data_time)?,
                duration: started
                    .zip(ended)
                    .map(|(started, ended)| (ended - started).max(Span::ZERO)),
                state,
                action: action.unwrap_or(RefreshAction::Unknown),
                is_scheduled: row
                    .text(trigger)
                    .is_some_and(|word| word.eq_ignore_ascii_case("SCHEDULED")),
            };
            let has_error = state.is_failed_or_cancelled();
            let detail = (has_error || refresh.action == RefreshAction::Reinitialize).then(|| {
                let text = row
                    .text(if has_error { message } else { reason })
                    .unwrap_or_default();
                Box::new(Failure {
                    at: refresh.ended,
                    code: row.filled(code).filter(|_| has_error).map(clipped),
                    error: clipped(text),
                    query_id: row.filled(query_id).map(clipped),
                })
            });
            let has_ended = match state {
                RefreshState::Scheduled | RefreshState::Executing => false,
                RefreshState::Unknown => ended.is_some(),
                _ => true,
            };
            Some(Self {
                name,
                refresh,
                has_ended,
                detail,
            })
        }
    }

    fn name(&self) -> &ObjectName {
        &self.name
    }

    fn at(&self) -> Time {
        self.refresh.data_time
    }
}

impl Replayable for RefreshRow {
    type Attempt = Refresh;

    fn past_row(&self) -> Option<PastRow<Refresh>> {
        let has_failed = self.refresh.state.is_failed_or_cancelled();
        (has_failed || self.refresh.state == RefreshState::Succeeded).then(|| PastRow {
            ended: self.refresh.ended,
            attempt: self.refresh,
            failure: self.detail.as_ref().filter(|_| has_failed).cloned(),
        })
    }

    fn only(name: &ObjectName) -> String {
        format!(", NAME => {}", literal(&name.sql()))
    }
}

impl Fold for RefreshRow {
    type Summary = Refreshes;

    fn identity(&self) -> u64 {
        row_identity(&self.name, "", self.refresh.data_time.0)
    }

    fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn count(&self, refreshes: &mut Refreshes) {
        refreshes.count(&self.refresh);
    }

    fn fold(self, refreshes: &mut Refreshes) {
        if self.has_ended {
            refreshes.add(self.refresh, self.detail);
        } else if self.refresh.state == RefreshState::Executing {
            refreshes.executing = refreshes.executing.max(Some(self.refresh.data_time));
        }
    }
}
