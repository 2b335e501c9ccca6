//! A file with its statements, and places in it.

use std::ops::Range;

use crate::audit::check::Check;
use crate::audit::outcome::Location;
use crate::sql::file::{self, Session, Statement};

const MAX_LINES_SHOWN: usize = 12;
/// In bytes.
const LONGEST_LINE_SHOWN: usize = 160;

pub struct SourceFile {
    path: String,
    text: String,
    line_starts: Vec<usize>,
    statements: Vec<Statement>,
    /// Each with the number of its statement.
    waivers: Vec<(usize, Check, String)>,
}

impl SourceFile {
    /// `text` has no byte order mark, and its lines end in `\n`.
    pub fn read(path: String, text: String, session: &Session) -> Result<Self, String> {
        let statements = file::read(&text, session);
        Self::new(path, text, statements)
    }

    pub(super) fn new(
        path: String,
        text: String,
        statements: Vec<Statement>,
    ) -> Result<Self, String> {
        let mut waivers = Vec::new();
        for waiver in file::waivers(&text) {
            let error = |problem: String| format!("{path}:{}: {problem}", waiver.line + 1);
            let check = waiver
                .check
                .parse()
                .map_err(|problem| error(format!("cannot waive the check: {problem}")))?;
            if waiver.reason.is_empty() {
                return Err(error(format!(
                    "the waiver has no reason; write it after {check}"
                )));
            }
            // It belongs to the statement that it stands in, or else to the next.
            let statement =
                statements.partition_point(|statement| statement.lines.end <= waiver.line);
            waivers.push((statement, check, waiver.reason));
        }
        let line_starts = [0]
            .into_iter()
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        Ok(Self {
            path,
            text,
            line_starts,
            statements,
            waivers,
        })
    }

    pub(super) fn origins(&self) -> impl Iterator<Item = Origin<'_>> {
        (0..self.statements.len()).map(|number| Origin { file: self, number })
    }

    fn line(&self, number: usize) -> Option<String> {
        let rest = &self.text[*self.line_starts.get(number)?..];
        let shown = &rest[..rest.floor_char_boundary(LONGEST_LINE_SHOWN)];
        Some(
            shown
                .lines()
                .next()
                .unwrap_or_default()
                .trim_end()
                .to_owned(),
        )
    }
}

/// One statement of a file.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    file: &'a SourceFile,
    number: usize,
}

impl<'a> Origin<'a> {
    pub fn statement(self) -> &'a Statement {
        &self.file.statements[self.number]
    }

    pub fn is_in_file_of(self, other: Self) -> bool {
        std::ptr::eq(self.file, other.file)
    }

    pub fn waiver(self, check: Check) -> Option<&'a str> {
        let first = self
            .file
            .waivers
            .partition_point(|(number, ..)| *number < self.number);
        let mut own = self.file.waivers[first..]
            .iter()
            .take_while(|(number, ..)| *number == self.number);
        own.find(|(_, waived, _)| *waived == check)
            .map(|(.., reason)| reason.as_str())
    }

    /// Of the given lines, counted from 0, or else of the whole statement.
    pub fn location(self, lines: Option<Range<usize>>, with_excerpt: bool) -> Location {
        let whole = self.statement().lines.clone();
        // Escapes in a quoted body can make it longer than its lines in the file.
        let lines = lines
            .filter(|lines| !lines.is_empty() && lines.end <= whole.end)
            .unwrap_or(whole);
        let shown = lines
            .clone()
            .take(if with_excerpt { MAX_LINES_SHOWN } else { 0 });
        Location {
            file: self.file.path.clone(),
            excerpt: shown.filter_map(|number| self.file.line(number)).collect(),
            lines: lines.start + 1..lines.end + 1,
        }
    }
}
