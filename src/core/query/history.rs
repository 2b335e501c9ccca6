//! Reads history from a watermark and folds it into summaries, each ended row exactly once.
//!
//! A read covers the last few minutes of the one before, and the instants at which something was unfinished. The
//! identities of the ended rows in those places are remembered, so a row that is met again is known.

use std::sync::Arc;

use foldhash::HashSet;
use ring::digest;

use super::error::Error;
use super::past::{Past, Replayable};
use super::polled::Polled;
use super::walk::{HistoryRow, TimeRange, Walk};
use crate::base::{ObjectName, Span, Time};
use crate::model::{Cursor, Log};

/// A start more than 7 days back is an error.
pub const REACH: Span = Span::hours(167);
/// A row can appear a little later than its time says.
const OVERLAP: Span = Span::minutes(5);
/// A first read stops after about this many rows, and reads only failures from there back.
const FIRST_READ_ROWS: usize = 50_000;
const MAX_REREADS: usize = 8;

/// A row that folds into its object's summary.
pub trait Fold: Replayable {
    type Summary: Clone + Default;

    /// The same for the same run or refresh, in every release.
    fn identity(&self) -> u64;
    fn has_ended(&self) -> bool;
    fn count(&self, summary: &mut Self::Summary);
    fn fold(self, summary: &mut Self::Summary);
}

pub fn row_identity(name: &ObjectName, detail: &str, number: i64) -> u64 {
    let mut context = digest::Context::new(&digest::SHA256);
    for part in name.parts().into_iter().chain([detail]) {
        context.update(part.as_bytes());
        context.update(&[0]);
    }
    context.update(&number.to_le_bytes());
    context
        .finish()
        .as_ref()
        .first_chunk()
        .map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

pub fn summary_mut<'a, T: Clone + Default>(log: &'a mut Log<T>, name: &ObjectName) -> &'a mut T {
    Arc::make_mut(log.summaries.entry(name.clone()).or_default())
}

/// Brings `log` up to `now`. After an error the caller's copy is still whole, and nothing is counted twice.
/// A first read also fills `for_replay`.
pub async fn read_history<R: Fold>(
    walk: &Walk<'_>,
    mut log: Log<R::Summary>,
    now: Time,
    for_replay: Option<&mut Past<R::Attempt>>,
) -> Result<Polled<Log<R::Summary>>, Error> {
    // A watermark far ahead of Snowflake's clock would hide every row until then.
    if log
        .as_of()
        .is_some_and(|read_to| read_to - now > Span::HOUR)
    {
        log = Log::default();
    }
    let old = log.cursor.take().unwrap_or_default();
    let (oldest, end) = (now - REACH, now.max(old.read_to));
    let is_first = old.read_to - OVERLAP < oldest;
    let start = (old.read_to - OVERLAP).max(oldest);
    let (whole_from, previous) = if is_first {
        (start, None)
    } else {
        (old.whole_from, Some(old.read_to))
    };
    let mut next = Cursor {
        whole_from,
        previous,
        read_to: end,
        ..Cursor::default()
    };

    let mut for_replay = for_replay.filter(|_| is_first);
    let mut take = |rows: Vec<R>| {
        if let Some(past) = &mut for_replay {
            past.add(&rows);
        }
        let open: HashSet<Time> = rows
            .iter()
            .filter(|row| !row.has_ended())
            .map(HistoryRow::at)
            .collect();
        let mut met = HashSet::default();
        for row in rows {
            if row.has_ended() {
                let identity = row.identity();
                let is_new = met.insert(identity)
                    && !old.counted.contains(&identity)
                    && !next.counted.contains(&identity);
                if row.at() >= end - OVERLAP || open.contains(&row.at()) {
                    next.counted.insert(identity);
                }
                if !is_new {
                    continue;
                }
            }
            let summary = summary_mut(&mut log, row.name());
            if row.has_ended() {
                row.count(summary);
            }
            row.fold(summary);
        }
        next.open.extend(open);
    };
    let mut walked = walk
        .run(
            TimeRange(start, end),
            if is_first {
                FIRST_READ_ROWS
            } else {
                usize::MAX
            },
            &mut take,
        )
        .await?;
    let reopened: Vec<Time> = old
        .open
        .iter()
        .copied()
        .filter(|at| (oldest..start).contains(at))
        .collect();
    for range in spanning(&reopened) {
        let at_open_instants = |mut rows: Vec<R>| {
            rows.retain(|row| reopened.binary_search(&row.at()).is_ok());
            take(rows);
        };
        walked
            .gaps
            .extend(walk.run(range, usize::MAX, at_open_instants).await?.gaps);
    }
    if let Some(known) = old.read_only_for.as_ref().filter(|_| !is_first) {
        let has_past = |name: &ObjectName| known.iter().any(|database| database == name.database());
        let fold = |rows: Vec<R>| {
            let added = rows.into_iter().filter(|row| !has_past(row.name()));
            added.for_each(|row| fold_uncounted(&mut log, row));
        };
        let past = walk
            .run(TimeRange(oldest, start - Span(1)), FIRST_READ_ROWS, fold)
            .await?;
        walked.gaps.extend(past.gaps);
    }
    if let Some(stopped_at) = walked.stopped_at {
        next.whole_from = stopped_at;
        let failures = Walk {
            arguments: ", ERROR_ONLY => TRUE",
            ..*walk
        };
        let fold = |rows: Vec<R>| {
            if let Some(past) = &mut for_replay {
                past.add_early_failures(&rows);
            }
            rows.into_iter()
                .for_each(|row| fold_uncounted(&mut log, row))
        };
        let earlier = failures
            .run(
                TimeRange(start, stopped_at - Span(1)),
                FIRST_READ_ROWS,
                fold,
            )
            .await?;
        if let Some(before) = earlier.stopped_at {
            walked.gaps.push((
                before,
                format!("too many failures to read at once: those before {before} are left out"),
            ));
        }
    }

    if let Some(past) = for_replay {
        past.finish::<R>(walk, next.whole_from).await;
    }

    next.open.sort_unstable();
    next.whole_from = walked
        .gaps
        .iter()
        .map(|(at, _)| *at)
        .fold(next.whole_from, Time::max);
    log.cursor = Some(next);
    let problems: Vec<String> = walked
        .gaps
        .into_iter()
        .map(|(_, problem)| problem)
        .collect();
    Ok(Polled::with(log, &problems))
}

/// For a row from before the stretch that was read whole: it informs the signals, but no counter.
pub fn fold_uncounted<R: Fold>(log: &mut Log<R::Summary>, row: R) {
    let summary = summary_mut(log, row.name());
    row.fold(summary);
}

/// A few ranges that hold all of the sorted instants.
fn spanning(instants: &[Time]) -> Vec<TimeRange> {
    let mut gap = Span::MINUTE;
    loop {
        let groups: Vec<&[Time]> = instants
            .chunk_by(|earlier, later| *later - *earlier <= gap)
            .collect();
        if groups.len() <= MAX_REREADS {
            return groups
                .iter()
                .filter_map(|group| Some(TimeRange(*group.first()?, *group.last()?)))
                .collect();
        }
        gap = gap * 2;
    }
}
