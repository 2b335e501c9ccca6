//! Tables that are watched from SHOW alone: by what they usually do, and by checks that name no column.

use frostwatch_sim::{Account, Pipe, Shape, Speed, Stream, Table, Task};
use jiff::SignedDuration;
use serde_json::Value;

use crate::rig::{Rig, findings, minutes, monday};

const HOURLY_POLLS: &str = "[poll]\nstate = \"1h\"\nhistory = \"6h\"\ncatalog = \"6d\"\n";
const WHOLE_SCHEMA: &str =
    "[[freshness]]\nmatch = \"d.s.*\"\nwarn_after = \"1h\"\nerror_after = \"6h\"\n";

fn days(count: i64) -> SignedDuration {
    minutes(count * 24 * 60)
}

/// A month in which a pipe's table `RAW` was loaded every hour, and a task copied its rows to `CLEAN`.
fn pipeline(stopped_for: SignedDuration) -> Account {
    let mut account = Account::new(1, monday() - days(30));
    let weeks = account.now()..monday() + days(12);
    let mut feed = Shape::Hourly.feed(1, weeks.clone());
    feed.stop(monday() - stopped_for);
    account
        .grant_dml_history()
        .add_table(Table::new("D.S.RAW"))
        .add_table(Table::new("D.S.CLEAN"))
        .play_feed("D.S.RAW", &feed, weeks.end)
        .add_pipe(Pipe::new("D.S.LOADER", "RAW").file_every(days(36_500)))
        .add_stream(Stream::new("D.S.CHANGES", "RAW"))
        .add_task(Task::new("D.S.TIDY").consumes("CHANGES").writes("CLEAN"))
        .advance_to(monday());
    account
}

async fn started(account: Account, tables: &str) -> Rig {
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.tables = tables.to_owned();
    rig.start().await;
    rig
}

/// The message and the fix of a table's finding.
fn text_about(status: &Value, name: &str) -> String {
    let mut all = status["findings"].as_array().expect("findings").iter();
    let finding = all
        .find(|finding| finding["name"] == name)
        .expect("a finding");
    format!("{} {}", finding["message"], finding["fix"])
}

#[tokio::test]
async fn dead_loader_is_found_on_the_first_day_and_outlives_a_crash() {
    let mut rig = started(pipeline(days(2)), "").await;
    rig.run_for(minutes(2)).await;
    let status = rig.daemon().status().await;
    assert_eq!(findings(&status).len(), 2, "{status}");
    for (table, words) in [
        ("RAW", "usually loaded about every hour"),
        ("CLEAN", "D.S.RAW is late too"),
    ] {
        let text = text_about(&status, table);
        assert!(
            text.contains(words) && text.contains("pipe D.S.LOADER"),
            "{text}"
        );
    }
    rig.sim.with(|account| account.take_traffic());
    rig.kill();
    rig.start().await;
    rig.run_for(minutes(30)).await;
    assert_eq!(rig.daemon().findings().await, findings(&status));
    assert_eq!(
        rig.sim
            .with(|account| account.take_traffic())
            .count("TABLE_DML_HISTORY"),
        0
    );
    rig.tables += "\n[[freshness]]\nmatch = \"D.TYPO.*\"\nwarn_after = \"1h\"\n";
    let doctor = String::from_utf8(rig.command(&["doctor"]).await.stdout).unwrap();
    assert!(
        doctor.contains("2 watched, 0 learning, 0 without a pattern")
            && doctor.contains("D.TYPO.* matches no table"),
        "{doctor}"
    );
    rig.assert_no_offences();
}

#[tokio::test]
async fn stop_becomes_normal_unless_the_table_is_read_or_expected_by_kind() {
    let expecting =
        |kind: &str| format!("[[objects]]\nmatch = \"D.S.*\"\n{kind}\nexpect = \"running\"\n");
    for (rule, wanted) in [
        (String::new(), &["RAW table_late warning"][..]),
        (expecting(""), &["RAW table_late warning"]),
        (
            expecting("kind = \"table\""),
            &["CLEAN table_late critical", "RAW table_late critical"],
        ),
    ] {
        let rig = started(pipeline(days(8)), &rule).await;
        rig.run_for(minutes(2)).await;
        let found = rig.daemon().findings().await;
        let without_causes = found
            .iter()
            .map(|line| Vec::from_iter(line.split(' ').take(3)).join(" "));
        assert_eq!(Vec::from_iter(without_causes), wanted, "{rule}");
    }
}

const RAW: &str = "D.S.RAW";
const STATED: &str = "[[freshness]]\nmatch = \"D.S.RAW\"\nwarn_after = \"3h\"\n";

/// `RAW` has been loaded every hour for a month.
fn fed_hourly() -> Account {
    let mut account = Account::new(1, monday() - days(30));
    account
        .grant_dml_history()
        .add_table(Table::new(RAW).fed_every(minutes(60)))
        .advance_to(monday());
    account
}

