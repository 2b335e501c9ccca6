//! Cuts a file where its tool does, whatever semicolons it has: at SnowSQL's `sql_delimiter`, and at Liquibase's
//! changesets and `endDelimiter`. Each batch is then split into statements.

use std::ops::Range;

use super::lexer::Lexer;

struct Delimiter {
    text: String,
    /// Liquibase takes a `/` after other code for a division.
    stands_alone: bool,
}

/// In order, and without the delimiters.
pub fn batches(text: &str) -> Vec<Range<usize>> {
    let mut batches = Vec::new();
    for (bytes, delimiter) in changesets(text) {
        cut(&text[..bytes.end], bytes.start, delimiter, &mut batches);
    }
    batches
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.trim_start().split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then_some(rest)
}

/// A semicolon needs no help.
fn delimiter(setting: &str, is_liquibase: bool) -> Option<Delimiter> {
    let text = setting.trim().trim_matches(['"', '\'']);
    // Liquibase's is a regular expression, which people anchor to a line of its own.
    let text = ["^", "\\r", "\\n", "\\s*"]
        .iter()
        .fold(text, |text, anchor| {
            text.trim_start_matches(anchor).trim_end_matches(anchor)
        });
    let text = text
        .strip_suffix('$')
        .filter(|rest| !rest.is_empty() && !rest.contains('$'))
        .unwrap_or(text);
    let stands_alone = is_liquibase && text == "/";
    (!["", ";"].contains(&text)).then(|| Delimiter {
        text: text.replace("\\$", "$"),
        stands_alone,
    })
}

/// A file that is not Liquibase's is all one.
fn changesets(text: &str) -> Vec<(Range<usize>, Option<Delimiter>)> {
    let mut changesets = vec![(0..text.len(), None)];
    let (mut at, mut is_liquibase) = (0, false);
    for line in text.split_inclusive('\n') {
        let comment = strip_word(line, "--").unwrap_or_default();
        is_liquibase |= strip_word(comment, "liquibase")
            .and_then(|rest| strip_word(rest, "formatted"))
            .is_some();
        if is_liquibase && let Some(attributes) = strip_word(comment, "changeset ") {
            let setting = attributes
                .split_whitespace()
                .find_map(|word| strip_word(word, "endDelimiter:"));
            let last = changesets.len() - 1;
            changesets[last].0.end = at;
            changesets.push((
                at..text.len(),
                setting.and_then(|setting| delimiter(setting, true)),
            ));
        }
        at += line.len();
    }
    changesets
}

fn cut(
    text: &str,
    mut start: usize,
    mut in_force: Option<Delimiter>,
    batches: &mut Vec<Range<usize>>,
) {
    let mut at = start;
    loop {
        let rest = text[at..].trim_start();
        let begins_line = at == start || text[at..text.len() - rest.len()].contains('\n');
        let follows_statement = begins_line || text[..at].ends_with(';');
        at = text.len() - rest.len();
        let line = || rest.split('\n').next().unwrap_or_default();
        let ends_here = |delimiter: &&Delimiter| {
            strip_word(rest, &delimiter.text).is_some_and(|after| {
                let after = after.trim_start_matches([' ', '\t']);
                after.is_empty() || after.starts_with('\n') || after.starts_with("--")
            }) && (follows_statement || !delimiter.stands_alone)
        };
        if let Some(delimiter) = in_force.as_ref().filter(ends_here) {
            batches.push(start..at);
            at += delimiter.text.len();
            start = at;
        } else if begins_line
            && rest
                .strip_prefix('!')
                .is_some_and(|command| command.starts_with(char::is_alphabetic))
        {
            let setting = ["!set ", "sql_delimiter", "="]
                .iter()
                .try_fold(line(), |rest, word| strip_word(rest, word));
            if let Some(setting) = setting {
                batches.push(start..at);
                (start, in_force) = (at + line().len(), delimiter(setting, false));
            }
            at += line().len();
        } else if rest.starts_with("--") || rest.starts_with("//") {
            // The lexer would also pass over a `//` on a later line, which can be the delimiter.
            at += line().len();
        } else if let Some(length) = rest
            .strip_prefix("/*")
            .and_then(|comment| comment.find("*/"))
        {
            at += length + "/**/".len();
        } else if let Some(piece) = Lexer::new(text, at).next() {
            at = piece.end();
        } else {
            return batches.push(start..text.len());
        }
    }
}
