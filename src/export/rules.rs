//! Prometheus alert rules. They are thin, since Frostwatch has already decided what alerts.

use std::fmt::Write;

use super::incident_alerts::{HELD_UP, INCIDENT, UPSTREAM_INCIDENT, UPSTREAM_PREFIX};

/// Labels that tell replicas apart. Without them, two replicas page once.
const REPLICA_LABELS: &str = "instance, pod, container, endpoint, node, service";
/// How long an alert goes on while Frostwatch is not scraped. It ends only for a job that has been taken away.
const BRIDGE: &str = "7d";
const JOBS: &str = r#"job=~".*frostwatch.*""#;

/// Where an alert's links lead.
pub struct Links {
    /// Frostwatch's own pages.
    pub pages: String,
    /// A folder of the runbooks' Markdown files, if they are not to come from Frostwatch.
    pub runbooks: Option<String>,
}

impl Links {
    pub fn runbook(&self, name: &str) -> String {
        match &self.runbooks {
            Some(folder) => format!("{folder}/{name}.md"),
            None => format!("{}/runbooks/{name}", self.pages),
        }
    }
}

const HEADER: &str = "groups:\n  - name: frostwatch\n    rules:\n";

pub fn rules(links: &Links) -> String {
    let mut text = format!("# Made by `frostwatch rules`. Do not edit.\n{HEADER}");
    let alerts = [
        (INCIDENT, "frostwatch_incident", ""),
        (
            UPSTREAM_INCIDENT,
            "frostwatch_incident_downstream",
            UPSTREAM_PREFIX,
        ),
    ];
    for (name, metric, prefix) in alerts {
        rule(
            &mut text,
            name,
            &expression(name, &format!("{metric}{{}}")),
            "",
            incident_annotations(prefix, links),
        );
    }
    with_frostwatch_down(text, links)
}

/// An alert's labels must not change, so its text comes from the newest series of another metric.
fn incident_annotations(prefix: &str, links: &Links) -> [(&'static str, String); 5] {
    const KEYS: [&str; 7] = [
        "account", "kind", "database", "schema", "name", "pipe", "cause",
    ];
    let matchers = KEYS.map(|key| format!("{key}=%q")).join(",");
    let values = KEYS.map(|key| format!("$labels.{key}")).join(" ");
    let query =
        format!("topk(1, last_over_time(frostwatch_incident_text{{{matchers}}}[{BRIDGE}]))");
    let text = |label: &str| {
        format!(
            r#"{{{{ with printf "{query}" {values} | query }}}}{{{{ . | first | label "{label}" }}}}{{{{ end }}}}"#
        )
    };
    let held_up = if prefix.is_empty() {
        String::new()
    } else {
        teams_objects()
    };
    [
        ("summary", format!("{prefix}{}", text("summary"))),
        ("description", text("description") + &held_up),
        ("fix", text("fix")),
        ("runbook_url", links.runbook(&text("runbook"))),
        (
            "page_url",
            format!(
                "{}/incident?account={{{{ urlquery $labels.account }}}}&id={}",
                links.pages,
                text("id")
            ),
        ),
    ]
}

/// The labels of a team are the user's to choose, so the query is put together from all that the notice has.
fn teams_objects() -> String {
    let matchers = r#"{{ $m := "" }}{{ range $k, $v := $labels }}{{ if ne $k "__name__" }}{{ $m = printf "%s%s=%q," $m $k $v }}{{ end }}{{ end }}"#;
    let query =
        format!("topk(1, last_over_time(frostwatch_incident_downstream_text{{%s}}[{BRIDGE}]))");
    format!(
        r#"{matchers}{{{{ with printf "{query}" $m | query }}}} {{{{ . | first | label "{HELD_UP}" }}}}{{{{ end }}}}"#
    )
}

fn with_frostwatch_down(mut text: String, links: &Links) -> String {
    let down = format!("max by (job) (up{{{JOBS}}}) == 0\nor absent(up{{{JOBS}}})");
    let annotations = [
        (
            "summary",
            "Frostwatch is down, so nothing watches Snowflake's pipelines".to_owned(),
        ),
        ("fix", "Start it, and read its log.".to_owned()),
        ("runbook_url", links.runbook("frostwatch_down")),
    ];
    rule(
        &mut text,
        "FrostwatchDown",
        &down,
        "        for: 5m\n        labels:\n          severity: critical\n",
        annotations,
    );
    text
}

/// The second half keeps an alert that was firing while no replica is scraped, or none has seen everything since it
/// started. It lets go of an account that the running replicas no longer watch.
fn expression(alert: &str, series: &str) -> String {
    format!(
        "max without ({REPLICA_LABELS}) ({series})\n\
         or (\n  \
           max without (alertname, alertstate) (ALERTS{{alertname=\"{alert}\", alertstate=\"firing\"}})\n  \
           and on (job, account) (\n    \
             max by (job, account) (frostwatch_settled) == 0\n    \
             or (last_over_time(frostwatch_settled[{BRIDGE}]) unless on (job) frostwatch_settled)\n  \
           )\n\
         )"
    )
}

fn rule(
    text: &mut String,
    name: &str,
    expression: &str,
    more: &str,
    annotations: impl IntoIterator<Item = (&'static str, String)>,
) {
    let expression = expression.replace('\n', "\n          ");
    // Writing to a string cannot fail.
    let _ = write!(
        text,
        "      - alert: {name}\n        expr: |-\n          {expression}\n{more}        annotations:\n"
    );
    for (key, value) in annotations {
        let _ = writeln!(text, "          {key}: '{}'", value.replace('\'', "''"));
    }
}
