//! `try`, `init`, and the sign-in of the other commands.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Output;

use frostwatch_sim::{ACCOUNT, MONITOR_WAREHOUSE, Speed};
use jiff::Timestamp;
use serde_json::Value;

use crate::accounts::{ERROR, LOAD, pipeline};
use crate::person::Attended;
use crate::rig::{Rig, frostwatch, minutes};

/// Its task failed twice five hours ago, and has suspended itself within the last hour.
async fn troubled() -> Rig {
    let now = Timestamp::now();
    let mut account = pipeline(now - minutes(300), "5 MINUTE");
    account
        .fail_next_runs(LOAD, 2, "Division by zero")
        .advance_to(now - minutes(60))
        .fail_task(LOAD, ERROR)
        .advance_to(now);
    Rig::of(account, Speed::default()).await
}

/// Each incident as `NAME state replayed`.
fn incidents(command: &Attended) -> Vec<String> {
    let document: Value = serde_json::from_str(&command.printed("stdout")).expect("JSON");
    let line =
        |it: &Value| format!("{} {} {}", it["name"], it["state"], it["replayed"]).replace('"', "");
    document["incidents"]
        .as_array()
        .expect("incidents")
        .iter()
        .map(line)
        .collect()
}

fn warehouses_used(rig: &Rig) -> Vec<String> {
    rig.sim
        .with(|account| account.traffic().on_warehouse.keys().cloned().collect())
}

#[tokio::test]
async fn try_wakes_no_warehouse_of_a_connection_and_leaves_no_file_or_token() {
    let rig = troubled().await;
    let connection = format!(
        "[mine]\naccount = '{ACCOUNT}'\nuser = 'me'\nrole = 'frostwatch'\nwarehouse = 'ETL'\nauthenticator = 'externalbrowser'"
    );
    fs::write(rig.folder.path().join("connections.toml"), connection).unwrap();
    let flags = [
        "try",
        "--connection",
        "mine",
        "--url",
        &rig.sim.url(),
        "--format",
        "json",
    ];
    let mut command = Attended::start(&rig, &flags);
    command.allow().await;
    assert_eq!(command.exit_code().await, Some(2));
    assert_eq!(incidents(&command), ["LOAD open false"]);
    assert_eq!(warehouses_used(&rig), [""; 0]);
    let stderr = command.printed("stderr");
    assert!(
        stderr.contains("woke no warehouse") && !stderr.contains("simulated-"),
        "{stderr}"
    );
    assert_eq!(fs::read_dir(command.home.path()).unwrap().count(), 0);
    rig.assert_no_offences();
}

#[tokio::test]
async fn try_with_a_warehouse_adds_last_week_and_says_what_it_cost() {
    let rig = troubled().await;
    let mut command = Attended::try_it(&rig, &["--warehouse", "frostwatch_wh", "--format", "json"]);
    command.allow().await;
    assert_eq!(command.exit_code().await, Some(2));
    assert_eq!(incidents(&command), ["LOAD open false", "LOAD closed true"]);
    assert_eq!(warehouses_used(&rig), [MONITOR_WAREHOUSE]);
    // One minute of an X-Small.
    assert!(
        command.printed("stderr").contains("0.017 credits"),
        "{}",
        command.printed("stderr")
    );
}

#[tokio::test]
async fn try_with_an_administrators_role_names_the_flag() {
    let rig = troubled().await;
    let mut command = Attended::try_it(&rig, &["--role", "accountadmin"]);
    command.allow().await;
    assert_eq!(command.exit_code().await, Some(3));
    let stderr = command.printed("stderr");
    let last = stderr.lines().last().unwrap();
    assert!(
        last.contains("invalid_scope") && last.contains("--role"),
        "{stderr}"
    );
}

#[tokio::test]
async fn doctor_signs_a_person_in_and_the_daemon_refuses_to() {
    let rig = troubled().await;
    let file = rig.folder.path().join("person.toml");
    let settings = format!(
        "[accounts.mine]\naccount = '{ACCOUNT}'\nurl = '{}'\nauthenticator = 'OAUTH_AUTHORIZATION_CODE'",
        rig.sim.url()
    );
    fs::write(&file, settings).unwrap();
    let mut doctor = Attended::start(&rig, &["doctor", "--config", file.to_str().unwrap()]);
    doctor.allow().await;
    assert_eq!(
        doctor.exit_code().await,
        Some(0),
        "{}",
        doctor.printed("stdout")
    );
    assert!(
        doctor
            .printed("stdout")
            .contains("with the role FROSTWATCH")
    );

    let mut daemon = Attended::start(&rig, &["run", "--config", file.to_str().unwrap()]);
    assert_eq!(daemon.exit_code().await, Some(3));
    assert!(daemon.printed("stderr").contains("frostwatch init"));
}

fn init(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = frostwatch();
    command
        .arg("init")
        .args(arguments)
        .current_dir(folder)
        .output()
        .expect("it runs")
}

#[tokio::test]
async fn key_in_the_script_of_init_lets_its_configuration_in() {
    let (rig, folder) = (troubled().await, tempfile::tempdir().unwrap());
    assert!(
        init(folder.path(), &[ACCOUNT, "--database", "d"])
            .status
            .success()
    );
    let mode = fs::metadata(folder.path().join("rsa_key.p8"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    let script = fs::read_to_string(folder.path().join("setup.sql")).unwrap();
    assert!(script.contains("GRANT USAGE ON DATABASE D TO ROLE FROSTWATCH;"));
    let (_, rest) = script
        .split_once("\nALTER USER FROSTWATCH SET RSA_PUBLIC_KEY = '")
        .unwrap();
    let (key, _) = rest.split_once("';").unwrap();
    let pem = format!("-----BEGIN PUBLIC KEY-----\n{key}\n-----END PUBLIC KEY-----\n");
    rig.sim.rotate_key(&pem).unwrap();

    let mut check = frostwatch();
    check
        .arg("check")
        .current_dir(folder.path())
        .env("FROSTWATCH__ACCOUNTS__PROD__URL", rig.sim.url());
    let output = tokio::task::spawn_blocking(move || check.output())
        .await
        .unwrap()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&output.stdout).contains(ERROR),
        "{output:?}"
    );
}

#[test]
fn init_that_is_refused_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("setup.sql"), "mine").unwrap();
    for (arguments, cause) in [
        (&[ACCOUNT][..], "exist already: setup.sql"),
        (&["my \"account\""], "not an account identifier"),
        (&[ACCOUNT, "--database", "a.b"], "not one name"),
    ] {
        let output = init(folder.path(), arguments);
        assert_eq!(output.status.code(), Some(3));
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        assert_eq!(fs::read(folder.path().join("setup.sql")).unwrap(), b"mine");
    }
}
