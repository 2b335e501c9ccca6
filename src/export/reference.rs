//! Keeps `docs/metrics.md` equal to the declarations. `UPDATE_DOCS=1 cargo test reference` rewrites it.

use frostwatch_core::registry;

use super::metrics;

const INTRODUCTION: &str = "\
# Metrics and alerts

<!-- Generated from the declarations by `UPDATE_DOCS=1 cargo test reference`. -->

## Metrics

Every series has `account`, except `frostwatch_build_info` and the `process_*` family (Linux only). Series that start
with `snowflake_` also have `database`, `schema` and `name`, and those of a channel have `pipe`.

- What is unknown has no series, and is never 0. The series of a dropped object go away.
- Values are as of the last poll. A scrape never reaches Snowflake.
- `state` and `action` are Snowflake's words in lower case, or `unknown`.
- Run and refresh counters start with what the first read of history found, and go on across restarts.
  A series appears with its first count, which `increase()` does not see.

| Metric | Type | More labels | Meaning |
|---|---|---|---|
| `frostwatch_build_info` | gauge | `version` | Always 1. |
";

const ALERTS: &str = "
## Alerts

`frostwatch rules` prints three rules: `SnowflakeIncident` for `frostwatch_incident`,
`SnowflakeUpstreamIncident` for `frostwatch_incident_downstream`, and `FrostwatchDown`. [Alerting](alerting.md) says how
to route them.

## Signals

These are the values of the `signal` label of `frostwatch_finding`. Each links to its runbook.

| Signal | The object… |
|---|---|
";

#[test]
fn reference_is_current() {
    let metrics = metrics::declarations().map(|metric| {
        let labels: Vec<String> = metric
            .labels
            .iter()
            .map(|label| format!("`{label}`"))
            .collect();
        format!(
            "| `{}` | {} | {} | {} |\n",
            metric.name,
            metric.type_name(),
            labels.join(", "),
            metric.help
        )
    });
    let alerts = registry::signals().map(|signal| {
        format!(
            "| [{signal}](runbooks/{signal}.md) | {} |\n",
            signal.summary
        )
    });
    let page = format!(
        "{INTRODUCTION}{}{ALERTS}{}",
        metrics.collect::<String>(),
        alerts.collect::<String>()
    );
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/metrics.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "run `UPDATE_DOCS=1 cargo test reference`"
    );
}
