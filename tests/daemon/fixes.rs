//! The fix that a scenario's incident gives is pasted into the simulator, and the incident closes.

use frostwatch_sim::{Account, Pipe, Setup, Speed, Table, scenario_names};
use serde_json::Value;

use crate::accounts::pipeline;
use crate::rig::{Rig, minutes, monday};

/// The status code and the answer.
async fn paste(rig: &Rig, script: &str) -> (u16, String) {
    let client = frostwatch_sim::loopback_client().build().expect("a client");
    let request = client.post(format!("{}/sim/sql", rig.sim.url()));
    let answer = request
        .body(script.to_owned())
        .send()
        .await
        .expect("an answer");
    (answer.status().as_u16(), answer.text().await.expect("text"))
}

/// What a fix's comments leave to a person, as no SQL of Frostwatch's can correct a pipeline's own error.
fn correct_the_error(signal: &str, account: &mut Account) {
    match signal {
        "task_suspended" => account.repair_task("SHOP.SALES.MERGE_ORDERS"),
        "task_failing" => account.repair_task("SHOP.SALES.EXPORT_REPORT"),
        "dynamic_table_suspended" => account.repair_dynamic_table("SHOP.SALES.REVENUE"),
        "dynamic_table_failing" => account.repair_dynamic_table("SHOP.SALES.MARGINS"),
        "dynamic_table_lag" => account.set_refresh_duration("SHOP.SALES.REVENUE", minutes(1) / 15),
        "resource_monitor_near_quota" => account.spend_credits("REPORTING_QUOTA", 12.0, 0.0),
        _ => account,
    };
}

/// Whether it has a statement that changes something, and not only words or a query to look at.
fn is_sql(fix: &str) -> bool {
    let verbs = [
        "ALTER ",
        "CREATE ",
        "EXECUTE ",
        "GRANT ",
        "UNDROP ",
        "SELECT SYSTEM$CANCEL_QUERY",
    ];
    fix.lines()
        .any(|line| verbs.iter().any(|verb| line.starts_with(verb)))
}

fn list<'a>(status: &'a Value, key: &str) -> &'a [Value] {
    status[key].as_array().expect("a list")
}

/// `Ok(false)` if the fix is no SQL.
async fn recovers(signal: &str) -> Result<bool, String> {
    let Some(setup) = Setup::unrepaired(signal, monday()) else {
        return Ok(false);
    };
    let end = monday() + setup.length;
    let mut rig = Rig::new(setup, Speed::Manual).await;
    rig.top.clear();
    rig.start().await;
    let fix = loop {
        rig.run_for(minutes(2)).await;
        let status = rig.daemon().status().await;
        if let Some(finding) = list(&status, "findings")
            .iter()
            .find(|finding| finding["signal"] == signal)
        {
            let source = list(&status, "incidents").first().unwrap_or(finding);
            break source["fix"].as_str().unwrap_or_default().to_owned();
        } else if rig.sim.now() > end {
            return Err(format!("{signal} never fires"));
        }
    };
    if !is_sql(&fix) {
        return Ok(false);
    }
    rig.sim.with(|account| correct_the_error(signal, account));
    // Snowflake no longer names the source of a stream whose table was replaced.
    let filled = fix
        .replace("<more than now>", "3")
        .replace("<its source>", "SHOP.SALES.EXPORTS");
    let (code, answer) = paste(&rig, &filled).await;
    if code != 200 {
        return Err(format!("{signal}: {fix}\nis refused: {answer}"));
    }
    for _ in 0..24 {
        rig.run_for(minutes(5)).await;
        let status = rig.daemon().status().await;
        if list(&status, "findings").is_empty() && list(&status, "incidents").is_empty() {
            return Ok(true);
        }
    }
    Err(format!(
        "{signal}: {fix}\nleaves {:?}",
        rig.daemon().findings().await
    ))
}

#[tokio::test]
async fn each_fix_that_is_sql_closes_its_incident() {
    let (mut closed, mut wrong) = (Vec::new(), Vec::new());
    for signal in scenario_names() {
        match recovers(signal).await {
            Ok(is_sql) => closed.extend(is_sql.then_some(signal)),
            Err(problem) => wrong.push(problem),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert!(
        closed.len() >= 19,
        "only these have SQL for a fix: {closed:?}"
    );
}

#[tokio::test]
async fn paused_pipe_runs_again_after_its_fix() {
    let mut account = pipeline(monday(), "1 MINUTE");
    account
        .add_table(Table::new("D.S.LANDING"))
        .add_pipe(Pipe::new("D.S.PIPE", "LANDING"));
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.start().await;
    assert_eq!(
        paste(&rig, "ALTER PIPE D.S.PIPE SET PIPE_EXECUTION_PAUSED = TRUE")
            .await
            .0,
        200
    );
    rig.run_for(minutes(35)).await;
    let status = rig.daemon().status().await;
    assert_eq!(
        paste(&rig, status["findings"][0]["fix"].as_str().unwrap())
            .await
            .0,
        200
    );
    rig.run_for(minutes(10)).await;
    assert_eq!(rig.daemon().findings().await, [""; 0]);
}

#[tokio::test]
async fn simulator_refuses_a_statement_that_does_not_fit_its_object() {
    let mut account = Setup::scenario("task_failing", monday()).unwrap().account;
    account
        .add_iceberg_table("SHOP.SALES.LAKE")
        .add_table(Table::new("VENDOR.S.RATES"))
        .import_database("VENDOR");
    let rig = Rig::of(account, Speed::Manual).await;
    for (script, answer) in [
        (
            "GRANT SELECT ON TABLE VENDOR.S.RATES TO ROLE R",
            "IMPORTED PRIVILEGES",
        ),
        (
            "GRANT USAGE ON DATABASE VENDOR TO ROLE R",
            "IMPORTED PRIVILEGES",
        ),
        (
            "GRANT IMPORTED PRIVILEGES ON DATABASE VENDOR TO ROLE R",
            "successfully",
        ),
        (
            "GRANT SELECT ON TABLE SHOP.SALES.ORDERS TO ROLE R",
            "successfully",
        ),
        (
            "ALTER TABLE SHOP.SALES.LAKE SET CHANGE_TRACKING = TRUE",
            "is an Iceberg table",
        ),
        (
            "ALTER TABLE SHOP.SALES.REVENUE ADD COLUMN ZONE TEXT",
            "is a dynamic table",
        ),
    ] {
        let (_, printed) = paste(&rig, script).await;
        assert!(printed.contains(answer), "{script}: {printed}");
    }
}
