//! Pages through a SHOW whose names are unique. A page may start with the last row of the one before.

use super::answer::Answer;
use super::error::Error;
use super::row::Row;
use super::source::Source;
use crate::base::ident::literal;

/// The most rows that one SHOW gives.
pub const MAX_ROWS: usize = 10_000;

pub struct Pages<'a> {
    source: &'a Source,
    sql: &'a str,
    takes_limit: bool,
    from: Option<String>,
    is_done: bool,
}

impl<'a> Pages<'a> {
    pub fn new(source: &'a Source, sql: &'a str, takes_limit: bool) -> Self {
        Self {
            source,
            sql,
            takes_limit,
            from: None,
            is_done: false,
        }
    }

    /// Give each answer to `read` before asking for the next.
    pub async fn next(&mut self) -> Result<Option<Answer>, Error> {
        let sql = match &self.from {
            _ if std::mem::replace(&mut self.is_done, true) => return Ok(None),
            _ if !self.takes_limit => self.sql.to_owned(),
            None => format!("{} LIMIT {MAX_ROWS}", self.sql),
            Some(from) => format!("{} LIMIT {MAX_ROWS} FROM {}", self.sql, literal(from)),
        };
        self.source.free("state", &sql).await.map(Some)
    }

    pub async fn read(
        &mut self,
        answer: Answer,
        mut each: impl FnMut(&Row<'_>) + Send,
    ) -> Result<(), Error> {
        answer.require(&["name"])?;
        let has_more = self.takes_limit && answer.row_count() >= MAX_ROWS;
        let (name, mut last) = (answer.column("name"), String::new());
        let note_last = |row: &Row<'_>| {
            if has_more {
                row.text(name).unwrap_or_default().clone_into(&mut last);
            }
            each(row);
        };
        answer.for_each(note_last).await?;
        if has_more {
            if self.from.as_ref().is_some_and(|from| *from >= last) {
                return Err(Error::Malformed(format!(
                    "{} gives the same page again",
                    self.sql
                )));
            }
            (self.from, self.is_done) = (Some(last), false);
        }
        Ok(())
    }
}
