//! Tables and views. A table holds no rows: only how many, how new, and a number that changes with them.

use std::collections::VecDeque;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{Account, Event, Id, Load};
use crate::name::Name;
use crate::time::{self, DAY, Ms, SECOND};

/// Snowflake's defaults, which every table has.
pub const RETENTION_DAYS: i64 = 1;
pub const EXTENSION_DAYS: i64 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    TimestampLtz,
    TimestampNtz,
    TimestampTz,
    Date,
}

/// A table to add. Each has `LOADED_AT` (TIMESTAMP_LTZ) and `REGION` (`EU` or `US`).
#[derive(Clone, Debug)]
pub struct Table {
    name: String,
    feed: Option<Ms>,
    columns: Vec<(String, ColumnType)>,
    zone: TimeZone,
    empty: bool,
}

impl Table {
    pub fn new(name: &str) -> Self {
        let (name, columns) = (name.to_owned(), Vec::new());
        Self {
            name,
            feed: None,
            columns,
            zone: TimeZone::UTC,
            empty: false,
        }
    }

    /// Something outside Snowflake writes to it this often.
    pub fn fed_every(mut self, interval: SignedDuration) -> Self {
        self.feed = Some(time::millis(interval).max(SECOND));
        self
    }

    /// A further column that holds each row's time.
    pub fn column(mut self, name: &str, kind: ColumnType) -> Self {
        self.columns
            .push((Name::scope(name).database().to_owned(), kind));
        self
    }

    /// The zone of its TIMESTAMP_NTZ, TIMESTAMP_TZ and DATE columns, in place of UTC.
    pub fn zone(mut self, zone: &str) -> Self {
        self.zone = TimeZone::get(zone).unwrap_or_else(|error| panic!("{error}"));
        self
    }

    /// Otherwise it starts with rows as new as itself.
    pub fn empty(mut self) -> Self {
        self.empty = true;
        self
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    Plain,
    Dynamic,
    /// Of this table, which is no view.
    View(Id),
}

pub struct TableState {
    pub kind: TableKind,
    /// What SHOW VIEWS gives as a view's query, where that is not all of its table.
    pub query: Option<String>,
    pub columns: Vec<(String, ColumnType)>,
    pub zone: TimeZone,
    pub rows: i64,
    /// Where a feed sets it. Otherwise it follows from the rows.
    pub bytes: Option<i64>,
    pub is_clustered: bool,
    /// `MAX_DATA_EXTENSION_TIME_IN_DAYS`
    pub extension_days: i64,
    pub version: u64,
    pub changed: Ms,
    pub newest_row: Option<Ms>,
    /// Regions that get no more rows, with their newest.
    pub stopped_regions: Vec<(String, Option<Ms>)>,
    pub loads: VecDeque<Load>,
    pub scans: u64,
    pub(super) triggers: Vec<Id>,
    feed: Option<Ms>,
    feed_stopped: bool,
}

impl Account {
    /// Replacing a table makes its streams stale. What writes to it or selects from it must be added again.
    pub fn add_table(&mut self, table: Table) -> &mut Self {
        self.create_table(table, TableKind::Plain);
        self
    }

    /// A view that selects everything from one table.
    pub fn add_view(&mut self, name: &str, table: &str) -> &mut Self {
        let base = self.base_table(self.tables.id(&Name::object(name).resolve(table)));
        self.create_table(Table::new(name), TableKind::View(base));
        self
    }

    /// Changes only the text that SHOW VIEWS gives, and not the view's rows.
    pub fn set_view_query(&mut self, view: &str, query: &str) -> &mut Self {
        self.tables.named_mut(view).query = Some(query.to_owned());
        self
    }

    pub fn stop_feed(&mut self, table: &str) -> &mut Self {
        self.tables.named_mut(table).feed_stopped = true;
        self
    }

    /// The rows with this `REGION` stop arriving, and the others go on.
    pub fn stop_region(&mut self, table: &str, region: &str) -> &mut Self {
        let table = self.tables.named_mut(table);
        let newest = table.newest_row;
        table.stopped_regions.push((region.to_owned(), newest));
        self
    }

