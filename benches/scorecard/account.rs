//! An account of 9 pipelines of 12 objects, in 3 zones that each share a warehouse and a source, and 20 abandoned
//! objects. Beside them it lives an ordinary life, in other databases.

use frostwatch_sim::{Account, Channel, DynamicTable, Pipe, Size, Stream, Table, Task};
use jiff::{SignedDuration, Timestamp};

use crate::rig::minutes;

/// The one in which faults are played.
pub const DATABASE: &str = "DB";
pub const ZONES: usize = 3;
pub const PIPELINES_PER_ZONE: usize = 3;
pub const LANDING_TABLES: [&str; 3] = ["LAND_A", "LAND_B", "LAND_C"];
const CHECKED_TABLES: [&str; 3] = ["SUMMARY", "MART", "RATES"];
const ABANDONED_SCHEMA: &str = "ABANDONED";

/// Its pipelines share a warehouse, that warehouse's monitor, and a schema that a loader fills.
#[derive(Clone, Copy, PartialEq)]
pub struct Zone(pub usize);

impl Zone {
    pub fn pipelines(self) -> impl Iterator<Item = Pipeline> {
        (0..PIPELINES_PER_ZONE).map(move |n| Pipeline(self.0 * PIPELINES_PER_ZONE + n))
    }

    pub fn warehouse(self) -> String {
        format!("ETL_WH_{}", self.0)
    }

    pub fn monitor(self) -> String {
        format!("QUOTA_{}", self.0)
    }

    pub fn schema(self) -> String {
        format!("Z{}", self.0)
    }

    pub fn landing(self, table: &str) -> String {
        format!("DB.{}.{table}", self.schema())
    }

    fn add_to(self, account: &mut Account) {
        account
            .add_warehouse(&self.warehouse(), Size::Small, 60)
            .add_resource_monitor(&self.monitor(), 100.0, &[&self.warehouse()]);
        // As on most accounts, the role cannot see every monitor.
        if self.0 > 0 {
            account.hide_resource_monitor(&self.monitor());
        }
        for table in LANDING_TABLES {
            account.add_table(Table::new(&self.landing(table)).fed_every(minutes(5)));
        }
        for pipeline in self.pipelines() {
            pipeline.add_to(account.advance_by(SignedDuration::from_secs(37)));
        }
    }
}

/// Files go through a pipe, a stream and a task graph into a chain of dynamic tables. Beside that are a channel, two
/// feeds, a one-minute dynamic table and two more tasks.
#[derive(Clone, Copy, PartialEq)]
pub struct Pipeline(pub usize);

impl Pipeline {
    pub fn name(self, object: &str) -> String {
        format!("DB.P{}.{object}", self.0)
    }

    pub fn schema(self) -> String {
        format!("P{}", self.0)
    }

    pub fn zone(self) -> Zone {
        Zone(self.0 / PIPELINES_PER_ZONE)
    }

    pub fn report_warehouse(self) -> String {
        format!("REPORT_WH_{}", self.0)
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
            .reads(&self.zone().landing(LANDING_TABLES[0]))
    }

    pub fn exports(self) -> Table {
        Table::new(&self.name("EXPORTS")).fed_every(minutes(50))
    }

    fn add_to(self, account: &mut Account) {
        let warehouse = self.zone().warehouse();
        let task = |name: &str| Task::new(&self.name(name)).warehouse(&warehouse);
        let dynamic =
            |name: &str, input: &str| DynamicTable::new(&self.name(name), &warehouse).reads(input);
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

pub fn build(seed: u64, now: Timestamp, end: Timestamp) -> Account {
    let mut account = Account::new(seed, now - minutes(20 * 24 * 60));
    account
        .keep_history(minutes(24 * 60))
        .add_warehouse("OLD_WH", Size::Small, 60);
    for n in 0..10 {
        let name = |object: &str| format!("DB.{ABANDONED_SCHEMA}.{object}{n}");
        account
            .add_table(Table::new(&name("T")).fed_every(minutes(24 * 60)))
            .add_stream(
                Stream::new(&name("STREAM"), &format!("T{n}"))
                    .unconsumed_for(minutes(10 * 24 * 60)),
            )
            .add_task(
                Task::new(&name("TASK"))
                    .schedule("60 MINUTE")
                    .warehouse("OLD_WH"),
            )
            .suspend_task(&name("TASK"));
    }
    account
        .advance_to(now - minutes(2 * 24 * 60))
        .live_ordinarily(seed, end)
        .advance_to(now - minutes(6 * 60));
    (0..ZONES).for_each(|zone| Zone(zone).add_to(&mut account));
    account.advance_to(now);
    account
}

/// Frostwatch's configuration for it. Thresholds and intervals are the defaults.
pub fn tables() -> String {
    let check = |table: String| {
        format!(
            "[[freshness]]\ntable = \"{table}\"\ncolumn = \"LOADED_AT\"\n\
             warn_after = \"1h\"\nerror_after = \"3h\"\n"
        )
    };
    let mut text =
        "[[objects]]\nmatch = \"DB.P0.MART\"\nlabels = { team = \"finance\" }\n".to_owned();
    for zone in (0..ZONES).map(Zone) {
        text.extend(LANDING_TABLES.map(|table| check(zone.landing(table))));
        for pipeline in zone.pipelines() {
            text.extend(CHECKED_TABLES.map(|table| check(pipeline.name(table))));
            text += &format!(
                "[[objects]]\nmatch = \"{}\"\nexpect = \"running\"\n",
                pipeline.name("REPORT")
            );
        }
    }
    text
}
