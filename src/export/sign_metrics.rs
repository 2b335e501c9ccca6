//! Early reads of history, and how soon failures are found.

use frostwatch_core::signs::{EventTableState, Sign, Tally};
use frostwatch_core::watch::{Metric, metric};

use super::view::View;

pub const SIGN_METRICS: &[Metric<View>] = &[
    metric(
        "frostwatch_early_reads_total",
        &["sign"],
        "Reads of history that a sign prompted: missing_effect, event_table or recovery.",
        |_, view, series| early(view).for_each(|(sign, it)| series.put_with(&[sign], it.reads)),
    ),
    metric(
        "frostwatch_empty_early_reads_total",
        &["sign"],
        "Those that did not find the failure or recovery that the sign had suggested.",
        |_, view, series| {
            early(view).for_each(|(sign, it)| series.put_with(&[sign], it.empty_reads))
        },
    ),
    metric(
        "frostwatch_failures_found_total",
        &["sign"],
        "Tasks and dynamic tables that were found to have begun failing, by the sign that prompted the read, or none.",
        |_, view, series| all(view).for_each(|(sign, it)| series.put_with(&[sign], it.failures)),
    ),
    metric(
        "frostwatch_failure_delay_seconds_total",
        &["sign"],
        "The time from each of those failures to the read that found it. Divide it by their count for the mean.",
        |_, view, series| all(view).for_each(|(sign, it)| series.put_with(&[sign], it.delay)),
    ),
    metric(
        "frostwatch_event_table",
        &["state"],
        "1 for the state of the account's event table as a sign: off, hidden, unproven, trusted, noisy or unreliable.",
        |_, view, series| {
            for state in EventTableState::ALL {
                let current = view.activity.signs.event_table;
                series.put_with(&[state.as_str()], current.map(|it| it == *state));
            }
        },
    ),
];

fn early(view: &View) -> impl Iterator<Item = (&'static str, Tally)> {
    let signs = Sign::ALL.iter().map(|sign| sign.as_str());
    let is_watched = view.activity.signs.event_table.is_some();
    signs
        .zip(view.activity.signs.early)
        .filter(move |_| is_watched)
}

fn all(view: &View) -> impl Iterator<Item = (&'static str, Tally)> {
    let signs = &view.activity.signs;
    early(view).chain(signs.event_table.map(|_| ("none", signs.other)))
}
