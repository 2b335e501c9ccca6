//! Asks every kind what is wrong.

use super::causes;
use crate::findings::{Context, Finding, one_finding_an_object};
use crate::kinds::KINDS;

/// Every signal that holds, so possibly several for one object.
pub fn signals_that_hold(context: &Context<'_>) -> Vec<Finding> {
    let mut found = Vec::new();
    for watched in KINDS {
        watched.judge(context, &mut found);
    }
    found
}

/// The findings of a single poll, with no hold times.
pub fn findings_now(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = attributed_now(context);
    causes::escalate(&mut findings);
    findings
}

/// The same, with each finding as its own kind judged it.
pub fn attributed_now(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = one_finding_an_object(signals_that_hold(context));
    causes::attribute(&mut findings, context);
    findings
}
