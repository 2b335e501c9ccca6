//! The signals of tables.

use crate::findings::{Stops, signals};
use crate::model::Kind;

signals! {
    kind: Kind::TABLE;
    FRESHNESS_UNKNOWN = "freshness_unknown" {
        summary: "cannot be checked for freshness",
        remedy: "Check the table, the column and the role's SELECT grant.",
        is_in_first_rules: true,
    }
    DATA_STALE = "data_stale" {
        summary: "has no recent rows",
        remedy: "Nothing that Frostwatch watches upstream explains it: look at the system that produces the data.",
        stops: Stops::Data,
        is_in_first_rules: true,
    }
}
