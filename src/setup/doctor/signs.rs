//! Which signs of a failed run work in this account, and for how many of its objects.

use frostwatch_core::base::ident::quote_if_needed;
use frostwatch_core::base::{counted, grouped};
use frostwatch_core::query::Source;
use frostwatch_core::signs::{EventSource, EventTableState, Signs, find_event_source};

use super::exam::{Exam, Verdict};
use crate::export::View;
use crate::setup::grants::RECORD_FAILURES;
use crate::store::Store;

const CHECK: &str = "signs";

/// One poll earns no trust, so that is taken from what the daemon has stored. Gives the statements that the signs
/// take in a day.
pub async fn examine(
    exam: &mut Exam<'_>,
    source: &Source,
    view: &View,
    store: &Store,
    role: &str,
) -> u64 {
    let (account, context) = (exam.account, view.context());
    if !Signs::are_used_by(account) {
        return 0;
    }
    let stored = store.load_with_databases::<Signs>(&account.label, &account.state_subject());
    let mut signs = stored.map(|(signs, _)| signs).unwrap_or_default();
    signs.update(&context);
    let [tasks, tables] = signs.coverage(&context);
    exam.ok(
        CHECK,
        format!(
            "A missing effect prompts an early read of history for {} of {} and {} of {}. \
             {} more have an effect that has yet to come with enough runs in a row",
            grouped(tasks.trusted),
            counted(tasks.running, "started task"),
            grouped(tables.trusted),
            counted(tables.running, "active dynamic table"),
            grouped(tasks.with_effect + tables.with_effect - tasks.trusted - tables.trusted),
        ),
    );
    match find_event_source(source).await {
        Ok(events) => {
            signs.set_event_source(events.clone(), view.snapshot.as_of);
            event_table(exam, &signs, &events, view, role);
        }
        Err(error) => {
            let message = format!("The account's event table could not be looked up: {error}");
            exam.note(CHECK, Verdict::Warn, message, None);
        }
    }
    signs.statements_per_day(account, &context)
}

fn event_table(exam: &mut Exam<'_>, signs: &Signs, events: &EventSource, view: &View, role: &str) {
    let (table, every) = match events {
        EventSource::Off => {
            let message = format!(
                "The account's event table records no failures. To find every failed run in two minutes, for fewer \
                 credits: {RECORD_FAILURES}"
            );
            return exam.ok(CHECK, message);
        }
        EventSource::Hidden(table) => {
            let message =
                format!("Failures are recorded in {table}, but the role cannot see it change");
            let [database, schema] = [table.database(), table.schema()].map(quote_if_needed);
            let fix = match *table == EventSource::default_view() {
                true => format!(
                    "-- This lets the role read everyone's logs.\n\
                     GRANT APPLICATION ROLE SNOWFLAKE.EVENTS_VIEWER TO ROLE {role};"
                ),
                false => format!(
                    "GRANT USAGE ON DATABASE {database} TO ROLE {role};\n\
                     GRANT USAGE ON SCHEMA {database}.{schema} TO ROLE {role};\n\
                     GRANT REFERENCES ON EVENT TABLE {table} TO ROLE {role};"
                ),
            };
            return exam.note(CHECK, Verdict::Warn, message, Some(fix));
        }
        EventSource::RowCount(table) | EventSource::ChangeToken(table) => {
            (table, exam.account.poll.history)
        }
    };
    if let Some((object, at)) = signs.missed_failure() {
        let message = format!(
            "The event table {table} did not change when {object} failed at {at}, so history is read every {every}"
        );
        let fix = format!(
            "Check whether that object, its schema or its database has its own LOG_EVENT_LEVEL or EVENT_TABLE. \
             To let the table prove itself again, stop the daemon and delete {}.signs.state.",
            exam.account.label
        );
        return exam.note(CHECK, Verdict::Warn, message, Some(fix));
    }
    let standing = match signs.summary(view.snapshot.as_of).event_table {
        Some(EventTableState::Trusted) => {
            "prompts an early read for any task or dynamic table, and has missed no failure"
        }
        Some(EventTableState::Noisy) => {
            "changes too often to be a sign just now, with logs or with repeated failures"
        }
        _ => {
            "prompts an early read for any task or dynamic table, and has yet to announce a failure"
        }
    };
    exam.ok(CHECK, format!("The event table {table} {standing}"));
}
