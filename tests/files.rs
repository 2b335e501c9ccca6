//! `frostwatch audit` and `frostwatch lineage` on SQL files, with the real binary.

#[allow(dead_code, reason = "other tests use other parts")]
#[path = "support/rig.rs"]
mod rig;

use std::fs;

use frostwatch_sim::{Account, DynamicTable, Size, Speed, Stream, Table, Task};
use rig::{Rig, minutes, monday};
use serde_json::{Value, json};
use tempfile::TempDir;

const PIPELINE: &str = "USE SCHEMA raw{{ env }}.sales;
CREATE STREAM changes ON TABLE orders APPEND_ONLY = TRUE;

CREATE TASK load WHEN SYSTEM$STREAM_HAS_DATA('changes')
AS MERGE INTO totals t USING changes s ON t.id = s.id
   WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id);
ALTER TASK load RESUME;
";

struct Project(TempDir);

impl Project {
    fn with(file: &str, text: impl AsRef<[u8]>) -> Self {
        let project = Self(TempDir::new().expect("a folder"));
        fs::create_dir(project.0.path().join("sql")).expect("a folder");
        project.write(file, text);
        project
    }

    fn write(&self, file: &str, text: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(file), text).expect("a file");
    }

    /// The exit code, and all that it printed.
    fn run(&self, arguments: &str) -> (i32, String) {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_frostwatch"));
        command
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .env("FROSTWATCH_CONFIG", "missing.toml");
        let output = command.output().expect("it runs");
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).expect("text");
        (output.status.code().expect("an exit code"), printed)
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(arguments).1).expect("JSON")
    }
}

fn failures(document: &Value) -> Vec<&Value> {
    let results = document["results"].as_array().expect("results").iter();
    results
        .filter(|result| result["status"] == "fail")
        .collect()
}