async fn alerts_after(rig: &Rig, hours: i64) -> Vec<String> {
    rig.run_for(minutes(hours * 60)).await;
    let alerts = rig.daemon().series("frostwatch_incident").await;
    let mut names = Vec::from_iter(alerts.iter().map(|(labels, _)| labels["name"].clone()));
    names.sort();
    names
}

#[tokio::test]
async fn stop_alerts_and_resolves_by_itself_while_an_earlier_loss_of_rows_is_open() {
    for checks in ["", STATED] {
        let config = format!("[poll]\nstate = \"10m\"\n{checks}");
        let mut rig = started(fed_hourly(), &config).await;
        assert_eq!(alerts_after(&rig, 1).await, [""; 0]);
        rig.sim.with(|account| _ = account.truncate(RAW));
        assert_eq!(alerts_after(&rig, 4).await, ["RAW"]);
        for _ in 0..2 {
            rig.sim.with(|account| _ = account.stop_feed(RAW));
            assert_eq!(alerts_after(&rig, 5).await, ["RAW", "RAW (no new rows)"]);
            rig.kill();
            rig.start().await;
            assert_eq!(alerts_after(&rig, 1).await, ["RAW", "RAW (no new rows)"]);
            rig.sim.with(|account| _ = account.resume_feed(RAW));
            assert_eq!(alerts_after(&rig, 4).await, ["RAW"]);
        }
    }
}

#[tokio::test]
async fn loss_of_rows_becomes_normal_only_once_data_flows_again() {
    for checks in ["", STATED] {
        let config =
            format!("[poll]\nstate = \"10m\"\n[thresholds]\nabandoned_after = \"12h\"\n{checks}");
        let rig = started(fed_hourly(), &config).await;
        rig.run_for(minutes(60)).await;
        rig.sim.with(|account| _ = account.truncate(RAW));
        rig.run_for(minutes(4 * 60)).await;
        rig.sim.with(|account| _ = account.stop_feed(RAW));
        assert_eq!(alerts_after(&rig, 5).await, ["RAW", "RAW (no new rows)"]);
        assert_eq!(alerts_after(&rig, 4).await, ["RAW", "RAW (no new rows)"]);
        rig.sim.with(|account| _ = account.resume_feed(RAW));
        assert_eq!(alerts_after(&rig, 4).await, [""; 0]);
    }
}

#[tokio::test]
async fn young_tables_loss_of_rows_alerts_beside_its_stop_once_it_is_certain() {
    let mut account = Account::new(1, monday());
    account.add_table(Table::new(RAW).fed_every(minutes(60)));
    let rig = started(account, &format!("{HOURLY_POLLS}{STATED}")).await;
    rig.run_for(days(7)).await;
    rig.sim.with(|account| _ = account.truncate(RAW));
    assert_eq!(alerts_after(&rig, 4).await, [""; 0]);
    rig.sim.with(|account| _ = account.stop_feed(RAW));
    assert_eq!(alerts_after(&rig, 5).await, ["RAW"]);
    assert_eq!(alerts_after(&rig, 24).await, ["RAW", "RAW (contents)"]);
}

#[tokio::test]
async fn table_that_is_emptied_and_not_loaded_again_is_one_finding_and_two_alerts() {
    let rig = started(fed_hourly(), "[poll]\nstate = \"10m\"\n").await;
    rig.run_for(minutes(60)).await;
    rig.sim
        .with(|account| _ = account.stop_feed(RAW).truncate(RAW));
    rig.run_for(minutes(6 * 60)).await;
    let text = text_about(&rig.daemon().status().await, "RAW");
    assert!(text.contains("It also has not been loaded"), "{text}");
    assert_eq!(alerts_after(&rig, 1).await, ["RAW", "RAW (no new rows)"]);
}

#[tokio::test]
async fn listed_table_satisfies_only_an_entry_for_tables() {
    let mut rig = Rig::of(pipeline(days(0)), Speed::Manual).await;
    for (kind, is_missing) in [("", true), ("kind = \"table\"", false)] {
        rig.tables = format!("[[objects]]\nmatch = \"D.S.RAW\"\n{kind}\nexpect = \"running\"\n");
        let found = findings(&rig.check().await.1);
        assert_eq!(
            found.concat().contains("object_missing"),
            is_missing,
            "{found:?}"
        );
    }
}

#[tokio::test]
async fn missing_table_stays_missing_while_tables_cannot_be_listed() {
    let mut rig = Rig::of(pipeline(days(0)), Speed::Manual).await;
    rig.tables =
        "[[objects]]\nmatch = \"D.S.GONE\"\nkind = \"table\"\nexpect = \"running\"\n".to_owned();
    rig.start().await;
    rig.run_for(minutes(6)).await;
    assert!(
        rig.daemon()
            .findings()
            .await
            .concat()
            .contains("object_missing")
    );
    rig.sim.faults(|faults| faults.refuse("SHOW TABLES"));
    rig.run_for(minutes(20)).await;
    let found = rig.daemon().findings().await.concat();
    assert!(
        found.contains("collector_failing") && found.contains("object_missing"),
        "{found}"
    );
}

