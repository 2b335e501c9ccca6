//! How each monitor's credits have grown over the last day.

use std::collections::BTreeMap;

use super::model::ResourceMonitor;
use crate::base::{ObjectName, Span, Time};
use crate::model::{Object, Snapshot, part};

const SAMPLES_APART: Span = Span::minutes(15);
/// A shorter watch says too little of the rate.
const SHORTEST_WATCH: Span = Span::minutes(30);

#[derive(Clone, Debug, Default)]
pub struct Spending {
    pub monitors: BTreeMap<ObjectName, Spent>,
}

part!(Spending);

#[derive(Clone, Debug, Default)]
pub struct Spent {
    /// Times and the credits used by then, oldest first.
    pub samples: Vec<(Time, f64)>,
    /// When it was last seen to let its warehouses run.
    pub allowed_until: Option<Time>,
    pub is_exhausted: bool,
}

impl Spending {
    pub fn learn(now: &mut Snapshot) {
        let (monitors, old) = (now.objects::<ResourceMonitor>(), now.part::<Self>());
        let mut known = old.monitors.clone();
        known.retain(|name, _| monitors.may_hold(name));
        for monitor in monitors.iter() {
            known
                .entry(monitor.name().clone())
                .or_default()
                .add(monitor);
        }
        now.set_part(Self { monitors: known });
    }

    pub fn of<'a>(snapshot: &'a Snapshot, monitor: &ResourceMonitor) -> Option<&'a Spent> {
        snapshot.part::<Self>().monitors.get(monitor.name())
    }
}

impl Spent {
    fn add(&mut self, monitor: &ResourceMonitor) {
        let now = monitor.header.seen_at;
        let was_exhausted = std::mem::replace(&mut self.is_exhausted, monitor.is_stopped());
        if !self.is_exhausted {
            self.allowed_until = Some(now);
        }
        // Whatever spent the quota has been stopped by it, so the rate is learned anew.
        if was_exhausted && !self.is_exhausted {
            self.samples.clear();
        }
        self.samples
            .retain(|(at, _)| (Span::ZERO..=Span::DAY).contains(&(now - *at)));
        if self
            .samples
            .last()
            .is_none_or(|(at, _)| now - *at >= SAMPLES_APART)
        {
            self.samples.extend(monitor.used.map(|used| (now, used)));
        }
    }

    /// Credits an hour, over as much of the last day as was watched. A whole day evens out a nightly batch.
    pub fn rate(&self, monitor: &ResourceMonitor) -> Option<f64> {
        let watched = monitor.header.seen_at - self.samples.first()?.0;
        let used: Vec<f64> = self
            .samples
            .iter()
            .map(|(_, used)| *used)
            .chain(monitor.used)
            .collect();
        let spent: f64 = used
            .windows(2)
            .map(|pair| (pair[1] - pair[0]).max(0.0))
            .sum();
        (watched >= SHORTEST_WATCH).then(|| spent * Span::HOUR.as_seconds() / watched.as_seconds())
    }

    /// What had been used at this time yesterday.
    pub fn a_day_before(&self, now: Time) -> Option<f64> {
        let (at, used) = self.samples.first()?;
        (now - *at >= Span::DAY - SAMPLES_APART * 2).then_some(*used)
    }
}
