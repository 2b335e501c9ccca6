//! Finds the account's event table, and a way to see it change without a warehouse.

use super::mark::Reading;
use super::table_counts::{self, Listed};
use crate::base::{ObjectName, Time};
use crate::kinds::table::last_change::token_call;
use crate::query::{Error, Row, Source, read_row, select_row, unless_refused};

/// The values of `LOG_EVENT_LEVEL` at which a failure, whose severity is `ERROR`, is recorded.
const LEVELS: [&str; 5] = ["ERROR", "WARN", "INFO", "DEBUG", "TRACE"];

#[derive(Clone, Debug, Default, PartialEq)]
pub enum EventSource {
    /// The account does not record failures, or does not let the role see whether it does.
    #[default]
    Off,
    /// The role can see neither the table's row count nor its change token.
    Hidden(ObjectName),
    RowCount(ObjectName),
    ChangeToken(ObjectName),
}

impl EventSource {
    /// A role can only be given this view of the default event table, and not the table.
    pub fn default_view() -> ObjectName {
        ObjectName::new("SNOWFLAKE", "TELEMETRY", "EVENTS_VIEW")
    }

    pub fn readable_table(&self) -> Option<&ObjectName> {
        match self {
            Self::RowCount(table) | Self::ChangeToken(table) => Some(table),
            Self::Off | Self::Hidden(_) => None,
        }
    }

    /// One statement at most.
    pub(super) async fn read(&self, source: &Source) -> Result<Option<Reading>, Error> {
        match self {
            Self::Off | Self::Hidden(_) => Ok(None),
            Self::RowCount(table) => {
                let (counts, _) = table_counts::read(source, &Listed::Table(table.clone())).await?;
                Ok(counts.get(table).map(|counts| counts.rows))
            }
            Self::ChangeToken(table) => {
                let sql = select_row(std::iter::once(token_call(table)));
                let answer = source.free("signs", &sql).await?;
                let at = Time::from(answer.as_of());
                let tokens = read_row(answer, 1, |row, column| {
                    row.filled(column).map(|token| Reading::of(token, at))
                });
                Ok(tokens.await?.pop().flatten())
            }
        }
    }
}

/// Three statements at most. The row count is tried first, since it takes no access to anyone's logs.
pub async fn find_event_source(source: &Source) -> Result<EventSource, Error> {
    let Some(table) = unless_refused(table_of_failures(source).await)?.flatten() else {
        return Ok(EventSource::Off);
    };
    let view = EventSource::default_view();
    type Way = fn(ObjectName) -> EventSource;
    let (table, ways): (_, &[Way]) = match table == view.sibling("EVENTS") {
        true => (view, &[EventSource::ChangeToken]),
        false => (table, &[EventSource::RowCount, EventSource::ChangeToken]),
    };
    for way in ways.iter().map(|way| way(table.clone())) {
        if unless_refused(way.read(source).await)?.flatten().is_some() {
            return Ok(way);
        }
    }
    Ok(EventSource::Hidden(table))
}

async fn table_of_failures(source: &Source) -> Result<Option<ObjectName>, Error> {
    let answer = source
        .free("signs", "SHOW PARAMETERS LIKE '%EVENT%' IN ACCOUNT")
        .await?;
    let [key, value] = answer.columns(["key", "value"]);
    let (mut table, mut records_failures) = (None, false);
    let read = |row: &Row<'_>| {
        let [key, value] = [key, value].map(|column| row.text(column).unwrap_or_default());
        if key.eq_ignore_ascii_case("EVENT_TABLE") {
            table = ObjectName::parse(value);
        } else if key.eq_ignore_ascii_case("LOG_EVENT_LEVEL") {
            records_failures = LEVELS.iter().any(|it| it.eq_ignore_ascii_case(value));
        }
    };
    answer.for_each(read).await?;
    Ok(table.filter(|_| records_failures))
}
