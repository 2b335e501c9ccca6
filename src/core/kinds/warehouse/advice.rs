//! What to do about a warehouse that makes work wait.

use super::model::Warehouse;
use crate::model::Snapshot;
use crate::signals::{Fix, Identifier, sql};

pub fn more_capacity(snapshot: &Snapshot, name: &str) -> Fix {
    // Snowflake refuses MAX_CLUSTER_COUNT for an adaptive warehouse.
    if Warehouse::named(snapshot, name).is_some_and(|warehouse| warehouse.is_adaptive) {
        return Fix::advice("Move work off the warehouse, or let it run more at once:").run(sql!(
            "ALTER WAREHOUSE {} SET QUERY_THROUGHPUT_MULTIPLIER = <more than now>",
            Identifier(name)
        ));
    }
    Fix::advice("Move work off the warehouse, or let it add clusters (Enterprise Edition):").run(
        sql!(
            "ALTER WAREHOUSE {} SET MAX_CLUSTER_COUNT = <more than now>",
            Identifier(name)
        ),
    )
}
