//! How what all kinds share is written to disk.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::absences::{Absence, Absences, Past};
use super::change::{Change, ChangeLog, Changed};
use super::databases::{Database, Databases};
use super::definitions::Definitions;
use super::freshness_check::FreshnessCheck;
use super::health::{CollectorHealth, Status};
use super::history::{Cursor, Failure, Log, Streak};
use super::idle_schemas::IdleSchemas;
use super::listing::Listing;
use super::object::ObjectId;
use super::object::{Header, Object, Text};
use super::parameters::LookedUp;
use super::policy::{Expect, Settings, Thresholds};
use super::severity::Severity;
use super::sightings::Sightings;
use crate::base::{ObjectName, Schedule, Span, Time, stored_as};
use crate::sql::{Input, References};
use std::collections::BTreeSet;

#[derive(Serialize, Deserialize)]
struct StoredListing<Items, Scopes> {
    items: Items,
    unread: Scopes,
}

impl<T: Object + Serialize> Serialize for Listing<T> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        StoredListing {
            items: self.iter().as_slice(),
            unread: self.unread(),
        }
        .serialize(output)
    }
}

impl<'de, T: Object + Deserialize<'de>> Deserialize<'de> for Listing<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        StoredListing::deserialize(input).map(|stored| Self::new(stored.items, stored.unread))
    }
}

stored_as! {
    struct StoredHeader for Header {
        "name" => name: ObjectName,
        "owner" => owner: Option<Text>,
        "created_on" => created_on: Option<Time>,
        "seen_at" => seen_at: Time,
        ..Header::default()
    }
}

stored_as! {
    struct StoredLog for Log<T> {
        "cursor" => cursor: Option<Cursor>,
        "summaries" => summaries: HashMap<ObjectName, Arc<T>>,
    }
}

stored_as! {
    struct StoredCursor for Cursor {
        "whole_from" => whole_from: Time,
        "read_to" => read_to: Time,
        "previous" => previous: Option<Time>,
        "open" => open: Vec<Time>,
        "counted" => counted: HashSet<u64>,
        #[serde(default, skip_serializing_if = "Option::is_none")] "read_only_for" => read_only_for: Option<Vec<String>>,
    }
}

stored_as! {
    struct StoredFailure for Failure {
        "at" => at: Time,
        #[serde(default)] "code" => code: Option<String>,
        "error" => error: String,
        "query_id" => query_id: Option<String>,
    }
}

stored_as! {
    struct StoredStreak for Streak {
        "last_success" => last_success: Option<Time>,
        "failures" => failures: Vec<Time>,
        #[serde(default)] "cancellations" => cancellations: Vec<Time>,
    }
}

stored_as! {
    struct StoredSightings for Sightings {
        "watched_until" => watched_until: Option<Time>,
        "first_seen" => first_seen: BTreeMap<String, BTreeMap<ObjectName, Time>>,
        "counts" => counts: BTreeMap<String, usize>,
        #[serde(default)] "emptied_schemas" => emptied_schemas: BTreeMap<ObjectName, Time>,
    }
}

stored_as! {
    struct StoredAbsences for Absences {
        "by_name" => by_name: BTreeMap<ObjectName, Vec<Absence>>,
    }
}

stored_as! {
    struct StoredAbsence for Absence {
        "id" => id: ObjectId,
        "header" => header: Header,
        "since" => since: Time,
        "checked_at" => checked_at: Time,
        "past" => past: Past,
        #[serde(default)] "hidden_at" => hidden_at: Option<Time>,
    }
}

stored_as! {
    struct StoredPast for Past {
        "was_running" => was_running: bool,
        "was_established" => was_established: bool,
        "was_watched" => was_watched: bool,
        "writes" => writes: Vec<ObjectName>,
    }
}

stored_as! {
    struct StoredIdleSchemas for IdleSchemas {
        "never_started" => never_started: BTreeSet<ObjectName>,
        "cloned_at" => cloned_at: BTreeMap<ObjectName, Time>,
    }
}

stored_as! {
    struct StoredDatabases for Databases {
        "read_at" => read_at: Option<Time>,
        "value" => all: Vec<Database>,
    }
}

stored_as! {
    struct StoredDatabase for Database {
        "database" => name: String,
        "is_imported" => is_imported: bool,
        "is_replica" => is_replica: bool,
        "retention" => retention: Option<Span>,
    }
}

stored_as! {
    struct StoredLookedUp for LookedUp<T> {
        "read_at" => read_at: Time,
        "value" => value: T,
    }
}

stored_as! {
    struct StoredDefinitions for Definitions {
        "procedures" => procedures: BTreeMap<ObjectName, References>,
        "views" => views: BTreeMap<ObjectName, Vec<Input>>,
    }
}

stored_as! {
    struct StoredFreshnessCheck for FreshnessCheck {
        "table" => table: ObjectName,
        "label" => label: String,
        "column" => column: Option<String>,
        "filter" => filter: Option<String>,
        "zone" => zone: Option<String>,
        #[serde(default)]
        "schedule" => due: Option<Schedule>,
        "warn_after" => warn_after: Option<Span>,
        "error_after" => error_after: Option<Span>,
        "key" => key: String,
        ..FreshnessCheck::default()
    }
}

stored_as! {
    struct StoredSettings for Settings {
        "limits" => limits: Thresholds,
        "expect" => expect: Option<Expect>,
        "ignore" => ignore: bool,
        "hide_metrics" => hide_metrics: bool,
        #[serde(default)]
        "holidays" => holidays: Vec<Time>,
        #[serde(default)] "muted" => muted: Vec<String>,
        #[serde(default)] "max_severity" => max_severity: Option<Severity>,
        ..Settings::default()
    }
}

stored_as! {
    struct StoredThresholds for Thresholds {
        "abandoned_after" => abandoned_after: Span,
        "hold" => hold: Span,
        "clear_after" => clear_after: Span,
        "stream_warning" => stream_warning: Span,
        "stream_critical" => stream_critical: Span,
        "suspend_grace" => suspend_grace: Span,
        "queue" => queue: Span,
        "error_window" => error_window: Span,
        "backlog" => backlog: Span,
        "channel_latency" => channel_latency: Span,
        "failures" => failures: u32,
        #[serde(default)] "has_own_failures" => has_own_failures: bool,
        "max_lag" => max_lag: Option<Span>,
    }
}

stored_as! {
    struct StoredCollectorHealth for CollectorHealth {
        "status" => status: Status,
        "error" => error: Option<String>,
        "failures_in_a_row" => failures_in_a_row: u32,
        "last_success" => last_success: Option<Time>,
        #[serde(default)] "failed_in_outage" => failed_in_outage: bool,
        ..CollectorHealth::default()
    }
}

stored_as! {
    struct StoredChangeLog for ChangeLog {
        #[serde(deserialize_with = "super::known_entries::known_entries")] "changes" => changes: Vec<Change>,
    }
}

stored_as! {
    struct StoredChange for Change {
        "id" => id: ObjectId,
        "what" => what: Changed,
        "text" => text: String,
        "after" => after: Time,
        "at" => at: Time,
    }
}
