//! One script for each signal: a healthy account, a cause, and its repair.

use jiff::Timestamp;

use super::{Setup, Step, days, freshness, hours, minutes, table_scenarios, timing_scenarios};
use crate::{
    Account, Channel, DynamicTable, Kind, MONITOR_WAREHOUSE, Pipe, RefreshMode, Size, Stream,
    Table, Task,
};

const WAREHOUSE: &str = "ETL_WH";
const REPORTING: &str = "REPORTING_WH";
const QUOTA: &str = "REPORTING_QUOTA";
const ORDERS: &str = "SHOP.SALES.ORDERS";
const STREAM: &str = "SHOP.SALES.ORDERS_STREAM";
const TASK: &str = "SHOP.SALES.MERGE_ORDERS";
const REPORT: &str = "SHOP.SALES.EXPORT_REPORT";
const TRIGGERED: &str = "SHOP.SALES.COPY_EXPORTS";
const DYNAMIC: &str = "SHOP.SALES.REVENUE";
const SLOW_DYNAMIC: &str = "SHOP.SALES.MARGINS";
const LIVE_DYNAMIC: &str = "SHOP.SALES.LIVE_ORDERS";
const RATES: &str = "SHOP.SALES.FX_RATES";
const EXPORT_STREAM: &str = "SHOP.SALES.EXPORT_STREAM";
const PIPE: &str = "SHOP.SALES.RETURNS_PIPE";
const CLICKS: &str = "SHOP.SALES.CLICKS";
const CHANNEL: &str = "WEB";
const BAD_NUMBER: &str = "Numeric value 'n/a' is not recognized";

const CAUSED_AFTER_MINUTES: i64 = 3;

