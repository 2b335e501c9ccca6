//! Dynamic tables that are suspended, and by whom.

use super::advice::remedy;
use super::model::DynamicTable;
use super::refreshes::Refreshes;
use super::signals::DYNAMIC_TABLE_SUSPENDED;
use crate::base::Span;
use crate::model::{Expect, Log, Object, Settings};
use crate::signals::{Context, Excuse, Fix, Observation, Severity, Suspension, message, sql};

pub fn suspended(
    context: &Context<'_>,
    table: &DynamicTable,
    settings: &Settings,
) -> Option<Observation> {
    if settings.expect == Some(Expect::Suspended) || table.is_replica {
        return None;
    }
    let (snapshot, now) = (context.snapshot, table.header.seen_at);
    let refreshes = snapshot.part::<Log<Refreshes>>().get(table.name());
    let (since, reason) = (table.suspended_at(), table.suspension_reason(snapshot));
    let for_errors = reason.is_some_and(|reason| reason.ends_with("DUE_TO_ERRORS"));
    let for_upstream = reason.map_or_else(
        || fell_with_an_input(context, table),
        |reason| reason.starts_with("UPSTREAM_"),
    );
    // Five failed refreshes take longer than the target lag, so a table that was up to date did not give up.
    let was_up_to_date = || Some(since? - table.data_time? <= table.target(context.lineage)?);
    let is_by_a_person = reason.map_or_else(
        || was_up_to_date() == Some(true),
        |reason| reason == "USER_SUSPENDED",
    );

    let resume = Fix::statement(sql!("ALTER DYNAMIC TABLE {} RESUME", table.name()));
    let severity = Severity::critical_if(for_errors || settings.expect == Some(Expect::Running));
    let failing_since = refreshes.and_then(|refreshes| refreshes.streak.began());
    let in_grace = !for_errors && since.is_some_and(|at| now - at < settings.limits.suspend_grace);
    let observation = Observation::new(DYNAMIC_TABLE_SUSPENDED, severity, table.name(), now)
        .began(failing_since.or(since))
        .period(table.target(context.lineage))
        .excused(in_grace.then_some(Excuse::Grace))
        .may_be_symptom(for_upstream)
        .needs_history(true)
        .fix(resume.clone())
        .suspension(Suspension {
            is_by_a_person: is_by_a_person && !for_upstream,
            at: since,
            resume: resume.clone(),
            goes_last: for_upstream,
        });
    let at = since.map(|since| message![" at ", since]);
    let observation =
        if table.is_unstarted_clone(snapshot) && context.is_in_idle_copy(table, settings) {
            observation
                .message("It is a clone, which Snowflake makes suspended")
                .excused(Some(Excuse::NeverStarted))
                .needs_history(false)
                .fix(Fix::advice("Nothing needs doing."))
        } else if for_upstream {
            observation
                .message(message![
                    "It was suspended",
                    at,
                    ", along with a table upstream"
                ])
                .fix(Fix::advice("Resume that one first.").then(resume))
        } else if for_errors {
            let observation = observation
                .message(message![
                    "It suspended itself",
                    at,
                    " after repeated failures"
                ])
                .failure(refreshes.and_then(|it| it.last_failure.as_deref()))
                .failed_at(since);
            let fix = remedy(table, observation.facts.error.as_ref());
            observation.fix(fix.unwrap_or(Fix::advice("Fix the error first.").then(resume)))
        } else if reason == Some("USER_SUSPENDED") {
            let failures = refreshes.map(|it| (&it.streak, it.last_failure.as_deref()));
            observation
                .message(message!["A person suspended it", at])
                .after_failures(failures, table.header.created_on, since)
        } else {
            observation
                .message(message!["It was suspended", at])
                .reason(reason)
        };
    Some(context.unless_abandoned(table, settings, since, observation))
}

/// With no warehouse the reason is unknown, but Snowflake suspends a table and all below it in one go.
fn fell_with_an_input(context: &Context<'_>, table: &DynamicTable) -> bool {
    let inputs = context
        .lineage
        .inputs(&table.id())
        .filter(|id| id.kind == DynamicTable::KIND);
    inputs
        .filter_map(|id| context.snapshot.get::<DynamicTable>(&id.name))
        .any(|input| {
            let times = input.last_suspended_on.zip(table.last_suspended_on);
            input.is_suspended() && times.is_some_and(|(a, b)| (a - b).max(b - a) <= Span::MINUTE)
        })
}