    /// Undoes `stop_feed` and `stop_region`.
    pub fn resume_feed(&mut self, table: &str) -> &mut Self {
        let table = self.tables.named_mut(table);
        table.feed_stopped = false;
        table.stopped_regions.clear();
        table.version += 1;
        self
    }

    /// Writes rows whose newest has this time, which may be wrong.
    pub fn insert_rows(&mut self, table: &str, newest: Timestamp) -> &mut Self {
        self.write(self.tables.named(table).id, Some(newest.as_millisecond()));
        self
    }

    pub fn add_rows(&mut self, table: &str, rows: i64) -> &mut Self {
        self.write_rows(self.tables.named(table).id, rows, self.now, Some(self.now));
        self
    }

    pub fn truncate(&mut self, table: &str) -> &mut Self {
        let id = self.tables.named(table).id;
        self.write(id, None);
        let table = &mut self.tables[id];
        (table.rows, table.newest_row) = (0, None);
        self
    }

    pub fn newest_row(&self, table: &str) -> Option<Timestamp> {
        self.tables[self.base_table(self.tables.named(table).id)]
            .newest_row
            .map(time::timestamp)
    }

    pub fn set_extension_days(&mut self, table: &str, days: i64) -> &mut Self {
        self.tables.named_mut(table).extension_days = days;
        self
    }

    /// How often a statement has selected from it.
    pub fn scans(&self, table: &str) -> u64 {
        self.tables.named(table).scans
    }

    pub(crate) fn base_table(&self, id: Id) -> Id {
        if let TableKind::View(base) = self.tables[id].kind {
            base
        } else {
            id
        }
    }

    /// How long a stream on it can go unconsumed.
    pub(super) fn stream_window(&self, id: Id) -> Ms {
        let table = &self.tables[self.base_table(id)];
        let shared = self
            .databases
            .get(table.name.database())
            .is_some_and(|database| database.imported);
        DAY * if shared {
            RETENTION_DAYS
        } else {
            table.extension_days.max(RETENTION_DAYS)
        }
    }

    pub(super) fn create_table(&mut self, table: Table, kind: TableKind) -> Id {
        let name = self.place(&table.name);
        let state = TableState {
            kind,
            query: None,
            columns: table.columns,
            zone: table.zone,
            rows: if table.empty { 0 } else { 1000 },
            bytes: None,
            is_clustered: false,
            extension_days: EXTENSION_DAYS,
            version: 0,
            changed: self.now,
            newest_row: (!table.empty).then_some(self.now),
            stopped_regions: Vec::new(),
            loads: VecDeque::new(),
            scans: 0,
            triggers: Vec::new(),
            feed: table.feed,
            feed_stopped: false,
        };
        let id = self.tables.insert(name, self.now, state);
        if let Some(interval) = table.feed {
            let first = self.rng.i64(1..=interval);
            self.plan(first, Event::Feed(id));
        }
        id
    }

    pub(super) fn feed_delivers(&mut self, id: Id) {
        let table = &self.tables[id];
        let Some(interval) = table.feed.filter(|_| !table.dropped) else {
            return;
        };
        if !table.feed_stopped {
            self.write(id, Some(self.now));
        }
        self.plan(interval, Event::Feed(id));
    }

    pub(super) fn write(&mut self, id: Id, newest: Option<Ms>) {
        let gained = self.rng.i64(1..500);
        self.write_rows(id, gained, self.now, newest);
    }

    pub(super) fn write_rows(&mut self, id: Id, gained: i64, at: Ms, newest: Option<Ms>) {
        self.note_dml(id, gained, at);
        let table = &mut self.tables[id];
        table.rows += gained;
        table.version += 1;
        table.changed = at;
        table.newest_row = table.newest_row.max(newest);
        for task in table.triggers.clone() {
            self.plan_trigger(task);
        }
    }
}
