//! An account of 500 objects: 40 pipelines of 12, and 20 pieces of junk.

use frostwatch_sim::{Account, Channel, DynamicTable, Pipe, Size, Stream, Table, Task};
use jiff::{SignedDuration, Timestamp};

use crate::rig::minutes;

pub const PIPELINES: usize = 40;
pub const CHECKED_TABLES: [&str; 3] = ["SUMMARY", "MART", "RATES"];
pub const STALE_AFTER_MINUTES: i64 = 60;
pub const BUSY_WAREHOUSE: &str = "BI_WH";
pub const BASELINE_WAREHOUSE: &str = "BASELINE_WH";
pub const JUNK_SCHEMA: &str = "JUNK";

/// Files go through a pipe, a stream and a task graph into a chain of dynamic tables. Beside that are a channel, two
/// feeds, a one-minute dynamic table and two more tasks.
#[derive(Clone, Copy, PartialEq)]
pub struct Pipeline(pub usize);

impl Pipeline {
    pub fn name(self, object: &str) -> String {
        format!("DB.P{}.{object}", self.0)
    }

    pub fn of_schema(schema: &str) -> Option<Self> {
        schema.strip_prefix('P')?.parse().ok().map(Self)
    }

    pub fn report_warehouse(self) -> String {
        format!("REPORT_WH_{}", self.0)
    }

    /// REPORT's first slot after `time`.
    pub fn next_report(self, time: Timestamp) -> Timestamp {
        let offset = (self.0 % 5 * 60) as i64;
        Timestamp::from_second(((time.as_second() - offset) / 300 + 1) * 300 + offset)
            .expect("a time")
    }

    pub fn report(self) -> Task {
        let slots: Vec<String> = (self.0 % 5..60)
            .step_by(5)
            .map(|minute| minute.to_string())
            .collect();
        let schedule = format!("USING CRON {} * * * * UTC", slots.join(","));
        Task::new(&self.name("REPORT"))
            .schedule(&schedule)
            .warehouse(&self.report_warehouse())
            .reads("ORDERS")
    }

    pub fn exports(self) -> Table {
        Table::new(&self.name("EXPORTS")).fed_every(minutes(50))
    }

    fn add_to(self, account: &mut Account) {
        let task = |name: &str| Task::new(&self.name(name)).warehouse("ETL_WH");
        let dynamic =
            |name: &str, input: &str| DynamicTable::new(&self.name(name), "ETL_WH").reads(input);
        let half_a_minute = SignedDuration::from_secs(30);
        for table in ["RAW", "CLICKS", "ORDERS", "SUMMARY", "HISTORY"] {
            account.add_table(Table::new(&self.name(table)));
        }
        account
            .add_warehouse(&self.report_warehouse(), Size::XSmall, 60)
            .add_table(Table::new(&self.name("RATES")).fed_every(minutes(2)))
            .add_table(self.exports())
            .add_pipe(Pipe::new(&self.name("PIPE"), "RAW").file_every(half_a_minute))
            .add_channel(Channel::new(&self.name("CLICKS"), "WEB").writes_every(half_a_minute))
            .add_stream(Stream::new(&self.name("CHANGES"), "RAW"))
            .add_stream(Stream::new(&self.name("EXPORT_STREAM"), "EXPORTS"))
            .add_task(
                task("MERGE")
                    .schedule("5 MINUTE")
                    .consumes("CHANGES")
                    .writes("ORDERS"),
            )
            .add_task(
                task("SUMMARIZE")
                    .after("MERGE")
                    .reads("ORDERS")
                    .writes("SUMMARY"),
            )
            .add_task(
                task("ARCHIVE")
                    .schedule("15 MINUTE")
                    .consumes("EXPORT_STREAM")
                    .writes("HISTORY"),
            )
            .add_task(self.report())
            .add_dynamic_table(dynamic("CLEAN", "ORDERS"))
            .add_dynamic_table(dynamic("FACTS", "CLEAN").target_lag(minutes(10)))
            .add_dynamic_table(dynamic("MART", "FACTS").target_lag(minutes(30)))
            .add_dynamic_table(dynamic("LIVE", "CLICKS").target_lag(minutes(1)));
    }
}

pub fn build(seed: u64, now: Timestamp) -> Account {
    let mut account = Account::new(seed, now - minutes(20 * 24 * 60));
    account
        .keep_history(minutes(24 * 60))
        .add_warehouse("ETL_WH", Size::Small, 60)
        .add_warehouse(BUSY_WAREHOUSE, Size::Medium, 600)
        .add_warehouse(BASELINE_WAREHOUSE, Size::XSmall, 60);
    for n in 0..10 {
        let name = |object: &str| format!("DB.{JUNK_SCHEMA}.{object}{n}");
        account
            .add_table(Table::new(&name("T")).fed_every(minutes(24 * 60)))
            .add_stream(
                Stream::new(&name("STREAM"), &format!("T{n}"))
                    .unconsumed_for(minutes(10 * 24 * 60)),
            )
            .add_task(
                Task::new(&name("TASK"))
                    .schedule("60 MINUTE")
                    .warehouse("ETL_WH"),
            )
            .suspend_task(&name("TASK"));
    }
    account.advance_to(now - minutes(6 * 60));
    for pipeline in (0..PIPELINES).map(Pipeline) {
        pipeline.add_to(account.advance_by(SignedDuration::from_secs(37)));
    }
    account.advance_to(now);
    account
}

/// Frostwatch's configuration for it. Thresholds and intervals are the defaults.
pub fn tables() -> String {
    let of_pipeline = |pipeline: Pipeline| {
        let checks = CHECKED_TABLES.map(|table| {
            let table = pipeline.name(table);
            format!("[[freshness]]\ntable = \"{table}\"\ncolumn = \"LOADED_AT\"\nwarn_after = \"{STALE_AFTER_MINUTES}m\"\nerror_after = \"3h\"\n")
        });
        format!(
            "{}[[objects]]\nmatch = \"{}\"\nexpect = \"running\"\n",
            checks.concat(),
            pipeline.name("REPORT")
        )
    };
    (0..PIPELINES).map(Pipeline).map(of_pipeline).collect()
}