#[test]
fn every_format_points_at_the_lines_at_fault() {
    let project = Project::with("sql/a, b.sql", PIPELINE);
    let (code, text) = project.run("audit sql");
    assert_eq!(code, 1);
    assert!(
        text.contains("RAW{{env}}.SALES.LOAD at sql/a, b.sql:5"),
        "{text}"
    );
    assert!(text.contains("5 | AS MERGE INTO totals"), "{text}");

    let document = project.json("audit sql --format json --var env=_dev");
    let [failure] = failures(&document)[..] else {
        panic!("{document}")
    };
    let fields = ["check", "database", "file", "line"].map(|key| failure[key].clone());
    assert_eq!(
        json!(fields),
        json!(["merge_deduplicates", "RAW_DEV", "sql/a, b.sql", 5])
    );

    assert_eq!(
        project.json("audit sql --format sarif")["runs"][0]["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "sql/a%2C%20b.sql"}, "region": {"startLine": 5, "endLine": 6}})
    );
    let (_, commands) = project.run("audit sql --format github");
    assert!(
        commands
            .starts_with("::error file=sql/a%2C b.sql,line=5,endLine=6,title=merge_deduplicates::")
    );
    assert_eq!(commands.lines().count(), 1);
}

#[test]
fn file_as_windows_saves_it_reads_like_a_clean_one() {
    let clean = Project::with("sql/a.sql", PIPELINE).run("audit sql");
    let saved = Project::with(
        "sql/a.SQL",
        format!("\u{feff}{}", PIPELINE.replace('\n', "\r\n")),
    )
    .run("audit sql");
    assert_eq!(saved.1.replace(".SQL", ".sql"), clean.1);
}

#[test]
fn bad_input_names_its_file_and_line() {
    let (code, error) = Project::with("sql/a.sql", b"select 1;\n-- caf\xe9").run("audit sql");
    assert_eq!(code, 3);
    assert!(
        error.contains("sql/a.sql is not UTF-8 text at line 2"),
        "{error}"
    );
    let project = Project::with("notes.json", "{\n]");
    for (arguments, words) in [
        ("audit sql", "sql holds no .sql file"),
        ("audit gone.sql", "cannot open gone.sql"),
        ("audit notes.json", "at line 2"),
        (
            "audit sql --baseline notes.json",
            "notes.json is no baseline",
        ),
    ] {
        let (code, error) = project.run(arguments);
        assert!(code == 3 && error.contains(words), "{arguments}: {error}");
    }
}

#[test]
fn baseline_fails_only_what_is_new_and_strict_also_what_is_not_known() {
    let old = format!("{PIPELINE}CREATE TSAK x;\nCREATE STREAM idle ON TABLE orders;\n");
    let project = Project::with("sql/a.sql", &old);
    project.write("baseline.json", project.run("audit sql --format json").1);
    let codes = |added: &str| {
        project.write("sql/a.sql", format!("-- moved\n\n{old}{added}"));
        ["", " --strict"].map(|flag| {
            project
                .run(&format!("audit sql --baseline baseline.json{flag}"))
                .0
        })
    };
    assert_eq!(codes(""), [0, 0]);
    assert_eq!(codes("CREATE VEIW y;"), [0, 1]);
    assert_eq!(codes("CREATE STREAM unused ON TABLE orders;"), [0, 1]);
    assert_eq!(codes("ALTER TASK load SUSPEND;"), [1, 1]);
}

#[test]
fn migrations_run_in_the_order_of_their_numbers() {
    let project = Project::with(
        "sql/V2__make.sql",
        "CREATE TASK t SCHEDULE = '1 MINUTE' AS SELECT 1",
    );
    assert_eq!(project.run("audit sql").0, 1);
    project.write("sql/V10__start.sql", "ALTER TASK t RESUME");
    assert_eq!(project.run("audit sql").0, 0);
}

fn edges(document: &Value) -> Vec<String> {
    let end = |end: &Value| format!("{} {}", end["kind"], end["name"]).replace('"', "");
    let all = document["edges"].as_array().expect("edges").iter();
    let mut edges: Vec<_> = all
        .map(|edge| format!("{} > {}", end(&edge["from"]), end(&edge["to"])))
        .collect();
    edges.sort();
    edges
}

#[test]
fn lineage_of_files_runs_as_data_does() {
    let project = Project::with("sql/a.sql", PIPELINE);
    assert_eq!(
        edges(&project.json("lineage sql")),
        [
            "stream CHANGES > task LOAD",
            "table ORDERS > stream CHANGES",
            "task LOAD > table TOTALS"
        ]
    );
    assert_eq!(
        project
            .run("lineage sql --format dot")
            .1
            .matches(" -> ")
            .count(),
        3
    );
    assert_eq!(
        project
            .run("lineage sql --format mermaid")
            .1
            .matches(" --> ")
            .count(),
        3
    );
}

async fn live() -> Rig {
    let mut account = Account::new(1, monday());
    let load = Task::new("D.S.LOAD")
        .schedule("10 MINUTE")
        .warehouse("WH")
        .consumes("CHANGES")
        .writes("ORDERS");
    account
        .add_warehouse("WH", Size::Small, 60)
        .add_table(Table::new("D.S.RAW"))
        .add_table(Table::new("D.S.ORDERS"))
        .add_stream(Stream::new("D.S.CHANGES", "RAW"))
        .add_task(load)
        .add_view("D.S.REGIONS", "ORDERS")
        .set_view_query("D.S.REGIONS", "SELECT region FROM orders")
        .add_dynamic_table(
            DynamicTable::new("D.S.TOTALS", "WH")
                .reads("REGIONS")
                .target_lag(minutes(10)),
        )
        .set_procedure(
            "D.S.UNUSED",
            "INSERT INTO log SELECT METADATA$ACTION FROM changes",
            minutes(0),
        );
    Rig::of(account, Speed::Manual).await
}

async fn with_change(rig: &Rig, command: &str, change: &str) -> Value {
    let project = Project::with("sql/a.sql", change);
    let folder = project.0.path().to_str().expect("a path");
    let output = rig
        .command(&[command, folder, "--use", "d.s", "--format", "json"])
        .await;
    serde_json::from_slice(&output.stdout).expect("JSON")
}

#[tokio::test]
async fn change_is_judged_against_the_live_account() {
    let rig = live().await;
    let caller = "CREATE TASK second WHEN SYSTEM$STREAM_HAS_DATA('changes') AS CALL unused('x'); ALTER TASK second RESUME";
    for (change, messages) in [
        (
            "CREATE OR ALTER TABLE orders (loaded_at TIMESTAMP_LTZ, region TEXT, more TEXT)",
            &[][..],
        ),
        (
            "CREATE OR ALTER TABLE orders (loaded_at TIMESTAMP_LTZ, zone TEXT)",
            &["dynamic table D.S.TOTALS"],
        ),
        (
            "CREATE OR REPLACE TABLE raw (id INT)",
            &["task D.S.LOAD, stream D.S.CHANGES"],
        ),
        (caller, &["D.S.LOAD and D.S.SECOND consume it"]),
    ] {
        let document = with_change(&rig, "audit", change).await;
        let found = failures(&document);
        let says = |(result, words): (&&Value, &&str)| {
            result["message"].to_string().contains(words) && result["line"] == 1
        };
        assert!(
            found.len() == messages.len() && found.iter().zip(messages).all(says),
            "{change}: {document:#}"
        );
    }
    let edges = edges(&with_change(&rig, "lineage", caller).await);
    for edge in ["task LOAD > table ORDERS", "task SECOND > table LOG"] {
        assert!(edges.iter().any(|found| found == edge), "{edges:?}");
    }
    rig.assert_no_offences();
}

#[tokio::test]
async fn access_history_gives_the_tables_of_a_task_whose_sql_does_not() {
    let mut account = Account::new(1, monday());
    let load = Task::new("D.S.LOAD")
        .schedule("60 MINUTE")
        .warehouse("WH")
        .consumes("CHANGES")
        .writes("ORDERS");
    account
        .add_warehouse("WH", Size::Small, 60)
        .add_table(Table::new("D.S.RAW").fed_every(minutes(10)))
        .add_table(Table::new("D.S.ORDERS"))
        .add_stream(Stream::new("D.S.CHANGES", "RAW"))
        .add_task(load.body("CALL hidden()"))
        .advance_by(minutes(6 * 60));
    let mut rig = Rig::of(account, Speed::Manual).await;
    let learned = async |rig: &Rig| {
        let output = rig.command(&["lineage"]).await;
        let edges = edges(&serde_json::from_slice(&output.stdout).expect("JSON"));
        (
            output.status.code(),
            edges.contains(&"task LOAD > table ORDERS".to_owned()),
        )
    };
    rig.account_keys += "access_history = true\n";
    assert_eq!(
        learned(&rig).await,
        (Some(3), false),
        "the role may not read the view yet"
    );
    rig.sim.with(|account| _ = account.grant_account_usage());
    assert_eq!(learned(&rig).await, (Some(0), true));
    rig.account_keys = rig.account_keys.replace("access_history = true", "");
    assert_eq!(learned(&rig).await, (Some(0), false));
}

#[test]
fn dbt_project_is_read_from_its_manifest_or_refused() {
    let project = Project::with(
        "sql/orders.sql",
        "{{ config(materialized='dynamic_table') }} select 1",
    );
    project.write(
        "dbt_project.yml",
        "name: p\nmodel-paths: [sql]\ntarget-path: out/dbt\n",
    );
    for path in [".", "sql", "sql/orders.sql"] {
        let (code, printed) = project.run(&format!("audit {path}"));
        assert!(
            code == 3 && printed.contains("out/dbt/manifest.json; run `dbt compile`"),
            "{printed}"
        );
    }
    let model = |name: &str, hook: &str| {
        json!({
            "name": name, "relation_name": format!("d.s.{name}"), "original_file_path": format!("sql/{name}.sql"),
            "compiled_code": "", "depends_on": {"nodes": []},
            "config": {"materialized": "dynamic_table", "target_lag": "downstream", "refresh_mode": "full", "post-hook": [{"sql": hook}]},
        })
    };
    let nodes = json!({"a": model("orders", ""), "b": model("hooked", "alter dynamic table {{ this }} refresh")});
    fs::create_dir_all(project.0.path().join("out/dbt")).unwrap();
    project.write("out/dbt/manifest.json", json!({"nodes": nodes}).to_string());
    project.write(
        "tasks.sql",
        "CREATE TASK d.s.t SCHEDULE = '5 MINUTE' AS SELECT 1;",
    );
    let files = |path: &str| {
        let document = project.json(&format!("audit {path} --format json"));
        Vec::from_iter(
            failures(&document)
                .iter()
                .map(|result| result["file"].clone()),
        )
    };
    assert_eq!(files("."), ["sql/orders.sql", "tasks.sql"]);
    assert_eq!(files("sql"), ["sql/orders.sql"]);
    assert_eq!(files("out/dbt/manifest.json"), ["sql/orders.sql"]);
}

#[test]
fn task_that_refreshes_a_downstream_table_is_its_consumer() {
    let sql = "USE SCHEMA d.s;
        CREATE DYNAMIC TABLE t TARGET_LAG = DOWNSTREAM REFRESH_MODE = FULL AS SELECT * FROM raw;
        CREATE TASK k SCHEDULE = '5 MINUTE' AS ALTER DYNAMIC TABLE t REFRESH;
        ALTER TASK k RESUME;";
    let (code, printed) = Project::with("sql/a.sql", sql).run("audit sql");
    assert_eq!(code, 0, "{printed}");
}

#[tokio::test]
async fn sarif_result_about_a_live_object_points_to_the_configuration() {
    let rig = Rig::of(Account::new(1, monday()), Speed::default()).await;
    let output = rig.command(&["audit", "--format", "sarif"]).await;
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();
    let results = document["runs"][0]["results"].as_array().unwrap();
    assert!(!results.is_empty());
    for result in results {
        let file = &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
        assert!(file.as_str().unwrap().ends_with(".toml"), "{result}");
    }
}

#[tokio::test]
async fn loaded_at_query_of_a_manifest_is_run() {
    let start = jiff::Timestamp::now() - minutes(300);
    let mut account = Account::new(1, start);
    for table in ["D.S.FRESH", "D.S.OLD"] {
        account.add_table(Table::new(table).fed_every(minutes(5)));
    }
    account.advance_to(start + minutes(30));
    account
        .stop_feed("D.S.OLD")
        .advance_to(start + minutes(300));
    let mut rig = Rig::of(account, Speed::default()).await;
    let source = |table: &str| {
        json!({
            "relation_name": table, "loaded_at_field": "no_such_column", "loaded_at_query": "select max(loaded_at) from {{ this }}",
            "freshness": {"error_after": {"count": 1, "period": "hour"}},
        })
    };
    let manifest = json!({"sources": {"a": source("d.s.fresh"), "b": source("d.s.old")}});
    fs::write(
        rig.folder.path().join("manifest.json"),
        manifest.to_string(),
    )
    .unwrap();
    rig.tables = "[[dbt]]\nmanifest = \"manifest.json\"\n".to_owned();
    assert_eq!(
        rig::findings(&rig.check().await.1),
        ["OLD data_stale critical"]
    );
}
