//! What a SELECT finds in a table: the newest row of each region.

use super::select::Rows;
use super::value::{Type, Value};
use crate::model::Id;
use crate::time::{self, DAY, MINUTE, Ms, SECOND};
use crate::{Account, ColumnType};

const REGIONS: [&str; 2] = ["EU", "US"];

pub struct NewestRows {
    heading: Vec<(String, Type)>,
    /// Region, time, and the table's offset from UTC at that time.
    rows: Vec<(&'static str, Ms, Ms)>,
}

pub fn rows(account: &Account, table: Id) -> NewestRows {
    let table = &account.tables[account.base_table(table)];
    let mut heading = vec![
        ("REGION".to_owned(), Type::Text),
        ("LOADED_AT".to_owned(), Type::Ltz),
    ];
    heading.extend(table.columns.iter().map(|(name, kind)| {
        let kind = match kind {
            ColumnType::TimestampLtz => Type::Ltz,
            ColumnType::TimestampNtz => Type::Ntz,
            ColumnType::TimestampTz => Type::Tz,
            ColumnType::Date => Type::Date,
        };
        (name.clone(), kind)
    }));
    let rows = REGIONS.into_iter().filter_map(|region| {
        let stopped = table
            .stopped_regions
            .iter()
            .find(|(stopped, _)| stopped == region);
        let newest = stopped.map_or(table.newest_row, |(_, newest)| {
            table.newest_row.min(*newest)
        })?;
        Some((
            region,
            newest,
            Ms::from(table.zone.to_offset(time::timestamp(newest)).seconds()) * SECOND,
        ))
    });
    NewestRows {
        heading,
        rows: rows.collect(),
    }
}

impl Rows for NewestRows {
    fn heading(&self) -> Vec<(String, Type)> {
        self.heading.clone()
    }

    fn count(&self) -> usize {
        self.rows.len()
    }

    fn cell<'a>(&'a self, _: &'a Account, row: usize, column: usize) -> Value<'a> {
        let (region, time, offset) = self.rows[row];
        match self.heading[column].1 {
            Type::Ltz => Value::Time(time),
            Type::Ntz => Value::Time(time + offset),
            Type::Tz => Value::ZonedTime(time, (offset / MINUTE) as i32),
            Type::Date => Value::Date((time + offset).div_euclid(DAY)),
            _ => region.into(),
        }
    }
}
