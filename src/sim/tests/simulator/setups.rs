use std::collections::BTreeSet;

use frostwatch_sim::{Account, Kind, Setup, scenario_names};

use crate::client::{Client, history};
use crate::{days, minutes, start};

const WATCHED: [Kind; 5] = [
    Kind::Stream,
    Kind::Task,
    Kind::DynamicTable,
    Kind::Pipe,
    Kind::Channel,
];

fn objects(account: &Account) -> usize {
    WATCHED.iter().map(|kind| account.names(*kind).len()).sum()
}

/// What has failed since `since`, or is suspended or stale now.
fn troubled(account: &Account, since: jiff::Timestamp) -> BTreeSet<String> {
    let runs = account.run_counts(since..).into_keys();
    let outcomes = runs.chain(
        account
            .refresh_counts(since..)
            .into_keys()
            .map(|(name, state, _)| (name, state)),
    );
    let mut names: BTreeSet<_> = outcomes
        .filter(|(_, state)| state.contains("FAILED"))
        .map(|(name, _)| name)
        .collect();
    names.extend(
        account
            .names(Kind::Task)
            .into_iter()
            .filter(|task| account.task_is_suspended(task)),
    );
    names.extend(
        account
            .names(Kind::DynamicTable)
            .into_iter()
            .filter(|table| account.dynamic_table_is_suspended(table)),
    );
    names.extend(
        account
            .names(Kind::Stream)
            .into_iter()
            .filter(|stream| account.stream_is_stale(stream)),
    );
    names
}

#[test]
fn the_demo_has_its_incidents_and_no_others_for_hours() {
    for hour in [0, 7, 17] {
        let now = start() + minutes(61 * hour);
        let mut account = Setup::demo(now).account;
        assert!(
            (60..=80).contains(&objects(&account)),
            "{}",
            objects(&account)
        );
        for _ in 0..18 {
            let expected = [
                "MARTS.FINANCE.BOARD_KPIS",
                "MARTS.FINANCE.REBUILD_LEDGER",
                "MARTS.FINANCE.REVENUE",
                "MARTS.FINANCE.REVENUE_BY_REGION",
                "MARTS.SUPPORT.FILL_BACKLOG",
                "MARTS.SUPPORT.FILL_RESPONSE_TIMES",
                "MARTS.SUPPORT.FILL_SATISFACTION",
                "STAGING.SANDBOX.ORDERS_COPY_STREAM",
                "STAGING.SANDBOX.ORDERS_POC",
                "STAGING.SANDBOX.TEST_LOAD",
                "STAGING.SANDBOX.TMP_BACKFILL",
                "STAGING.SHOP.MERGE_ORDERS",
            ];
            assert_eq!(Vec::from_iter(troubled(&account, now - days(1))), expected);
            assert!(!account.dynamic_table_is_suspended("MARTS.FINANCE.REVENUE"));
            assert!(account.dynamic_table_lag("MARTS.MARKETING.ATTRIBUTION") > minutes(25));
            assert!(
                account
                    .stream_stale_after("RAW.CRM.CONTACTS_EXPORT_STREAM")
                    .unwrap()
                    < now + days(1)
            );
            let age = |table| {
                account
                    .now()
                    .duration_since(account.newest_row(table).unwrap())
            };
            assert!(
                age("RAW.PARTNERS.FX_RATES") > minutes(360)
                    && age("MARTS.CORE.ORDERS") > minutes(60)
            );
            assert!(
                age("MARTS.MARKETING.SESSIONS") < minutes(60)
                    && age("MARTS.CORE.CUSTOMERS") < minutes(120)
            );
            assert!(age("MARTS.FINANCE.LEDGER") < minutes(30 * 60));
            account.advance_by(minutes(10));
        }
    }
}

#[tokio::test]
async fn every_listing_of_the_demo_has_rows() {
    let client = Client::of(Setup::demo(start()).account).await;
    let subjects = [
        "STREAMS",
        "TASKS",
        "DYNAMIC TABLES",
        "TABLES",
        "PIPES",
        "CHANNELS",
        "USER PROCEDURES",
    ];
    let others = [
        "SHOW SCHEMAS IN DATABASE RAW",
        "SHOW GRANTS TO ROLE FROSTWATCH",
        "SHOW CHANNELS IN PIPE RAW.WEB.APP_EVENTS_PIPE",
    ];
    let functions = [
        "TASK_HISTORY",
        "DYNAMIC_TABLE_REFRESH_HISTORY",
        "DYNAMIC_TABLE_GRAPH_HISTORY",
    ];
    let shows = subjects
        .map(|subject| format!("SHOW {subject} IN ACCOUNT"))
        .into_iter()
        .chain(others.map(String::from));
    for sql in shows.chain(functions.map(|function| history(function, ""))) {
        assert!(!client.rows(&sql).await.is_empty(), "{sql}");
    }
}

#[test]
fn every_scenario_starts_and_ends_healthy() {
    for name in scenario_names() {
        let Setup {
            mut account,
            length,
            ..
        } = Setup::scenario(name, start()).unwrap();
        assert!(troubled(&account, start() - days(1)).is_empty(), "{name}");
        account.advance_by(length);
        assert!(
            troubled(&account, start() + length - minutes(10)).is_empty(),
            "{name}"
        );
    }
    assert!(Setup::scenario("no_such_signal", start()).is_none());
}

#[test]
fn scenarios_of_failure_fail_or_suspend_as_their_names_say() {
    for (name, object, suspends) in [
        ("task_suspended", "SHOP.SALES.MERGE_ORDERS", true),
        ("task_failing", "SHOP.SALES.EXPORT_REPORT", false),
        ("dynamic_table_suspended", "SHOP.SALES.REVENUE", true),
        ("dynamic_table_failing", "SHOP.SALES.MARGINS", false),
    ] {
        let mut account = Setup::scenario(name, start()).unwrap().account;
        account.advance_by(minutes(35));
        assert_eq!(Vec::from_iter(troubled(&account, start())), [object]);
        assert_eq!(
            !troubled(&account, start() + days(1)).is_empty(),
            suspends,
            "{name}"
        );
    }
}

#[test]
fn a_fleet_is_healthy_and_runs_about_once_an_object_each_quarter_hour() {
    let mut account = Setup::fleet(3, 1000, start()).account;
    account.advance_by(minutes(120));
    let ended: u64 = account
        .run_counts(start()..)
        .into_values()
        .chain(account.refresh_counts(start()..).into_values())
        .sum();
    assert!(
        (950..1050).contains(&objects(&account)),
        "{}",
        objects(&account)
    );
    assert!((900..1250).contains(&(ended / 8)), "{}", ended / 8);
    assert!(troubled(&account, start() - days(1)).is_empty());
}
