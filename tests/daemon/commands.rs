//! The commands that run once.

use std::process::Output;

use frostwatch_sim::{MONITOR_WAREHOUSE, Setup, Size, Speed, Stream};
use jiff::Timestamp;
use serde_json::Value;

use crate::accounts::{freshness, pipeline};
use crate::rig::{Rig, TOKEN, frostwatch};

fn stdout(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Each finding's signal and severity, and whether it has a cause.
fn outline(status: &Value) -> Vec<String> {
    let findings = status["findings"].as_array().expect("findings").iter();
    let mut lines: Vec<String> = findings
        .map(|f| {
            format!(
                "{} {} {}",
                f["signal"],
                f["severity"],
                f["cause"].is_string()
            )
            .replace('"', "")
        })
        .collect();
    lines.sort();
    lines
}

fn replay(file: &std::path::Path) -> Output {
    frostwatch()
        .args(["check", "--format", "json", "--replay"])
        .arg(file)
        .output()
        .expect("the binary starts")
}

#[tokio::test]
async fn recording_holds_nothing_private_and_replays_to_the_same_signals() {
    let mut rig = Rig::new(Setup::demo(Timestamp::now()), Speed::default()).await;
    rig.tables += "\n[[objects]]\nmatch = \"*.PAYROLL\"\nexpect = \"running\"\n[[objects]]\nmatch = \"*.ATTRIBUTION\"\nignore = true\n";
    let (code, live) = rig.check().await;
    let recording = stdout(&rig.command(&["record"]).await);
    let private = [
        "orders",
        "marts",
        "shop",
        "payroll",
        "myorg",
        "transform",
        "loaded_at",
        "merge ",
        "select ",
        "recognized",
        "127.0",
        TOKEN,
    ];
    for word in private {
        assert!(
            !recording.to_lowercase().contains(word),
            "the recording holds {word:?}"
        );
    }
    let file = rig.folder.path().join("poll.json");
    std::fs::write(&file, &recording).unwrap();
    let replayed = replay(&file);
    assert_eq!(replayed.status.code(), Some(code), "{replayed:?}");
    assert_eq!(
        outline(&serde_json::from_slice(&replayed.stdout).unwrap()),
        outline(&live)
    );
    assert!(outline(&live).len() > 10);

    for (text, complaint) in [
        (
            recording.replacen("\"version\":2", "\"version\":99", 1),
            "has version 99",
        ),
        (recording[..900].to_owned(), "not a whole"),
    ] {
        std::fs::write(&file, text).unwrap();
        let refused = replay(&file);
        assert!(
            refused.status.code() == Some(3)
                && String::from_utf8_lossy(&refused.stderr).contains(complaint),
            "{refused:?}"
        );
    }
}

#[test]
fn recordings_of_every_format_replay() {
    for format in [1, 2] {
        let fixture = format!(
            "{}/tests/fixtures/recording-{format}",
            env!("CARGO_MANIFEST_DIR")
        );
        let replayed = replay(format!("{fixture}.json").as_ref());
        let lines = outline(&serde_json::from_slice(&replayed.stdout).unwrap()).join("\n") + "\n";
        assert_eq!(
            lines,
            std::fs::read_to_string(format!("{fixture}.txt")).unwrap()
        );
    }
}

#[tokio::test]
async fn doctor_passes_a_sound_account_and_names_each_flaw() {
    let mut rig = Rig::of(pipeline(Timestamp::now(), "5 MINUTE"), Speed::default()).await;
    let sound = rig.command(&["doctor"]).await;
    assert!(
        sound.status.success() && stdout(&sound).contains("About 1.60 credits a day"),
        "{}",
        stdout(&sound)
    );
    assert!(!stdout(&sound).contains("  warn  "), "{}", stdout(&sound));

    rig.sim.with(|account| {
        _ = account
            .add_warehouse(MONITOR_WAREHOUSE, Size::Medium, 600)
            .revoke("D.S.ORDERS")
    });
    rig.tables = freshness("D.S.ORDERS", "1h", "6h");
    rig.account_keys += "databases = [\"d\", \"hidden\"]\nride_along = [\"bi\"]\n";
    let flawed = rig.command(&["doctor"]).await;
    assert_eq!(flawed.status.code(), Some(1));
    let fixes = [
        "SELECT ON TABLE D.S.ORDERS",
        "USAGE ON DATABASE HIDDEN",
        "USAGE ON WAREHOUSE BI",
        "only every 12 hours",
        "GENERATION = '1' AUTO_SUSPEND = 30",
    ];
    for fix in fixes {
        assert!(
            stdout(&flawed).contains(fix),
            "{fix} is not in {}",
            stdout(&flawed)
        );
    }
}

#[tokio::test]
async fn doctor_measures_a_clock_that_is_hours_off() {
    let rig = Rig::of(
        pipeline(Timestamp::now() + crate::rig::minutes(185), "5 MINUTE"),
        Speed::default(),
    )
    .await;
    let results: Value =
        serde_json::from_slice(&rig.command(&["doctor", "--format", "json"]).await.stdout).unwrap();
    let clock = results["results"]
        .as_array()
        .unwrap()
        .iter()
        .find(|step| step["check"] == "clock")
        .unwrap();
    assert_eq!(clock["status"], "warn");
    assert!(
        clock["message"].as_str().unwrap().contains("is 3 hours"),
        "{clock}"
    );
}

#[tokio::test]
async fn grants_follow_the_configuration_and_give_no_write_privilege() {
    let mut rig = Rig::of(pipeline(Timestamp::now(), "5 MINUTE"), Speed::default()).await;
    rig.account_keys += "databases = ['\"odd;db\"']\nchannels = true\n";
    rig.tables = freshness("D.S.ORDERS", "1h", "6h");
    let script = stdout(&rig.command(&["grants"]).await);
    for wanted in [
        "MONITOR ON FUTURE TASKS IN DATABASE \"odd;db\" TO",
        "SELECT ON TABLE D.S.ORDERS",
        "CREDIT_QUOTA = 3",
        "AUTO_SUSPEND = 30 ENABLE_QUERY_ACCELERATION = FALSE",
        "REFERENCES ON ALL EXTERNAL TABLES",
        "REFERENCES ON FUTURE EVENT TABLES",
    ] {
        assert!(script.contains(wanted), "{wanted} is not in {script}");
    }
    let mut statements = script.lines().filter(|line| !line.starts_with("--"));
    assert!(
        statements.all(|line| !line.contains("->>")),
        "it needs a warehouse"
    );
    let privileges = script
        .lines()
        .filter_map(|line| line.strip_prefix("GRANT ")?.split(' ').next());
    let privileges: std::collections::BTreeSet<&str> = privileges.collect();
    assert_eq!(
        Vec::from_iter(privileges),
        ["MONITOR", "REFERENCES", "ROLE", "SELECT", "USAGE"]
    );
    assert_eq!(rig.sim.with(|account| account.traffic().requests), 0);
}

#[tokio::test]
async fn hostile_name_stays_text_in_sql_and_on_the_terminal() {
    let rig = Rig::of(pipeline(Timestamp::now(), "5 MINUTE"), Speed::default()).await;
    let (table, stream) = ("D.S.\"it's\\\"\"; --\"", "D.S.\"\u{1b}[2J\"");
    rig.sim.with(|account| {
        account.add_table(frostwatch_sim::Table::new(table));
        account.add_stream(
            Stream::new(stream, table).unconsumed_for(crate::rig::minutes(13 * 24 * 60 + 60)),
        );
    });
    let output = rig.command(&["check"]).await;
    assert_eq!(output.status.code(), Some(2));
    assert!(
        stdout(&output).contains("\\u{1b}[2J") && !stdout(&output).contains('\u{1b}'),
        "{}",
        stdout(&output)
    );
    assert_eq!(
        rig.sim
            .with(|account| account.traffic().count("SHOW PARAMETERS")),
        1
    );
    rig.assert_no_offences();
}

#[test]
fn bad_usage_exits_3_and_completions_name_the_commands() {
    assert_eq!(
        frostwatch()
            .args(["check", "--nope"])
            .output()
            .unwrap()
            .status
            .code(),
        Some(3)
    );
    assert!(
        stdout(&frostwatch().args(["completions", "zsh"]).output().unwrap()).contains("doctor")
    );
}
