//! Finds where the statements of a file start and end. A broken statement does not take the later ones with it.

use std::ops::Range;

use super::lexer::{Lexer, Piece, TokenKind};

/// Each one can cost a read of the rest of the file.
const MAX_RECOVERIES: usize = 50;
const DEFINING: [&str; 2] = ["CREATE", "DEFINE"];

#[derive(Debug, PartialEq)]
pub struct Slice {
    /// Without the semicolon that ends it.
    pub bytes: Range<usize>,
    pub problem: Option<&'static str>,
}

pub fn split(text: &str) -> Vec<Slice> {
    let (mut slices, mut at, mut recoveries) = (Vec::new(), 0, 0);
    while let Some(first) = Lexer::new(text, at).next() {
        let line_end = || {
            text[first.start..]
                .find('\n')
                .map_or(text.len(), |length| first.start + length)
        };
        at = match first.text {
            ";" => first.end(),
            // A command of SnowSQL or the Snowflake CLI.
            "!" => line_end(),
            _ => {
                let (end, problem) = match statement_end(text, first.start) {
                    Ok(end) => (end, None),
                    Err(_) if recoveries == MAX_RECOVERIES => (
                        text.len(),
                        Some(
                            "Too many statements are left open, so the rest of the file is not read",
                        ),
                    ),
                    Err(problem) => {
                        recoveries += 1;
                        let next = next_definition(&text[first.start..]);
                        (
                            next.map_or(text.len(), |length| first.start + length),
                            Some(problem),
                        )
                    }
                };
                let length = text[first.start..end].trim_end().len();
                slices.push(Slice {
                    bytes: first.start..first.start + length,
                    problem,
                });
                end
            }
        };
    }
    slices
}

/// The start of the first later line that looks like the start of a statement.
fn next_definition(text: &str) -> Option<usize> {
    let mut starts = text.match_indices('\n').map(|(at, _)| at + 1);
    starts.find(|&at| {
        let word = text[at..]
            .split(|letter: char| !letter.is_ascii_alphabetic())
            .next()
            .unwrap_or_default();
        DEFINING
            .iter()
            .chain(&["ALTER", "DROP", "USE"])
            .any(|verb| word.eq_ignore_ascii_case(verb))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Opener {
    Declare,
    Begin,
    Case,
}

fn statement_end(text: &str, start: usize) -> Result<usize, &'static str> {
    let (mut pieces, mut open) = (Lexer::new(text, start).peekable(), Vec::new());
    let mut previous: Option<Piece<'_>> = None;
    while let Some(piece) = pieces.next() {
        let follows = |words: &[&str]| previous.is_some_and(|previous| previous.is_any(words));
        let next = pieces.peek().copied();
        let precedes = |words: &[&str]| next.is_none_or(|next| next.is_any(words));
        let can_start_block = || {
            previous.is_none()
                || follows(&[
                    "AS", "ACTION", ";", "THEN", "ELSE", "DO", "LOOP", "REPEAT", "BEGIN", "DECLARE",
                ])
        };
        match piece.kind {
            TokenKind::Unclosed => return Err("A quote or a comment is never closed"),
            // Its quote has found the one that opens a text in some later statement.
            TokenKind::Text | TokenKind::QuotedName
                if open.is_empty()
                    && !follows(&["AS", "IMMEDIATE"])
                    && spans_statements(piece.text) =>
            {
                return Err("A quote is never closed");
            }
            TokenKind::Symbol if piece.text == ";" && open.is_empty() => return Ok(piece.start),
            TokenKind::Word if follows(&[".", ":"]) => {}
            // The semicolon before it was left out.
            TokenKind::Word
                if piece.is_any(&DEFINING)
                    && open.is_empty()
                    && text[..piece.start].ends_with('\n') =>
            {
                if let Some(last) = previous.filter(|last| !last.is_any(&["AS", "GRANT", "REVOKE", "EXPLAIN", ","]))
                    // MATCH_RECOGNIZE has `DEFINE symbol AS`.
                    && !(piece.is_any(&["DEFINE"]) && Lexer::new(text, piece.end()).nth(1).is_some_and(|word| word.is_any(&["AS"])))
                {
                    return Ok(last.end());
                }
            }
            TokenKind::Word if piece.is_any(&["DECLARE"]) && can_start_block() => {
                open.push(Opener::Declare)
            }
            TokenKind::Word
                if piece.is_any(&["BEGIN"])
                    && can_start_block()
                    && !precedes(&[";", ",", "FROM", "TRANSACTION", "WORK", "NAME"]) =>
            {
                open.pop_if(|opener| *opener == Opener::Declare);
                open.push(Opener::Begin);
            }
            TokenKind::Word
                if piece.is_any(&["CASE"]) && !open.is_empty() && !follows(&["END"]) =>
            {
                open.push(Opener::Case)
            }
            TokenKind::Word if piece.is_any(&["END"]) && !follows(&["AS"]) => {
                let ends_statement = follows(&[";", "BEGIN"]);
                let is_uncounted = ends_statement
                    && next.is_some()
                    && precedes(&["IF", "FOR", "WHILE", "LOOP", "REPEAT"]);
                open.pop_if(|opener| match opener {
                    Opener::Case => !is_uncounted,
                    Opener::Begin => !is_uncounted && (ends_statement || precedes(&[";"])),
                    Opener::Declare => false,
                });
            }
            _ => {}
        }
        previous = Some(piece);
    }
    match previous {
        Some(last) if open.is_empty() => Ok(last.end()),
        _ => Err("A block has no END"),
    }
}

/// Whether a text in plain quotes holds the end of one statement and the start of a definition.
fn spans_statements(quoted: &str) -> bool {
    !quoted.starts_with('$') && next_definition(quoted).is_some_and(|at| quoted[..at].contains(';'))
}
