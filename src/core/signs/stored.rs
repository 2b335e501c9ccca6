//! How what the signs have learned is written to disk. What they last read is not, as it is stale after a restart.

use std::collections::BTreeMap;

use super::effect::{Effect, EffectKind};
use super::effects::Effects;
use super::event_table::EventTable;
use super::recent::Recent;
use super::tally::{Sign, Tally};
use super::trust::Trust;
use super::watch::Signs;
use crate::base::{ObjectName, Span, Time, stored_as};

stored_as! {
    struct StoredSigns for Signs {
        "effects" => effects: Effects,
        "event_table" => event_table: EventTable,
        "early_reads" => early: BTreeMap<Sign, Tally>,
        "other_reads" => other: Tally,
        ..Signs::default()
    }
}

stored_as! {
    struct StoredEffect for Effect {
        "kind" => kind: EffectKind,
        "runner" => runner: ObjectName,
        "target" => target: ObjectName,
        "trust" => trust: Trust,
        "prompts" => prompts: Recent<4>,
        ..Effect::default()
    }
}

stored_as! {
    struct StoredTrust for Trust {
        "runs" => runs: u32,
        "false_alarms" => false_alarms: Recent<5>,
    }
}

stored_as! {
    struct StoredEventTable for EventTable {
        "table" => table: Option<ObjectName>,
        "has_announced" => has_announced: bool,
        "missed" => missed: Option<(ObjectName, Time)>,
        "logs" => logs: Recent<3>,
        "repeats" => repeats: Recent<3>,
        ..EventTable::default()
    }
}

stored_as! {
    struct StoredTally for Tally {
        "reads" => reads: u64,
        "empty_reads" => empty_reads: u64,
        "failures" => failures: u64,
        "delay" => delay: Span,
    }
}
