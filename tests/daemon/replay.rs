//! The incidents that the daemon finds in the history from before its first start.

use frostwatch_sim::{Account, DynamicTable, Size, Speed, Table, Task};
use jiff::Timestamp;
use serde_json::Value;

use crate::accounts::{ERROR, LOAD, pipeline};
use crate::rig::{Rig, minutes, monday};

const NO_EXECUTE_TASK: &str =
    "Cannot execute task, EXECUTE TASK privilege must be granted to owner role";

fn hours_ago(hours: i64) -> Timestamp {
    monday() - minutes(60 * hours)
}

fn with_tasks(start: Timestamp, count: usize, schedule: &str) -> Account {
    let mut account = Account::new(1, start);
    account.add_warehouse("ETL", Size::XSmall, 60);
    for number in 0..count {
        let task = Task::new(&format!("D.S.T{number}"))
            .schedule(schedule)
            .warehouse("ETL");
        account.add_task(task.takes(minutes(1) / 60).failure_limit(0));
    }
    account
}

async fn started(mut account: Account) -> Rig {
    account.advance_to(monday());
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.start().await;
    rig
}

async fn closed(rig: &Rig) -> Vec<Value> {
    let document = rig.daemon().get("/api/v1/incidents?state=closed").await;
    let mut document: Value = serde_json::from_str(&document).expect("a record");
    serde_json::from_value(document["incidents"].take()).expect("a record")
}

/// Each as `kind NAME severity members`.
fn lines(incidents: &[Value]) -> Vec<String> {
    let line = |it: &Value| {
        assert_eq!(
            (&it["replayed"], &it["outcome"]),
            (&true.into(), &"recovered".into())
        );
        let members = it["findings"].as_array().expect("findings").len();
        format!("{} {} {} {members}", it["kind"], it["name"], it["severity"]).replace('"', "")
    };
    incidents.iter().map(line).collect()
}

/// Whether it began and closed within `slack` minutes after these times.
fn lasted(incident: &Value, from: Timestamp, until: Timestamp, slack: i64) -> bool {
    [("started_at", from), ("closed_at", until)]
        .into_iter()
        .all(|(key, time)| {
            let at: Timestamp = incident[key]
                .as_str()
                .expect("a time")
                .parse()
                .expect("a time");
            (time..=time + minutes(slack)).contains(&at)
        })
}

#[tokio::test]
async fn past_outage_is_recorded_once_with_its_cause_and_times_and_counts_nowhere() {
    let mut account = with_tasks(hours_ago(100), 4, "10 MINUTE");
    let tasks = ["D.S.T0", "D.S.T1", "D.S.T2"];
    account.advance_to(hours_ago(72) + minutes(1));
    tasks
        .iter()
        .for_each(|task| _ = account.fail_task(task, NO_EXECUTE_TASK));
    account.advance_to(hours_ago(64) + minutes(1));
    tasks.iter().for_each(|task| _ = account.repair_task(task));
    let mut rig = started(account).await;
    rig.start().await;
    rig.run_for(minutes(20)).await;

    let past = closed(&rig).await;
    assert_eq!(lines(&past), ["role PIPELINES critical 3"]);
    assert!(
        lasted(&past[0], hours_ago(72), hours_ago(64), 12),
        "{past:?}"
    );
    assert!(
        past[0]["events"]
            .to_string()
            .contains("alert would have been raised")
    );
    let metrics = rig.daemon().get("/metrics").await;
    let mut series = metrics
        .lines()
        .filter(|line| line.starts_with("frostwatch_incident"));
    assert_eq!(series.find(|line| !line.ends_with(" 0")), None);
    rig.assert_no_offences();
}

#[tokio::test]
async fn single_failure_a_suspension_and_trouble_that_goes_on_are_not_past_incidents() {
    let mut account = with_tasks(hours_ago(30), 2, "5 MINUTE");
    account
        .advance_to(hours_ago(20))
        .fail_next_runs("D.S.T0", 1, ERROR)
        .advance_to(hours_ago(15))
        .suspend_task("D.S.T0")
        .advance_to(hours_ago(10))
        .resume_task("D.S.T0")
        .fail_task("D.S.T1", ERROR);
    let rig = started(account).await;
    assert_eq!(lines(&closed(&rig).await), [""; 0]);
    assert_eq!(rig.daemon().findings().await, ["T1 task_failing critical"]);
}

