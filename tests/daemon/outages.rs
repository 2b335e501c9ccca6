//! Snowflake fails, in part or in whole.

use frostwatch_sim::{Fault, Setup, Speed, Stream, Table};
use jiff::Timestamp;

use crate::accounts::{ERROR, LOAD, freshness, pipeline};
use crate::rig::{Rig, TOKEN, eventually, findings, minutes, monday};

const SUSPENDED: &str = "LOAD task_suspended critical";
const BLIND: &str = "collector_failing critical";

async fn with_a_suspended_task() -> Rig {
    let mut rig = Rig::of(pipeline(monday(), "1 MINUTE"), Speed::Manual).await;
    rig.sim.with(|account| _ = account.fail_task(LOAD, ERROR));
    rig.start().await;
    rig.run_for(minutes(5)).await;
    assert_eq!(rig.daemon().findings().await, [SUSPENDED]);
    rig
}

#[tokio::test]
async fn findings_freeze_under_every_fault_and_recover_after() {
    let faults = [
        Fault::Status(429),
        Fault::Status(500),
        Fault::Status(408),
        Fault::Html(403),
        Fault::CutBody,
        Fault::LostAnswer,
    ];
    for fault in faults {
        let rig = with_a_suspended_task().await;
        rig.sim.faults(|faults| faults.share(1.0, &[fault]));
        rig.sim
            .with(|account| _ = account.repair_task(LOAD).resume_task(LOAD));
        rig.run_for(minutes(2)).await;
        assert_eq!(rig.daemon().findings().await, [SUSPENDED], "{fault:?}");
        rig.run_for(minutes(20)).await;
        assert_eq!(
            rig.daemon().findings().await,
            [SUSPENDED, BLIND],
            "{fault:?}"
        );
        rig.sim.faults(|faults| faults.clear());
        rig.run_for(minutes(1)).await;
        assert_eq!(rig.daemon().findings().await, [""; 0], "{fault:?}");
    }
}

#[tokio::test]
async fn long_outage_invents_no_finding_and_leaves_none() {
    let mut rig = Rig::new(
        Setup::scenario("stream_near_stale", monday()).unwrap(),
        Speed::Manual,
    )
    .await;
    rig.start().await;
    rig.sim.faults(|faults| faults.outage(true));
    rig.run_for(minutes(180)).await;
    assert_eq!(rig.daemon().findings().await, [BLIND]);
    rig.sim.faults(|faults| faults.clear());
    rig.run_for(minutes(1)).await;
    assert_eq!(rig.daemon().findings().await, [""; 0]);
}

#[tokio::test]
async fn start_during_an_outage_serves_and_retries() {
    let mut rig = Rig::of(pipeline(monday(), "1 MINUTE"), Speed::Manual).await;
    rig.sim.faults(|faults| faults.outage(true));
    rig.start().await;
    assert_eq!(rig.daemon().get("/-/ready").await, "ready\n");
    assert!(rig.daemon().log().contains("503"));
    assert_eq!(rig.daemon().sum("frostwatch_settled").await, 0.0);
    rig.sim.faults(|faults| faults.clear());
    rig.run_for(minutes(1)).await;
    assert_eq!(rig.daemon().sum("frostwatch_settled").await, 1.0);
}

#[tokio::test]
async fn rotated_token_is_picked_up_and_never_shown() {
    let rig = with_a_suspended_task().await;
    rig.sim
        .rotate_token("PROGRAMMATIC_ACCESS_TOKEN", "pat-rotated-77aa41");
    rig.run_for(minutes(3)).await;
    assert_eq!(rig.daemon().findings().await, [SUSPENDED, BLIND]);
    let state =
        std::fs::read_to_string(rig.folder.path().join("state/prod.findings.state")).unwrap();
    for text in [
        rig.daemon().log(),
        rig.daemon().get("/api/v1/status").await,
        rig.daemon().get("/metrics").await,
        state,
    ] {
        assert!(!text.contains(TOKEN));
    }
    std::fs::write(rig.folder.path().join("token"), "pat-rotated-77aa41\r\n").unwrap();
    rig.run_for(minutes(1)).await;
    assert_eq!(rig.daemon().findings().await, [SUSPENDED]);
}

