//! Reads one error against the list of known errors.

use super::known::{
    JAVASCRIPT_STATEMENT, JAVASCRIPT_WRAPPERS, KNOWN, KnownError, Meaning, NEEDED_GRANT,
    PROCEDURE_CODES, STORAGE_DENIED, WRAPPERS,
};
use super::meaning::{Named, NeededGrant, RunError};
use super::pattern::{Match, match_start};
use crate::base::ident;

/// Snowflake's own words are all within this, and it bounds the work that a huge value can cause.
const MAX_READ_BYTES: usize = 4000;
/// These tell one of Snowflake's errors from another.
const FIRST_WORDS: usize = 8;

pub struct Reading {
    pub meaning: RunError,
    pub masked: String,
    pub remedy: Option<&'static str>,
}

impl RunError {
    pub fn of(code: Option<&str>, text: &str) -> Self {
        read(code, text).meaning
    }
}

pub fn read(code: Option<&str>, text: &str) -> Reading {
    // The error of one of Frostwatch's own statements is kept as one line, with its code in front.
    let has_code = |(code, _): &(&str, &str)| code.len() == 6 && code.parse::<u32>().is_ok();
    let (code, text) = match text.split_once(": ").filter(has_code) {
        Some((in_front, rest)) if code.is_none() => (Some(in_front), rest),
        _ => (code.filter(|code| is_code(code)), text),
    };
    let number = code.unwrap_or_default().trim_start_matches('0');
    let words = text[..text.floor_char_boundary(MAX_READ_BYTES)].split_whitespace();
    let whole = Vec::from_iter(words).join(" ").replace(" , ", ", ");
    let inner = unwrapped(&whole);

    // Codes from 100000 on are for errors that arise while rows are processed.
    let is_of_a_procedure = PROCEDURE_CODES.contains(&number);
    let is_about_data = number.len() == 6
        && number.starts_with("100")
        && !is_of_a_procedure
        && number != STORAGE_DENIED;
    let is_raised = is_of_a_procedure && inner.len() == whole.len();
    let candidates = || {
        KNOWN.iter().filter(|known| match known.meaning {
            Meaning::QuotesData => true,
            Meaning::FromFields(_) => !is_about_data && !is_raised,
        })
    };
    let by_words = candidates().find_map(|known| {
        let mut matches = known.patterns.iter().filter_map(|p| match_start(p, inner));
        matches.find_map(|found| reading_of(known, found))
    });
    let by_code = || {
        let known = candidates().find(|known| known.codes.contains(&number))?;
        let mut found = Match::default();
        found.masked = without_fields(known.patterns.first()?);
        reading_of(known, found)
    };
    by_words.or_else(by_code).unwrap_or_else(|| {
        let is_snowflakes = code.is_some() && !is_about_data && !is_of_a_procedure;
        let thing = thing_named_first(inner).filter(|_| is_snowflakes);
        let error = code.map_or("An error".to_owned(), |code| format!("Error {code}"));
        Reading {
            masked: format!("{error} (its text is masked, as it could quote data)"),
            meaning: match thing {
                Some(thing) => RunError::OtherAbout(thing),
                None if is_about_data => RunError::Data(number.to_owned()),
                // Its first words are the same for every exception and traceback.
                None if is_of_a_procedure => RunError::Other(gist(inner, usize::MAX)),
                None => RunError::Other(gist(inner, FIRST_WORDS)),
            },
            remedy: None,
        }
    })
}

fn is_code(text: &str) -> bool {
    (1..=40).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn unwrapped(mut text: &str) -> &str {
    let is_statement = text.contains(JAVASCRIPT_STATEMENT);
    let in_javascript = JAVASCRIPT_WRAPPERS.iter().filter(|_| is_statement);
    let wrappers = Vec::from_iter(WRAPPERS.iter().chain(in_javascript));
    while let Some(found) = wrappers.iter().find_map(|w| match_start(w, text)) {
        text = found.rest.trim_start();
    }
    text
}

fn reading_of(known: &KnownError, found: Match<'_>) -> Option<Reading> {
    let mut meaning = match known.meaning {
        Meaning::QuotesData => RunError::Data(gist(&found.masked, FIRST_WORDS)),
        Meaning::FromFields(meaning) => meaning(&found)?,
    };
    let mut masked = found.masked + ".";
    let needed = || needed_grant(found.rest.trim_start_matches(['.', ' ']));
    if let RunError::WarehouseDenied(Some(name)) = &meaning
        && needed().is_some()
    {
        meaning = RunError::Denied(Named::new("warehouse", name));
    }
    if let RunError::Denied(named) | RunError::Missing(named) = &mut meaning
        && let Some((grant, sentence)) = needed()
    {
        named.needs = Some(Box::new(grant));
        masked = format!("{masked} {sentence}.");
    }
    Some(Reading {
        meaning,
        masked,
        remedy: known.remedy,
    })
}

fn needed_grant(text: &str) -> Option<(NeededGrant, String)> {
    let who = NEEDED_GRANT.iter().find_map(|p| match_start(p, text))?;
    let what = [
        "at least one privilege granted on ",
        "{privilege} granted on ",
    ]
    .iter()
    .find_map(|pattern| match_start(pattern, who.rest))?;
    // A kind has one word or two, and only trying tells where the name starts.
    let ends = what.rest.match_indices([' ', '.']).map(|(end, _)| end);
    let (kind, object) = Vec::from_iter(ends.take(2))
        .into_iter()
        .rev()
        .find_map(|end| {
            let (words, rest) = what.rest.split_at(end);
            let kind = match_start("{kind}.", &format!("{words}."))?.get("kind")?;
            match kind.as_str() {
                "account" => Some((kind, String::new())),
                _ => Some((kind, match_start(" {name}", rest)?.get("name")?)),
            }
        })?;
    let (name, signature) = ident::split_prefix(&object).unwrap_or_default();
    let sentence = format!(
        "{}{}{} {object}",
        who.masked,
        what.masked,
        kind.to_uppercase()
    );
    let grant = NeededGrant {
        role: ident::single(&who.get("role")?)?,
        privilege: what.get("privilege"),
        kind,
        name,
        signature: (!signature.is_empty()).then(|| signature.to_owned()),
    };
    Some((grant, sentence.trim_end().to_owned()))
}

/// Only the first thing in quotes is looked at, because any later quote could be inside a value.
fn thing_named_first(text: &str) -> Option<Named> {
    let (before, quoted) = text.split_at(text.find(['\'', '"', '['])?);
    let word = before.trim_end().rsplit(' ').next()?;
    let kind = ["stage", "integration", "share"]
        .into_iter()
        .find(|kind| word.eq_ignore_ascii_case(kind))?;
    Some(Named::new(
        kind,
        &match_start("'{name}'", quoted)?.get("name")?,
    ))
}

fn without_fields(pattern: &str) -> String {
    Vec::from_iter(pattern.split(['{', '}']).step_by(2)).join("…")
}

/// The first words, less the values, positions and ids that differ from run to run.
fn gist(text: &str, length: usize) -> String {
    let text = text.to_ascii_lowercase();
    let outside_quotes = text.split(['\'', '"']).step_by(2);
    let words = outside_quotes.flat_map(|text| text.split([' ', ',', ':', '.', '(', ')']));
    let words =
        words.filter(|word| !word.is_empty() && !word.contains(|c: char| c.is_ascii_digit()));
    Vec::from_iter(words.take(length)).join(" ")
}
