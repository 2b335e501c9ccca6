//! What `doctor` tells about an account that nobody has tried.

use frostwatch_sim::{DynamicTable, Pipe, Speed};
use jiff::Timestamp;
use serde_json::Value;

use crate::accounts::{LOAD, pipeline};
use crate::rig::{Rig, minutes};

#[tokio::test]
async fn report_gives_assumptions_and_unknown_values_but_no_names() {
    let now = Timestamp::now();
    let mut account = pipeline(now - minutes(10), "5 MINUTE");
    let table = DynamicTable::new("D.\"payroll\".SALARIES", "ETL");
    account
        .add_dynamic_table(table.reads("D.S.RAW").target_lag(minutes(2)))
        .add_pipe(Pipe::new("D.S.FILES", "RAW"))
        .add_pipe(Pipe::new("D.S.MORE_FILES", "RAW"))
        .stop_pipe("D.S.FILES", "HIBERNATING")
        .stop_pipe("D.S.MORE_FILES", "WAITING FOR D.payroll.SALARIES")
        .suspend_task_because(LOAD, "MOON_PHASE")
        .advance_to(now);
    let rig = Rig::of(account, Speed::default()).await;
    let output = rig.command(&["doctor", "--format", "json"]).await;
    let steps: Value = serde_json::from_slice(&output.stdout).unwrap();
    let report = steps["results"]
        .as_array()
        .unwrap()
        .iter()
        .find_map(|step| step["report"].as_str())
        .unwrap();
    for line in [
        "A history row appears within 5 minutes: holds for 1",
        "NAME_PREFIX takes quoted names: holds for 1",
        "A STANDARD database with an origin is a replica: untested",
        "TASKS: unknown last_suspended_reason MOON_PHASE",
        "unknown executionState HIBERNATING",
    ] {
        assert!(report.contains(line), "{line} is not in {report}");
    }
    for unwanted in [
        "payroll",
        "salaries",
        "myorg",
        "contradicted",
        "could not be read",
    ] {
        assert!(!report.to_lowercase().contains(unwanted), "{report}");
    }
    rig.assert_no_offences();
}