/// The signal, its cause, the minute of the repair, the repair, and the minute by which the finding is gone.
type Scenario = (&'static str, Step, i64, Step, i64);

const SCENARIOS: &[Scenario] = &[
    (
        "stream_stale",
        |a| a.add_table(exports()),
        15,
        |a| a.recreate_stream(EXPORT_STREAM),
        25,
    ),
    (
        "stream_invalid",
        |a| {
            a.invalidate_stream(
                EXPORT_STREAM,
                "Change tracking is not enabled on the base table",
            )
        },
        15,
        |a| a.recreate_stream(EXPORT_STREAM),
        25,
    ),
    // Its cause is time alone: the stream is added with little more than 72 hours left.
    (
        "stream_near_stale",
        |a| a,
        20,
        |a| a.consume_stream(EXPORT_STREAM),
        30,
    ),
    (
        "task_suspended",
        |a| a.fail_task(TASK, BAD_NUMBER),
        40,
        |a| a.repair_task(TASK).resume_task(TASK),
        70,
    ),
    (
        "task_failing",
        |a| a.fail_task(REPORT, BAD_NUMBER),
        40,
        |a| a.repair_task(REPORT),
        75,
    ),
    (
        "task_stuck",
        |a| a.hang_task(REPORT),
        55,
        |a| a.repair_task(REPORT),
        200,
    ),
    (
        "task_overdue",
        |a| a.stall_task(TASK),
        45,
        |a| a.repair_task(TASK),
        110,
    ),
    (
        "task_not_triggered",
        |a| a.add_task(copy_exports()).stall_task(TRIGGERED),
        65,
        |a| a.repair_task(TRIGGERED),
        95,
    ),
    (
        "task_missed_runs",
        |a| a.set_task_duration(TASK, minutes(7)),
        50,
        |a| a.set_task_duration(TASK, minutes(1) / 3),
        130,
    ),
    (
        "task_queue_drift",
        |a| a.overload_warehouse(REPORTING, minutes(7)),
        75,
        |a| a.repair_warehouse(REPORTING),
        150,
    ),
    (
        "dynamic_table_suspended",
        |a| a.fail_dynamic_table(DYNAMIC, "Division by zero"),
        40,
        |a| {
            a.repair_dynamic_table(DYNAMIC)
                .resume_dynamic_table(DYNAMIC)
        },
        70,
    ),
    (
        "dynamic_table_failing",
        |a| a.fail_dynamic_table(SLOW_DYNAMIC, "Division by zero"),
        50,
        |a| a.repair_dynamic_table(SLOW_DYNAMIC),
        90,
    ),
    (
        "dynamic_table_lag",
        |a| a.set_refresh_duration(DYNAMIC, minutes(20)),
        15,
        |a| a.set_refresh_duration(DYNAMIC, minutes(1) / 15),
        70,
    ),
    // Nothing needs repairing: the finding ends an hour after the refresh.
    (
        "dynamic_table_reinitialized",
        |a| a.reinitialize(DYNAMIC),
        10,
        |a| a,
        90,
    ),
    // Only with a target this short is the lag that follows too brief to be a finding itself.
    (
        "dynamic_table_slow_refresh",
        |a| a.set_refresh_duration(LIVE_DYNAMIC, minutes(1) * 11 / 12),
        45,
        |a| a.set_refresh_duration(LIVE_DYNAMIC, minutes(1) / 15),
        75,
    ),
    (
        "dynamic_table_full_refresh",
        |a| a.set_refresh_mode(DYNAMIC, RefreshMode::AutoFellToFull),
        15,
        |a| a.set_refresh_mode(DYNAMIC, RefreshMode::Incremental),
        25,
    ),
    (
        "pipe_stopped",
        |a| a.stop_pipe(PIPE, "STOPPED_STAGE_DROPPED"),
        15,
        |a| a.repair_pipe(PIPE),
        30,
    ),
    (
        "pipe_load_errors",
        |a| a.fail_loads(PIPE, "Error parsing JSON: unterminated string"),
        15,
        |a| a.repair_pipe(PIPE),
        100,
    ),
    (
        "pipe_backlog",
        |a| a.clog_pipe(PIPE),
        35,
        |a| a.repair_pipe(PIPE),
        50,
    ),
    (
        "channel_unhealthy",
        |a| a.break_channel(CLICKS, CHANNEL, "ERR_CHANNEL_MUST_BE_REOPENED"),
        15,
        |a| a.repair_channel(CLICKS, CHANNEL),
        25,
    ),
    (
        "channel_rejecting_rows",
        |a| a.reject_rows(CLICKS, CHANNEL, BAD_NUMBER),
        10,
        |a| a.repair_channel(CLICKS, CHANNEL),
        80,
    ),
    (
        "channel_slow",
        |a| a.slow_channel(CLICKS, CHANNEL, minutes(2)),
        15,
        |a| a.repair_channel(CLICKS, CHANNEL),
        30,
    ),
    (
        "materialized_view_invalid",
        |a| {
            a.add_materialized_view("SHOP.SALES.TOTALS", "ORDERS")
                .invalidate_materialized_view("SHOP.SALES.TOTALS", "Division by zero")
        },
        35,
        |a| a.add_materialized_view("SHOP.SALES.TOTALS", "ORDERS"),
        45,
    ),
    (
        "external_table_invalid",
        |a| {
            a.add_external_table("SHOP.SALES.PARTNER_FILES")
                .drop_stage_of("SHOP.SALES.PARTNER_FILES")
        },
        35,
        |a| a.add_external_table("SHOP.SALES.PARTNER_FILES"),
        45,
    ),
    (
        "iceberg_refresh_stopped",
        |a| {
            a.add_iceberg_table("SHOP.SALES.LAKE").set_auto_refresh(
                "SHOP.SALES.LAKE",
                "STOPPED",
                "No such snapshot",
            )
        },
        35,
        |a| a.set_auto_refresh("SHOP.SALES.LAKE", "RUNNING", ""),
        45,
    ),
    (
        "alert_suspended",
        |a| {
            a.add_alert("SHOP.SALES.BIG_ORDER", "SELECT * FROM orders")
                .auto_suspend_alert("SHOP.SALES.BIG_ORDER")
        },
        35,
        |a| a.resume_alert("SHOP.SALES.BIG_ORDER"),
        45,
    ),
    (
        "warehouse_unusable",
        |a| a.set_auto_resume(REPORTING, false),
        6,
        |a| a.set_auto_resume(REPORTING, true),
        50,
    ),
    (
        "resource_monitor_exhausted",
        |a| a.spend_credits(QUOTA, 100.0, 0.0),
        6,
        |a| a.set_quota(QUOTA, 1000.0),
        50,
    ),
    (
        "resource_monitor_near_quota",
        |a| a.spend_credits(QUOTA, 0.0, 20.0),
        40,
        |a| a.set_quota(QUOTA, 1000.0),
        55,
    ),
    (
        "task_graph_suspended",
        |a| {
            a.add_task_graph("SHOP.SALES.REPORTING", REPORT)
                .suspend_task_graph("SHOP.SALES.REPORTING", "SUSPENDED_DUE_TO_ERRORS")
        },
        35,
        |a| a.resume_task_graph("SHOP.SALES.REPORTING"),
        70,
    ),
    (
        "freshness_unknown",
        |a| {
            a.faults().refuse("FX_RATES");
            a
        },
        35,
        |a| {
            a.faults().clear();
            a
        },
        60,
    ),
    (
        "data_stale",
        |a| a.stop_feed(RATES),
        70,
        |a| a.resume_feed(RATES),
        95,
    ),
    (
        "object_missing",
        |a| a.drop(REPORT),
        15,
        |a| a.add_task(report()),
        25,
    ),
    (
        "collector_failing",
        |a| outage(a, true),
        12,
        |a| outage(a, false),
        45,
    ),
    (
        "visibility_lost",
        |a| a.revoke_all(Kind::Stream, "SHOP.ARCHIVE"),
        75,
        |a| a.grant("SHOP.ARCHIVE"),
        90,
    ),
    (
        "budget_exhausted",
        |a| a.add_warehouse(MONITOR_WAREHOUSE, Size::Medium, 600),
        120,
        |a| a.add_warehouse(MONITOR_WAREHOUSE, Size::XSmall, 60),
        240,
    ),
];

pub fn scenario_names() -> Vec<&'static str> {
    let of_tables = table_scenarios::SCENARIOS.iter().map(|scenario| scenario.0);
    SCENARIOS
        .iter()
        .map(|scenario| scenario.0)
        .chain(of_tables)
        .chain(timing_scenarios::NAMES)
        .collect()
}

