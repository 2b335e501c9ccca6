//! The tables in a statement that cannot be parsed, found by the keywords before their names.

use sqlparser::tokenizer::Token;

use super::tokens::{self, after, first_word, is_any, skip_if_exists, starts_with_any};
use frostwatch_base::ObjectName;

const ENDS_FROM: [&str; 14] = [
    "WHERE",
    "GROUP",
    "HAVING",
    "QUALIFY",
    "ORDER",
    "LIMIT",
    "UNION",
    "EXCEPT",
    "INTERSECT",
    "MINUS",
    "SELECT",
    "WHEN",
    "SET",
    "CONNECT",
];
const NO_TABLES: [&str; 8] = [
    "LATERAL", "TABLE", "VALUES", "SELECT", "DUAL", "FIRST", "LAST", "FROM",
];

#[derive(Default)]
pub struct Scanned {
    pub reads: Vec<ObjectName>,
    pub writes: Vec<ObjectName>,
    pub creates_temporary: bool,
}

pub fn scan(tokens: &[Token], home: &ObjectName) -> Scanned {
    let rest = tokens.get(1..).unwrap_or_default();
    let mut creates_temporary = false;
    let targets: Vec<&[Token]> = match first_word(tokens).as_str() {
        _ if tokens::is_query(tokens) => Vec::new(),
        "INSERT" | "MERGE" | "COPY" => {
            let places = tokens::top_level(tokens).filter(|&at| is_any(&tokens[at], &["INTO"]));
            places.map(|at| &tokens[at + 1..]).collect()
        }
        "UPDATE" => vec![rest],
        "DELETE" => Vec::from_iter(after(rest, &["FROM"])),
        "CREATE" => {
            let Some((is_temporary, name)) = created_table(rest) else {
                return Scanned::default();
            };
            creates_temporary = is_temporary;
            vec![name]
        }
        _ => return Scanned::default(),
    };
    let writes: Vec<_> = targets
        .into_iter()
        .filter_map(|target| Some(tokens::name(target, home)?.0))
        .collect();
    let mut reads = sources(tokens, home);
    reads.retain(|name| !writes.contains(name));
    Scanned {
        reads,
        writes,
        creates_temporary,
    }
}

/// For what follows CREATE, if it makes a table: whether that is temporary, and the tokens from its name on.
pub fn created_table(tokens: &[Token]) -> Option<(bool, &[Token])> {
    const TEMPORARY: [&str; 3] = ["TEMP", "TEMPORARY", "VOLATILE"];
    const MODIFIERS: [&str; 8] = [
        "OR",
        "REPLACE",
        "ALTER",
        "LOCAL",
        "GLOBAL",
        "TRANSIENT",
        "ICEBERG",
        "HYBRID",
    ];
    let kind_at = tokens
        .iter()
        .position(|token| !is_any(token, &MODIFIERS) && !is_any(token, &TEMPORARY))?;
    let (modifiers, kind) = tokens.split_at(kind_at);
    let is_temporary = modifiers.iter().any(|token| is_any(token, &TEMPORARY));
    Some((is_temporary, skip_if_exists(after(kind, &["TABLE"])?)))
}

/// What is known within one pair of parentheses.
#[derive(Default)]
struct Level {
    /// A FROM elsewhere is a function's, as in `EXTRACT(day FROM at)`.
    is_statement: bool,
    in_from: bool,
}

fn sources(tokens: &[Token], home: &ObjectName) -> Vec<ObjectName> {
    let mut level = Level {
        is_statement: true,
        in_from: false,
    };
    let (mut outer, mut ctes, mut found) = (Vec::new(), Vec::new(), indexmap::IndexSet::new());
    for (at, token) in tokens.iter().enumerate() {
        let rest = &tokens[at + 1..];
        if *token == Token::Comma || is_any(token, &["WITH", "RECURSIVE"]) {
            ctes.extend(cte_name(rest));
        }
        let starts_source = match token {
            Token::LParen => {
                // As in `FROM (a JOIN b)`.
                let groups_joins = level.in_from
                    && at > 0
                    && (is_any(&tokens[at - 1], &["FROM", "JOIN"])
                        || tokens[at - 1] == Token::LParen)
                    && !starts_with_any(rest, &["SELECT", "WITH", "VALUES"]);
                let inner = Level {
                    is_statement: groups_joins,
                    in_from: groups_joins,
                };
                outer.push(std::mem::replace(&mut level, inner));
                groups_joins
            }
            Token::RParen => {
                level = outer.pop().unwrap_or_default();
                false
            }
            Token::Comma => level.in_from,
            _ if is_any(token, &["FROM", "JOIN", "USING"]) => {
                let compares = at > 0 && is_any(&tokens[at - 1], &["DISTINCT"]);
                level.in_from =
                    level.is_statement && !compares && !starts_with_any(rest, &["FIRST", "LAST"]);
                level.in_from
            }
            _ => {
                level.is_statement |= is_any(token, &["SELECT"]);
                level.in_from &= !is_any(token, &ENDS_FROM);
                false
            }
        };
        if starts_source
            && !starts_with_any(rest, &NO_TABLES)
            && let Some((parts, next)) = tokens::name_parts(rest)
            && next.first() != Some(&Token::LParen)
            && !ctes.contains(&parts)
            && !parts.iter().any(|part| tokens::is_earlier_result(part))
        {
            found.extend(home.resolve(&parts));
        }
    }
    found.into_iter().collect()
}

/// The name in `name AS (` or `name (columns) AS (`.
fn cte_name(tokens: &[Token]) -> Option<Vec<String>> {
    let (name, rest) = tokens::name_parts(tokens)?;
    let is_column = |token: &&Token| matches!(token, Token::Word(_) | Token::Comma);
    let rest = match rest {
        [Token::LParen, columns @ ..] => {
            columns.get(columns.iter().take_while(is_column).count() + 1..)?
        }
        _ => rest,
    };
    (after(rest, &["AS"])?.first() == Some(&Token::LParen)).then_some(name)
}
