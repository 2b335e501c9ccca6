//! One poll, without names, SQL, error text or secrets, that replays to the same signals.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::files::parts_of_memory;
use super::parts::Parts;
use super::redact::redact;
use crate::base::Time;
use crate::faults::Finding;
use crate::incidents::{Incidents, assess_once};
use crate::kinds::account::signals::OBJECT_MISSING;
use crate::kinds::table::listing::Tables;
use crate::kinds::table::model::Readings;
use crate::model::{
    AccountSettings, Expect, FreshnessCheck, Health, Kind, Lineage, Listing, ObjectId, Policy,
    Rule, Settings, Thresholds,
};
use crate::registry;
use crate::signals::Context;

const FORMAT: &str = "frostwatch-recording";
/// Raise it when an older release could misread a recording, and give the older version a migration.
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Recording {
    format: String,
    version: u32,
    release: String,
    accounts: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
struct RecordedAccount {
    as_of: Time,
    parts: Parts,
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
    pub incidents: Incidents,
    pub health: Health,
}

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("is not a whole recording; make one with `frostwatch record`")]
    NotWhole(#[source] Option<serde_json::Error>),
    #[error("has version {0}, and this release reads up to {VERSION}; upgrade")]
    TooNew(u32),
}

impl From<serde_json::Error> for ReplayError {
    fn from(error: serde_json::Error) -> Self {
        Self::NotWhole(Some(error))
    }
}

pub fn record<'a>(accounts: impl Iterator<Item = Context<'a>>) -> serde_json::Result<String> {
    let accounts = accounts.map(|context| serde_json::to_value(RecordedAccount::of(&context)));
    let mut accounts = accounts.collect::<Result<Vec<_>, _>>()?;
    redact(&mut accounts);
    let release = env!("CARGO_PKG_VERSION").to_owned();
    serde_json::to_string(&Recording {
        format: FORMAT.to_owned(),
        version: VERSION,
        release,
        accounts,
    })
}

pub fn replay(text: &str) -> Result<Vec<Replayed>, ReplayError> {
    let recording: Recording = serde_json::from_str(text)?;
    if recording.format != FORMAT {
        return Err(ReplayError::NotWhole(None));
    } else if recording.version > VERSION {
        return Err(ReplayError::TooNew(recording.version));
    }
    let replay_one = |(mut account, number): (Value, usize)| {
        if recording.version <= 1 {
            from_version_1(&mut account).ok_or(ReplayError::NotWhole(None))?;
        }
        serde_json::from_value::<RecordedAccount>(account)?.replay(format!("account{number}"))
    };
    recording
        .accounts
        .into_iter()
        .zip(1..)
        .map(replay_one)
        .collect()
}

/// Version 1 nested the parts in a `snapshot`, under `history`, `memory` and `facts`.
fn from_version_1(account: &mut Value) -> Option<()> {
    let object = |value: Value| serde_json::from_value::<Map<String, Value>>(value).ok();
    let account = account.as_object_mut()?;
    let mut parts = object(account.remove("snapshot")?)?;
    let (history, memory, facts) = (
        parts.remove("history")?,
        parts.remove("memory")?,
        parts.remove("facts")?,
    );
    parts.extend(object(history)?);
    parts.extend(object(parts_of_memory(memory))?);
    parts.insert(
        "windows".to_owned(),
        json!({"tables": facts["windows"], "schemas": {}}),
    );
    parts.insert(
        "failure_limits".to_owned(),
        json!({"roots": facts["failure_limits"]}),
    );
    if !facts["databases"].is_null() {
        parts.insert("databases".to_owned(), facts["databases"].clone());
    }
    account.insert("as_of".to_owned(), parts.remove("as_of")?);
    account.insert("parts".to_owned(), parts.into());
    Some(())
}

impl RecordedAccount {
    fn of(context: &Context<'_>) -> Self {
        let (policy, mut snapshot) = (context.policy, context.snapshot.clone());
        // A check's key is a hash of names, which a list of likely names would undo.
        let numbered = context
            .checks
            .iter()
            .zip(1..)
            .map(|(check, number): (_, u32)| (check, number.to_string()));
        let readings = context.snapshot.part::<Readings>();
        let readings = numbered
            .clone()
            .filter_map(|(check, key)| Some((key, readings.get(&check.key)?.clone())));
        snapshot.set_part::<Readings>(readings.collect());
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
                .map(|check| ObjectId::new(Kind::TABLE, &check.table)),
        );
        let usual = Settings {
            limits: policy.thresholds,
            ..Settings::default()
        };
        let settings = objects.map(|id| (id.clone(), registry::settings(context, &id)));
        let settings = settings
            .filter(|(_, settings)| *settings != usual)
            .collect();
        let missing = assess_once(context)
            .0
            .iter()
            .filter(|fault| fault.signal() == OBJECT_MISSING)
            .count();
        Self {
            as_of: snapshot.as_of,
            parts: Parts {
                snapshot,
                kept: None,
            },
            health: context.health.clone(),
            checks,
            thresholds: policy.thresholds,
            settings,
            missing: missing.try_into().unwrap_or(u16::MAX),
        }
    }

    fn replay(self, label: String) -> Result<Replayed, ReplayError> {
        let unmatched = (1..=self.missing).map(|number| Rule {
            pattern: format!("MISSING.OBJECT.M{number}"),
            expect: Some(Expect::Running),
            ..Rule::default()
        });
        let policy = Policy::new(self.thresholds, unmatched.collect())
            .map_err(|_| ReplayError::NotWhole(None))?;
        let account = AccountSettings {
            policy: policy.with_recorded(self.settings),
            checks: self.checks,
            ..AccountSettings::default()
        };
        let mut snapshot = self.parts.snapshot;
        // One poll teaches nothing of tables, so they are not recorded.
        snapshot.change_part::<Tables>(|tables| tables.listed = Listing::whole(Vec::new()));
        snapshot.as_of = self.as_of;
        let lineage = Lineage::of(&snapshot);
        let context = Context::new(&account, &snapshot, &lineage, &self.health);
        let (faults, incidents) = assess_once(&context);
        Ok(Replayed {
            label,
            findings: faults.findings(),
            incidents,
            health: self.health,
        })
    }
}
