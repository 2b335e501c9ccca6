//! A small shop's account, with a week of history and some incidents in it.

use jiff::{SignedDuration, Timestamp};

use super::{Setup, Step, days, demo_deadline, freshness, hours, minutes};
use crate::{
    Account, Channel, ColumnType, DynamicTable, Pipe, RefreshMode, Shape, Size, Stream, Table, Task,
};

const SEED: u64 = 1;
const TRANSFORM: &str = "TRANSFORM_WH";
const REPORTING: &str = "REPORTING_WH";
const SUPPORT: &str = "SUPPORT_WH";
const SUPPORT_QUOTA: &str = "SUPPORT_QUOTA";
const FINANCE: &str = "FINANCE_WH";

const OBJECTS: &str = r#"[[objects]]
match = "MARTS.FINANCE.*"
labels = { team = "finance" }

[[objects]]
match = "MARTS.MARKETING.*"
labels = { team = "marketing" }

[[objects]]
match = "STAGING.SHOP.MERGE_*"
kind = "task"
expect = "running"
labels = { team = "data-platform" }
"#;

impl Setup {
    pub fn demo(now: Timestamp) -> Self {
        let mut account = Account::new(SEED, now - days(45));
        account
            .add_warehouse(TRANSFORM, Size::Small, 60)
            .add_warehouse(REPORTING, Size::XSmall, 60);
        account.add_warehouse(FINANCE, Size::XSmall, 600);
        abandon_experiments(&mut account);
        account.advance_to(now - days(30)).grant_dml_history();
        stores(&mut account, now);

        // A job outside Snowflake read this stream until it was switched off.
        account.advance_to(now - days(14) + hours(18));
        account.add_table(Table::new("RAW.CRM.CONTACTS").fed_every(hours(1)));
        account.add_stream(Stream::new("RAW.CRM.CONTACTS_EXPORT_STREAM", "CONTACTS"));

        account.advance_to(now - days(7)).keep_busy(TRANSFORM, true);
        ingestion(&mut account);
        staging(&mut account);
        nightly_close(&mut account);
        marts(&mut account);
        support_desk(&mut account);
        let deadline = demo_deadline::add_plan(&mut account, now);
        incidents(&mut account, now);
        account.advance_to(now);

        let checks = [
            freshness("MARTS.CORE.ORDERS", "LOADED_AT", "1h", "6h"),
            freshness("MARTS.CORE.CUSTOMERS", "LOADED_AT", "2h", "6h"),
            freshness("MARTS.MARKETING.SESSIONS", "LOADED_AT", "1h", "6h"),
            freshness("MARTS.FINANCE.LEDGER", "BOOKED_AT", "30h", "54h"),
            freshness("RAW.PARTNERS.FX_RATES", "QUOTED_AT", "2h", "6h"),
        ];
        let mut setup = Self {
            config: checks.concat() + &deadline + OBJECTS,
            ..Self::of(account)
        };
        setup.account_config += &format!("ride_along = [\"{TRANSFORM}\"]\n");
        setup
    }
}

fn abandon_experiments(account: &mut Account) {
    account
        .add_table(Table::new("STAGING.SANDBOX.ORDERS_COPY"))
        .add_table(Table::new("STAGING.SANDBOX.ORDERS_TEST"))
        .add_stream(
            Stream::new("STAGING.SANDBOX.ORDERS_COPY_STREAM", "ORDERS_COPY").owner("SYSADMIN"),
        )
        .add_task(
            Task::new("STAGING.SANDBOX.TEST_LOAD")
                .schedule("60 MINUTE")
                .reads("ORDERS_COPY")
                .writes("ORDERS_TEST"),
        )
        .add_task(
            Task::new("STAGING.SANDBOX.TMP_BACKFILL")
                .schedule("5 MINUTE")
                .owner("ACCOUNTADMIN")
                .never_resumed(),
        )
        .add_dynamic_table(
            DynamicTable::new("STAGING.SANDBOX.ORDERS_POC", TRANSFORM)
                .reads("ORDERS_COPY")
                .target_lag(hours(1)),
        )
        .advance_by(days(3))
        .suspend_task("STAGING.SANDBOX.TEST_LOAD")
        .suspend_dynamic_table("STAGING.SANDBOX.ORDERS_POC");
}

