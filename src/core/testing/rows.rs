//! Rows in, findings out: a Snowflake that answers at once, with the rows that a test gives it.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, pending, ready};
use serde_json::{Map, Value, json};

use super::world::{NOW, World};
use crate::base::Time;
use crate::kinds::task::model::Task;
use crate::model::{AccountSettings, Lineage};
use crate::polling;
use crate::query::{Answer, Error, FetchPartition, Source, Splits, SqlApi, Statement};
use crate::watch::{ByShow, Listed, Poll};

/// Answers a statement with rows, refuses it with an error, or never answers.
struct Canned<F>(F);

impl<F: Fn(&str) -> Option<Result<Vec<Value>, Error>> + Send + Sync> SqlApi for Canned<F> {
    fn query<'a>(&'a self, statement: Statement<'a>) -> LocalBoxFuture<'a, Result<Answer, Error>> {
        match self.0(statement.sql) {
            Some(rows) => ready(rows.map(|rows| answer(&rows))).boxed_local(),
            None => pending().boxed_local(),
        }
    }

    fn channel_statuses<'a>(
        &'a self,
        _: [&'a str; 3],
        _: &'a [&'a str],
    ) -> LocalBoxFuture<'a, Result<Map<String, Value>, Error>> {
        ready(Ok(Map::new())).boxed_local()
    }

    fn pause(&self, _: Duration) -> LocalBoxFuture<'_, ()> {
        ready(()).boxed_local()
    }
}

fn answer(rows: &[Value]) -> Answer {
    let cells = rows.iter().filter_map(Value::as_object).flat_map(Map::keys);
    let columns = std::collections::BTreeSet::from_iter(cells);
    let data: Vec<Vec<&Value>> = rows
        .iter()
        .map(|row| columns.iter().map(|column| &row[column.as_str()]).collect())
        .collect();
    let headings: Vec<Value> = columns.iter().map(|name| json!({"name": name})).collect();
    let shape =
        serde_json::from_value(json!({"numRows": rows.len(), "rowType": headings})).unwrap();
    let no_more: FetchPartition = Box::new(|_| ready(Ok(String::new())).boxed());
    Answer::new(
        NOW.timestamp(),
        shape,
        json!({"data": data}).to_string(),
        no_more,
    )
}

/// Gives each statement the rows for its text. `None` leaves it unanswered.
pub fn source_answering(
    rows: impl Fn(&str) -> Option<Vec<Value>> + Send + Sync + 'static,
) -> Source {
    let api = Canned(move |sql: &str| rows(sql).map(Ok));
    Source::new(Box::new(api), Vec::new(), String::new())
}

/// A time as SHOW sends it.
pub fn cell(time: Time) -> String {
    format!("{:.9}", time.epoch_seconds())
}

impl World {
    /// Lists the kind `T` from these rows, as a state poll would. They are in the schema `D.S`.
    pub fn show<T: Listed>(&mut self, rows: impl IntoIterator<Item = Value>) {
        let in_schema = |mut row: Value| {
            (row["database_name"], row["schema_name"]) = ("D".into(), "S".into());
            row
        };
        assert_eq!(
            self.list::<T>(Ok(rows.into_iter().map(in_schema).collect())),
            None
        );
    }

    /// Gives the collector's error.
    pub fn list<T: Listed>(&mut self, answer: Result<Vec<Value>, Error>) -> Option<String> {
        let source = Source::new(
            Box::new(Canned(move |_: &str| Some(answer.clone()))),
            Vec::new(),
            String::new(),
        );
        let (account, mut snapshot, mut splits) = (
            AccountSettings::default(),
            self.snapshot(),
            Splits::default(),
        );
        let poll = Poll {
            source: &source,
            account: &account,
            snapshot: &snapshot,
            lineage: &Lineage::default(),
        };
        let polled = ByShow::<T>::KIND
            .list(&poll, &mut splits)
            .unwrap()
            .update
            .now_or_never()
            .unwrap()
            .unwrap();
        polling::take_listings(&mut snapshot, polled.value, Some(NOW + self.elapsed));
        self.tasks = snapshot.objects::<Task>().iter().cloned().collect();
        self.rest = snapshot;
        polled.error
    }
}
