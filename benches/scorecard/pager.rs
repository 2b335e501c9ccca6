//! Turns the replicas' alerts into notifications.
//!
//! Prometheus and Alertmanager cannot run on a simulated clock. So `amtool` routes each alert by the shipped file,
//! and this follows that file's grouping, waits and inhibition. Reminders are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use jiff::Timestamp;

use crate::replica::{Firing, Labels, Played};
use crate::rig::minutes;

const ROUTES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/alertmanager.yml");
const GROUP_INTERVAL: usize = 5;

const GROUP_BY: [&str; 6] = ["alertname", "kind", "database", "schema", "name", "cause"];

pub struct Notification {
    pub at: Timestamp,
    pub receiver: String,
    /// The alerts that the receiver has not been told of, with their summaries.
    pub new: Firing,
    pub resolved: Vec<Labels>,
}

#[derive(Default)]
struct Group {
    told: BTreeSet<Labels>,
    next_flush: usize,
}

pub fn notifications(replicas: &[Played]) -> Vec<Notification> {
    let (mut sent, mut firing) = (Vec::new(), Firing::new());
    let mut groups = BTreeMap::<(String, Vec<Option<String>>), Group>::new();
    let mut receivers = BTreeMap::new();
    let key =
        |labels: &Labels| Vec::from_iter(GROUP_BY.iter().map(|key| labels.get(*key).cloned()));
    for minute in 0..replicas[0].scrapes.len() {
        let scrapes = Vec::from_iter(
            replicas
                .iter()
                .filter_map(|replica| replica.scrapes.get(minute)?.as_deref()),
        );
        // The rules keep what was firing while no replica is settled.
        if scrapes.iter().any(|scrape| scrape.is_settled) {
            firing.clear();
        }
        firing.extend(scrapes.iter().flat_map(|scrape| scrape.firing.clone()));
        let mut by_group = BTreeMap::<_, Firing>::new();
        for (labels, summary) in &firing {
            let route = [labels.get("team").cloned(), labels.get("severity").cloned()];
            let receiver: &String = receivers.entry(route).or_insert_with(|| receiver(labels));
            by_group
                .entry((receiver.clone(), key(labels)))
                .or_default()
                .insert(labels.clone(), summary.clone());
        }
        by_group
            .keys()
            .for_each(|id| _ = groups.entry(id.clone()).or_default());
        groups.retain(|id, group| {
            if minute < group.next_flush {
                return true;
            }
            let alerts = by_group.remove(id).unwrap_or_default();
            let is_critical = |labels: &Labels| labels["severity"] == "critical";
            let is_inhibited = |labels: &Labels| {
                !is_critical(labels)
                    && firing
                        .keys()
                        .any(|other| is_critical(other) && key(other) == key(labels))
            };
            let resolved = Vec::from_iter(
                group
                    .told
                    .extract_if(.., |labels| !alerts.contains_key(labels)),
            );
            let goes_on = !alerts.is_empty();
            let new: Firing = alerts
                .into_iter()
                .filter(|(labels, _)| !is_inhibited(labels) && group.told.insert(labels.clone()))
                .collect();
            if !new.is_empty() || !resolved.is_empty() {
                sent.push(Notification {
                    at: replicas[0].start + minutes(minute as i64 + 1),
                    receiver: id.0.clone(),
                    new,
                    resolved,
                });
            }
            group.next_flush = minute + GROUP_INTERVAL;
            goes_on
        });
    }
    sent
}

fn receiver(labels: &Labels) -> String {
    let mut amtool = Command::new("amtool");
    amtool.args(["config", "routes", "test", "--config.file", ROUTES]);
    let output = amtool
        .args(labels.iter().map(|(key, value)| format!("{key}={value:?}")))
        .output();
    let output = output.expect("cannot run amtool; scripts/test installs it");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
