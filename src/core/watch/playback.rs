//! One kind's share of a replay: its objects and their history, as they stood at each moment of the past.

use std::collections::VecDeque;

use crate::base::{ObjectName, Span, Time};
use crate::model::{Cursor, Failure, Listing, Log, Object, Part, Snapshot};
use crate::query::{Past, PastRow, summary_mut};
use crate::signals::Signal;

/// A single failure gets this long to pass by itself, as it does between two regular reads of history.
const TIME_TO_PASS: Span = Span::minutes(15);
/// By default the rules have made up their minds after this many failures in a row.
const TELLING_FAILURES: usize = 3;
/// With the limit on its steps, this bounds the time that a replay takes.
const MAX_OBJECTS: usize = 1000;

/// A kind whose history can be replayed.
pub trait Rewind: Object {
    /// A run or a refresh.
    type Attempt: Clone + 'static;
    type Summary: Clone + Default + 'static;

    /// The only one of its signals that history alone is evidence for.
    const REPLAYED_SIGNAL: Signal;

    fn fold(summary: &mut Self::Summary, attempt: Self::Attempt, failure: Option<Box<Failure>>);

    /// The object as it was at `time`. Snowflake keeps no record of that, so it is taken to have been started, and
    /// otherwise as it is today.
    fn as_of(&self, time: Time, summary: Option<&Self::Summary>) -> Self;
}

type Advance = Box<dyn FnMut(Time, &mut Snapshot)>;

pub struct Playback {
    pub signal: Signal,
    /// The times at which a fault may begin, get worse or end.
    pub turning_points: Vec<Time>,
    pub objects: usize,
    /// How many objects have failures that it does not play.
    pub left_out: usize,
    advance: Advance,
}

impl Playback {
    /// Takes the rows of a first read out of `present`. `depends_on` names an object that another is judged with.
    pub fn take<T: Rewind>(
        present: &mut Snapshot,
        depends_on: impl Fn(&ObjectName) -> ObjectName,
    ) -> Self
    where
        Past<T::Attempt>: Part,
        Log<T::Summary>: Part,
    {
        let past = present.part::<Past<T::Attempt>>().clone();
        present.forget_part::<Past<T::Attempt>>();
        let mut histories = Vec::from_iter(past.rows);
        histories.retain(|(name, _)| present.get::<T>(name).is_some());
        histories.sort_by(|(a, of_a), (b, of_b)| (of_b.len(), a).cmp(&(of_a.len(), b)));
        let left_out = past.left_out + histories.len().saturating_sub(MAX_OBJECTS);
        histories.truncate(MAX_OBJECTS);

        let names = histories
            .iter()
            .flat_map(|(name, _)| [name.clone(), depends_on(name)]);
        let objects = Listing::whole(
            names
                .filter_map(|name| present.get::<T>(&name).cloned())
                .collect(),
        );
        Self {
            signal: T::REPLAYED_SIGNAL,
            turning_points: histories
                .iter()
                .flat_map(|(_, rows)| turning_points(rows))
                .collect(),
            objects: objects.len(),
            left_out,
            advance: player(objects, histories),
        }
    }

    /// Puts into `snapshot` what a poll at `time` would have read. Time only goes forward.
    pub fn advance(&mut self, time: Time, snapshot: &mut Snapshot) {
        (self.advance)(time, snapshot);
    }
}

type Histories<T> = Vec<(ObjectName, Vec<PastRow<T>>)>;

fn player<T: Rewind>(objects: Listing<T>, histories: Histories<T::Attempt>) -> Advance
where
    Log<T::Summary>: Part,
{
    let mut to_come: Vec<(ObjectName, VecDeque<_>)> = histories
        .into_iter()
        .map(|(name, rows)| (name, rows.into()))
        .collect();
    let mut log = Log::<T::Summary>::default();
    Box::new(move |time, snapshot| {
        // Otherwise each summary that changes would be copied first.
        snapshot.forget_part::<Log<T::Summary>>();
        for (name, rows) in &mut to_come {
            while let Some(row) = rows.pop_front_if(|row| row.ended <= time) {
                T::fold(summary_mut(&mut log, name), row.attempt, row.failure);
            }
        }
        log.cursor = Some(Cursor {
            whole_from: time,
            read_to: time,
            ..Cursor::default()
        });
        let rewound = objects
            .iter()
            .map(|object| object.as_of(time, log.get(object.name())));
        snapshot.set_objects(Listing::whole(rewound.collect()));
        snapshot.set_part(log.clone());
    })
}

fn turning_points<T>(rows: &[PastRow<T>]) -> Vec<Time> {
    let mut points = Vec::new();
    let stretches = rows.chunk_by(|a, b| a.failure.is_some() == b.failure.is_some());
    for stretch in stretches.skip_while(|stretch| stretch[0].failure.is_none()) {
        let (first, rest) = (&stretch[0], &stretch[1..]);
        if first.failure.is_none() {
            points.push(first.ended);
            continue;
        }
        points.push(first.ended + TIME_TO_PASS);
        let telling = rest.iter().take(TELLING_FAILURES - 1).chain(rest.last());
        points.extend(telling.map(|row| row.ended));
    }
    points
}
