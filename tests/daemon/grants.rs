//! The role can list a pipe or channel, and may not read it.

use frostwatch_sim::{Channel, Kind, Pipe, Setup, Speed, Table};
use jiff::Timestamp;

use crate::accounts::pipeline;
use crate::rig::{Rig, findings, minutes, monday};

const HIDDEN: &str = "PIPE visibility_lost warning";

#[tokio::test]
async fn pipe_without_a_grant_is_reported_and_hides_no_other() {
    let rig = Rig::new(Setup::demo(Timestamp::now()), Speed::default()).await;
    let pipes = rig.sim.with(|account| account.names(Kind::Pipe));
    let [refused, stopped, ..] =
        &Vec::from_iter(pipes.iter().filter(|pipe| pipe.ends_with("_PIPE")))[..]
    else {
        panic!("{pipes:?}")
    };
    let bare = |pipe: &str| pipe.rsplit('.').next().unwrap().to_owned();
    rig.sim.faults(|faults| faults.refuse(&bare(refused)));
    rig.sim
        .with(|account| _ = account.stop_pipe(stopped, "STALLED_EXECUTION_ERROR"));
    let (_, status) = rig.check().await;
    assert!(findings(&status).contains(&format!("{} pipe_stopped critical", bare(stopped))));
    assert!(findings(&status).contains(&format!("{} visibility_lost warning", bare(refused))));
    assert!(
        !status["collectors"].to_string().contains("failed"),
        "{status}"
    );
}

async fn with_a_pipe() -> Rig {
    let mut account = pipeline(monday(), "1 MINUTE");
    account
        .add_table(Table::new("D.S.LANDING"))
        .add_pipe(Pipe::new("D.S.PIPE", "LANDING"));
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.start().await;
    rig
}

#[tokio::test]
async fn pipe_that_loses_its_grant_warns_by_itself_and_has_no_status() {
    let rig = with_a_pipe().await;
    assert_eq!(rig.daemon().sum("snowflake_pipe_running").await, 1.0);
    rig.sim.faults(|faults| faults.refuse("SYSTEM$PIPE_STATUS"));
    rig.run_for(minutes(1)).await;
    assert_eq!(rig.daemon().findings().await, [""; 0]);
    rig.run_for(minutes(5)).await;
    assert_eq!(rig.daemon().findings().await, [HIDDEN]);
    assert_eq!(rig.daemon().series("snowflake_pipe_running").await, []);
    rig.sim.faults(|faults| faults.clear());
    rig.run_for(minutes(1)).await;
    assert_eq!(rig.daemon().findings().await, [""; 0]);
}

#[tokio::test]
async fn stopped_pipe_is_not_repaired_by_losing_its_grant() {
    let rig = with_a_pipe().await;
    rig.sim
        .with(|account| _ = account.stop_pipe("D.S.PIPE", "STALLED_EXECUTION_ERROR"));
    rig.run_for(minutes(1)).await;
    rig.sim.faults(|faults| faults.refuse("SYSTEM$PIPE_STATUS"));
    rig.run_for(minutes(5)).await;
    assert_eq!(
        rig.daemon().findings().await,
        ["PIPE pipe_stopped critical"]
    );
}

#[tokio::test]
async fn load_table_without_a_grant_warns_on_its_pipe_and_fails_no_collector() {
    let rig = with_a_pipe().await;
    rig.sim.with(|account| _ = account.revoke("D.S.LANDING"));
    rig.run_for(minutes(60)).await;
    assert_eq!(rig.daemon().findings().await, [HIDDEN]);
    let doctor = String::from_utf8(rig.command(&["doctor"]).await.stdout).unwrap();
    for text in [doctor, rig.daemon().get("/api/v1/status").await] {
        assert!(
            text.contains("GRANT REFERENCES ON TABLE D.S.LANDING"),
            "{text}"
        );
    }
    rig.sim.with(|account| _ = account.grant("D.S.LANDING"));
    rig.run_for(minutes(15)).await;
    assert_eq!(rig.daemon().findings().await, [""; 0]);
}

#[tokio::test]
async fn stopped_pipe_whose_table_is_gone_fails_no_collector() {
    let mut account = pipeline(Timestamp::now(), "1 MINUTE");
    account
        .add_table(Table::new("D.S.GONE"))
        .add_pipe(Pipe::new("D.S.PIPE", "GONE"));
    account
        .stop_pipe("D.S.PIPE", "STOPPED_MISSING_TABLE")
        .revoke("D.S.GONE");
    let (_, status) = Rig::of(account, Speed::default()).await.check().await;
    assert_eq!(findings(&status), ["PIPE pipe_stopped critical"]);
    assert!(
        !status["collectors"].to_string().contains("failed"),
        "{status}"
    );
}

