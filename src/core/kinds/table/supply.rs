//! What a table's checks and its learned pattern say of its data.

use super::last_change::LastChanges;
use super::learning::{Learner, State};
use super::listing::{Gain, Tables};
use super::model::reading_of;
use crate::base::{ObjectName, Time};
use crate::model::{Definitions, FreshnessCheck, Snapshot};
use crate::signals::{Context, message};
use crate::watch::{Evidence, PassesOn, Supply};

pub fn supply(context: &Context<'_>, name: &ObjectName) -> Supply {
    let (snapshot, tables) = (context.snapshot, context.snapshot.part::<Tables>());
    let listed = tables.listed.get(name);
    let learned = match tables.get_plain(name) {
        Some(_) if !tables.listed.is_current(name) => {
            Evidence::Blind(format!("{name} could not be listed").into())
        }
        Some(table) => of_pattern(name, &table.learner, table.header.seen_at),
        None => Evidence::None,
    };
    let checks = context.checks_of(name);
    let is_view = snapshot.part::<Definitions>().views.contains_key(name);
    let unchanged = listed.filter(|table| table.learner.last_fill_seen().is_none());
    Supply {
        evidence: checks
            .map(|it| of_check(context, it))
            .fold(learned, Evidence::or),
        changed_at: changed_at(context, name),
        newest_row: (context.checks_of(name))
            .filter(|it| it.filter.is_none() && it.column.is_some())
            .filter_map(|it| known_time(snapshot, it))
            .max(),
        unchanged_since: unchanged.map(|table| table.learner.watched_from()),
        passes_on: match is_view {
            true => PassesOn::AllNews,
            false => PassesOn::BadNews,
        },
    }
}

/// The time of its newest row where a check reads that, and otherwise of its last change.
pub fn changed_at(context: &Context<'_>, name: &ObjectName) -> Option<Time> {
    let snapshot = context.snapshot;
    let of_whole_table = context.checks_of(name).filter(|it| it.filter.is_none());
    let newest = of_whole_table
        .filter_map(|it| known_time(snapshot, it))
        .max();
    let listed = snapshot.part::<Tables>().listed.get(name);
    newest.or_else(|| {
        let (seen_at, gain) = (listed?.learner.last_fill_seen()?, listed?.last_gain);
        // Rows that came while Frostwatch was away can be as old as its last listing before that.
        let was_away = |gain: &Gain| {
            gain.seen_at == seen_at
                && seen_at - gain.after > context.poll.tables.max(context.poll.state) * 3
        };
        Some(gain.filter(was_away).map_or(seen_at, |gain| gain.after))
    })
}

/// A table that has not changed since it was first watched has an age for its check, but no known time.
fn known_time(snapshot: &Snapshot, check: &FreshnessCheck) -> Option<Time> {
    match check.column {
        Some(_) => reading_of(snapshot, check)?.newest_row(),
        None => snapshot.part::<LastChanges>().get(&check.table)?.at,
    }
}

fn of_pattern(name: &ObjectName, learner: &Learner, now: Time) -> Evidence {
    if let Some(since) = learner.emptied_since() {
        return Evidence::Awaited(message![
            format!("{name} lost half of its rows or more at "),
            since,
            ", and has yet to get them back"
        ]);
    }
    match learner.overdue_since() {
        _ if learner.state() != State::Watched || learner.late().is_some() => Evidence::None,
        Some(due) => Evidence::Awaited(message![
            format!("{name} is usually loaded by "),
            due,
            ", and that load has not come yet"
        ]),
        None if learner.last_load_seen().is_none() => Evidence::None,
        None => Evidence::Works(now),
    }
}

fn of_check(context: &Context<'_>, check: &FreshnessCheck) -> Evidence {
    let (snapshot, name) = (context.snapshot, &check.table);
    let Some(reading) = reading_of(snapshot, check) else {
        return Evidence::None;
    };
    let every = match check.column {
        Some(_) => context.poll.freshness,
        None => context.poll.tables,
    };
    if context.is_out_of_date(reading.read_at, every) {
        let what = format!("The freshness of {name} was last read at ");
        return Evidence::Blind(message![what, reading.read_at]);
    }
    let holidays = Tables::settings(snapshot, context.policy, name).holidays;
    let broken_at = |now| check.broken_limit(known_time(snapshot, check)?, now, &holidays);
    if known_time(snapshot, check).is_none() || broken_at(reading.read_at).is_some() {
        return Evidence::None;
    }
    match broken_at(snapshot.as_of).and_then(|broken| broken.due_at) {
        Some(due) => Evidence::Awaited(message![
            format!("{name} was due at "),
            due,
            ", and has not been read since"
        ]),
        None => Evidence::Works(reading.read_at),
    }
}