/// Tables with a month of loads to learn from. The tills stopped sending files yesterday, and nothing has failed.
fn stores(account: &mut Account, now: Timestamp) {
    let weeks = account.now()..now + days(30);
    let feeds = [
        ("RAW.STORES.RECEIPTS", Shape::Streaming),
        ("RAW.STORES.FOOTFALL", Shape::Daytime),
        ("RAW.STORES.STOCK_COUNTS", Shape::Nightly),
        ("RAW.STORES.ROTAS", Shape::Weekdays),
    ];
    for (table, shape) in feeds {
        let mut feed = shape.feed(SEED, weeks.clone());
        if shape == Shape::Streaming {
            feed.stop(now - hours(26));
        }
        account
            .add_table(Table::new(table))
            .play_feed(table, &feed, weeks.end);
    }
    let merge = Task::new("STAGING.STORES.MERGE_RECEIPTS")
        .schedule("60 MINUTE")
        .warehouse(TRANSFORM);
    account
        .add_pipe(Pipe::new("RAW.STORES.RECEIPTS_PIPE", "RECEIPTS").file_every(days(36_500)))
        .add_stream(Stream::new("RAW.STORES.RECEIPTS_STREAM", "RECEIPTS"))
        .add_table(Table::new("STAGING.STORES.RECEIPTS"))
        .add_task(
            merge
                .consumes("RAW.STORES.RECEIPTS_STREAM")
                .writes("RECEIPTS"),
        );
}

fn ingestion(account: &mut Account) {
    let minutes_between_files = [
        ("ORDERS", 5),
        ("CUSTOMERS", 15),
        ("PAYMENTS", 10),
        ("SHIPMENTS", 10),
        ("PRODUCTS", 120),
        ("REVIEWS", 45),
    ];
    for (table, interval) in minutes_between_files {
        account
            .add_table(Table::new(&format!("RAW.SHOP.{table}")))
            .add_pipe(
                Pipe::new(&format!("RAW.SHOP.{table}_PIPE"), table).file_every(minutes(interval)),
            )
            .add_stream(Stream::new(&format!("RAW.SHOP.{table}_STREAM"), table));
    }
    account
        .add_table(Table::new("RAW.WEB.CLICKS"))
        .add_table(Table::new("RAW.WEB.APP_EVENTS"));
    for channel in ["CLICKS_0", "CLICKS_1", "CLICKS_2"] {
        account.add_channel(Channel::new("RAW.WEB.CLICKS", channel).writes_every(minutes(2)));
    }
    for channel in ["ANDROID", "IOS"] {
        account.add_channel(
            Channel::new("RAW.WEB.APP_EVENTS", channel)
                .pipe("APP_EVENTS_PIPE")
                .writes_every(minutes(4)),
        );
    }
    account
        .add_stream(Stream::new("RAW.WEB.CLICKS_STREAM", "CLICKS").append_only())
        .add_stream(Stream::new("RAW.WEB.APP_EVENTS_STREAM", "APP_EVENTS").append_only())
        .add_table(
            Table::new("RAW.PARTNERS.FX_RATES")
                .column("QUOTED_AT", ColumnType::TimestampTz)
                .fed_every(minutes(30)),
        )
        .add_table(Table::new("RAW.PARTNERS.AD_SPEND").fed_every(minutes(5)))
        .add_table(Table::new("RAW.PARTNERS.STOCK_LEVELS").fed_every(minutes(20)))
        .add_stream(Stream::new(
            "RAW.PARTNERS.STOCK_LEVELS_STREAM",
            "STOCK_LEVELS",
        ));
}

fn staging(account: &mut Account) {
    let merge = |table: &str| {
        let task = Task::new(&format!("STAGING.SHOP.MERGE_{table}")).warehouse(TRANSFORM);
        task.consumes(&format!("RAW.SHOP.{table}_STREAM"))
            .writes(table)
    };
    for table in [
        "ORDERS",
        "CUSTOMERS",
        "PAYMENTS",
        "SHIPMENTS",
        "PRODUCTS",
        "REVIEWS",
        "STOCK_LEVELS",
    ] {
        account.add_table(Table::new(&format!("STAGING.SHOP.{table}")));
    }
    // It has neither a condition nor a guard against two changes to one row, which the audit finds.
    let careless = "MERGE INTO STOCK_LEVELS t USING RAW.PARTNERS.STOCK_LEVELS_STREAM s ON t.ID = s.ID\n\
                    WHEN MATCHED THEN UPDATE SET t.AMOUNT = s.AMOUNT\n\
                    WHEN NOT MATCHED THEN INSERT (ID, AMOUNT) VALUES (s.ID, s.AMOUNT)";
    let stock = Task::new("STAGING.SHOP.LOAD_STOCK_LEVELS")
        .schedule("30 MINUTE")
        .warehouse(TRANSFORM)
        .failure_limit(0);
    let clicks = Task::new("STAGING.WEB.LOAD_CLICKS")
        .schedule("10 MINUTE")
        .warehouse(TRANSFORM);
    let events = Task::new("STAGING.WEB.LOAD_APP_EVENTS").schedule("USING CRON */15 * * * * UTC");
    account
        .add_task(merge("ORDERS").schedule("5 MINUTE").failure_limit(3))
        .add_task(merge("CUSTOMERS").schedule("10 MINUTE").retries(1))
        .add_task(
            merge("PAYMENTS")
                .schedule("15 MINUTE")
                .calls("APPLY_PAYMENTS"),
        )
        .add_task(merge("SHIPMENTS").schedule("15 MINUTE"))
        .add_task(merge("PRODUCTS"))
        .add_task(merge("REVIEWS").schedule("30 MINUTE"))
        .add_task(
            stock
                .reads("RAW.PARTNERS.STOCK_LEVELS_STREAM")
                .writes("STOCK_LEVELS")
                .body(careless),
        )
        .add_table(Table::new("STAGING.WEB.EVENTS"))
        .add_task(clicks.consumes("RAW.WEB.CLICKS_STREAM").writes("EVENTS"))
        .add_task(
            events
                .consumes("RAW.WEB.APP_EVENTS_STREAM")
                .writes("EVENTS"),
        );
}

