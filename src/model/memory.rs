//! What can only be learned by comparing one poll with the one before.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::*;

/// After this long, fewer objects are taken to be the new normal.
const LOSS_REMEMBERED: Span = Span::DAY;
const LEAST_LOSS: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// The time of the last poll that listed everything, to the hour.
    watched_until: Option<Time>,
    /// For each object that is stopped or stale now, a time when it was first known.
    first_seen: BTreeMap<Kind, BTreeMap<ObjectName, Time>>,
    /// Stream windows that are shorter than the default, learned from how `stale_after` moves.
    pub windows: BTreeMap<ObjectName, Span>,
    /// Tasks that were seen to resume in the last week.
    pub resumed: BTreeMap<ObjectName, Time>,
    counts: BTreeMap<Kind, usize>,
    pub losses: BTreeMap<Kind, Loss>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub at: Time,
    pub before: usize,
    pub after: usize,
}

impl Memory {
    pub const DEFAULT_WINDOW: Span = Span::days(14);

    pub fn first_seen(&self, kind: Kind, name: &ObjectName) -> Option<Time> {
        self.first_seen.get(&kind)?.get(name).copied()
    }

    pub fn learn(&mut self, before: &Snapshot, now: &Snapshot) {
        self.sight(&before.streams, &now.streams, |stream| {
            stream.stale == Some(true)
        });
        self.sight(&before.tasks, &now.tasks, Task::is_suspended);
        self.sight(
            &before.dynamic_tables,
            &now.dynamic_tables,
            DynamicTable::is_suspended,
        );
        self.sight(&before.pipes, &now.pipes, |pipe| {
            pipe.status
                .as_ref()
                .is_some_and(|status| status.is_paused() || status.is_broken())
        });
        self.learn_windows(&before.streams, &now.streams);
        self.learn_resumes(before, now);
        self.learn_losses(now);
        if now.counts().iter().all(|(.., whole)| *whole) {
            self.watched_until = Some(now.as_of.floor(Span::HOUR));
        }
    }

    fn sight<T: Object>(
        &mut self,
        before: &Listing<T>,
        now: &Listing<T>,
        is_stopped: impl Fn(&T) -> bool,
    ) {
        let seen = self.first_seen.entry(T::KIND).or_default();
        seen.retain(|name, _| now.get(name).map_or(!now.covers(name), &is_stopped));
        for object in now.iter().filter(|object| is_stopped(object)) {
            seen.entry(object.name().clone())
                .or_insert_with(|| match before.get(object.name()) {
                    // It was seen in good health, so it is never junk that was there all along.
                    Some(_) => Time::default(),
                    None if before.covers(object.name()) => object.header().seen_at,
                    None => self.watched_until.unwrap_or(object.header().seen_at),
                });
        }
    }

    fn learn_windows(&mut self, before: &Listing<Stream>, now: &Listing<Stream>) {
        self.windows.retain(|name, _| now.may_hold(name));
        for stream in now.iter() {
            let Some(stale_after) = stream.stale_after else {
                continue;
            };
            // It was consumed since the last poll, and a window is a whole number of days.
            let window = Time((stale_after - stream.header.seen_at + Span::DAY - Span::MINUTE).0)
                .floor(Span::DAY);
            let window = Span(window.0);
            let moved = || {
                before
                    .get(stream.name())
                    .and_then(|old| old.stale_after)
                    .is_some_and(|old| old < stale_after)
            };
            if window >= Self::DEFAULT_WINDOW {
                self.windows.remove(stream.name());
            } else if window > Span::ZERO && moved() {
                self.windows.insert(stream.name().clone(), window);
            }
        }
    }

    fn learn_resumes(&mut self, before: &Snapshot, now: &Snapshot) {
        self.resumed.retain(|_, at| now.as_of - *at < Span::days(7));
        for old in before.tasks.iter().filter(|task| task.is_suspended()) {
            if let Some(task) = now.tasks.get(old.name()).filter(|task| task.is_started()) {
                self.resumed
                    .insert(task.name().clone(), task.header.seen_at);
            }
        }
    }

    fn learn_losses(&mut self, now: &Snapshot) {
        for (kind, after, _) in now.counts().into_iter().filter(|(.., whole)| *whole) {
            let before = self.counts.insert(kind, after).unwrap_or_default();
            let is_loss = |before: usize| after * 2 < before && before - after >= LEAST_LOSS;
            match self.losses.get_mut(&kind) {
                Some(loss) if is_loss(loss.before) && now.as_of - loss.at < LOSS_REMEMBERED => {
                    loss.after = after
                }
                _ if is_loss(before) => {
                    _ = self.losses.insert(
                        kind,
                        Loss {
                            at: now.as_of,
                            before,
                            after,
                        },
                    )
                }
                _ => _ = self.losses.remove(&kind),
            }
        }
    }

    /// A kind that is no longer watched has not been lost.
    pub fn forget(&mut self, kind: Kind) {
        self.counts.remove(&kind);
        self.losses.remove(&kind);
    }
}
