//! Prometheus alert rules. They are thin: one for each signal, or one for all incidents.

use std::fmt::Write;

use frostwatch_core::findings::Signal;
use frostwatch_core::kinds::account::signals::{OBJECT_MISSING, VISIBILITY_LOST};
use frostwatch_core::kinds::channel::model::Channel;
use frostwatch_core::model::{Kind, Object};
use frostwatch_core::registry;

use super::incident_alerts::{INCIDENT, UPSTREAM_INCIDENT, UPSTREAM_PREFIX};

/// Labels that tell replicas apart. Without them, two replicas page once.
const REPLICA_LABELS: &str = "instance, pod, container, endpoint, node, service";
/// The longest restart that an alert outlasts.
const BRIDGE: &str = "15m";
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
    for signal in registry::signals() {
        let (name, findings) = (
            signal.alert_name(),
            format!(r#"frostwatch_finding{{signal="{signal}", cause="", severity!="info"}}"#),
        );
        rule(
            &mut text,
            &name,
            &expression(&name, &findings),
            "",
            annotations(signal, links),
        );
    }
    with_frostwatch_down(text, links)
}

pub fn incident_rules(links: &Links) -> String {
    let mut text = format!("# Made by `frostwatch rules --incidents`. Do not edit.\n{HEADER}");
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
    [
        ("summary", format!("{prefix}{}", text("summary"))),
        ("description", text("description")),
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

/// The second half keeps an alert that was firing while no daemon has its findings complete, as during a restart.
fn expression(alert: &str, series: &str) -> String {
    format!(
        "max without ({REPLICA_LABELS}) ({series})\n\
         or (\n  \
           max without ({REPLICA_LABELS}) (last_over_time({series}[{BRIDGE}]))\n  \
           and ignoring (alertname, alertstate) ALERTS{{alertname=\"{alert}\", alertstate=\"firing\"}}\n  \
           unless on (job, account) frostwatch_settled == 1\n\
         )"
    )
}

fn annotations(signal: Signal, links: &Links) -> [(&'static str, String); 4] {
    let label = |name: &str| format!("{{{{ $labels.{name} }}}}");
    let if_named = |text: &str| format!("{{{{ if $labels.name }}}}{text}{{{{ end }}}}");
    let is_in_a_schema = signal.kind == Kind::ACCOUNT || registry::is_in_a_schema(signal.kind);
    let parts: &[&'static str] = if is_in_a_schema {
        &["database", "schema", "name"]
    } else {
        &["name"]
    };
    let dotted = Vec::from_iter(parts.iter().copied().map(label)).join(".");
    let summary = match signal.kind {
        _ if signal == OBJECT_MISSING => format!(
            "Account {} {}: {}",
            label("account"),
            signal.summary,
            label("name")
        ),
        _ if signal == VISIBILITY_LOST => {
            format!(
                "Account {} {}{}",
                label("account"),
                signal.summary,
                if_named(&format!(": the pipe {dotted}"))
            )
        }
        Kind::ACCOUNT => format!("Account {} {}", label("account"), signal.summary),
        kind => format!(
            "The {} {dotted} in {} {}",
            kind.in_words(),
            label("account"),
            signal.summary
        ),
    };
    // A quote in a name is doubled, so that the SQL can be pasted whatever the object is called.
    let quoted = |name| format!(r#""{{{{ reReplaceAll "\"" "\"\"" $labels.{name} }}}}""#);
    let fix = signal.remedy.replace(
        "{object}",
        &Vec::from_iter(parts.iter().map(quoted)).join("."),
    );
    let keys = ["account", "kind", "database", "schema", "name"]
        .into_iter()
        .chain((signal.kind == Channel::KIND).then_some("pipe"));
    let query: Vec<String> = keys
        .map(|key| format!("{key}={{{{ urlquery $labels.{key} }}}}"))
        .collect();
    let object = format!("object?{}", query.join("&"));
    let page = match signal.kind {
        _ if signal == VISIBILITY_LOST => format!("{}/{}", links.pages, if_named(&object)),
        Kind::ACCOUNT => format!("{}/", links.pages),
        _ => format!("{}/{object}", links.pages),
    };
    [
        ("summary", summary),
        ("fix", fix),
        ("runbook_url", links.runbook(signal.as_str())),
        ("page_url", page),
    ]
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
