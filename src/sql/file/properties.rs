//! The clauses that follow an object's name in a CREATE or an ALTER.

use sqlparser::tokenizer::Token;

use super::statement::Property;
use crate::tokens::{
    self, after, first_word, is_any, items, name, skip_if_exists, split_at_any, starts_with_any,
    top_level,
};
use frostwatch_base::ObjectName;

/// The starts of the items in a table's list that are no columns.
const CONSTRAINTS: [&str; 6] = [
    "CONSTRAINT",
    "PRIMARY",
    "FOREIGN",
    "UNIQUE",
    "CHECK",
    "INDEX",
];

/// Each `KEY = value` of `object`.
pub fn settings(tokens: &[Token], object: &ObjectName) -> Vec<Property> {
    let tokens = split_at_any(tokens, &["WHEN"]).map_or(tokens, |(before, _)| before);
    let setting = |at: usize| {
        let [Token::Word(key), Token::Eq, value @ ..] = &tokens[at..] else {
            return None;
        };
        let key = key.value.to_uppercase();
        let text = match value.first()? {
            _ if key == "FINALIZE" => {
                return Some(Property::Finalizes(Some(name(value, object)?.0)));
            }
            Token::Word(word) => tokens::fold(&word.value, word.quote_style),
            Token::Number(digits, _) => digits.clone(),
            literal => tokens::string(literal)?,
        };
        Some(Property::Setting(key, Some(text)))
    };
    top_level(tokens).filter_map(setting).collect()
}

/// AFTER, WHEN, and the state that a DCM project asks for.
pub fn of_task(mut header: &[Token], task: &ObjectName) -> Vec<Property> {
    let mut properties = Vec::new();
    if let [rest @ .., state] = header
        && is_any(state, &["STARTED", "SUSPENDED"])
    {
        properties.push(Property::Suspended(is_any(state, &["SUSPENDED"])));
        header = rest;
    }
    properties.extend(
        split_at_any(header, &["AFTER"]).map(|(_, list)| Property::AddAfter(names(list, task))),
    );
    properties.extend(split_at_any(header, &["WHEN"]).map(|(_, test)| condition(test)));
    properties
}

pub fn roots(header: &[Token], graph: &ObjectName) -> Option<Property> {
    let (list, _) = tokens::parenthesized(split_at_any(header, &["ROOTS"])?.1.get(1..)?)?;
    Some(Property::Roots(names(list, graph)))
}

fn condition(test: &[Token]) -> Property {
    let text: Vec<_> = test.iter().map(Token::to_string).collect();
    Property::Condition(Some(text.join(" ")))
}

/// Up to the first thing that is no name in a list.
fn names(mut list: &[Token], home: &ObjectName) -> Vec<ObjectName> {
    let mut names = Vec::new();
    while let Some((next, rest)) = name(list, home) {
        names.push(next);
        list = rest.strip_prefix(&[Token::Comma]).unwrap_or_default();
    }
    names
}

pub fn stream_source(header: &[Token], home: &ObjectName) -> Option<Property> {
    const TYPES: [(&[&str], &str); 6] = [
        (&["TABLE"], "Table"),
        (&["VIEW"], "View"),
        (&["STAGE"], "Stage"),
        (&["DYNAMIC", "TABLE"], "Dynamic Table"),
        (&["EXTERNAL", "TABLE"], "External Table"),
        (&["EVENT", "TABLE"], "Event Table"),
    ];
    let (_, on) = split_at_any(header, &["ON"])?;
    let (source, source_type) = TYPES
        .iter()
        .find_map(|(words, source_type)| Some((after(on, words)?, *source_type)))?;
    Some(Property::Source {
        name: name(source, home)?.0,
        source_type,
    })
}

/// The columns in the parentheses that the tokens start with.
pub fn column_list(tokens: &[Token]) -> Option<Vec<String>> {
    Some(columns(tokens::parenthesized(tokens)?.0))
}

fn columns(list: &[Token]) -> Vec<String> {
    let column = |item| {
        let item = skip_if_exists(after(item, &["COLUMN"]).unwrap_or(item));
        tokens::name_parts(item)
            .filter(|_| !starts_with_any(item, &CONSTRAINTS))?
            .0
            .pop()
    };
    items(list).into_iter().filter_map(column).collect()
}

/// What an ALTER does to `object`. A clause that does not matter here gives no property.
pub fn alterations(
    tokens: &[Token],
    object: &ObjectName,
    home: &ObjectName,
) -> Option<Vec<Property>> {
    // A procedure's name is followed by its arguments.
    let tokens = tokens::parenthesized(tokens).map_or(tokens, |(_, rest)| rest);
    let rest = tokens.get(1..)?;
    let more = rest.get(1..).unwrap_or_default();
    let other_name = || {
        let (parts, _) = tokens::name_parts(more)?;
        match (object.parts(), parts.as_slice()) {
            ([_, "", "", _], [database]) => Some(ObjectName::new(database, "", "")),
            ([database, _, "", _], [schema]) => Some(ObjectName::new(database, schema, "")),
            ([_, _, "", _], [database, schema]) => Some(ObjectName::new(database, schema, "")),
            _ => home.resolve(&parts),
        }
    };
    let column_list = || columns(tokens::parenthesized(rest).map_or(rest, |(list, _)| list));
    let property = match (first_word(tokens).as_str(), first_word(rest).as_str()) {
        ("SET", _) => return Some(settings(rest, object)),
        ("UNSET", _) => return Some(items(rest).into_iter().map(unset).collect()),
        ("RESUME", "") => Property::Suspended(false),
        ("SUSPEND", "") => Property::Suspended(true),
        ("ADD", "AFTER") => Property::AddAfter(names(more, object)),
        ("REMOVE", "AFTER") => Property::RemoveAfter(names(more, object)),
        ("MODIFY", "WHEN") => condition(more),
        ("REMOVE", "WHEN") => Property::Condition(None),
        ("RENAME", "TO") => Property::RenameTo(other_name()?),
        ("SWAP", "WITH") => Property::SwapWith(other_name()?),
        (
            "RENAME" | "ADD" | "DROP",
            "CONSTRAINT" | "CLUSTERING" | "SEARCH" | "ROW" | "ALL" | "DATA" | "AGGREGATION"
            | "JOIN" | "STORAGE",
        ) => {
            return Some(Vec::new());
        }
        ("RENAME", _) => {
            let (from, to) = split_at_any(rest, &["TO"])?;
            Property::RenameColumn {
                from: columns(from).pop()?,
                to: columns(to).pop()?,
            }
        }
        ("ADD", _) => Property::AddColumns(column_list()),
        ("DROP", _) => Property::DropColumns(column_list()),
        _ => return Some(Vec::new()),
    };
    Some(vec![property])
}

fn unset(key: &[Token]) -> Property {
    match first_word(key) {
        key if key == "FINALIZE" => Property::Finalizes(None),
        key => Property::Setting(key, None),
    }
}
