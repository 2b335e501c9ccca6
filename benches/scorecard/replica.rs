//! One replica's month: what the rules select from its metrics, minute by minute.

use std::collections::BTreeMap;
use std::sync::Arc;

use frostwatch_sim::Speed;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::account;
use crate::faults::Cause;
use crate::rig::{Daemon, Rig, minutes, series_in};
use crate::script::{self, Incident, SLOT_MINUTES};

pub type Labels = BTreeMap<String, String>;

/// The alerts that a rules file gives, each with its summary.
pub type Firing = BTreeMap<Labels, String>;

#[derive(Default, PartialEq)]
pub struct Scrape {
    pub firing: Firing,
    /// The schema and name of each finding above `info`, symptoms too.
    pub findings: Vec<(String, String)>,
    pub is_settled: bool,
}

pub struct Played {
    pub start: Timestamp,
    pub incidents: Vec<Incident>,
    /// One a minute. `None` while the replica is down.
    pub scrapes: Vec<Option<Arc<Scrape>>>,
    pub credits: f64,
}

/// Replicas get the same account and the same faults from the seed. Each is killed at times of its own.
#[tokio::main(flavor = "current_thread")]
pub async fn play(seed: u64, length: SignedDuration, replica: u64) -> Played {
    let start = "2026-03-02T10:07:00Z".parse().expect("a time");
    let mut account = account::build(seed, start, start + length);
    let incidents = script::write(&mut account, seed, length);
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.tables = account::tables();
    rig.account_keys += "channels = true\n";
    rig.start().await;
    let (mut random, mut down_for) = (fastrand::Rng::with_seed(seed ^ (replica + 1)), 0);
    let mut scrapes: Vec<Option<Arc<Scrape>>> = Vec::new();
    let mut to_dismiss = Vec::from_iter(incidents.iter().filter(|it| it.fault.is_dismissed));
    for minute in 1..=length.as_mins() {
        if random.i64(0..8 * SLOT_MINUTES) == 0 {
            rig.kill();
            down_for = random.u8(1..=3);
        }
        rig.sim.advance_to(start + minutes(minute));
        if down_for == 1 {
            rig.start().await;
        }
        down_for = down_for.saturating_sub(1);
        if down_for > 0 {
            scrapes.push(None);
            continue;
        }
        rig.run_for(minutes(0)).await;
        let now = rig.sim.now();
        for incident in to_dismiss.extract_if(.., |incident| incident.repaired <= now) {
            dismiss(rig.daemon(), incident).await;
            rig.run_for(minutes(0)).await;
        }
        let scrape = read(&rig.daemon().get("/metrics").await);
        let same = scrapes
            .last()
            .cloned()
            .flatten()
            .filter(|last| **last == scrape);
        scrapes.push(same.or_else(|| Some(Arc::new(scrape))));
    }
    rig.assert_no_offences();
    Played {
        start,
        incidents,
        scrapes,
        credits: rig.sim.with(|account| account.monitor_credits()),
    }
}

/// A person can only dismiss what they were told of, so a fault with no incident is left to count as missed.
async fn dismiss(daemon: &Daemon, incident: &Incident) {
    let Cause::Object(name) = incident.fault.cause else {
        panic!("only an object's own fault is dismissed");
    };
    let record = daemon.get("/api/v1/incidents?state=open").await;
    let record: Value = serde_json::from_str(&record).expect("JSON");
    let open = record["incidents"].as_array().expect("incidents").iter();
    for its in open.filter(|it| it["name"] == name && it["schema"] == incident.pipeline.schema()) {
        let request = daemon
            .http
            .post(format!("http://{}/api/v1/dismiss", daemon.address))
            .header("content-type", "application/json")
            .body(json!({"id": its["id"], "reason": "It is being retired"}).to_string());
        let answer = request.send().await.expect("an answer");
        answer.error_for_status().expect("a dismissal");
    }
}

fn read(metrics: &str) -> Scrape {
    let labels_of = |metric| {
        series_in(metrics, metric)
            .into_iter()
            .map(|(mut labels, _)| {
                labels.retain(|_, value| !value.is_empty());
                labels
            })
    };
    let named = |mut labels: Labels, alert: &str| {
        labels.insert("alertname".to_owned(), alert.to_owned());
        labels
    };
    let texts: Vec<Labels> = labels_of("frostwatch_incident_text").collect();
    let with_summary = |labels: Labels| {
        let is_its = |text: &&Labels| {
            ["kind", "database", "schema", "name", "cause"]
                .iter()
                .all(|key| text.get(*key) == labels.get(*key))
        };
        let summary = texts.iter().find(is_its).expect("a text for each alert")["summary"].clone();
        (labels, summary)
    };
    let alerts = labels_of("frostwatch_incident").map(|labels| named(labels, "SnowflakeIncident"));
    let notices = labels_of("frostwatch_incident_downstream")
        .map(|labels| named(labels, "SnowflakeUpstreamIncident"));
    let findings: Vec<Labels> = labels_of("frostwatch_finding")
        .filter(|labels| labels["severity"] != "info")
        .collect();
    Scrape {
        firing: alerts.chain(notices).map(with_summary).collect(),
        findings: findings.iter().map(place).collect(),
        is_settled: series_in(metrics, "frostwatch_settled")
            .iter()
            .all(|(_, value)| *value == 1.0),
    }
}

/// The schema and the name. `object_missing` is about the account, and is named after what it misses.
pub fn place(labels: &Labels) -> (String, String) {
    let label = |key: &str| labels.get(key).cloned().unwrap_or_default();
    let spelt = label("name");
    // What follows in brackets tells two incidents of one name apart.
    let name = spelt.split_once(" (").map_or(&*spelt, |(name, _)| name);
    match name.split('.').collect::<Vec<_>>()[..] {
        [_, schema, name] => (schema.to_owned(), name.to_owned()),
        _ => (label("schema"), name.to_owned()),
    }
}
