//! The watched objects that need a warehouse.

use crate::model::{Expect, Sightings};
use crate::signals::Context;

/// Counts those whose warehouse passes the test. An abandoned object needs none.
pub fn count(context: &Context<'_>, is_meant: impl Fn(&str) -> bool) -> usize {
    let sightings = context.snapshot.part::<Sightings>();
    let users = context
        .snapshot
        .listings()
        .flat_map(|listing| listing.warehouse_users());
    let needy = users
        .filter(|user| is_meant(user.warehouse))
        .filter(|user| {
            let settings =
                context
                    .policy
                    .settings(user.kind, &user.header.name, user.header.owner.as_deref());
            let gave_up_lately = user
                .gave_up_at
                .is_some_and(|at| user.header.seen_at - at < settings.limits.abandoned_after);
            let runs = !user.is_stopped
                || gave_up_lately
                || sightings.was_seen_running(user.kind, &user.header.name);
            !settings.ignore
                && settings
                    .expect
                    .map_or(runs, |expect| expect == Expect::Running)
        });
    needy.count()
}
