//! The account's event table, which gets a row for each failed run or refresh.

use super::{Account, Event, Id, Table, TableKind};
use crate::time::SECOND;

const DEFAULT_TABLE: &str = "snowflake.telemetry.events";

#[derive(Default)]
pub struct Telemetry {
    /// `None` for the default one, which the role cannot see.
    pub table: Option<Id>,
    records_failures: bool,
    loses_events: bool,
}

impl Account {
    /// Makes this the account's event table. With `fed_every` it also gets logs.
    pub fn add_event_table(&mut self, table: Table) -> &mut Self {
        self.telemetry.table = Some(self.create_table(table, TableKind::Plain));
        self
    }

    /// Sets the account's `LOG_EVENT_LEVEL` to `ERROR`, or to `OFF`.
    pub fn record_failures(&mut self, records: bool) -> &mut Self {
        self.telemetry.records_failures = records;
        self
    }

    /// Failures leave no event whatever the account's level says, as when a database overrides it.
    pub fn lose_events(&mut self, loses: bool) -> &mut Self {
        self.telemetry.loses_events = loses;
        self
    }

    /// Each with its key, its value and its default.
    pub(crate) fn telemetry_parameters(&self) -> [[String; 3]; 2] {
        let own = self.telemetry.table;
        let table = own.map_or(DEFAULT_TABLE.into(), |id| self.tables[id].name.to_string());
        let level = match self.telemetry.records_failures {
            true => "ERROR",
            false => "OFF",
        };
        [
            ["EVENT_TABLE", &table, DEFAULT_TABLE],
            ["LOG_EVENT_LEVEL", level, "OFF"],
        ]
        .map(|cells| cells.map(str::to_owned))
    }

    pub(super) fn report_failure(&mut self) {
        let is_recorded = self.telemetry.records_failures && !self.telemetry.loses_events;
        if let Some(table) = self.telemetry.table.filter(|_| is_recorded) {
            let delay = self.rng.i64(2 * SECOND..=15 * SECOND);
            self.plan(delay, Event::FailureIsLogged(table));
        }
    }

    pub(super) fn event_lands(&mut self, table: Id) {
        self.write_rows(table, 1, self.now, Some(self.now));
    }
}