#[tokio::test]
async fn key_pair_signs_in_although_the_clock_is_hours_off() {
    let rig = Rig::of(
        pipeline(Timestamp::now() - minutes(6 * 60), "1 MINUTE"),
        Speed::default(),
    )
    .await;
    let openssl = |arguments: &str| {
        let output = std::process::Command::new("openssl")
            .args(arguments.split(' '))
            .current_dir(rig.folder.path())
            .output();
        String::from_utf8(
            output
                .expect("cannot run openssl; scripts/test installs it")
                .stdout,
        )
        .unwrap()
    };
    openssl("genrsa -out key.p8 2048");
    let mut check = crate::rig::frostwatch();
    check.args(["check", "--config"]).arg(rig.configure());
    check
        .env("FROSTWATCH__ACCOUNTS__PROD__AUTHENTICATOR", "")
        .env("FROSTWATCH__ACCOUNTS__PROD__PRIVATE_KEY_FILE", "key.p8");
    let (refused, mut check) =
        tokio::task::spawn_blocking(move || (check.output().unwrap(), check))
            .await
            .unwrap();
    assert_eq!(refused.status.code(), Some(3));
    rig.sim
        .rotate_key(&openssl("rsa -in key.p8 -pubout"))
        .unwrap();
    let accepted = tokio::task::spawn_blocking(move || check.output().unwrap())
        .await
        .unwrap();
    assert_eq!(accepted.status.code(), Some(0), "{accepted:?}");
}

#[tokio::test]
async fn database_that_fails_blinds_no_other() {
    let mut rig = with_a_suspended_task().await;
    rig.sim.with(|account| {
        _ = account
            .add_table(Table::new("E.S.T"))
            .add_stream(Stream::new("E.S.OTHER", "T"))
    });
    rig.account_keys += "databases = [\"d\", \"e\"]\n";
    rig.start().await;
    rig.sim
        .faults(|faults| faults.refuse("IN ACCOUNT").refuse("IN DATABASE \"D\""));
    rig.sim.with(|account| {
        _ = account
            .resume_task(LOAD)
            .invalidate_stream("E.S.OTHER", "Base table is dropped")
    });
    rig.run_for(minutes(3)).await;
    assert_eq!(
        rig.daemon().findings().await,
        [
            SUSPENDED,
            "OTHER stream_invalid critical",
            "databases collector_failing critical"
        ]
    );
}

#[tokio::test]
async fn configured_database_that_vanishes_from_the_accounts_answer_freezes_its_findings() {
    let mut rig = with_a_suspended_task().await;
    rig.sim
        .with(|account| _ = account.add_table(Table::new("E.S.T")));
    rig.account_keys += "databases = [\"d\", \"e\"]\n";
    rig.start().await;
    rig.sim.with(|account| _ = account.revoke("D"));
    rig.run_for(minutes(3)).await;
    let findings = rig.daemon().findings().await;
    assert!(findings.contains(&SUSPENDED.to_owned()), "{findings:?}");
    assert!(
        findings
            .iter()
            .any(|finding| finding.contains("collector_failing")),
        "{findings:?}"
    );
}

#[tokio::test]
async fn broken_warehouse_fails_its_collectors_and_blames_no_table() {
    let mut rig = Rig::of(pipeline(Timestamp::now(), "1 MINUTE"), Speed::default()).await;
    rig.account_keys = "warehouse = \"misspelled\"\n".to_owned();
    rig.tables = freshness("D.S.ORDERS", "1h", "6h");
    let (code, status) = rig.check().await;
    assert_eq!((code, findings(&status)), (3, vec![]));
    let freshness = status["collectors"]
        .as_array()
        .unwrap()
        .iter()
        .find(|one| one["collector"] == "freshness")
        .unwrap();
    assert!(
        freshness["error"].as_str().unwrap().contains("391920"),
        "{freshness}"
    );
}

#[tokio::test]
async fn account_that_hangs_delays_no_other_and_no_shutdown() {
    let hanging = Rig::of(pipeline(Timestamp::now(), "1 MINUTE"), Speed::default()).await;
    hanging
        .sim
        .faults(|faults| faults.share(1.0, &[Fault::Hang]));
    let mut rig = Rig::of(pipeline(Timestamp::now(), "1 MINUTE"), Speed::default()).await;
    rig.tables = format!("{}[poll]\nstate = \"1s\"", hanging.account_table("asleep"));
    rig.start().await;
    rig.sim
        .with(|account| _ = account.suspend_task_because(LOAD, "GRANT_OWNERSHIP"));
    eventually("the other account shows", async || {
        rig.daemon().findings().await == [SUSPENDED]
    })
    .await;
    assert_eq!(rig.daemon().response("/-/ready").await.status(), 503);
    rig.daemon().signal("TERM");
    eventually("it ends", async || {
        rig.daemon_mut().process.try_wait().unwrap().is_some()
    })
    .await;
    assert_eq!(rig.daemon_mut().process.wait().unwrap().code(), Some(0));
}
