//! A result, written straight into the JSON of its partitions.

use std::io::Write;

use super::value::{Type, Value};
use crate::time::SECOND;

pub struct Output {
    pub columns: Vec<(String, Type)>,
    /// Never empty.
    pub partitions: Vec<Partition>,
    partition_rows: usize,
}

#[derive(Default)]
pub struct Partition {
    pub rows: usize,
    /// JSON arrays with commas between them.
    pub json: Vec<u8>,
}

impl Output {
    pub(super) fn new(partition_rows: usize) -> Self {
        Self {
            columns: Vec::new(),
            partitions: vec![Partition::default()],
            partition_rows,
        }
    }

    pub fn rows(&self) -> usize {
        self.partitions.iter().map(|partition| partition.rows).sum()
    }

    pub fn bytes(&self) -> usize {
        self.partitions
            .iter()
            .map(|partition| partition.json.capacity())
            .sum()
    }

    pub(super) fn push<'a>(&mut self, cells: impl Iterator<Item = Value<'a>>) {
        let mut partition = self
            .partitions
            .pop_if(|last| last.rows < self.partition_rows)
            .unwrap_or_default();
        partition
            .json
            .extend_from_slice(if partition.rows == 0 { b"[" } else { b",[" });
        for (index, cell) in cells.enumerate() {
            if index > 0 {
                partition.json.push(b',');
            }
            // Writing to memory cannot fail.
            let _ = write_cell(&mut partition.json, &cell);
        }
        partition.json.push(b']');
        partition.rows += 1;
        self.partitions.push(partition);
    }
}

fn write_cell(json: &mut Vec<u8>, cell: &Value) -> std::io::Result<()> {
    match cell {
        Value::Null => json.write_all(b"null"),
        Value::Text(text) => Ok(serde_json::to_writer(json, text)?),
        Value::Int(number) | Value::Date(number) => write!(json, "\"{number}\""),
        Value::Bool(truth) => write!(json, "\"{truth}\""),
        Value::Time(time) | Value::ZonedTime(time, _) => {
            let (sign, size) = (if *time < 0 { "-" } else { "" }, time.saturating_abs());
            write!(json, "\"{sign}{}.{:03}000000", size / SECOND, size % SECOND)?;
            if let Value::ZonedTime(_, offset) = cell {
                write!(json, " {}", offset + 1440)?;
            }
            json.write_all(b"\"")
        }
    }
}
