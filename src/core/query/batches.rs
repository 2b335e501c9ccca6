//! Asks about many objects in few statements, although one bad object fails its whole statement.

use futures_util::{StreamExt, stream};

use super::answer::Answer;
use super::error::Error;
use super::faults::is_local_fault;
use super::row::{Column, Row};

const AT_ONCE: usize = 8;

/// Gives each item with its own result. Items that are expected to fail go `alone`, to spare the search for them.
pub async fn in_batches<'a, I: 'a, T>(
    items: impl IntoIterator<Item = &'a I>,
    size: usize,
    alone: impl Fn(&I) -> bool,
    ask: impl AsyncFn(&[&'a I]) -> Result<Vec<T>, Error>,
) -> Vec<(&'a I, Result<T, Error>)> {
    let (singles, others): (Vec<&I>, Vec<&I>) = items.into_iter().partition(|item| alone(item));
    let mut pending: Vec<Vec<&I>> = others
        .chunks(size)
        .chain(singles.chunks(1))
        .map(<[_]>::to_vec)
        .collect();
    let mut results = Vec::new();
    // Once Snowflake or the warehouse is out, the rest would only wait for the same error.
    let outage = std::cell::OnceCell::new();
    while !pending.is_empty() {
        let mut answers = stream::iter(std::mem::take(&mut pending))
            .map(async |batch| {
                let answer = match outage.get() {
                    Some(error) => Err(Error::clone(error)),
                    None => ask(&batch).await,
                };
                (batch, answer)
            })
            .buffer_unordered(AT_ONCE);
        while let Some((batch, answer)) = answers.next().await {
            match answer {
                Ok(values) => results.extend(batch.into_iter().zip(values.into_iter().map(Ok))),
                Err(error) if batch.len() > 1 && is_local_fault(&error) => {
                    // Halving would wait out the timeout at every level.
                    let size = if error.is_timeout() {
                        1
                    } else {
                        batch.len().div_ceil(2)
                    };
                    pending.extend(batch.chunks(size).map(<[_]>::to_vec));
                }
                Err(error) => {
                    if !is_local_fault(&error) {
                        outage.get_or_init(|| error.clone());
                    }
                    results.extend(batch.into_iter().map(|item| (item, Err(error.clone()))));
                }
            }
        }
    }
    results
}

/// `SELECT a AS "C0", b AS "C1"`
pub fn select_row(expressions: impl Iterator<Item = String>) -> String {
    let columns: Vec<String> = expressions
        .enumerate()
        .map(|(at, expression)| format!("{expression} AS \"C{at}\""))
        .collect();
    format!("SELECT {}", columns.join(", "))
}

/// Reads the answer to `select_row`.
pub async fn read_row<T: Send>(
    answer: Answer,
    count: usize,
    read: impl Fn(&Row<'_>, Column) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let columns: Vec<Column> = (0..count)
        .map(|at| answer.column(&format!("C{at}")))
        .collect();
    if answer.row_count() != 1 || !columns.iter().all(|column| column.exists()) {
        return Err(Error::Malformed(format!(
            "one row of {count} columns was expected"
        )));
    }
    let mut cells = Vec::new();
    answer
        .for_each(|row| cells = columns.iter().map(|column| read(row, *column)).collect())
        .await?;
    Ok(cells)
}