#[tokio::test]
async fn task_that_suspended_itself_is_one_incident_until_its_next_success() {
    let mut account = pipeline(hours_ago(20), "5 MINUTE");
    account
        .fail_task(LOAD, ERROR)
        .advance_to(hours_ago(9))
        .repair_task(LOAD)
        .resume_task(LOAD);
    let past = closed(&started(account).await).await;
    assert_eq!(lines(&past), ["task LOAD critical 1"]);
    assert!(lasted(&past[0], hours_ago(20), hours_ago(9), 7), "{past:?}");
}

#[tokio::test]
async fn failing_dynamic_table_is_the_cause_of_the_one_below_it() {
    let mut account = with_tasks(hours_ago(12), 0, "");
    let table = |name, input| {
        DynamicTable::new(name, "ETL")
            .reads(input)
            .target_lag(minutes(20))
    };
    account
        .add_table(Table::new("D.S.RAW").fed_every(minutes(1)))
        .add_dynamic_table(table("D.S.UPPER", "RAW"))
        .add_dynamic_table(table("D.S.LOWER", "UPPER"))
        .advance_to(hours_ago(6))
        .fail_dynamic_table("D.S.UPPER", ERROR)
        .advance_by(minutes(50))
        .repair_dynamic_table("D.S.UPPER");
    let past = closed(&started(account).await).await;
    assert_eq!(lines(&past), ["dynamic_table UPPER critical 2"]);
}

#[tokio::test]
async fn outage_from_before_the_rows_that_a_busy_account_gives_keeps_its_true_end() {
    // They run 3,600 times an hour, so a first read stops at most 17 hours back.
    let mut account = with_tasks(hours_ago(46), 60, "1 MINUTE");
    account
        .advance_to(hours_ago(21))
        .fail_task("D.S.T7", ERROR)
        .advance_to(hours_ago(20))
        .repair_task("D.S.T7");
    let rig = started(account).await;
    let past = closed(&rig).await;
    assert_eq!(lines(&past), ["task T7 critical 1"]);
    assert!(
        lasted(&past[0], hours_ago(21), hours_ago(20), 3),
        "{past:?}"
    );
    let statements = rig.sim.with(|account| account.traffic().recent.clone());
    assert_eq!(
        statements
            .iter()
            .filter(|sql| sql.contains("TASK_NAME"))
            .count(),
        1
    );
}

#[tokio::test]
async fn early_outage_of_a_dynamic_table_in_a_busy_account_is_looked_up_by_its_quoted_name() {
    const TABLE: &str = "D.S.\"it's 7\"";
    // They refresh 4,500 times an hour.
    let mut account = with_tasks(hours_ago(20), 0, "");
    account.add_table(Table::new("D.S.RAW").fed_every(minutes(1)));
    for number in 0..60 {
        let table = DynamicTable::new(&format!("D.S.\"it's {number}\""), "ETL");
        account.add_dynamic_table(table.reads("RAW").target_lag(minutes(1)));
    }
    account
        .advance_to(hours_ago(19))
        .fail_dynamic_table(TABLE, ERROR)
        .advance_to(hours_ago(18))
        .repair_dynamic_table(TABLE)
        .resume_dynamic_table(TABLE);
    let rig = started(account).await;
    let past = closed(&rig).await;
    assert_eq!(lines(&past), ["dynamic_table it's 7 critical 1"]);
    assert!(
        lasted(&past[0], hours_ago(19), hours_ago(18), 3),
        "{past:?}"
    );
    let statements = rig.sim.with(|account| account.traffic().recent.clone());
    assert_eq!(
        statements
            .iter()
            .filter(|sql| sql.contains(" NAME => "))
            .count(),
        1
    );
    rig.assert_no_offences();
}

#[tokio::test]
async fn task_that_failed_every_other_hour_is_one_past_incident() {
    let mut account = with_tasks(hours_ago(40), 1, "60 MINUTE");
    for hours in [30, 28, 26, 24] {
        account.at(hours_ago(hours) - minutes(5), |account| {
            account.fail_next_runs("D.S.T0", 1, ERROR);
        });
    }
    let rig = started(account).await;
    assert_eq!(lines(&closed(&rig).await), ["task T0 warning 1"]);
}
