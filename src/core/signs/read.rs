//! The statements that one state poll sends for the signs.

use std::pin::pin;

use futures_util::future::{Either, join, join_all, select};

use super::event_source::{EventSource, find_event_source};
use super::mark::Reading;
use super::table_counts::{self, Listed, TableCounts};
use crate::base::Scope;
use crate::query::{Source, is_local_fault};

/// Streams and dynamic tables need none, since every poll lists them.
pub const MAX_STATEMENTS_PER_POLL: usize = 2;

#[derive(Clone, Debug, Default)]
pub struct Questions {
    pub(super) tables: Vec<Listed>,
    pub(super) events: EventSource,
    /// The account's parameters are to be read again.
    pub(super) finds_events: bool,
}

#[derive(Default)]
pub struct Readings {
    pub(super) tables: TableCounts,
    pub(super) wide_scopes: Vec<Scope>,
    pub(super) event_source: Option<EventSource>,
    pub(super) events: Option<Reading>,
}

impl Questions {
    /// A statement that fails only leaves its sign unread. Timed reads go on, so nothing is blind. The listings of the
    /// same poll wait for the signs, so a statement is also given up when `time_limit` has passed.
    pub async fn ask(self, source: &Source, time_limit: impl AsyncFn()) -> Readings {
        let mut readings = Readings::default();
        let read_tables = |listed| unless_late(table_counts::read(source, listed), time_limit());
        let tables = join_all(self.tables.iter().map(read_tables));
        let events = async {
            if self.finds_events {
                readings.event_source = find_event_source(source).await.ok();
            }
            let events = readings.event_source.as_ref().unwrap_or(&self.events);
            readings.events = events.read(source).await.ok().flatten();
        };
        let (answers, _) = join(tables, unless_late(events, time_limit())).await;
        for (listed, answer) in self.tables.into_iter().zip(answers) {
            let is_too_wide = match answer {
                None => true,
                Some(Ok((tables, is_cut))) => {
                    readings.tables.extend(tables);
                    is_cut
                }
                Some(Err(error)) => {
                    tracing::debug!(?listed, %error, "tables could not be checked for changes");
                    is_local_fault(&error)
                }
            };
            if let (true, Listed::Scope(scope)) = (is_too_wide, listed) {
                readings.wide_scopes.push(scope);
            }
        }
        readings
    }
}

async fn unless_late<T>(work: impl Future<Output = T>, time_limit: impl Future) -> Option<T> {
    match select(pin!(work), pin!(time_limit)).await {
        Either::Left((outcome, _)) => Some(outcome),
        Either::Right(_) => None,
    }
}