#[tokio::test]
async fn tables_are_learned_without_a_warehouse_and_get_series_only_then() {
    let mut account = Account::new(1, monday());
    account
        .add_table(Table::new("D.S.FED").fed_every(minutes(120)))
        .add_table(Table::new("D.S.STILL"));
    let mut rig = Rig::of(account, Speed::Manual).await;
    (rig.account_keys, rig.tables) = (String::new(), HOURLY_POLLS.to_owned());
    rig.start().await;
    rig.run_for(days(8)).await;
    assert_eq!(rig.daemon().series("snowflake_table_rows").await, []);
    rig.kill();
    rig.start().await;
    rig.run_for(days(6)).await;
    assert_eq!(rig.daemon().series("snowflake_table_rows").await.len(), 1);
    let counts = rig.daemon().series("frostwatch_objects").await;
    let checks = counts.iter().find(|(labels, _)| labels["kind"] == "table");
    assert_eq!(checks.unwrap().1, 0.0);
    rig.sim.with(|account| _ = account.stop_feed("D.S.FED"));
    rig.run_for(minutes(5 * 60)).await;
    assert_eq!(rig.daemon().findings().await, ["FED table_late warning"]);
    assert!(
        rig.sim
            .with(|account| account.take_traffic())
            .on_warehouse
            .is_empty()
    );
}

#[tokio::test]
async fn one_entry_covers_present_and_future_tables_in_few_statements() {
    let mut account = Account::new(1, monday() - minutes(120));
    account
        .add_table(Table::new("D.S.OLD"))
        .add_table(Table::new("D.OTHER.OLD"));
    for number in 0..250 {
        account.add_table(Table::new(&format!("D.S.T{number}")).fed_every(minutes(20)));
    }
    account.advance_to(monday());
    let mut rig = Rig::of(account, Speed::Manual).await;
    (rig.account_keys, rig.tables) = (String::new(), WHOLE_SCHEMA.to_owned());
    rig.start().await;
    assert_eq!(rig.daemon().findings().await, ["OLD data_stale warning"]);
    rig.sim
        .with(|account| account.add_table(Table::new("D.S.NEW")).take_traffic());
    rig.run_for(minutes(120)).await;
    assert_eq!(
        rig.daemon().findings().await,
        ["NEW data_stale warning", "OLD data_stale warning"]
    );
    let traffic = rig.sim.with(|account| account.take_traffic());
    assert_eq!(traffic.count("SHOW TABLES"), 24);
    assert!(
        traffic.count("SYSTEM$LAST_CHANGE_COMMIT_TIME") <= 5 && traffic.on_warehouse.is_empty()
    );
}

#[tokio::test]
async fn due_time_fires_at_its_minute_in_its_zone_and_not_on_a_holiday() {
    let due = jiff::tz::TimeZone::get("Asia/Tokyo")
        .unwrap()
        .to_datetime(monday() + minutes(33));
    let tables = format!(
        "[[freshness]]\nmatch = \"D.S.*\"\nerror_after = \"2h\"\ntimezone = \"Asia/Tokyo\"\ndue = \"{} {} * * *\"\n\
         [[objects]]\nmatch = \"*.RESTING\"\nholidays = [\"{}\"]\n",
        due.minute(),
        due.hour(),
        monday().strftime("%F")
    );
    let mut account = Account::new(1, monday() - days(1));
    account
        .add_table(Table::new("D.S.MISSED"))
        .add_table(Table::new("D.S.RESTING"));
    account
        .advance_to(monday() - minutes(60))
        .add_table(Table::new("D.S.IN_TIME"))
        .advance_to(monday());
    let rig = started(account, &tables).await;
    rig.run_for(minutes(32)).await;
    assert!(rig.daemon().findings().await.is_empty());
    rig.run_for(minutes(1)).await;
    assert_eq!(
        rig.daemon().findings().await,
        ["MISSED data_stale critical"]
    );
}

#[tokio::test]
async fn stale_table_with_a_fresh_source_points_at_its_writer() {
    let mut account = Account::new(1, monday() - minutes(120));
    let weekly = Task::new("D.S.COPY").schedule("USING CRON 0 0 * * FRI UTC");
    account
        .add_table(Table::new("D.S.SOURCE").fed_every(minutes(5)))
        .add_table(Table::new("D.S.TARGET"))
        .add_task(weekly.reads("SOURCE").writes("TARGET"))
        .advance_to(monday());
    let rig = started(account, WHOLE_SCHEMA).await;
    let text = text_about(&rig.daemon().status().await, "TARGET");
    assert!(
        text.contains("D.S.SOURCE still gets rows, and the task D.S.COPY"),
        "{text}"
    );
}
