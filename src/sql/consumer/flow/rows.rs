//! What is known about the rows and columns that a query gives.

use crate::consumer::logic::{Possible, Probe, StreamAction, compare};
use crate::consumer::term::{ACTION, BeforeImage, Call, Constant, Term};
use crate::stream_mode::StreamMode;
use frostwatch_base::ObjectName;

/// A query with more columns and conditions is not followed.
pub const MAX_TERMS: usize = 4000;

#[derive(Clone)]
pub struct Flow {
    pub shape: Shape,
    pub rows: Rows,
}

#[derive(Clone, Default)]
pub struct Shape {
    pub columns: Vec<(String, Term)>,
    /// The tables whose columns come through a `*`, under their own names.
    pub open: Vec<usize>,
}

#[derive(Clone, Default)]
pub struct Rows {
    pub streams: Vec<StreamRead>,
    /// How many tables were joined to make them.
    pub tables: usize,
    pub filters: Vec<Term>,
    pub unique: Vec<Unique>,
    pub before_image: BeforeImage,
}

/// One place where a statement reads a stream.
#[derive(Clone)]
pub struct StreamRead {
    pub table: usize,
    pub name: ObjectName,
    pub mode: StreamMode,
}

/// A SELECT left one row for each value of `keys`. A later join or UNION can undo that.
#[derive(Clone)]
pub struct Unique {
    pub keys: Vec<Term>,
    pub select: usize,
    pub tables: usize,
}

impl Shape {
    pub fn of_table(table: usize) -> Self {
        Self {
            columns: Vec::new(),
            open: vec![table],
        }
    }

    /// Names the columns by position. Behind a `*` the positions are not known.
    pub fn rename(&mut self, names: &[String]) {
        if !self.open.is_empty() && !names.is_empty() {
            *self = Self::default();
        }
        self.columns
            .iter_mut()
            .zip(names)
            .for_each(|((name, _), new)| name.clone_from(new));
    }
}

impl StreamRead {
    pub fn changes(&self) -> &'static [StreamAction] {
        if self.mode == StreamMode::Standard {
            &StreamAction::ALL
        } else {
            &[StreamAction::Insert]
        }
    }
}

impl Rows {
    pub fn standard_streams(&self) -> impl Iterator<Item = &StreamRead> {
        self.streams
            .iter()
            .filter(|stream| stream.mode == StreamMode::Standard)
    }

    pub fn can_hold(&self, probe: Probe) -> Possible {
        if probe.change == StreamAction::BeforeImage && self.before_image == BeforeImage::Loses {
            return Possible::No;
        }
        self.filters
            .iter()
            .map(|filter| probe.can_pass(filter))
            .min()
            .unwrap_or(Possible::Yes)
    }

    pub fn join(&mut self, other: &Self) {
        self.streams.extend(other.streams.iter().cloned());
        self.tables += other.tables;
        self.filters.extend(other.filters.iter().cloned());
        // That a lookup table is unique says nothing about the stream's rows.
        if !other.streams.is_empty() || self.tables == other.tables {
            self.unique.extend(other.unique.iter().cloned());
        }
        self.before_image = self.before_image.max(other.before_image);
    }

    pub fn keep(&mut self, condition: &Term) {
        for filter in condition.conjuncts() {
            match first_row_of(filter) {
                Some(Call {
                    arguments,
                    window: Some(window),
                    ..
                }) => {
                    self.unique.push(Unique {
                        keys: arguments.clone(),
                        select: window.select,
                        tables: window.tables,
                    });
                    self.before_image = self.before_image.max(window.before_image);
                }
                _ => self.filters.push(filter.clone()),
            }
        }
    }

    pub fn group(&mut self, keys: Vec<Term>, outputs: &[Term], select: usize) {
        if keys.is_empty() {
            // One row that sums up a stream is none of its rows.
            (self.streams, self.before_image) = (Vec::new(), BeforeImage::Untouched);
        }
        let effect = match self.before_image_among(&keys, &[]) {
            // Aggregates can net the two halves against each other.
            BeforeImage::Competes if outputs.iter().any(|term| term.has_column(ACTION)) => {
                BeforeImage::Unclear
            }
            effect => effect,
        };
        self.before_image = self.before_image.max(effect);
        self.make_unique(keys, select);
    }

    pub fn make_unique(&mut self, keys: Vec<Term>, select: usize) {
        self.unique.push(Unique {
            keys,
            select,
            tables: self.tables,
        });
    }

    /// What happens to a before image when one row is taken of each `partition`. `order` tells of each key whether
    /// it is descending.
    pub fn before_image_among(&self, partition: &[Term], order: &[(Term, bool)]) -> BeforeImage {
        let effects = self.standard_streams().map(|stream| {
            let [before, after] = [StreamAction::BeforeImage, StreamAction::AfterImage]
                .map(|change| Probe::new(stream.table, change));
            let rank = |key| {
                compare(before.value(key).known()?, after.value(key).known()?)
                    .filter(|order| order.is_ne())
            };
            let loses = order
                .iter()
                .find_map(|(key, descending)| Some(rank(key)?.is_lt() == *descending));
            match self.can_hold(before) {
                Possible::No => BeforeImage::Untouched,
                _ if partition.iter().any(|key| rank(key).is_some()) => BeforeImage::Untouched,
                _ if loses == Some(true) => BeforeImage::Loses,
                Possible::Unclear => BeforeImage::Unclear,
                Possible::Yes => BeforeImage::Competes,
            }
        });
        effects.max().unwrap_or_default()
    }
}

/// The ROW_NUMBER that `filter` holds to 1. RANK does not count: it keeps ties.
fn first_row_of(filter: &Term) -> Option<&Call> {
    let number = |term: &Term| {
        if let Term::Constant(Constant::Number(number)) = term {
            Some(*number)
        } else {
            None
        }
    };
    let (operator, [left, right]) = filter.parts() else {
        return None;
    };
    let rank = match (operator, number(left), number(right)) {
        ("=" | "<=", _, Some(1)) | ("<", _, Some(2)) => left,
        ("=" | ">=", Some(1), _) | (">", Some(2), _) => right,
        ("=", ..) if *right == Term::boolean(true) => return first_row_of(left),
        _ => return None,
    };
    rank.as_call().filter(|call| call.name == "ROW_NUMBER")
}
