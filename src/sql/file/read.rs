//! Goes through a file's statements in order, as a session would.

use super::batches::batches;
use super::ddl::{self, ParsedDdl};
use super::lexer::{Lexer, TokenKind};
use super::split::split;
use super::statement::Statement;
use super::template::{self, UNSTATED, Values};
use crate::tokens;
use frostwatch_base::{ObjectName, ident};

/// For blocks within blocks.
const DEEPEST_BLOCK: usize = 8;
/// The first words of statements that define nothing.
const OTHER_VERBS: [&str; 36] = [
    "(", "SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "COPY", "CALL",
    "EXECUTE", "GRANT", "REVOKE", "COMMENT", "SHOW", "DESC", "DESCRIBE", "EXPLAIN", "LIST", "LS",
    "PUT", "GET", "REMOVE", "RM", "SET", "UNSET", "BEGIN", "START", "COMMIT", "ROLLBACK", "UNDROP",
    "ATTACH", "LET", "RETURN", "RAISE", "END",
];

/// What a file starts with.
#[derive(Clone, Default)]
pub struct Session {
    home: Option<ObjectName>,
    values: Values,
}

impl Session {
    /// `place` is `DATABASE` or `DATABASE.SCHEMA`.
    pub fn use_place(&mut self, place: &str) -> Result<(), String> {
        self.home = Some(match ident::split(place).as_deref() {
            Some([database]) => ObjectName::new(database, "PUBLIC", ""),
            Some([database, schema]) => ObjectName::new(database, schema, ""),
            _ => return Err(format!("{place:?} must be DATABASE or DATABASE.SCHEMA")),
        });
        Ok(())
    }

    /// `assignment` is `NAME=VALUE`.
    pub fn set_value(&mut self, assignment: &str) -> Result<(), String> {
        let (name, value) = assignment
            .split_once('=')
            .filter(|(name, value)| !name.is_empty() && !value.contains('\n'))
            .ok_or_else(|| format!("{assignment:?} must be NAME=VALUE, on one line"))?;
        self.values
            .insert(name.trim().to_lowercase(), value.to_owned());
        Ok(())
    }
}

/// The statements that do something to a pipeline's objects, or that cannot be read.
pub fn read(text: &str, session: &Session) -> Vec<Statement> {
    let mut reader = Reader {
        home: session
            .home
            .clone()
            .unwrap_or_else(|| ObjectName::new(UNSTATED, UNSTATED, "")),
        values: &session.values,
        statements: Vec::new(),
    };
    let text = template::render(text, &session.values);
    let (mut line, mut counted) = (0, 0);
    for batch in batches(&text) {
        line += line_breaks(&text[counted..batch.start]);
        counted = batch.start;
        reader.script(&text[batch], line, 0);
    }
    reader.statements
}

struct Reader<'a> {
    home: ObjectName,
    values: &'a Values,
    statements: Vec<Statement>,
}

impl Reader<'_> {
    fn script(&mut self, text: &str, mut line: usize, depth: usize) {
        let mut counted = 0;
        for slice in split(text) {
            line += line_breaks(&text[counted..slice.bytes.start]);
            counted = slice.bytes.start;
            let sql = template::with_variables(&text[slice.bytes], self.values);
            let reading = match slice.problem {
                Some(problem) => ParsedDdl::unreadable(problem),
                None => self.statement(&sql, line, depth),
            };
            if reading.problem.is_some() || !reading.ddl.is_empty() {
                let lines = line..line + line_breaks(&sql) + 1;
                self.statements.push(Statement {
                    lines,
                    ddl: reading.ddl,
                    problem: reading.problem,
                });
            }
        }
    }

    fn statement(&mut self, sql: &str, line: usize, depth: usize) -> ParsedDdl {
        let start: Vec<_> = Lexer::new(sql, 0).take(4).collect();
        // The part of this statement from `at` on is a script of its own.
        let mut inner = |script: &str, at: usize| {
            if depth == DEEPEST_BLOCK {
                return ParsedDdl::unreadable("Its blocks are nested too deeply");
            }
            self.script(script, line + line_breaks(&sql[..at]), depth + 1);
            ParsedDdl::default()
        };
        let word = |words: &[&str]| Lexer::new(sql, 0).find(|piece| piece.is_any(words));
        match start.as_slice() {
            [first, second, source, ..]
                if first.is_any(&["EXECUTE"]) && second.is_any(&["IMMEDIATE"]) =>
            {
                match tokens::literal(source.text)
                    .filter(|_| source.kind == TokenKind::Text && start.len() == 3)
                {
                    Some(script) => inner(&script, source.start),
                    // That file is read by itself.
                    None if source.is_any(&["FROM"]) => ParsedDdl::default(),
                    None => ParsedDdl::unreadable("It runs SQL that is built as text"),
                }
            }
            [first, second, ..]
                if first.is_any(&["DECLARE", "BEGIN"])
                    && !second.is_any(&["TRANSACTION", "WORK", "NAME"]) =>
            {
                word(&["BEGIN"]).map_or_else(ParsedDdl::default, |begin| {
                    inner(&sql[begin.end()..], begin.end())
                })
            }
            // In a block, every branch is taken.
            [first, ..] if depth > 0 && !first.is_any(&ddl::VERBS) => {
                let opens_branch = first.is_any(&[
                    "IF", "ELSEIF", "ELSE", "CASE", "WHEN", "FOR", "WHILE", "LOOP", "REPEAT",
                ]);
                let opening =
                    word(&["THEN", "ELSE", "DO", "LOOP", "REPEAT"]).filter(|_| opens_branch);
                match opening {
                    Some(opening) => inner(&sql[opening.end()..], opening.end()),
                    None => ddl::graph_resumption(sql, &self.home),
                }
            }
            [first, ..] if first.is_any(&ddl::VERBS) => ddl::read(sql, line, &mut self.home),
            [first, ..] if first.is_any(&OTHER_VERBS) => ddl::graph_resumption(sql, &self.home),
            [first, ..] if template::is_unknown(first.text) => {
                ParsedDdl::unreadable("A template gives this statement")
            }
            _ => ParsedDdl::unreadable("It starts like no statement that Frostwatch knows"),
        }
    }
}

fn line_breaks(text: &str) -> usize {
    text.bytes().filter(|byte| *byte == b'\n').count()
}
