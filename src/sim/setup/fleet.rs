//! A healthy account of any size.

use jiff::Timestamp;

use super::{Setup, minutes};
use crate::{Account, Channel, DynamicTable, Pipe, Size, Stream, Table, Task};

/// One ingestion object, two streams, four tasks and three dynamic tables.
const OBJECTS_PER_PIPELINE: usize = 10;
const PIPELINES_PER_SCHEMA: usize = 20;
const SCHEMAS_PER_DATABASE: usize = 25;
const WAREHOUSES: usize = 4;

impl Setup {
    /// Every 15 minutes bring about as many runs and refreshes as there are objects.
    pub fn fleet(seed: u64, objects: usize, now: Timestamp) -> Self {
        let start = now - minutes(20);
        let mut account = Account::new(seed, start);
        for warehouse in 0..WAREHOUSES {
            account.add_warehouse(&format!("FLEET_WH_{warehouse}"), Size::Small, 60);
        }
        let pipelines = objects.div_ceil(OBJECTS_PER_PIPELINE);
        for number in 0..pipelines {
            // An interval counts from the resume, so pipelines that start apart stay apart.
            account.advance_to(start + minutes(10).mul_f64(number as f64 / pipelines as f64));
            add_pipeline(&mut account, number);
        }
        account.advance_to(now);
        Self::of(account)
    }
}

fn add_pipeline(account: &mut Account, number: usize) {
    let schema = number / PIPELINES_PER_SCHEMA;
    let prefix = format!("DB_{:02}.SCHEMA_{schema:03}", schema / SCHEMAS_PER_DATABASE);
    let bare = |part: &str| format!("P{number:05}_{part}");
    let full = |part: &str| format!("{prefix}.{}", bare(part));
    let warehouse = format!("FLEET_WH_{}", number % WAREHOUSES);
    let task = |part: &str| Task::new(&full(part)).warehouse(&warehouse);
    let dynamic =
        |part: &str, input: &str| DynamicTable::new(&full(part), &warehouse).reads(&bare(input));

    let raw = Table::new(&full("RAW"));
    match number % 20 {
        0 => account
            .add_table(raw)
            .add_channel(Channel::new(&full("RAW"), "WRITER").writes_every(minutes(5))),
        1..=3 => account
            .add_table(raw)
            .add_pipe(Pipe::new(&full("PIPE"), &bare("RAW"))),
        _ => account
            .add_table(raw)
            .add_task(task("EXTRACT").schedule("10 MINUTE").writes(&bare("RAW"))),
    };
    for table in ["STAGED", "HISTORY", "SUMMARY"] {
        account.add_table(Table::new(&full(table)));
    }
    let archive = if number.is_multiple_of(2) {
        "60 MINUTE".to_owned()
    } else {
        format!("USING CRON {} * * * * UTC", number % 60)
    };
    account
        .add_stream(Stream::new(&full("RAW_STREAM"), &bare("RAW")))
        .add_stream(Stream::new(&full("STAGED_STREAM"), &bare("STAGED")).append_only())
        .add_task(
            task("MERGE")
                .schedule("10 MINUTE")
                .consumes(&bare("RAW_STREAM"))
                .writes(&bare("STAGED")),
        )
        .add_task(
            task("SUMMARIZE")
                .after(&bare("MERGE"))
                .reads(&bare("STAGED"))
                .writes(&bare("SUMMARY")),
        )
        .add_task(task("FINALIZE").finalizes(&bare("MERGE")))
        .add_task(
            task("ARCHIVE")
                .schedule(&archive)
                .consumes(&bare("STAGED_STREAM"))
                .writes(&bare("HISTORY")),
        )
        .add_dynamic_table(dynamic("CLEAN", "STAGED"))
        .add_dynamic_table(dynamic("FACTS", "CLEAN").target_lag(minutes(10)))
        .add_dynamic_table(dynamic("REPORT", "FACTS").target_lag(minutes(60)));
}