#[tokio::test]
async fn default_pipe_that_gives_no_status_is_quiet_and_doctor_names_its_table() {
    let mut account = pipeline(Timestamp::now(), "1 MINUTE");
    account.add_channel(Channel::new("D.S.RAW", "WEB"));
    account.break_channel(
        "D.S.RAW",
        "WEB",
        "ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED",
    );
    let mut rig = Rig::of(account, Speed::default()).await;
    rig.account_keys += "channels = true\n";
    assert_eq!(findings(&rig.check().await.1), [""; 0]);
    let doctor = String::from_utf8(rig.command(&["doctor"]).await.stdout).unwrap();
    assert!(doctor.contains("GRANT INSERT ON TABLE D.S.RAW"), "{doctor}");
}

#[tokio::test]
async fn check_exits_as_unread_for_a_pipe_without_a_grant() {
    let rig = with_a_pipe().await;
    rig.sim.faults(|faults| faults.refuse("SYSTEM$PIPE_STATUS"));
    let (code, status) = rig.check().await;
    assert_eq!((code, findings(&status)), (3, vec![HIDDEN.to_owned()]));
}

#[tokio::test]
async fn error_that_no_grant_would_repair_fails_the_collector_and_blames_no_pipe() {
    for (statement, collector) in [
        ("COPY_HISTORY", "copy_history"),
        ("SYSTEM$PIPE_STATUS", "pipes"),
    ] {
        let rig = with_a_pipe().await;
        rig.sim.faults(|faults| faults.cancel(statement));
        rig.run_for(minutes(45)).await;
        assert_eq!(
            rig.daemon().findings().await,
            [format!("{collector} collector_failing critical")]
        );
        let mut failed = rig.daemon().series("frostwatch_collector_success").await;
        failed.retain(|(_, success)| *success == 0.0);
        assert_eq!(
            Vec::from_iter(failed.iter().map(|(labels, _)| &labels["collector"])),
            [collector]
        );
    }
}

#[tokio::test]
async fn doctor_asks_for_no_write_grant_when_channels_fail_for_another_reason() {
    let mut account = pipeline(Timestamp::now(), "1 MINUTE");
    account.add_channel(Channel::new("D.S.RAW", "WEB"));
    let mut rig = Rig::of(account, Speed::default()).await;
    rig.account_keys += "channels = true\n";
    rig.sim.faults(|faults| faults.streaming_outage());
    let doctor = String::from_utf8(rig.command(&["doctor"]).await.stdout).unwrap();
    assert!(
        doctor.contains("503") && !doctor.contains("GRANT INSERT"),
        "{doctor}"
    );
}

#[tokio::test]
async fn refused_grant_ends_only_its_own_part_of_the_script() {
    let mut rig = Rig::of(pipeline(Timestamp::now(), "1 MINUTE"), Speed::default()).await;
    rig.account_keys += "databases = ['vendor', 'raw']\naccess_history = true\n";
    let script = String::from_utf8(rig.command(&["grants"]).await.stdout).unwrap();
    let code = Vec::from_iter(script.lines().filter(|line| !line.starts_with("--"))).join("\n");
    let (plain, block) = code.split_once("EXECUTE IMMEDIATE $$").unwrap();
    assert!(
        !plain.contains("DATABASE") && !code.contains("GRANT IMPORTED"),
        "{plain}"
    );
    let parts = Vec::from_iter(
        block
            .split("BEGIN\n")
            .filter(|part| part.contains("GRANT ")),
    );
    for part in &parts {
        assert!(
            part.contains("EXCEPTION WHEN OTHER")
                && !(part.contains("VENDOR") && part.contains("RAW")),
            "{part}"
        );
    }
    let of_vendor = parts
        .iter()
        .find(|part| part.contains("USAGE ON DATABASE VENDOR"))
        .unwrap();
    assert!(
        of_vendor.contains("Skipped database VENDOR") && of_vendor.contains("IMPORTED PRIVILEGES")
    );
}

#[tokio::test]
async fn doctor_finds_a_schema_whose_future_grants_leave_the_role_out() {
    let mut account = pipeline(Timestamp::now(), "1 MINUTE");
    account
        .grant_future("D.S", "SELECT", "TABLE", "ANALYST")
        .grant_future("D.S", "MONITOR", "DYNAMIC_TABLE", "ANALYST")
        .grant_future("D.S", "MONITOR", "DYNAMIC_TABLE", "FROSTWATCH")
        .grant_future("D.S", "USAGE", "FUNCTION", "ANALYST");
    let rig = Rig::of(account, Speed::default()).await;
    let doctor = String::from_utf8(rig.command(&["doctor"]).await.stdout).unwrap();
    assert!(
        doctor.contains("GRANT REFERENCES ON FUTURE TABLES IN SCHEMA D.S TO ROLE FROSTWATCH;"),
        "{doctor}"
    );
    assert_eq!(doctor.matches("ON FUTURE").count(), 1, "{doctor}");
}
