//! The dashboards' queries, against a real Prometheus that scrapes the demo as two replicas.

#[path = "support/prometheus.rs"]
mod prometheus;

use std::collections::BTreeSet;
use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use prometheus::{Prometheus, Sample, free_address};
use serde_json::Value;

struct Demo(Child);

impl Drop for Demo {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Query {
    /// The dashboard and the panel.
    place: String,
    expression: String,
    is_instant: bool,
    /// The labels that its legend or its table shows.
    shown: Vec<String>,
}

fn dashboards() -> Vec<Value> {
    let files =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/dashboards")).expect("the dashboards");
    let read = |path| serde_json::from_slice(&fs::read(path).expect("a dashboard")).expect("JSON");
    let all: Vec<Value> = files
        .map(|file| read(file.expect("a file").path()))
        .collect();
    assert!(all.len() >= 7);
    all
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn queries() -> Vec<Query> {
    let mut queries = Vec::new();
    for dashboard in dashboards() {
        for annotation in items(&dashboard["annotations"]["list"]) {
            queries.push(Query {
                place: format!("{}, annotations", dashboard["title"]),
                expression: text(&annotation["expr"]).to_owned(),
                is_instant: false,
                shown: ["kind", "name", "severity"].map(str::to_owned).into(),
            });
        }
        for panel in items(&dashboard["panels"]) {
            let orders = items(&panel["transformations"])
                .iter()
                .filter_map(|step| step["options"]["indexByName"].as_object());
            let columns: Vec<&str> = orders
                .flat_map(|order| order.keys().map(String::as_str))
                .collect();
            for target in items(&panel["targets"]) {
                let legend = text(&target["legendFormat"])
                    .split("{{")
                    .filter_map(|rest| Some(rest.split_once("}}")?.0));
                let shown = legend.chain(
                    columns
                        .iter()
                        .copied()
                        .filter(|column| !column.starts_with("Value")),
                );
                queries.push(Query {
                    place: format!("{}, {}", dashboard["title"], panel["title"]),
                    expression: text(&target["expr"]).to_owned(),
                    is_instant: target["instant"] == true,
                    shown: shown.map(str::to_owned).collect(),
                });
            }
        }
    }
    // Only Linux has the metrics of a process.
    queries.retain(|query| cfg!(target_os = "linux") || !query.expression.contains("process_"));
    queries
}

/// Fills in the variables as Grafana does, with "All" for the account and the schema.
fn filled(expression: &str, database: &str) -> String {
    let values = [
        ("$account", ".*"),
        ("$database", database),
        ("$schema", ".*"),
        ("$__range", "6h"),
        // This Prometheus is seconds old.
        ("[30d:5m]", "[5m:1s]"),
    ];
    values
        .iter()
        .fold(expression.to_owned(), |expression, (variable, value)| {
            expression.replace(variable, value)
        })
}

/// Each `metric{…}` in an expression.
fn selectors(expression: &str) -> impl Iterator<Item = &str> {
    expression.split_inclusive('}').filter_map(|part| {
        let name_start = part[..part.find('{')?]
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_')
            .len();
        Some(&part[name_start..])
    })
}

async fn answer(prometheus: &Prometheus, query: &Query, expression: &str) -> Vec<Sample> {
    if query.is_instant {
        prometheus.query(expression).await
    } else {
        prometheus.query_range(expression).await
    }
}

/// Asks until there is no fault: the first scrapes take a while, and replicas are not scraped at the same instant.
async fn settles(deadline: Instant, query: &Query, fault: impl AsyncFn() -> Option<String>) {
    while let Some(fault) = fault().await {
        assert!(
            Instant::now() < deadline,
            "{}: {fault}\n{}",
            query.place,
            query.expression
        );
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
}

async fn lacks_data(prometheus: &Prometheus, query: &Query) -> Option<String> {
    let expression = filled(&query.expression, ".*");
    let samples = answer(prometheus, query, &expression).await;
    if samples.is_empty() || samples.iter().any(|sample| !sample.value.is_finite()) {
        return Some(format!("it gives {samples:?}"));
    }
    // The demo has no finding on a channel and no table with two checks, and a checked table has no owner.
    let is_optional = |label: &str| {
        label == "check"
            || (matches!(label, "pipe" | "owner") && expression.contains("frostwatch_finding"))
    };
    for label in query.shown.iter().filter(|label| !is_optional(label)) {
        if !samples
            .iter()
            .any(|sample| sample.labels.contains_key(label))
        {
            return Some(format!("it has no label {label}"));
        }
    }
    // A fallback to 0 would hide a wrong name. The demo has no state_dir, and none of its incidents has closed.
    let is_absent = |selector: &str| {
        let absent = [
            "frostwatch_state_saved{",
            "frostwatch_incidents_closed_total{",
            "frostwatch_incident_duration_seconds_total{",
        ];
        absent.iter().any(|name| selector.starts_with(name))
    };
    for selector in selectors(&expression).filter(|selector| !is_absent(selector)) {
        if prometheus.query(selector).await.is_empty() {
            return Some(format!("{selector} matches nothing"));
        }
    }
    None
}

async fn counts_replicas(prometheus: &Prometheus, query: &Query) -> Option<String> {
    if query.shown.iter().any(|label| label == "instance") {
        return None;
    }
    let expression = filled(&query.expression, ".*");
    let both = answer(prometheus, query, &expression).await;
    let one = answer(
        prometheus,
        query,
        &expression.replace('{', "{instance=\"replica-0\", "),
    )
    .await;
    let [sum_of_both, sum_of_one] =
        [&both, &one].map(|samples| samples.iter().map(|sample| sample.value).sum::<f64>());
    // A rate over a few seconds depends on when each replica was scraped, but is nowhere near double.
    let is_same =
        both.len() == one.len() && (sum_of_both - sum_of_one).abs() <= 0.3 * sum_of_one.abs();
    (!is_same).then(|| format!("one replica gives {one:?}, and two give {both:?}"))
}

#[tokio::test]
async fn every_query_returns_data_counts_replicas_once_and_follows_the_variables() {
    let address = free_address();
    let mut command = Command::new(env!("CARGO_BIN_EXE_frostwatch"));
    let _demo = Demo(
        command
            .args(["demo", "--listen", &address.to_string()])
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let prometheus = Prometheus::scraping(&[address, address]).await;

    let deadline = Instant::now() + Duration::from_secs(60);
    // A table has a last load only once one is seen, which takes the demo many minutes.
    let needs_a_load = |query: &Query| query.expression.contains("snowflake_table_last_load_");
    for query in queries().into_iter().filter(|it| !needs_a_load(it)) {
        settles(deadline, &query, async || {
            lacks_data(&prometheus, &query).await
        })
        .await;
        settles(deadline, &query, async || {
            counts_replicas(&prometheus, &query).await
        })
        .await;
        for sample in answer(
            &prometheus,
            &query,
            &filled(&query.expression, "(RAW|STAGING)"),
        )
        .await
        {
            assert_ne!(
                sample.labels.get("database").map(String::as_str),
                Some("MARTS"),
                "{}",
                query.place
            );
        }
    }

    for dashboard in dashboards() {
        let mut offered = Vec::new();
        for variable in items(&dashboard["templating"]["list"])
            .iter()
            .filter(|variable| variable["type"] == "query")
        {
            let query = filled(text(&variable["query"]), "RAW");
            let arguments = query
                .strip_prefix("label_values(")
                .and_then(|rest| rest.strip_suffix(')'))
                .unwrap();
            let (selector, label) = arguments.rsplit_once(", ").unwrap();
            offered.push(prometheus.label_values(selector, label).await);
        }
        let [accounts, databases, schemas] = offered.as_slice() else {
            panic!("{offered:?}")
        };
        assert_eq!(accounts.len(), 1);
        assert_eq!(databases, &["MARTS", "RAW", "STAGING"]);
        assert_eq!(schemas, &["CRM", "PARTNERS", "SHOP", "STORES", "WEB"]);
    }
}

#[test]
fn dashboards_share_their_variables_and_link_to_each_other() {
    let all = dashboards();
    assert_eq!(
        all.iter()
            .map(|dashboard| text(&dashboard["uid"]))
            .collect::<BTreeSet<_>>()
            .len(),
        all.len()
    );
    for dashboard in &all {
        assert_eq!(
            dashboard["templating"], all[0]["templating"],
            "{}",
            dashboard["title"]
        );
        let shows_incidents =
            text(&dashboard["annotations"]["list"][0]["expr"]).contains("frostwatch_incident{");
        assert!(
            shows_incidents || dashboard["uid"] == "frostwatch-incidents",
            "{}",
            dashboard["title"]
        );
        let link = &dashboard["links"][0];
        assert!(
            link["includeVars"] == true
                && link["tags"] == all[0]["tags"]
                && dashboard["tags"] == all[0]["tags"]
        );
    }
}

#[test]
fn panels_are_described_use_the_chosen_data_source_and_do_not_overlap() {
    for dashboard in dashboards() {
        let mut taken = BTreeSet::new();
        for panel in items(&dashboard["panels"]) {
            let [x, y, w, h] =
                ["x", "y", "w", "h"].map(|key| panel["gridPos"][key].as_u64().unwrap());
            let mut cells = (x..x + w).flat_map(|x| (y..y + h).map(move |y| (x, y)));
            assert!(
                x + w <= 24 && cells.all(|cell| taken.insert(cell)),
                "{} is out of place",
                panel["title"]
            );
            if panel["type"] != "row" {
                assert!(
                    !text(&panel["description"]).is_empty() && !items(&panel["targets"]).is_empty(),
                    "{}",
                    panel["title"]
                );
                assert_eq!(
                    panel["datasource"]["uid"], "${datasource}",
                    "{}",
                    panel["title"]
                );
            }
        }
    }
}

#[test]
fn panels_that_list_objects_have_a_limit() {
    let listing: Vec<_> = queries()
        .into_iter()
        .filter(|query| query.shown.iter().any(|label| label == "name"))
        .collect();
    assert!(!listing.is_empty());
    for query in listing {
        assert!(
            query.expression.contains("topk(") || query.expression.contains("bottomk("),
            "{}",
            query.place
        );
    }
}
