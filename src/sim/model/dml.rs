//! Feeds that load tables, and the hours of TABLE_DML_HISTORY.

use jiff::Timestamp;

use super::{Account, Id};
use crate::feed::{Change, Feed};
use crate::name::Name;
use crate::time::{HOUR, Ms};

/// The longest that Snowflake documents.
const LATENCY: Ms = 6 * HOUR;

pub struct DmlHour {
    pub table: Name,
    pub start: Ms,
    pub rows_added: i64,
    pub rows_removed: i64,
}

impl Account {
    /// Lets the role read TABLE_DML_HISTORY, which holds what is written from now on.
    pub fn grant_dml_history(&mut self) -> &mut Self {
        self.dml.get_or_insert_default();
        self
    }

    /// Plays a feed into a table, up to `end`. What lies in the past happens at once, under its own time.
    pub fn play_feed(&mut self, table: &str, feed: &Feed, end: Timestamp) -> &mut Self {
        let table = self.tables.named_mut(table);
        (table.rows, table.is_clustered) = (0, feed.is_clustered);
        let id = table.id;
        for change in feed.changes(end) {
            if change.at.as_millisecond() <= self.now {
                self.apply(id, change);
            } else {
                self.at(change.at, move |account| account.apply(id, change));
            }
        }
        self
    }

    fn apply(&mut self, id: Id, change: Change) {
        let (table, at) = (&mut self.tables[id], change.at.as_millisecond());
        let gained = change.rows - table.rows;
        table.bytes = Some(change.bytes);
        if change.is_created {
            table.created = at;
        }
        if change.is_dml {
            self.write_rows(id, gained, at, Some(at));
        }
    }

    pub(super) fn note_dml(&mut self, id: Id, gained: i64, at: Ms) {
        if let Some(hours) = &mut self.dml {
            hours.entry((id, at - at.rem_euclid(HOUR))).or_default()[usize::from(gained < 0)] +=
                gained.abs();
        }
    }

    pub(crate) fn dml_history(&self) -> Option<Vec<DmlHour>> {
        let shown = self
            .dml
            .as_ref()?
            .iter()
            .filter(|((_, start), _)| start + HOUR + LATENCY <= self.now);
        let hour = |(&(id, start), &[rows_added, rows_removed]): (&(Id, Ms), &[i64; 2])| DmlHour {
            table: self.tables[id].name.clone(),
            start,
            rows_added,
            rows_removed,
        };
        Some(shown.map(hour).collect())
    }
}
