//! One poll, without names, SQL, error text or secrets, that replays to the same signals.

mod redact;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::config::read_text;
use crate::export::View;
use crate::model::{
    FreshnessCheck, Health, Kind, Lineage, ObjectId, Policy, Rule, Settings, Snapshot, Thresholds,
};
use crate::signals::{self, Context, Finding, Signal, Vitals};

const FORMAT: &str = "frostwatch-recording";
/// Raise it when an older release could misread a recording, and keep reading the older versions.
const VERSION: u32 = 1;
const LARGEST: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Recording<T> {
    format: String,
    version: u32,
    release: String,
    accounts: T,
}

#[derive(Serialize, Deserialize)]
struct Recorded {
    snapshot: Snapshot,
    health: Health,
    checks: Vec<FreshnessCheck>,
    thresholds: Thresholds,
    /// A glob cannot match pseudonyms, so each object that an entry applied to has its settings here.
    settings: Vec<(ObjectId, Settings)>,
    /// How many entries with `expect = "running"` matched nothing.
    missing: u16,
}

pub struct Replayed {
    pub label: String,
    pub findings: Vec<Finding>,
    pub health: Health,
}

pub fn record(views: &[View]) -> Result<String> {
    let mut accounts = serde_json::to_value(views.iter().map(Recorded::of).collect::<Vec<_>>())?;
    redact::redact(&mut accounts);
    let release = env!("CARGO_PKG_VERSION").to_owned();
    Ok(serde_json::to_string(&Recording {
        format: FORMAT.to_owned(),
        version: VERSION,
        release,
        accounts,
    })?)
}

pub fn replay(path: &Path) -> Result<Vec<Replayed>> {
    let text = read_text(path, LARGEST)?;
    let not_one = || {
        format!(
            "{} is not a whole recording; make one with `frostwatch record`",
            path.display()
        )
    };
    let outline: Recording<serde::de::IgnoredAny> =
        serde_json::from_str(&text).with_context(not_one)?;
    ensure!(outline.format == FORMAT, not_one());
    let version = outline.version;
    ensure!(
        version <= VERSION,
        "{} has version {version}, and this release reads up to {VERSION}; upgrade",
        path.display()
    );
    let recording: Recording<Vec<Recorded>> = serde_json::from_str(&text).with_context(not_one)?;
    recording
        .accounts
        .into_iter()
        .zip(1..)
        .map(|(account, number)| account.replay(format!("account{number}")))
        .collect()
}

impl Recorded {
    fn of(view: &View) -> Self {
        let (policy, mut snapshot) = (&view.account.policy, view.snapshot.clone());
        // These are hashes of names, which a list of likely names would undo.
        let history = &mut snapshot.history;
        Arc::make_mut(&mut history.runs)
            .cursor
            .iter_mut()
            .for_each(|cursor| cursor.counted.clear());
        Arc::make_mut(&mut history.refreshes)
            .cursor
            .iter_mut()
            .for_each(|cursor| cursor.counted.clear());
        let numbered = view
            .account
            .checks
            .iter()
            .zip(1..)
            .map(|(check, number): (_, u32)| (check, number.to_string()));
        let readings = numbered
            .clone()
            .filter_map(|(check, key)| Some((key, history.freshness.get(&check.key)?.clone())));
        history.freshness = Arc::new(readings.collect());
        let checks: Vec<_> = numbered
            .map(|(check, key)| FreshnessCheck {
                key,
                ..check.clone()
            })
            .collect();

        let listed = snapshot
            .headers()
            .map(|(kind, header)| ObjectId::new(kind, &header.name));
        let objects = listed.chain(
            checks
                .iter()
                .map(|check| ObjectId::new(Kind::Table, &check.table)),
        );
        let matched = objects.filter(|id| !policy.matching(id.kind, &id.name).is_empty());
        let settings = matched
            .map(|id| (id.clone(), policy.settings(id.kind, &id.name)))
            .collect();
        let missing = view
            .findings
            .iter()
            .filter(|finding| finding.signal == Signal::ObjectMissing)
            .count();
        let (health, missing) = (view.health.clone(), missing.try_into().unwrap_or(u16::MAX));
        Self {
            snapshot,
            health,
            checks,
            thresholds: policy.thresholds,
            settings,
            missing,
        }
    }

    fn replay(self, label: String) -> Result<Replayed> {
        let expect = Some(crate::model::Expect::Running);
        let unmatched = (1..=self.missing).map(|number| Rule {
            pattern: format!("MISSING.OBJECT.M{number}"),
            expect,
            ..Rule::default()
        });
        let policy =
            Policy::new(self.thresholds, unmatched.collect())?.with_recorded(self.settings);
        let vitals = Vitals {
            health: &self.health,
            held_back: None,
            databases: &[],
        };
        let (snapshot, lineage) = (&self.snapshot, &Lineage::of(&self.snapshot));
        let findings = signals::findings(&Context {
            snapshot,
            lineage,
            policy: &policy,
            checks: &self.checks,
            vitals,
        });
        Ok(Replayed {
            label,
            findings,
            health: self.health,
        })
    }
}
