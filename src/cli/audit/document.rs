//! The audit as JSON.

use std::borrow::Cow;

use frostwatch_core::audit::{Check, Grade, Location, credits};
use frostwatch_core::model::{Kind, ObjectId};
use frostwatch_core::sql::file::restore;
use serde::Serialize;
use serde_json::json;

use super::report::Report;
use crate::daemon::Audited;

#[derive(Serialize)]
pub struct Document<'a> {
    results: Vec<Entry<'a>>,
    credits: Credits<'a>,
    unread: Vec<serde_json::Value>,
    unreadable: Vec<serde_json::Value>,
}

#[derive(Serialize)]
struct Entry<'a> {
    check: Check,
    status: Grade,
    #[serde(flatten)]
    object: Object<'a>,
    message: Cow<'a, str>,
    fix: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waived: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    in_baseline: bool,
}

#[derive(Serialize)]
struct Object<'a> {
    kind: Kind,
    account: Option<&'a str>,
    database: Cow<'a, str>,
    schema: Cow<'a, str>,
    name: Cow<'a, str>,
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
    pub fn of(report: &'a Report) -> Self {
        let unreadable = report.unreadable.iter().map(|statement| {
            let Location { file, lines, excerpt } = &statement.location;
            json!({"file": file, "line": lines.start, "message": statement.problem, "text": excerpt.join("\n")})
        });
        let credits = Credits {
            note: credits::CAVEAT,
            objects: Vec::new(),
            left_out: Vec::new(),
        };
        let mut document = Self {
            results: Vec::new(),
            credits,
            unread: Vec::new(),
            unreadable: unreadable.collect(),
        };
        for Audited {
            account,
            outcomes,
            spenders,
            unread,
        } in &report.audits
        {
            let object = |id: &'a ObjectId| {
                let [database, schema, name, _] = id.name.parts().map(restore);
                Object {
                    kind: id.kind,
                    account: Some(account.as_str()).filter(|label| !label.is_empty()),
                    database,
                    schema,
                    name,
                }
            };
            document.results.extend(outcomes.iter().map(|outcome| {
                Entry {
                    check: outcome.check,
                    status: outcome.grade,
                    object: object(&outcome.id),
                    message: restore(&outcome.message),
                    fix: outcome.fix.as_deref().map(restore),
                    waived: outcome.waived.as_deref(),
                    file: outcome
                        .location
                        .as_ref()
                        .map(|location| location.file.as_str()),
                    line: outcome
                        .location
                        .as_ref()
                        .map(|location| location.lines.start),
                    in_baseline: report.baseline.has(account, outcome),
                }
            }));
            document
                .credits
                .objects
                .extend(spenders.iter().flatten().flatten().map(|spender| Spender {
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
                    .and_then(|spenders| spenders.as_ref().err())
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