fn nightly_close(account: &mut Account) {
    let step = |name: &str, length: i64| {
        Task::new(&format!("MARTS.FINANCE.{name}"))
            .warehouse(FINANCE)
            .takes(minutes(length))
    };
    for table in ["DAILY_PAYMENTS", "DAILY_REFUNDS", "DAILY_TAX", "CLOSE_LOG"] {
        account.add_table(Table::new(&format!("MARTS.FINANCE.{table}")));
    }
    let root = step("CLOSE_DAY", 2).schedule("USING CRON 0 4 * * * Europe/Paris");
    let ledger = step("POST_LEDGER", 6)
        .after("BOOK_REFUNDS")
        .after("BOOK_TAX");
    account
        .add_table(Table::new("MARTS.FINANCE.LEDGER").column("BOOKED_AT", ColumnType::TimestampNtz))
        .add_task(root.reads("STAGING.SHOP.PAYMENTS").writes("DAILY_PAYMENTS"))
        .add_task(
            step("BOOK_REFUNDS", 3)
                .after("CLOSE_DAY")
                .reads("DAILY_PAYMENTS")
                .writes("DAILY_REFUNDS"),
        )
        .add_task(
            step("BOOK_TAX", 4)
                .after("CLOSE_DAY")
                .reads("DAILY_PAYMENTS")
                .writes("DAILY_TAX"),
        )
        .add_task(
            ledger
                .reads("DAILY_REFUNDS")
                .reads("DAILY_TAX")
                .writes("LEDGER"),
        )
        .add_task(
            step("LOG_CLOSE", 1)
                .finalizes("CLOSE_DAY")
                .writes("CLOSE_LOG"),
        )
        .add_task(
            step("REBUILD_LEDGER", 20)
                .reads("DAILY_PAYMENTS")
                .writes("LEDGER")
                .never_resumed(),
        );
}

