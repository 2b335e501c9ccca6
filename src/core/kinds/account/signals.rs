//! The signals of the account as a whole.

use crate::findings::signals;
use crate::model::Kind;

signals! {
    kind: Kind::ACCOUNT;
    OBJECT_MISSING = "object_missing" {
        summary: "lacks an object that is expected to run",
        remedy: "Restore the object or the grant on it, or remove its entry from Frostwatch's configuration.",
        is_in_first_rules: true,
    }
    COLLECTOR_FAILING = "collector_failing" {
        summary: "cannot be read, so its findings are frozen",
        remedy: "Run `frostwatch doctor`.",
        is_blindness: true,
        is_in_first_rules: true,
    }
    VISIBILITY_LOST = "visibility_lost" {
        summary: "is not wholly visible to Frostwatch",
        remedy: "Run `frostwatch grants` and apply it, unless the objects were dropped on purpose.",
        is_blindness: true,
        is_in_first_rules: true,
    }
    BUDGET_EXHAUSTED = "budget_exhausted" {
        summary: "has its history read too seldom, to stay within the credit budget",
        remedy: "Use a first-generation X-Small warehouse with AUTO_SUSPEND = 30, or raise daily_credit_budget.",
        is_blindness: true,
        is_in_first_rules: true,
    }
}
