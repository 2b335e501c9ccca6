//! Matches the start of an error against a pattern such as `Warehouse '{warehouse}' is suspended`.
//!
//! Letter case is ignored. A field in braces runs up to the words that follow it, and has to be valid for its name:
//! see [`validated`]. `{…}` is text that is skipped, and never shown.

use crate::base::ident;

const SKIPPED: &str = "…";
const KINDS: &str = "account,aggregation policy,alert,application,compute pool,database,database role,dynamic table,\
    event table,external table,external volume,file format,function,hybrid table,iceberg table,integration,\
    masking policy,materialized view,model,network rule,notebook,object,pipe,procedure,resource monitor,role,\
    row access policy,schema,secret,sequence,service,share,stage,stream,table,tag,task,user,view,warehouse";
const PRIVILEGES: &str = "ADD SEARCH OPTIMIZATION,APPLY,APPLYBUDGET,DELETE,EVOLVE SCHEMA,EXECUTE ALERT,\
    EXECUTE MANAGED ALERT,EXECUTE MANAGED TASK,EXECUTE TASK,IMPORTED PRIVILEGES,INSERT,MODIFY,MONITOR,\
    MONITOR EXECUTION,OPERATE,OWNERSHIP,READ,REBUILD,REFERENCES,REFERENCE_USAGE,SELECT,TRUNCATE,UPDATE,USAGE,WRITE";

#[derive(Default)]
pub struct Match<'a> {
    fields: Vec<(&'static str, String)>,
    /// The pattern with its fields filled in.
    pub masked: String,
    pub rest: &'a str,
}

impl Match<'_> {
    pub fn get(&self, field: &str) -> Option<String> {
        let (_, value) = self.fields.iter().find(|(name, _)| *name == field)?;
        Some(value.clone())
    }
}

/// `text` has single spaces between its words.
pub fn match_start<'a>(pattern: &'static str, text: &'a str) -> Option<Match<'a>> {
    let mut pieces = pattern.split('{');
    let start = pieces.next()?;
    let mut found = Match {
        fields: Vec::new(),
        masked: start.to_owned(),
        rest: strip_words(text, start)?,
    };
    for piece in pieces {
        let (field, words) = piece.split_once('}')?;
        let end = match words {
            "" => end_of_word(found.rest),
            _ => (found.rest.to_ascii_lowercase()).find(&words.to_ascii_lowercase())?,
        };
        let value = &found.rest[..end];
        if field == SKIPPED {
            found.masked += SKIPPED;
        } else {
            found.fields.push((field, validated(field, value)?));
            found.masked += value;
        }
        found.masked += words;
        found.rest = &found.rest[end + words.len()..];
    }
    Some(found)
}

fn strip_words<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(words.len())?;
    start.eq_ignore_ascii_case(words).then_some(rest)
}

/// A space inside quotes or brackets does not end a word, and a sentence's full stop is not part of it.
fn end_of_word(text: &str) -> usize {
    let (mut is_quoted, mut is_bracketed) = (false, false);
    let space = text.find(|c| {
        match c {
            '"' => is_quoted = !is_quoted,
            '(' | ')' if !is_quoted => is_bracketed = c == '(',
            _ => {}
        }
        c == ' ' && !is_quoted && !is_bracketed
    });
    let word = &text[..space.unwrap_or(text.len())];
    word.trim_end_matches(['.', ',']).len()
}

fn validated(field: &str, value: &str) -> Option<String> {
    let has_only = |others: &str| {
        !value.is_empty() && (value.chars()).all(|c| c.is_alphanumeric() || others.contains(c))
    };
    match field {
        "kind" => kind(value),
        "privilege" => privilege(value),
        "name" | "role" if is_name(value) => Some(value.to_owned()),
        // Snowflake leaves out the quotes of a name that it gives bare.
        "name" => has_only("_$- ").then(|| ident::quote(value)),
        "warehouse" | "monitor" => has_only("_$-. \"").then(|| value.to_owned()),
        "cloud_role" => has_only(":/_-+=.@").then(|| value.to_owned()),
        "number" | "seconds" | "transaction" => {
            let digits = value.replace(',', "");
            digits.parse::<u128>().is_ok().then_some(digits)
        }
        _ => None,
    }
}

fn kind(text: &str) -> Option<String> {
    let kind = text.to_ascii_lowercase().replace('_', " ");
    // Storage, API and other integrations are all granted as `INTEGRATION`.
    let is_integration = ["api", "catalog", "notification", "storage"]
        .iter()
        .any(|sort| kind.strip_suffix(" integration") == Some(sort));
    let kind = if is_integration { "integration" } else { &kind };
    KINDS
        .split(',')
        .find(|known| *known == kind)
        .map(str::to_owned)
}

fn privilege(text: &str) -> Option<String> {
    let privilege = text.to_ascii_uppercase();
    let is_known = match privilege.strip_prefix("CREATE ") {
        Some(created) => kind(created).is_some(),
        None => PRIVILEGES.split(',').any(|known| known == privilege),
    };
    is_known.then_some(privilege)
}

/// Whether it is a dotted name, with or without a signature, and nothing more.
fn is_name(text: &str) -> bool {
    let Some((_, signature)) = ident::split_prefix(text) else {
        return false;
    };
    let name = &text[..text.len() - signature.len()];
    let is_plain = |text: &str, others: &str| {
        (text.chars()).all(|c| c.is_ascii_alphanumeric() || others.contains(c))
    };
    let types = signature
        .strip_prefix('(')
        .and_then(|s| s.strip_suffix(')'));
    !name.contains(char::is_control)
        && name.split('"').step_by(2).all(|bare| is_plain(bare, "_$."))
        && (signature.is_empty() || types.is_some_and(|types| is_plain(types, "_, ")))
}
