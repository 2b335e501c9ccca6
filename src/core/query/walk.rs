//! Reads a time range of a history function whole, although one call gives at most 10,000 rows and no sign of a cut.

use std::collections::BTreeSet;

use super::answer::Answer;
use super::error::Error;
use super::pages::MAX_ROWS;
use super::row::Row;
use super::source::Source;
use crate::base::{ObjectName, Scope, Span, Time, ident};

/// Calls ask for a little more than their range, as the docs do not say whether its ends count.
const MARGIN: Span = Span(2);
/// Rows this close to a crowded instant are read with it.
const SLAB: Span = Span(3);

/// A row of a history function.
pub trait HistoryRow: Sized + Send {
    const FUNCTION: &str;
    /// The arguments for the start and end of the range.
    const RANGE: [&str; 2];
    const COLUMNS: &str;
    /// Whether a cut answer still holds every row later than its earliest.
    const CUT_KEEPS_LATEST: bool;

    /// The arguments that narrow a call to a database or a schema, each after a comma.
    fn narrow(scope: &Scope) -> String;
    /// Gives `None` for a row that has no name or time.
    fn reader<'a>(
        source: &'a Source,
        answer: &Answer,
    ) -> impl FnMut(&Row<'_>) -> Option<Self> + Send + use<'a, Self>;
    fn name(&self) -> &ObjectName;
    /// The time that the range is on.
    fn at(&self) -> Time;
}

/// Both ends belong to it.
#[derive(Clone, Copy, Debug)]
pub struct TimeRange(pub Time, pub Time);

pub struct Walk<'a> {
    pub source: &'a Source,
    pub warehouse: &'a str,
    /// The known objects. An instant with too many rows is split by their databases and schemas.
    pub names: &'a [ObjectName],
    /// More arguments, each after a comma.
    pub arguments: &'a str,
}

#[derive(Default)]
pub struct Walked {
    /// Set when the cap on rows was reached: nothing before this time was read.
    pub stopped_at: Option<Time>,
    /// The instants whose rows could not all be read, with the reason.
    pub gaps: Vec<(Time, String)>,
}

struct Page<R> {
    rows: Vec<R>,
    /// The times of all its rows, in order, if it was cut.
    cut_times: Option<Vec<Time>>,
}

