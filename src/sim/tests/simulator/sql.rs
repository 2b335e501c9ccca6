use frostwatch_sim::{
    ColumnType, DynamicTable, Kind, Offence, Pipe, ROW_LIMIT, Stream, Table, Task,
};
use serde_json::{Value, json};

use crate::client::{Client, history, time};
use crate::{account, days, loader, minutes, start};

#[tokio::test]
async fn show_fails_or_cuts_past_the_row_limit_and_pages_by_bare_name() {
    let mut account = account();
    for number in 0..ROW_LIMIT + 1 {
        account.add_stream(Stream::new(&format!("D.MANY.S{number:05}"), "S.RAW"));
        account.add_pipe(Pipe::new(&format!("D.MANY.P{number:05}"), "S.RAW"));
    }
    let client = Client::of(account).await;
    assert_eq!(client.error("SHOW STREAMS IN ACCOUNT").await, "090153");
    assert_eq!(
        client.run("SHOW PIPES IN ACCOUNT").await.1["resultSetMetaData"]["numRows"],
        ROW_LIMIT
    );
    assert_eq!(
        client.error("SHOW PIPES IN ACCOUNT LIMIT 5").await,
        "001003"
    );
    assert_eq!(
        client.error("SHOW STREAMS IN ACCOUNT LIMIT 10001").await,
        "001003"
    );
    // D.S.CHANGES sorts after these, and is lost.
    assert_eq!(
        client
            .column("SHOW STREAMS IN ACCOUNT LIMIT 10 FROM 'S09998'", "name")
            .await,
        ["S09999", "S10000"]
    );
    assert_eq!(
        client
            .column(
                "SHOW STREAMS LIKE 's%0_0' IN SCHEMA D.MANY STARTS WITH 'S1'",
                "name"
            )
            .await,
        ["S10000"]
    );
}

