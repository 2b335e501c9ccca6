//! What it takes to end a table's fault, and what a table learns from one that is accepted.

use super::learning::Learner;
use super::listing::Tables;
use super::model::{Newest, reading_of};
use super::signals::{
    DATA_STALE, DEADLINE_AT_RISK, FRESHNESS_UNKNOWN, TABLE_LATE, TABLE_SHRANK, TABLE_VOLUME_LOW,
};
use crate::model::{Absences, Expect, FreshnessCheck, Kind, Snapshot};
use crate::signals::{Baseline, Context, Observation, Review};

pub fn review(context: &Context<'_>, last: &Observation) -> Review {
    let (snapshot, name) = (context.snapshot, &last.id.name);
    let tables = &snapshot.part::<Tables>().listed;
    let mut absent = snapshot.part::<Absences>().named(name).iter();
    if absent.any(|it| it.id.kind.is_read_by_sql()) {
        return Review::Gone;
    }
    if [DATA_STALE, DEADLINE_AT_RISK, FRESHNESS_UNKNOWN].contains(&last.signal) {
        let checks: Vec<_> = context
            .checks
            .iter()
            .filter(|it| it.table == *name)
            .collect();
        // What a column gave is kept across restarts and errors. The rest holds only once SHOW has answered again.
        let needs_listing = checks.is_empty() || checks.iter().any(|it| it.column.is_none());
        return match needs_listing && !tables.is_current(name) {
            true => Review::Unread,
            false => review_checks(snapshot, &checks, last),
        };
    }
    let table = match tables.get(name) {
        _ if !tables.is_current(name) => return Review::Unread,
        None => return Review::Gone,
        Some(table) => table,
    };
    let (learner, now, settings) = (
        &table.learner,
        table.header.seen_at,
        context.policy.of(table),
    );
    let stands = match last.signal {
        signal if signal == TABLE_SHRANK => {
            matches!(last.facts.baseline, Some(Baseline::Rows(before)) if learner.rows() <= before / 2)
        }
        _ if settings.expect == Some(Expect::Suspended) => return Review::Silenced,
        // The learner forgets the old sizes at that age, which is no recovery.
        signal if signal == TABLE_VOLUME_LOW => {
            learner
                .unusual_volume()
                .is_some_and(|volume| volume.is_low())
                || now - last.since >= settings.becomes_normal_after()
        }
        signal if signal == TABLE_LATE => learner.last_load() <= last.facts.last_data,
        _ => false,
    };
    Review::of(stands.then(|| last.still(now)))
}

fn review_checks(snapshot: &Snapshot, checks: &[&FreshnessCheck], last: &Observation) -> Review {
    let readings: Option<Vec<_>> = checks.iter().map(|it| reading_of(snapshot, it)).collect();
    let Some(readings) = readings else {
        return Review::Unread;
    };
    let Some(read_at) = readings.iter().map(|reading| reading.read_at).min() else {
        return Review::Silenced;
    };
    let is_unreadable = |newest: &Newest| matches!(newest, Newest::Unreadable(_));
    let newest = readings.iter().filter_map(|it| it.newest_row()).max();
    // A deadline that passes with no stale data was met, or fell on a holiday.
    let is_still_ahead = |check: &&FreshnessCheck| {
        let deadline = check
            .due
            .as_ref()
            .and_then(|due| due.next(last.as_of, last.as_of));
        deadline > Some(read_at)
    };
    if last.signal == FRESHNESS_UNKNOWN
        || last.signal == DEADLINE_AT_RISK && !checks.iter().any(is_still_ahead)
    {
        Review::Sound
    } else if readings.iter().any(|it| is_unreadable(&it.newest)) {
        Review::Unread
    } else {
        Review::of((newest <= last.facts.last_data).then(|| last.still(read_at)))
    }
}

pub fn accept(accepted: &[Observation], snapshot: &mut Snapshot) {
    let lesson = |it: &Observation| {
        let learner = &snapshot.part::<Tables>().listed.get(&it.id.name)?.learner;
        let is_unusual = learner.shrank().is_some() || learner.unusual_volume().is_some();
        let teach: fn(&mut Learner) = if it.signal.can_become_normal && is_unusual {
            Learner::accept_size
        } else if it.signal == TABLE_LATE && learner.last_load() > it.facts.last_data {
            Learner::accept_schedule
        } else {
            return None;
        };
        Some((it.id.name.clone(), teach))
    };
    let of_tables = accepted.iter().filter(|it| it.id.kind == Kind::TABLE);
    let lessons: Vec<_> = of_tables.filter_map(lesson).collect();
    if lessons.is_empty() {
        return;
    }
    snapshot.change_part::<Tables>(|tables| {
        for (name, teach) in lessons {
            if let Some(table) = tables.listed.get_mut(&name) {
                teach(&mut table.learner);
            }
        }
    });
}
