//! How what was spent, and when history was read, is written to disk.

use super::ledger::Charge;
use super::ledger::Ledger;
use super::planner::Planner;
use crate::base::{Span, Time, stored_as};

stored_as! {
    struct StoredPlanner for Planner {
        "ledger" => ledger: Ledger,
        "history_at" => history_at: Option<Time>,
        "loads_at" => loads_at: Option<Time>,
        "freshness_at" => freshness_at: Option<Time>,
        "rode_at" => rode_at: Option<Time>,
        "rides" => rides: usize,
        "waiting_since" => waiting_since: Option<Time>,
        "longest_wait" => longest_wait: Span,
        "credits_per_read" => credits_per_read: f64,
        ..Planner::default()
    }
}

stored_as! {
    struct StoredLedger for Ledger {
        "charges" => charges: Vec<Charge>,
        "total" => total: f64,
        "awake_until" => awake_until: Time,
        "works" => works: Vec<Span>,
    }
}

stored_as! {
    struct StoredCharge for Charge {
        "at" => at: Time,
        "credits" => credits: f64,
    }
}
