//! A statement's result: its columns at once, and its rows a partition at a time.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::reply::Reply;
use super::row::Heading;
use super::transport::{Purpose, Request, Transport, within};
use super::{Column, Error, Row, partition};

/// Snowflake's code for a result that it cut short.
const RESULT_TOO_LARGE: &str = "391908";
/// The years 2001 to 2200, in milliseconds.
const PLAUSIBLE_TIMES: std::ops::Range<i64> = 1_000_000_000_000..7_258_118_400_000;

pub struct Answer {
    transport: Arc<Transport>,
    partition_timeout: Duration,
    handle: String,
    as_of: Timestamp,
    shape: Shape,
    first_partition: String,
}

/// The first response, but for its rows, which can come before the columns that explain them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    code: Option<Value>,
    statement_handle: Option<String>,
    created_on: Option<Value>,
    result_set_meta_data: Shape,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shape {
    num_rows: usize,
    row_type: Vec<Heading>,
    partition_info: Option<Vec<IgnoredAny>>,
}

impl Answer {
    pub(super) fn new(
        reply: Reply,
        transport: Arc<Transport>,
        partition_timeout: Duration,
    ) -> Result<Self, Error> {
        let Ok(envelope) = serde_json::from_str::<Envelope>(&reply.body) else {
            return Err(Error::Malformed(format!(
                "expected a result, but got: {}; check `url` and any proxy",
                reply.summary()
            )));
        };
        if envelope.code.is_some_and(|code| code == RESULT_TOO_LARGE) {
            return Err(Error::Malformed(format!(
                "{RESULT_TOO_LARGE}: the result is too large, and Snowflake cut it short"
            )));
        }
        let created = envelope
            .created_on
            .and_then(|time| time.as_i64())
            .filter(|time| PLAUSIBLE_TIMES.contains(time));
        let as_of = created
            .and_then(|time| Timestamp::from_millisecond(time).ok())
            .unwrap_or_else(|| {
                let now = transport.clock.now();
                let corrected = now.checked_add(transport.skew().unwrap_or_default()).ok();
                corrected
                    .filter(|time| PLAUSIBLE_TIMES.contains(&time.as_millisecond()))
                    .unwrap_or(now)
            });
        Ok(Self {
            transport,
            partition_timeout,
            handle: envelope.statement_handle.unwrap_or_default(),
            as_of,
            shape: envelope.result_set_meta_data,
            first_partition: reply.body,
        })
    }

    /// When the statement began, by Snowflake's clock.
    pub fn as_of(&self) -> Timestamp {
        self.as_of
    }

    /// As Snowflake announces it, so not a size to allocate by.
    pub fn row_count(&self) -> usize {
        self.shape.num_rows
    }

    /// In any letter case.
    pub fn column(&self, name: &str) -> Column {
        Column::find(&self.shape.row_type, name)
    }

    pub fn columns<const N: usize>(&self, names: [&str; N]) -> [Column; N] {
        names.map(|name| self.column(name))
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.shape
            .row_type
            .iter()
            .map(|heading| heading.name.as_str())
    }

    pub fn require(&self, names: &[&str]) -> Result<(), Error> {
        match names.iter().find(|name| !self.column(name).exists()) {
            Some(name) => Err(Error::Malformed(format!("it has no column `{name}`"))),
            None => Ok(()),
        }
    }

    /// On an error, the rows already seen are only part of the answer, and must not be taken for all of it.
    pub async fn for_each(self, mut each: impl FnMut(&Row<'_>) + Send) -> Result<(), Error> {
        let Self {
            transport,
            partition_timeout,
            handle,
            shape,
            first_partition,
            ..
        } = self;
        let mut count = partition::read(&first_partition, &shape.row_type, &mut each)?;
        drop(first_partition);
        for index in 1..shape
            .partition_info
            .map_or(0, |partitions| partitions.len())
        {
            if count > shape.num_rows {
                break;
            }
            let mut url = transport.url(&["api", "v2", "statements", &handle]);
            url.query_pairs_mut()
                .append_pair("partition", &index.to_string());
            let reply = within(
                partition_timeout,
                transport.send(Request {
                    url,
                    purpose: Purpose::Fetch,
                }),
            )
            .await?;
            count += partition::read(&reply.body, &shape.row_type, &mut each)?;
        }
        if count != shape.num_rows {
            return Err(Error::Malformed(format!(
                "Snowflake announced {} rows, but sent {count}",
                shape.num_rows
            )));
        }
        Ok(())
    }
}
