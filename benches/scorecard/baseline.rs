//! What people do today, written with care: every minute on an X-Small, one alert for each thing that looks wrong.
//! It leaves out the junk, judges a task by its latest run, and keeps its alerts when a query fails.

use std::collections::BTreeMap;

use frostwatch_sim::ROLE;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use crate::account::{
    BASELINE_WAREHOUSE, CHECKED_TABLES, JUNK_SCHEMA, PIPELINES, Pipeline, STALE_AFTER_MINUTES,
};
use crate::rig::TOKEN;
use crate::score::Alert;

pub struct Baseline {
    url: String,
    http: reqwest::Client,
    /// By schema and name: whether the task's latest run failed or waited.
    bad_runs: BTreeMap<(String, String), bool>,
    pub alerts: Vec<Alert>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    result_set_meta_data: Metadata,
    data: Vec<Vec<Option<String>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    num_rows: usize,
    row_type: Vec<Column>,
}

#[derive(Deserialize)]
struct Column {
    name: String,
}

impl Answer {
    fn rows<const N: usize>(&self, columns: [&str; N]) -> impl Iterator<Item = [&str; N]> {
        let headings = &self.result_set_meta_data.row_type;
        let places = columns.map(|name| {
            headings
                .iter()
                .position(|column| column.name == name)
                .expect("a column")
        });
        self.data
            .iter()
            .map(move |row| places.map(|place| row[place].as_deref().unwrap_or_default()))
    }
}

fn seconds(cell: &str) -> Option<f64> {
    cell.parse().ok()
}

fn target_seconds(target: &str) -> Option<f64> {
    let (count, unit) = target.split_once(' ')?;
    Some(
        count.parse::<f64>().ok()?
            * if unit.starts_with("hour") {
                3600.0
            } else {
                60.0
            },
    )
}

impl Baseline {
    pub fn new(url: &str) -> Self {
        let http = frostwatch_sim::loopback_client().build().expect("a client");
        Self {
            url: format!("{url}/api/v2/statements"),
            http,
            bad_runs: BTreeMap::new(),
            alerts: Vec::new(),
        }
    }

    async fn query(&self, sql: &str) -> Option<Answer> {
        let body = json!({"statement": sql, "role": ROLE, "warehouse": BASELINE_WAREHOUSE, "parameters": {"query_tag": "frostwatch-baseline"}});
        let request = self
            .http
            .post(&self.url)
            .bearer_auth(TOKEN)
            .header("User-Agent", "baseline/1")
            .json(&body);
        let reply = request
            .header(
                "X-Snowflake-Authorization-Token-Type",
                "PROGRAMMATIC_ACCESS_TOKEN",
            )
            .send()
            .await
            .ok()?;
        assert!(
            !reply.status().is_client_error(),
            "{sql}: {:?}",
            reply.text().await
        );
        let answer: Answer = reply.json().await.ok()?;
        assert_eq!(
            answer.data.len(),
            answer.result_set_meta_data.num_rows,
            "the baseline reads one partition"
        );
        Some(answer)
    }

    pub async fn poll(&mut self, now: Timestamp) -> Option<()> {
        let (now, mut wrong) = (now.as_second() as f64, Vec::new());
        let mut alert = |schema: &str, name: &str| wrong.push((schema.to_owned(), name.to_owned()));
        let streams = self.query("SHOW STREAMS IN ACCOUNT").await?;
        for [schema, name, stale, stale_after] in
            streams.rows(["schema_name", "name", "stale", "stale_after"])
        {
            if stale == "true" || seconds(stale_after).is_some_and(|at| at - now < 86_400.0) {
                alert(schema, name);
            }
        }
        let tasks = self.query("SHOW TASKS IN ACCOUNT").await?;
        tasks
            .rows(["schema_name", "name", "state"])
            .filter(|row| row[2] == "suspended")
            .for_each(|row| alert(row[0], row[1]));
        let tables = self.query("SHOW DYNAMIC TABLES IN ACCOUNT").await?;
        for [schema, name, target, data_time] in
            tables.rows(["schema_name", "name", "target_lag", "data_timestamp"])
        {
            if target_seconds(target)
                .zip(seconds(data_time))
                .is_some_and(|(target, at)| now - at > target)
            {
                alert(schema, name);
            }
        }
        self.read_runs(now).await?;
        self.bad_runs
            .iter()
            .filter(|(_, is_bad)| **is_bad)
            .for_each(|((schema, name), _)| alert(schema, name));
        let checks: Vec<_> = (0..PIPELINES)
            .flat_map(|n| CHECKED_TABLES.map(|table| (Pipeline(n), table)))
            .collect();
        let newest: Vec<_> = checks
            .iter()
            .map(|(pipeline, table)| {
                format!("(SELECT MAX(LOADED_AT) FROM {})", pipeline.name(table))
            })
            .collect();
        let newest = self.query(&format!("SELECT {}", newest.join(", "))).await?;
        for ((pipeline, table), cell) in checks.iter().zip(&newest.data[0]) {
            if cell
                .as_deref()
                .and_then(seconds)
                .is_none_or(|at| now - at > STALE_AFTER_MINUTES as f64 * 60.0)
            {
                alert(&format!("P{}", pipeline.0), table);
            }
        }
        let wrong = wrong
            .into_iter()
            .filter(|(schema, _)| schema != JUNK_SCHEMA);
        self.alerts = wrong
            .map(|(schema, name)| Alert {
                schema,
                name,
                severity: "critical".into(),
                is_sent: true,
            })
            .collect();
        Some(())
    }

    async fn read_runs(&mut self, now: f64) -> Option<()> {
        let columns = [
            "SCHEMA_NAME",
            "NAME",
            "STATE",
            "SCHEDULED_TIME",
            "QUERY_START_TIME",
        ];
        let sql = format!(
            "SELECT {} FROM TABLE(SNOWFLAKE.INFORMATION_SCHEMA.TASK_HISTORY(\
             SCHEDULED_TIME_RANGE_START => TO_TIMESTAMP_LTZ({}, 3), RESULT_LIMIT => 10000))",
            columns.join(", "),
            (now as i64 - 900) * 1000
        );
        let runs = self.query(&sql).await?;
        let mut runs: Vec<_> = runs
            .rows(columns)
            .filter(|row| row[2] == "SUCCEEDED" || row[2].starts_with("FAILED"))
            .collect();
        runs.sort_by_key(|row| row[3]);
        for [schema, name, state, scheduled, started] in runs {
            let has_waited = seconds(started)
                .zip(seconds(scheduled))
                .is_some_and(|(started, scheduled)| started - scheduled > 300.0);
            self.bad_runs.insert(
                (schema.to_owned(), name.to_owned()),
                state != "SUCCEEDED" || has_waited,
            );
        }
        Some(())
    }
}
