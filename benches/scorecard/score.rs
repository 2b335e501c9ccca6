//! Holds a monitor's alerts against the incidents that really happened.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::account::Pipeline;
use crate::kinds::Tier;
use crate::script::Incident;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alert {
    /// Empty for the account as a whole.
    pub schema: String,
    pub name: String,
    pub severity: String,
    /// A symptom, or an `info`, is shown and not sent.
    pub is_sent: bool,
}

#[derive(Default)]
pub struct Score {
    /// By incident: when the object at fault was first named.
    found: BTreeMap<usize, Timestamp>,
    alerted: BTreeMap<usize, BTreeSet<String>>,
    firing: BTreeSet<Alert>,
    /// Each time that an alert began which no incident accounts for.
    pub false_alerts: Vec<(Timestamp, Alert)>,
    pub credits: f64,
}

impl Score {
    pub fn observe(&mut self, alerts: &[Alert], incidents: &[Incident], now: Timestamp) {
        for alert in alerts {
            let place = Pipeline::of_schema(&alert.schema);
            let incident = incidents
                .iter()
                .rposition(|incident| incident.accounts_for(place, now));
            match incident.filter(|_| place.is_some() || alert.schema.is_empty()) {
                Some(index) => {
                    let incident = &incidents[index];
                    // Falling to full refresh is the one signal that is never more than `info`.
                    let counts = alert.is_sent
                        || alert.severity == "info" && incident.kind.name.contains("full refresh");
                    if counts && alert.name == incident.kind.root && now <= incident.mended {
                        self.found.entry(index).or_insert(now);
                    }
                    if alert.is_sent {
                        self.alerted
                            .entry(index)
                            .or_default()
                            .insert(alert.name.clone());
                    }
                }
                None if alert.is_sent && !self.firing.contains(alert) => {
                    self.false_alerts.push((now, alert.clone()))
                }
                None => {}
            }
        }
        self.firing = alerts.iter().cloned().collect();
    }

    pub fn found(&self) -> usize {
        self.found.len()
    }

    pub fn false_count(&self, severity: &str) -> usize {
        self.false_alerts
            .iter()
            .filter(|(_, alert)| alert.severity == severity)
            .count()
    }

    /// Over the incidents that raised any alert.
    pub fn objects_an_incident(&self) -> f64 {
        self.alerted.values().map(BTreeSet::len).sum::<usize>() as f64 / self.alerted.len() as f64
    }

    fn delay(&self, index: usize, incident: &Incident) -> Option<f64> {
        let found = *self.found.get(&index)?;
        // An alert for an earlier sign of the same trouble is not late at all.
        Some(incident.visible.map_or(0.0, |visible| {
            (found - visible).as_secs_f64().max(0.0) / 60.0
        }))
    }

    /// The 95th percentile, in minutes, over the incidents of a tier that were found.
    pub fn p95(&self, incidents: &[Incident], tier: Tier) -> f64 {
        let of_tier = incidents
            .iter()
            .enumerate()
            .filter(|(_, incident)| incident.kind.tier == tier);
        let mut delays: Vec<f64> = of_tier
            .filter_map(|(index, incident)| self.delay(index, incident))
            .collect();
        delays.sort_by(f64::total_cmp);
        delays
            .get((delays.len() * 95).div_ceil(100).saturating_sub(1))
            .copied()
            .unwrap_or(f64::NAN)
    }

    /// Found of all, the longest delay, and the objects that were alerted on.
    pub fn of_kind(&self, incidents: &[Incident], kind: &str) -> String {
        let own = || {
            incidents
                .iter()
                .enumerate()
                .filter(|(_, incident)| incident.kind.name == kind)
        };
        let delays: Vec<f64> = own()
            .filter_map(|(index, incident)| self.delay(index, incident))
            .collect();
        let objects: BTreeSet<&str> = own()
            .filter_map(|(index, _)| self.alerted.get(&index))
            .flatten()
            .map(String::as_str)
            .collect();
        let longest = delays.iter().copied().fold(0.0, f64::max);
        format!(
            "{}/{}, {longest:.1} min, {}",
            delays.len(),
            own().count(),
            Vec::from_iter(objects).join(" ")
        )
    }
}
