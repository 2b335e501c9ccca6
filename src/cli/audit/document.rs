//! The audit as JSON.

use frostwatch_core::audit::{Check, Grade, credits};
use frostwatch_core::model::{Kind, ObjectId};
use serde::Serialize;
use serde_json::json;

use crate::daemon::Audited;

#[derive(Serialize)]
pub struct Document<'a> {
    results: Vec<Entry<'a>>,
    credits: Credits<'a>,
    unread: Vec<serde_json::Value>,
}

#[derive(Serialize)]
struct Entry<'a> {
    check: Check,
    status: Grade,
    #[serde(flatten)]
    object: Object<'a>,
    message: &'a str,
    fix: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waived: Option<&'a str>,
}

#[derive(Serialize)]
struct Object<'a> {
    kind: Kind,
    account: &'a str,
    database: &'a str,
    schema: &'a str,
    name: &'a str,
}

#[derive(Serialize)]
struct Credits<'a> {
    note: &'static str,
    objects: Vec<Spender<'a>>,
    left_out: Vec<serde_json::Value>,
}

#[derive(Serialize)]
struct Spender<'a> {
    #[serde(flatten)]
    object: Object<'a>,
    warehouse: Option<&'a str>,
    runs: u64,
    seconds: f64,
    estimated_credits: Option<f64>,
    full_refresh_share: Option<f64>,
}

impl<'a> Document<'a> {
    pub fn of(audits: &'a [Audited]) -> Self {
        let credits = Credits {
            note: credits::CAVEAT,
            objects: Vec::new(),
            left_out: Vec::new(),
        };
        let mut document = Self {
            results: Vec::new(),
            credits,
            unread: Vec::new(),
        };
        for Audited {
            account,
            outcomes,
            spenders,
            unread,
        } in audits
        {
            let object = |id: &'a ObjectId| {
                let [database, schema, name, _] = id.name.parts();
                Object {
                    kind: id.kind,
                    account,
                    database,
                    schema,
                    name,
                }
            };
            document
                .results
                .extend(outcomes.iter().map(|outcome| Entry {
                    check: outcome.check,
                    status: outcome.grade,
                    object: object(&outcome.id),
                    message: &outcome.message,
                    fix: outcome.fix.as_deref(),
                    waived: outcome.waived.as_deref(),
                }));
            document
                .credits
                .objects
                .extend(spenders.iter().flatten().map(|spender| Spender {
                    object: object(&spender.id),
                    warehouse: spender.warehouse.as_deref(),
                    runs: spender.work.runs,
                    seconds: spender.work.time.as_seconds(),
                    estimated_credits: spender.credits,
                    full_refresh_share: spender.full_refresh_share(),
                }));
            document.credits.left_out.extend(
                spenders
                    .as_ref()
                    .err()
                    .map(|why| json!({"account": account, "reason": why})),
            );
            let unread = unread
                .iter()
                .map(|(collector, error)| json!({"account": account, "collector": collector, "error": error}));
            document.unread.extend(unread);
        }
        document
    }
}