impl Setup {
    pub fn scenario(name: &str, now: Timestamp) -> Option<Self> {
        let Some(&(_, _, repaired, repair, _)) =
            SCENARIOS.iter().find(|scenario| scenario.0 == name)
        else {
            return table_scenarios::scenario(name, now)
                .or_else(|| timing_scenarios::scenario(name, now));
        };
        let mut setup = Self::unrepaired(name, now)?;
        setup
            .account
            .at(now + minutes(repaired), move |account| _ = repair(account));
        Some(setup)
    }

    /// A scenario whose cause stays until someone repairs it. There is none for the signals that are learned.
    pub fn unrepaired(name: &str, now: Timestamp) -> Option<Self> {
        let &(_, cause, _, _, cleared) = SCENARIOS.iter().find(|scenario| scenario.0 == name)?;
        let mut account = healthy_shop(now);
        let unconsumed = match name {
            "stream_near_stale" => days(11) - minutes(CAUSED_AFTER_MINUTES),
            _ => hours(1),
        };
        account
            .add_stream(Stream::new(EXPORT_STREAM, "EXPORTS").unconsumed_for(unconsumed))
            .at(now + minutes(CAUSED_AFTER_MINUTES), move |account| {
                _ = cause(account)
            });
        let expected =
            format!("[[objects]]\nmatch = \"{REPORT}\"\nkind = \"task\"\nexpect = \"running\"\n");
        let config = freshness(RATES, "LOADED_AT", "30m", "2h") + &expected;
        let mut setup = Self {
            config,
            length: minutes(cleared),
            ..Self::of(account)
        };
        if name == "budget_exhausted" {
            setup.account_config += "daily_credit_budget = 2\n";
        }
        Some(setup)
    }
}

/// Its parts hardly depend on each other, so that a cause brings about its own signal and little else.
fn healthy_shop(now: Timestamp) -> Account {
    let mut account = Account::new(1, now - days(2));
    for month in 1..=12 {
        let table = format!("SHOP.ARCHIVE.ORDERS_{month:02}");
        account
            .add_table(Table::new(&table))
            .add_stream(Stream::new(&format!("{table}_STREAM"), &table));
    }
    account.advance_to(now - hours(6));
    let merge = Task::new(TASK)
        .schedule("5 MINUTE")
        .warehouse(WAREHOUSE)
        .failure_limit(3);
    account
        .add_warehouse(WAREHOUSE, Size::XSmall, 60)
        .add_warehouse(REPORTING, Size::XSmall, 60)
        .add_table(Table::new(ORDERS).fed_every(minutes(1) / 2))
        .add_table(Table::new("SHOP.SALES.ORDERS_MERGED"))
        .add_table(Table::new("SHOP.SALES.REPORT"))
        .add_table(Table::new("SHOP.SALES.RETURNS"))
        .add_table(Table::new(CLICKS))
        .add_table(Table::new(RATES).fed_every(minutes(2)))
        .add_table(exports())
        .add_stream(Stream::new(STREAM, "ORDERS"))
        .add_task(merge.consumes("ORDERS_STREAM").writes("ORDERS_MERGED"))
        .add_task(report())
        .add_dynamic_table(
            DynamicTable::new(DYNAMIC, WAREHOUSE)
                .reads("ORDERS")
                .target_lag(minutes(5)),
        )
        .add_dynamic_table(
            DynamicTable::new(SLOW_DYNAMIC, WAREHOUSE)
                .reads("ORDERS")
                .target_lag(minutes(30)),
        )
        .add_dynamic_table(
            DynamicTable::new(LIVE_DYNAMIC, WAREHOUSE)
                .reads("ORDERS")
                .target_lag(minutes(1)),
        )
        .add_pipe(Pipe::new(PIPE, "RETURNS").file_every(minutes(2)))
        .add_channel(Channel::new(CLICKS, CHANNEL))
        .add_resource_monitor(QUOTA, 100.0, &[REPORTING]);
    account.advance_to(now);
    account
}

fn exports() -> Table {
    Table::new("SHOP.SALES.EXPORTS").fed_every(minutes(10))
}

fn copy_exports() -> Task {
    Task::new(TRIGGERED)
        .warehouse(WAREHOUSE)
        .consumes("EXPORT_STREAM")
        .writes("REPORT")
}

fn report() -> Task {
    Task::new(REPORT)
        .schedule("15 MINUTE")
        .warehouse(REPORTING)
        .reads("ORDERS")
        .writes("REPORT")
}

fn outage(account: &mut Account, down: bool) -> &mut Account {
    account.faults().outage(down);
    account
}