impl Walk<'_> {
    /// Gives `sink` each row once, newest batch first. All the rows of one instant come in one batch.
    pub async fn run<R: HistoryRow>(
        &self,
        range: TimeRange,
        cap: usize,
        mut sink: impl FnMut(Vec<R>),
    ) -> Result<Walked, Error> {
        let mut walked = Walked::default();
        let mut given = 0;
        let mut pending = vec![range];
        while let Some(TimeRange(start, end)) = pending.pop() {
            if start > end {
                continue;
            } else if given >= cap {
                walked.stopped_at = Some(end + Span(1));
                break;
            }
            let Page {
                mut rows,
                cut_times,
            } = self
                .page::<R>(TimeRange(start, end), &Scope::Account)
                .await?;
            match cut_times {
                None => {}
                Some(_) if end - start <= SLAB * 2 => {
                    rows = self.crowded(TimeRange(start, end), &mut walked).await?
                }
                Some(times) => {
                    let from = plan(
                        &times,
                        TimeRange(start, end),
                        R::CUT_KEEPS_LATEST,
                        &mut pending,
                    );
                    rows.retain(|row| from.is_some_and(|from| row.at() >= from));
                }
            }
            // Rows of other databases count too, or a small shard of a busy account would read all of its week.
            given += rows.len();
            rows.retain(|row| self.source.watches(row.name().database()));
            sink(rows);
        }
        Ok(walked)
    }

    /// Reads one instant by database, and by schema where that is still too much.
    async fn crowded<R: HistoryRow>(
        &self,
        range: TimeRange,
        walked: &mut Walked,
    ) -> Result<Vec<R>, Error> {
        let parts = |scope: &Scope| {
            self.names
                .iter()
                .filter_map(|name| scope.narrowed_to(name))
                .collect::<BTreeSet<_>>()
        };
        let mut pending = Vec::from_iter(parts(&Scope::Account));
        let mut rows = Vec::new();
        while let Some(scope) = pending.pop() {
            let page = match self.page::<R>(range, &scope).await {
                Err(error) if error.is_missing_object() => continue,
                page => page?,
            };
            match (&scope, page.cut_times) {
                (Scope::Database(_), Some(_)) => pending.extend(parts(&scope)),
                (_, cut) => {
                    if cut.is_some() {
                        let gap = format!(
                            "{scope} has more than the {MAX_ROWS} rows at {} that {} gives",
                            range.1,
                            R::FUNCTION
                        );
                        walked.gaps.push((range.1, gap));
                    }
                    rows.extend(
                        page.rows
                            .into_iter()
                            .filter(|row| scope.contains(row.name())),
                    );
                }
            }
        }
        Ok(rows)
    }

    async fn page<R: HistoryRow>(
        &self,
        TimeRange(start, end): TimeRange,
        scope: &Scope,
    ) -> Result<Page<R>, Error> {
        let [from, to] = R::RANGE;
        let sql = format!(
            "SELECT {} FROM TABLE({}.INFORMATION_SCHEMA.{}({from} => {}, {to} => {}, RESULT_LIMIT => {MAX_ROWS}{}{}))",
            R::COLUMNS,
            ident::quote(&self.source.history_database),
            R::FUNCTION,
            timestamp_literal(start - MARGIN),
            timestamp_literal(end + MARGIN),
            R::narrow(scope),
            self.arguments,
        );
        let answer = self.source.on(self.warehouse, "history", &sql).await?;
        answer.require(&["NAME", "DATABASE_NAME", "SCHEMA_NAME", "STATE"])?;
        let is_cut = answer.row_count() >= MAX_ROWS;
        let mut read = R::reader(self.source, &answer);
        let mut rows: Vec<R> = Vec::new();
        answer.for_each(|row| rows.extend(read(row))).await?;
        let cut_times = is_cut.then(|| {
            let mut times: Vec<Time> = rows.iter().map(|row| row.at().clamp(start, end)).collect();
            times.sort_unstable();
            times
        });
        rows.retain(|row| (start..=end).contains(&row.at()));
        Ok(Page { rows, cut_times })
    }
}

/// Queues what a cut answer leaves to read, oldest first. Gives the time from which its own rows are whole.
fn plan(
    times: &[Time],
    TimeRange(start, end): TimeRange,
    keeps_latest: bool,
    pending: &mut Vec<TimeRange>,
) -> Option<Time> {
    let tick = Span(1);
    // Where the cut is by finishing time, the latest nine tenths of what came are likely to fit one answer.
    let pivot = times
        .get(if keeps_latest { 0 } else { times.len() / 10 })
        .copied()
        .unwrap_or(start + (end - start) / 2);
    let around = TimeRange((pivot - SLAB).max(start), (pivot + SLAB).min(end));
    let is_crowded = times
        .iter()
        .filter(|time| (around.0..=around.1).contains(time))
        .count()
        * 2
        > times.len();
    if is_crowded || pivot == end || (pivot == start && !keeps_latest) {
        pending.extend([TimeRange(start, around.0 - tick), around]);
        if keeps_latest && !times.is_empty() {
            return Some(around.1 + tick);
        }
        pending.push(TimeRange(around.1 + tick, end));
        None
    } else if keeps_latest && !times.is_empty() {
        pending.push(TimeRange(start, pivot));
        Some(pivot + tick)
    } else {
        pending.extend([TimeRange(start, pivot), TimeRange(pivot + tick, end)]);
        None
    }
}

pub fn timestamp_literal(time: Time) -> String {
    format!("TO_TIMESTAMP_LTZ({}, 3)", time.0)
}
