//! The signals of the account as a whole.

use crate::model::Kind;
use crate::signals::{Aspect, Stops, signals};

signals! {
    kind: Kind::ACCOUNT;
    OBJECT_MISSING = "object_missing" {
        summary: "is missing",
        remedy: "Restore the object or the grant on it, or remove its entry from Frostwatch's configuration.",
        stops: Stops::Data,
    }
    COLLECTOR_FAILING = "collector_failing" {
        summary: "cannot be read, so its findings are frozen",
        remedy: "Run `frostwatch doctor`.",
        aspect: Aspect::Separate,
        is_blindness: true,
    }
    VISIBILITY_LOST = "visibility_lost" {
        summary: "is not wholly visible to Frostwatch",
        remedy: "Run `frostwatch grants` and apply it. If the objects were dropped on purpose, dismiss this incident.",
        aspect: Aspect::Separate,
        is_blindness: true,
    }
    BUDGET_EXHAUSTED = "budget_exhausted" {
        summary: "has its history read too seldom, to stay within the credit budget",
        remedy: "Use a first-generation X-Small warehouse with AUTO_SUSPEND = 30, or raise daily_credit_budget.",
        aspect: Aspect::Separate,
        is_blindness: true,
    }
    STATE_NOT_SAVED = "state_not_saved" {
        summary: "has state that Frostwatch cannot save, and would lose in a restart",
        remedy: "Free space in the state folder, or let Frostwatch's user write there. It tries again at each poll.",
        aspect: Aspect::Separate,
    }
    PUSH_FAILING = "push_failing" {
        summary: "has alerts that Alertmanager does not take",
        remedy: "Run `frostwatch doctor`, and check the URLs and credentials in [alertmanager].",
        aspect: Aspect::Separate,
    }
}