fn marts(account: &mut Account) {
    let table = |name: &str, input: &str| DynamicTable::new(name, TRANSFORM).reads(input);
    for table in [
        table("STAGING.SHOP.ORDERS_CLEAN", "ORDERS"),
        table("STAGING.SHOP.CUSTOMERS_CLEAN", "CUSTOMERS"),
        table("STAGING.SHOP.PAYMENTS_CLEAN", "PAYMENTS"),
        table("STAGING.WEB.EVENTS_CLEAN", "EVENTS"),
        table("MARTS.CORE.ORDERS", "STAGING.SHOP.ORDERS_CLEAN").target_lag(minutes(10)),
        table("MARTS.CORE.CUSTOMERS", "STAGING.SHOP.CUSTOMERS_CLEAN").target_lag(minutes(30)),
        table("MARTS.CORE.PRODUCTS", "STAGING.SHOP.PRODUCTS")
            .target_lag(hours(1))
            .mode(RefreshMode::Auto),
        table("MARTS.CORE.DELIVERIES", "STAGING.SHOP.SHIPMENTS").target_lag(minutes(30)),
        table("MARTS.CORE.INVENTORY", "STAGING.SHOP.STOCK_LEVELS")
            .target_lag(hours(1))
            .mode(RefreshMode::Full),
        table("MARTS.CORE.RATINGS", "STAGING.SHOP.REVIEWS")
            .reads("PRODUCTS")
            .target_lag(hours(2)),
        table("MARTS.CORE.ORDERS_BY_DAY", "ORDERS").target_lag(hours(1)),
        table("MARTS.MARKETING.SESSIONS", "STAGING.WEB.EVENTS_CLEAN")
            .target_lag(minutes(10))
            .takes(seconds(25)),
        table("MARTS.MARKETING.FUNNEL", "SESSIONS")
            .target_lag(hours(1))
            .takes(seconds(40)),
        table("MARTS.MARKETING.ATTRIBUTION", "RAW.PARTNERS.AD_SPEND")
            .target_lag(minutes(10))
            .takes(minutes(1)),
        table("MARTS.MARKETING.CAMPAIGN_DRAFT", "RAW.PARTNERS.AD_SPEND"),
        table("MARTS.FINANCE.REVENUE", "STAGING.SHOP.PAYMENTS_CLEAN").takes(seconds(30)),
        table("MARTS.FINANCE.REVENUE_BY_REGION", "REVENUE").target_lag(hours(4)),
        table("MARTS.FINANCE.BOARD_KPIS", "REVENUE_BY_REGION").target_lag(hours(4)),
    ] {
        account.add_dynamic_table(table);
    }
    let export = Task::new("MARTS.MARKETING.EXPORT_AUDIENCES")
        .schedule("15 MINUTE")
        .warehouse(REPORTING);
    let score = Task::new("MARTS.MARKETING.SCORE_CUSTOMERS")
        .schedule("USING CRON 20 * * * * UTC")
        .warehouse(TRANSFORM);
    let notify = Task::new("MARTS.MARKETING.PUBLISH_SCORES")
        .after("SCORE_CUSTOMERS")
        .warehouse(TRANSFORM);
    for table in ["AUDIENCES", "SCORES", "PUBLISHED_SCORES"] {
        account.add_table(Table::new(&format!("MARTS.MARKETING.{table}")));
    }
    account
        .add_task(
            export
                .reads("CORE.CUSTOMERS")
                .writes("AUDIENCES")
                .takes(seconds(45)),
        )
        .add_task(
            score
                .reads("CORE.CUSTOMERS")
                .writes("SCORES")
                .takes(minutes(3)),
        )
        .add_task(notify.reads("SCORES").writes("PUBLISHED_SCORES"));
}

/// It has a warehouse and a quota of its own.
fn support_desk(account: &mut Account) {
    account
        .add_warehouse(SUPPORT, Size::XSmall, 60)
        .add_resource_monitor(SUPPORT_QUOTA, 40.0, &[SUPPORT])
        .add_table(Table::new("RAW.HELPDESK.TICKETS").fed_every(minutes(5)));
    for table in ["BACKLOG", "RESPONSE_TIMES", "SATISFACTION"] {
        let task = Task::new(&format!("MARTS.SUPPORT.FILL_{table}"))
            .schedule("5 MINUTE")
            .warehouse(SUPPORT);
        account
            .add_table(Table::new(&format!("MARTS.SUPPORT.{table}")))
            .add_task(task.reads("RAW.HELPDESK.TICKETS").writes(table));
    }
}

fn incidents(account: &mut Account, now: Timestamp) {
    let causes: [(i64, Step); 8] = [
        (3 * 24 * 60, |account| {
            account.fail_next_runs("STAGING.SHOP.MERGE_CUSTOMERS", 1, "Internal error")
        }),
        (9 * 60, |account| account.stop_feed("RAW.PARTNERS.FX_RATES")),
        (210, |account| {
            account.fail_dynamic_table("MARTS.FINANCE.REVENUE", "Division by zero")
        }),
        (180, |account| {
            account.set_refresh_duration("MARTS.MARKETING.ATTRIBUTION", minutes(30))
        }),
        (150, |account| {
            account.overload_warehouse(REPORTING, minutes(7))
        }),
        (135, |account| {
            account.fail_task(
                "STAGING.SHOP.MERGE_ORDERS",
                "Numeric value 'n/a' is not recognized",
            )
        }),
        (75, |account| {
            account.spend_credits(SUPPORT_QUOTA, 40.2, 0.0)
        }),
        (50, |account| {
            account.fail_loads(
                "RAW.SHOP.SHIPMENTS_PIPE",
                "Error parsing JSON: unterminated string",
            )
        }),
    ];
    for (minutes_ago, cause) in causes {
        account.at(now - minutes(minutes_ago), move |account| {
            _ = cause(account)
        });
    }
    // Long repaired, so that resuming the task is all that it takes.
    account.at(now - minutes(60), |account| {
        _ = account.repair_task("STAGING.SHOP.MERGE_ORDERS")
    });
}

fn seconds(count: i64) -> SignedDuration {
    SignedDuration::from_secs(count)
}
