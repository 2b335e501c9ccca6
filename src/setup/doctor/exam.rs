//! The steps of an examination, each with its verdict and fix.

use frostwatch_core::base::counted;
use serde::Serialize;

use crate::config::Account;

const MAX_NAMED: usize = 20;

frostwatch_core::keywords! {
    pub enum Verdict {
        Ok = "ok",
        Warn = "warn",
        Fail = "fail",
    }
}

#[derive(Serialize)]
pub struct Step {
    pub account: String,
    pub check: &'static str,
    pub status: Verdict,
    pub message: String,
    pub fix: Option<String>,
    /// Text for a bug report, with no names or secrets in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
}

pub struct Exam<'a> {
    pub account: &'a Account,
    pub steps: Vec<Step>,
}

impl Exam<'_> {
    pub fn note(
        &mut self,
        check: &'static str,
        status: Verdict,
        message: String,
        fix: Option<String>,
    ) {
        self.steps.push(Step {
            account: self.account.label.clone(),
            check,
            status,
            message,
            fix,
            report: None,
        });
    }

    pub fn ok(&mut self, check: &'static str, message: String) {
        self.note(check, Verdict::Ok, message, None);
    }

    pub fn report(&mut self, report: String) {
        self.steps.push(Step {
            account: self.account.label.clone(),
            check: "report",
            status: Verdict::Ok,
            message:
                "This holds no names or secrets. Please paste it into any report about Frostwatch:"
                    .to_owned(),
            fix: None,
            report: Some(report),
        });
    }

    /// Notes missing grants, if there are any.
    pub fn lacks(
        &mut self,
        status: Verdict,
        noun: &str,
        problem: &str,
        grants: impl Iterator<Item = String>,
    ) {
        let mut grants: Vec<String> = grants.collect();
        let count = grants.len();
        if count > MAX_NAMED {
            grants.splice(MAX_NAMED.., [format!("-- and {} more", count - MAX_NAMED)]);
        }
        if count > 0 {
            self.note(
                "grants",
                status,
                format!("{} {problem}", counted(count, noun)),
                Some(grants.join("\n")),
            );
        }
    }
}
