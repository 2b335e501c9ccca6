//! A stream as SHOW describes it, and how long it can go unconsumed.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::base::{ObjectName, Span, Time};
use crate::model::{
    Database, Databases, Header, InSql, Kind, KindDeclaration, Object, Parameters, Snapshot, Text,
    part,
};
use crate::sql::StreamMode;

#[derive(Clone, Debug, Default)]
pub struct Stream {
    pub header: Header,
    /// The table or view that it is on, unless a missing grant hides it.
    pub source: Option<ObjectName>,
    pub source_type: Option<Text>,
    /// The tables under a view. Empty when the source is a table.
    pub base_tables: Vec<ObjectName>,
    pub mode: StreamMode,
    pub stale: Option<bool>,
    pub stale_after: Option<Time>,
    pub invalid_reason: Option<String>,
}

impl Stream {
    pub fn is_on_stage(&self) -> bool {
        self.is_on(&["stage", "directory table"])
    }

    /// Snowflake has append-only streams on neither stages nor dynamic tables.
    pub fn can_be_append_only(&self) -> bool {
        !self.is_on_stage() && !self.is_on(&["dynamic table"])
    }

    fn is_on(&self, source_types: &[&str]) -> bool {
        let own = self.source_type.as_deref().unwrap_or_default();
        source_types
            .iter()
            .any(|kind| own.eq_ignore_ascii_case(kind))
    }

    /// The tables whose retention decides when it goes stale.
    pub fn tables(&self) -> &[ObjectName] {
        if self.is_on_stage() {
            &[]
        } else if self.base_tables.is_empty() {
            self.source.as_slice()
        } else {
            &self.base_tables
        }
    }

    /// How long it can go unconsumed: by its tables' parameters, else as learned, else as is likely.
    pub fn window(&self, snapshot: &Snapshot) -> Span {
        let (windows, tables) = (snapshot.part::<Windows>(), self.tables().iter());
        let looked_up = tables
            .clone()
            .filter_map(|table| windows.tables.get(table)?.value)
            .min();
        let learned = || {
            snapshot
                .part::<LearnedWindows>()
                .streams
                .get(self.name())
                .copied()
        };
        let likely = |table: &ObjectName| {
            let share = snapshot
                .part::<Databases>()
                .get(table.database())
                .filter(|database| database.is_imported);
            windows
                .schemas
                .get(&table.schema_only())
                .copied()
                .or(share.map(Windows::of_share))
        };
        let not_looked_up = tables.filter(|table| !windows.tables.contains_key(table));
        looked_up
            .or_else(learned)
            .or_else(|| not_looked_up.filter_map(likely).min())
            .unwrap_or(Windows::DEFAULT)
    }
}

impl Object for Stream {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 40,
        name: "stream",
        in_sql: InSql::AsPipelineStep,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn is_stopped(&self) -> bool {
        self.stale == Some(true)
    }
}

/// What parameters say of how long a stream can go unconsumed.
#[derive(Clone, Debug, Default)]
pub struct Windows {
    pub tables: Parameters<Span>,
    /// The longest among each schema's tables. They usually inherit theirs, so it stands in for one not yet known.
    pub schemas: HashMap<ObjectName, Span>,
}

part!(Windows);

impl Windows {
    pub const DEFAULT: Span = Span::days(14);

    pub fn of_share(database: &Database) -> Span {
        database.retention.unwrap_or_default().max(Span::DAY)
    }
}

/// Windows that are shorter than the default, learned from how `stale_after` moves.
#[derive(Clone, Debug, Default)]
pub struct LearnedWindows {
    pub streams: BTreeMap<ObjectName, Span>,
}

part!(LearnedWindows);
