//! Keeps what still applies when the user edits `databases`.

use crate::kinds::dynamic_table::refreshes::Refreshes;
use crate::kinds::table::listing::Tables;
use crate::kinds::task::runs::Runs;
use crate::model::{Listing, Log, Object, Part, Sightings, Snapshot};

/// Takes the parts that were learned of the databases `before`. An empty list stands for all.
pub fn rescope(snapshot: &mut Snapshot, before: &[String], now: &[String]) {
    if !covers(now, before) {
        change_if_read(snapshot, |tables: &mut Tables| {
            let is_watched = |database: &str| now.iter().any(|watched| watched == database);
            let kept = tables
                .listed
                .iter()
                .filter(|table| is_watched(table.name().database()));
            tables.listed = Listing::new(kept.cloned().collect(), tables.listed.unread().to_vec());
            tables
                .vanished
                .retain(|name, _| is_watched(name.database()));
        });
    }
    if !covers(before, now) {
        // What stopped long ago in a new database is not news.
        change_if_read(snapshot, |sightings: &mut Sightings| {
            sightings.watched_until = None
        });
        change_if_read(snapshot, |tables: &mut Tables| {
            tables.is_backfilled = false;
            tables.listed.mark_unread();
        });
        change_if_read(snapshot, |log: &mut Log<Runs>| {
            log.was_read_only_for(before)
        });
        change_if_read(snapshot, |log: &mut Log<Refreshes>| {
            log.was_read_only_for(before)
        });
    }
}

fn covers(wide: &[String], narrow: &[String]) -> bool {
    wide.is_empty() || !narrow.is_empty() && narrow.iter().all(|database| wide.contains(database))
}

/// A part that a snapshot lacks must stay absent, or it would replace the real one in a merge.
fn change_if_read<T: Part>(snapshot: &mut Snapshot, change: impl FnOnce(&mut T)) {
    if !std::ptr::eq(snapshot.part::<T>(), T::unread()) {
        snapshot.change_part(change);
    }
}
