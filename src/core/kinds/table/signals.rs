//! The signals of tables.

use crate::model::Kind;
use crate::signals::{Aspect, Stops, signals};

signals! {
    kind: Kind::TABLE;
    FRESHNESS_UNKNOWN = "freshness_unknown" {
        summary: "cannot be checked for freshness",
        remedy: "Check the table, the column and the role's SELECT grant.",
        aspect: Aspect::Separate,
        is_blindness: true,
    }
    DATA_STALE = "data_stale" {
        summary: "has no recent rows",
        remedy: "Nothing that Frostwatch watches upstream explains it: look at the system that produces the data.",
        stops: Stops::Data,
    }
    TABLE_SHRANK = "table_shrank" {
        summary: "has lost half of its rows",
        remedy: "Find the statement that deleted or replaced its rows. Time Travel can bring them back while its retention lasts.",
        aspect: Aspect::Contents,
        can_become_normal: true,
    }
    TABLE_LATE = "table_late" {
        summary: "has not been loaded when it usually is",
        remedy: "Frostwatch sees no task, pipe or channel that writes it: look at the system that loads it.",
        stops: Stops::Data,
    }
    DEADLINE_AT_RISK = "deadline_at_risk" {
        summary: "will not be loaded by its deadline",
        remedy: "Look at the step that is slow or broken, and tell those who wait for the table.",
    }
    TABLE_VOLUME_LOW = "table_volume_low" {
        summary: "gets far fewer rows than usual",
        remedy: "Look for a source, region or file that is missing from its loads, and for a new filter in what writes it.",
        aspect: Aspect::Contents,
        can_become_normal: true,
    }
    TABLE_VOLUME_HIGH = "table_volume_high" {
        summary: "gets far more rows than usual",
        remedy: "Unless this is a backfill, look for rows that are loaded twice.",
        aspect: Aspect::Separate,
    }
}
