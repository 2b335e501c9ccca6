//! A statement's result: its columns at once, and its rows a partition at a time.

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::error::Error;
use super::partition;
use super::row::{Column, Heading, Row};

/// The SQL API's `resultSetMetaData`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResultShape {
    num_rows: usize,
    row_type: Vec<Heading>,
    partition_info: Option<Vec<IgnoredAny>>,
}

/// Gets the JSON of the partition with this number.
pub type FetchPartition =
    Box<dyn Fn(usize) -> BoxFuture<'static, Result<String, Error>> + Send + Sync>;

pub struct Answer {
    as_of: Timestamp,
    shape: ResultShape,
    first_partition: String,
    fetch: FetchPartition,
}

impl Answer {
    pub fn new(
        as_of: Timestamp,
        shape: ResultShape,
        first_partition: String,
        fetch: FetchPartition,
    ) -> Self {
        Self {
            as_of,
            shape,
            first_partition,
            fetch,
        }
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
            shape,
            first_partition,
            fetch,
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
            count += partition::read(&fetch(index).await?, &shape.row_type, &mut each)?;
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
