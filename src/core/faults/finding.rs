//! Faults as people and metrics see them: one entry for each object.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::fault::{Fault, Visibility};
use super::tracker::Faults;
use crate::base::{Time, counted};
use crate::model::{Disclosure, Kind, ObjectId, Severity, Text};
use crate::signals::{Fix, Message, Signal, message};

/// The worst fault of an object, with the others in its message.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub signal: Signal,
    pub severity: Severity,
    pub id: ObjectId,
    pub summary: &'static str,
    pub text: Message,
    pub fix: Fix,
    pub query_id: Option<String>,
    pub owner: Option<Text>,
    pub labels: BTreeMap<String, String>,
    /// The upstream object whose finding explains this one.
    pub cause: Option<ObjectId>,
    /// The other signals that hold for the object.
    pub also: Vec<Signal>,
    /// When it is first known to have held.
    pub since: Time,
}

impl Finding {
    fn of(worst: &Fault, others: &[&Fault]) -> Self {
        let latest = &worst.latest;
        let mut text = latest.message.clone();
        let of_others = others.iter().map(|it| (it.signal(), &it.latest.message));
        let of_all = std::iter::once(worst).chain(others.iter().copied());
        let lesser = of_all.flat_map(|it| it.also.iter().map(|(signal, text)| (*signal, text)));
        let mut also = Vec::new();
        for (signal, more) in of_others.chain(lesser) {
            if signal != latest.signal && !also.contains(&signal) {
                text.add_sentence(format!("It also {}.", signal.summary));
                also.push(signal);
            }
            text.add_sentence(more.clone());
        }
        if let Visibility::GoneSince(since) = worst.visibility {
            text.add_sentence(message!["It has not been listed since ", since, "."]);
        }
        text.add_sentence(worst.acceptance.as_ref().map(|it| match it.incident {
            Some(_) => message!["A person dismissed this at ", it.at, "."],
            None => message!["This has counted as normal since ", it.at, "."],
        }));
        Self {
            signal: latest.signal,
            severity: worst.severity(),
            id: latest.id.clone(),
            summary: worst.summary(),
            text,
            fix: latest.fix.clone(),
            query_id: latest.facts.query_id.clone(),
            owner: latest.owner.clone(),
            labels: latest.labels.clone(),
            cause: worst.cause.clone(),
            also,
            since: latest.since,
        }
    }

    pub fn message(&self, disclosure: Disclosure) -> String {
        self.text.shown(disclosure)
    }

    pub fn signals(&self) -> impl Iterator<Item = Signal> {
        std::iter::once(self.signal).chain(self.also.iter().copied())
    }

    pub fn any_signal(&self, test: impl Fn(Signal) -> bool) -> bool {
        self.signals().any(test)
    }

    /// Whether it is above `info`, and is no other object's symptom.
    pub fn alerts(&self) -> bool {
        self.cause.is_none() && self.severity > Severity::Info
    }
}

impl Faults {
    /// In the order of their ids. The account's faults stay apart, as it is no one object.
    pub fn findings(&self) -> Vec<Finding> {
        let mut confirmed: Vec<&Fault> = self.iter().filter(|fault| fault.is_confirmed).collect();
        let is_one_object =
            |a: &&Fault, b: &&Fault| a.object() == b.object() && a.object().kind != Kind::ACCOUNT;
        let of_object = |faults: &mut [&Fault]| {
            faults.sort_by_key(|fault| (Reverse(fault.severity()), fault.signal()));
            Finding::of(faults[0], &faults[1..])
        };
        let mut findings: Vec<Finding> = confirmed
            .chunk_by_mut(is_one_object)
            .map(of_object)
            .collect();
        escalate(&mut findings);
        findings
    }
}

/// Raises each cause to its symptoms' severity, so that none is hidden, and says what it holds up.
fn escalate(findings: &mut [Finding]) {
    let mut held_up = HashMap::<ObjectId, (usize, Severity)>::default();
    for finding in findings.iter_mut() {
        let Some(cause) = finding.cause.clone() else {
            continue;
        };
        finding.fix = Fix::advice(format!(
            "Fix the {} {} first: this follows from it.",
            cause.kind.in_words(),
            cause.name
        ));
        let (count, severity) = held_up.entry(cause).or_insert((0, finding.severity));
        (*count, *severity) = (*count + 1, finding.severity.max(*severity));
    }
    for finding in findings {
        if let Some((count, severity)) = held_up.get(&finding.id) {
            finding.severity = finding.severity.max(*severity);
            let objects = counted(*count, "object");
            finding
                .text
                .add_sentence(format!("It explains the findings of {objects} downstream."));
        }
    }
}