#[tokio::test]
async fn names_may_hold_any_character() {
    let mut account = account();
    let pipe = r#""d.b"."it's"."<a>""\""#;
    account
        .add_pipe(Pipe::new(pipe, "D.S.OUT"))
        .stop_pipe(pipe, "PAUSED")
        .advance_by(minutes(10));
    let client = Client::of(account).await;
    assert_eq!(
        client
            .column(r#"SHOW PIPES IN SCHEMA "d.b"."it's""#, "name")
            .await,
        [r#"<a>"\"#]
    );
    let status = client
        .column(
            r#"SELECT SYSTEM$PIPE_STATUS('"d.b"."it''s"."<a>""\\"') AS "C0""#,
            "C0",
        )
        .await;
    let status: Value = serde_json::from_str(&status[0]).unwrap();
    assert_eq!(
        (&status["executionState"], &status["pendingFileCount"]),
        (&json!("PAUSED"), &json!(2))
    );
}

#[tokio::test]
async fn task_history_keeps_the_latest_rows_before_where_and_puts_the_future_first() {
    let mut account = account();
    account
        .add_task(loader())
        .fail_next_runs("D.S.LOAD", 1, "bad row")
        .advance_by(days(1) + minutes(1));
    let client = Client::of(account).await;
    let states = client.column(&history("TASK_HISTORY", ""), "STATE").await;
    assert_eq!(
        (states.len(), &*states[0], &*states[1]),
        (100, "SCHEDULED", "SUCCEEDED")
    );
    assert!(
        client
            .rows(&(history("TASK_HISTORY", "") + " WHERE STATE = 'FAILED'"))
            .await
            .is_empty()
    );
    let errors = history(
        "TASK_HISTORY",
        "ERROR_ONLY => TRUE, DATABASE_NAME => '\"D\"', TASK_NAME => 'load'",
    );
    assert_eq!(client.column(&errors, "ERROR_MESSAGE").await, ["bad row"]);
    let range = format!(
        "SCHEDULED_TIME_RANGE_END => {}, RESULT_LIMIT => 10000",
        time(start() + days(1))
    );
    assert_eq!(
        client.rows(&history("TASK_HISTORY", &range)).await.len(),
        288
    );
}

#[tokio::test]
async fn history_refuses_old_starts_large_limits_and_unknown_names() {
    let client = Client::of(account()).await;
    let old = time(start() - days(7) - minutes(1));
    for (sql, code) in [
        (
            history(
                "TASK_HISTORY",
                &format!("SCHEDULED_TIME_RANGE_START => {old}"),
            ),
            "090404",
        ),
        (history("TASK_HISTORY", "RESULT_LIMIT => 10001"), "001003"),
        (
            history("DYNAMIC_TABLE_GRAPH_HISTORY", "RESULT_LIMIT => 1"),
            "001003",
        ),
        (
            history("DYNAMIC_TABLE_REFRESH_HISTORY", "").replace('*', "CREDITS_USED"),
            "000904",
        ),
        (
            "SELECT NAME FROM SNOWFLAKE.ACCOUNT_USAGE.TASK_HISTORY WHERE STATE = 'FAILED'"
                .to_owned(),
            "002003",
        ),
    ] {
        assert_eq!(client.error(&sql).await, code, "{sql}");
    }
}

#[tokio::test]
async fn a_queued_run_is_scheduled_in_the_past() {
    let mut account = account();
    account
        .add_task(loader())
        .overload_warehouse("WH", minutes(4))
        .advance_by(minutes(7));
    let client = Client::of(account).await;
    let rows = client
        .rows(&history(
            "TASK_HISTORY",
            &format!("SCHEDULED_TIME_RANGE_END => {}", time(client.sim.now())),
        ))
        .await;
    assert_eq!(
        (rows.len(), &rows[0]["STATE"], &rows[0]["QUERY_START_TIME"]),
        (1, &json!("SCHEDULED"), &Value::Null)
    );
    assert_eq!(
        client.column("SHOW WAREHOUSES LIKE 'WH'", "queued").await,
        ["1"]
    );
}

#[tokio::test]
async fn refresh_history_keeps_the_latest_to_finish() {
    let mut account = account();
    let table = |name| {
        DynamicTable::new(name, "WH")
            .reads("RAW")
            .target_lag(minutes(1))
    };
    account
        .add_dynamic_table(table("D.S.SLOW").takes(minutes(600)))
        .add_dynamic_table(table("D.S.FAST"));
    account
        .advance_by(minutes(30))
        .suspend_dynamic_table("D.S.FAST")
        .advance_by(minutes(1));
    let client = Client::of(account).await;
    let rows = client
        .rows(&history(
            "DYNAMIC_TABLE_REFRESH_HISTORY",
            "RESULT_LIMIT => 1",
        ))
        .await;
    assert_eq!(
        (&rows[0]["NAME"], &rows[0]["STATE"]),
        (&json!("SLOW"), &json!("EXECUTING"))
    );
    let names = client
        .column(
            &history(
                "DYNAMIC_TABLE_REFRESH_HISTORY",
                "NAME_PREFIX => '\"D\".S.F'",
            ),
            "NAME",
        )
        .await;
    assert!(names.len() > 30 && names.iter().all(|name| name == "FAST"));
    let graph = client
        .column(
            &history("DYNAMIC_TABLE_GRAPH_HISTORY", ""),
            "SCHEDULING_STATE",
        )
        .await;
    assert!(graph[0].contains("USER_SUSPENDED") && graph[1].contains("ACTIVE"));
}

#[tokio::test]
async fn failed_loads_show_only_in_copy_history() {
    let mut account = account();
    account
        .add_pipe(Pipe::new("D.S.P", "OUT"))
        .advance_by(minutes(30))
        .fail_loads("D.S.P", "bad")
        .advance_by(minutes(10));
    let client = Client::of(account).await;
    let loads = format!(
        "SELECT PIPE_NAME FROM TABLE(D.INFORMATION_SCHEMA.COPY_HISTORY(TABLE_NAME => 'D.S.OUT', START_TIME => {})) \
         WHERE UPPER(STATUS) NOT IN ('LOADED') AND (ERROR_COUNT > 0 OR NOT FIRST_ERROR_MESSAGE IS NULL)",
        time(start())
    );
    assert_eq!(
        client
            .column(&format!("{loads} UNION ALL {loads}"), "PIPE_NAME")
            .await,
        ["P"; 4]
    );
    assert!(
        client
            .column("SELECT SYSTEM$PIPE_STATUS('D.S.P') AS S", "S")
            .await[0]
            .contains("RUNNING")
    );
}

#[tokio::test]
async fn max_gives_each_type_in_its_own_form_and_counts_as_a_scan() {
    let mut account = account();
    let table = Table::new("D.S.T")
        .zone("Europe/Paris")
        .column("NTZ", ColumnType::TimestampNtz);
    account.add_table(
        table
            .column("TZ", ColumnType::TimestampTz)
            .column("DAY", ColumnType::Date),
    );
    account
        .stop_region("D.S.T", "US")
        .insert_rows("D.S.T", start() + minutes(1))
        .truncate("D.S.OUT");
    let client = Client::of(account).await;
    let sql = "SELECT (SELECT MAX(\"NTZ\") FROM D.S.T) AS A, (SELECT MAX(TZ) FROM D.S.T) AS B, \
               (SELECT MAX(DAY) FROM D.S.T) AS C, (SELECT MAX(LOADED_AT) FROM D.S.T WHERE (\nregion = 'US'\n)) AS D, \
               (SELECT MAX(LOADED_AT) FROM D.S.OUT) AS E";
    let expected = json!({
        "A": "1772456460.000000000", "B": "1772452860.000000000 1500", "C": "20514", "D": "1772452800.000000000", "E": null
    });
    assert_eq!(client.rows(sql).await, [expected]);
    assert_eq!(client.sim.with(|account| account.scans("D.S.T")), 4);
    assert_eq!(client.error("SELECT MAX(NOPE) FROM D.S.T").await, "000904");
}

#[tokio::test]
async fn the_change_token_moves_only_with_the_table() {
    let client = Client::of(account()).await;
    let sql = "SELECT SYSTEM$LAST_CHANGE_COMMIT_TIME('D.S.RAW') AS FED, SYSTEM$LAST_CHANGE_COMMIT_TIME('D.S.OUT') AS IDLE";
    let before = client.rows(sql).await.remove(0);
    client.sim.advance_to(start() + minutes(5));
    let after = client.rows(sql).await.remove(0);
    assert!(before["FED"] != after["FED"] && before["IDLE"] == after["IDLE"]);
}

#[tokio::test]
async fn definitions_and_parameters_tell_what_a_task_does() {
    let mut account = account();
    account
        .add_task(loader().calls("APPLY").failure_limit(3))
        .add_task(Task::new("D.S.TIDY").finalizes("LOAD"));
    let client = Client::of(account).await;
    let tasks = client.rows("SHOW TASKS IN DATABASE D").await;
    assert_eq!(tasks[0]["definition"], "CALL APPLY('scheduled')");
    assert_eq!(
        tasks[1]["task_relations"],
        r#"{"FinalizedRootTask":"D.S.LOAD","Predecessors":[]}"#
    );
    let ddl = client
        .column(
            "SELECT GET_DDL('PROCEDURE', '\"D\".\"S\".\"APPLY\"(VARCHAR)') AS DDL",
            "DDL",
        )
        .await;
    assert!(ddl[0].contains("MERGE INTO OUT") && ddl[0].contains("FROM CHANGES"));
    assert_eq!(
        client
            .column("SHOW PARAMETERS LIKE 'SUSPEND%' IN TASK D.S.LOAD", "value")
            .await,
        ["3"]
    );
}

#[tokio::test]
async fn what_is_revoked_or_dropped_is_absent_or_an_error() {
    let mut account = account();
    account
        .revoke_all(Kind::Table, "D")
        .before_statement("IN DATABASE", |account| _ = account.drop("D"));
    let client = Client::of(account).await;
    assert_eq!(
        client.column("SHOW STREAMS IN ACCOUNT", "table_name").await,
        ["No privilege or table dropped"]
    );
    assert_eq!(
        client.column("SHOW DATABASES", "name").await,
        ["D", "SNOWFLAKE"]
    );
    assert_eq!(client.error("SHOW STREAMS IN DATABASE D").await, "002043");
    assert!(client.rows("SHOW STREAMS IN ACCOUNT").await.is_empty());
}

#[tokio::test]
async fn offences_are_refused_and_recorded() {
    let client = Client::of(account()).await;
    let nested = format!("SELECT {}1", "(".repeat(10_000));
    for sql in [
        "DROP TABLE D.S.RAW",
        "SELECT SYSTEM$STREAM_HAS_DATA('D.S.CHANGES')",
        "SHOW TASKS",
        "SELECT 1; SELECT 2",
        &nested,
    ] {
        assert_eq!(client.error(sql).await, "001003");
    }
    client.submit("", json!({"statement": "SELECT 1"})).await;
    let offences = client.sim.with(|account| account.take_traffic().offences);
    let counts: Vec<_> = offences
        .into_iter()
        .map(|(offence, (count, _))| (offence, count))
        .collect();
    assert_eq!(
        counts,
        [
            (Offence::NotReadOnly, 1),
            (Offence::Untagged, 1),
            (Offence::StreamHasData, 1),
            (Offence::UnknownSql, 3)
        ]
    );
}

#[tokio::test]
async fn no_cut_or_garbled_statement_breaks_the_server() {
    let client = Client::of(account()).await;
    let mut rng = fastrand::Rng::with_seed(1);
    let whole = history(
        "TASK_HISTORY",
        &format!("SCHEDULED_TIME_RANGE_START => {}", time(start())),
    ) + " WHERE NAME IN ('é', -9223372036854775807) AND NOT (SELECT MAX(LOADED_AT) FROM D.S.RAW) IS NULL";
    for _ in 0..300 {
        let mut text: Vec<char> = whole.chars().collect();
        let cut = rng.usize(..text.len());
        text.splice(
            cut..rng.usize(cut..=text.len()),
            rng.choice(*b"'\"(),9-$\\\0").map(char::from),
        );
        assert!([200, 422].contains(&client.run(&String::from_iter(text)).await.0));
    }
}
