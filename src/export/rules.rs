//! Prometheus alert rules. They are thin: one a signal, over `frostwatch_finding`.

use std::fmt::Write;

use frostwatch_core::findings::Signal;
use frostwatch_core::kinds::account::signals::{OBJECT_MISSING, VISIBILITY_LOST};
use frostwatch_core::kinds::channel::model::Channel;
use frostwatch_core::model::{Kind, Object};
use frostwatch_core::registry;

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

pub fn rules(links: &Links) -> String {
    let mut text =
        "# Made by `frostwatch rules`. Do not edit.\ngroups:\n  - name: frostwatch\n    rules:\n"
            .to_owned();
    for signal in registry::signals() {
        rule(
            &mut text,
            &signal.alert_name(),
            &expression(signal),
            "",
            annotations(signal, links),
        );
    }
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
fn expression(signal: Signal) -> String {
    let findings =
        format!(r#"frostwatch_finding{{signal="{signal}", cause="", severity!="info"}}"#);
    format!(
        "max without ({REPLICA_LABELS}) ({findings})\n\
         or (\n  \
           max without ({REPLICA_LABELS}) (last_over_time({findings}[{BRIDGE}]))\n  \
           and ignoring (alertname, alertstate) ALERTS{{alertname=\"{}\", alertstate=\"firing\"}}\n  \
           unless on (job, account) frostwatch_settled == 1\n\
         )",
        signal.alert_name()
    )
}

fn annotations(signal: Signal, links: &Links) -> [(&'static str, String); 4] {
    let label = |name: &str| format!("{{{{ $labels.{name} }}}}");
    let if_named = |text: &str| format!("{{{{ if $labels.name }}}}{text}{{{{ end }}}}");
    let dotted = ["database", "schema", "name"].map(label).join(".");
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
        &["database", "schema", "name"].map(quoted).join("."),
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
