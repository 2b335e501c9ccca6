//! The grammar. It is kept narrow on purpose: a general parser would accept clauses that are then ignored.

use std::cmp::Ordering::{Equal, Greater, Less};

use sqlparser::tokenizer::Token;

use super::SqlError;
use super::syntax::{Expr, Select, Show, Source, Statement};
use super::tokens::Tokens;
use super::value::Value;
use crate::Offence;

const DEEPEST_NESTING: u32 = 32;
const SUBJECTS: [&str; 16] = [
    "RESOURCE MONITORS",
    "STREAMS",
    "TASKS",
    "DYNAMIC TABLES",
    "TABLES",
    "VIEWS",
    "COLUMNS",
    "PIPES",
    "CHANNELS",
    "USER PROCEDURES",
    "DATABASES",
    "SCHEMAS",
    "WAREHOUSES",
    "PARAMETERS",
    "GRANTS",
    "FUTURE GRANTS",
];

type Parsed<T> = Result<T, SqlError>;

pub fn statement(text: &str) -> Parsed<Statement> {
    let tokens = &mut Tokens::new(text)?;
    let verb = tokens
        .one_of(&["SHOW", "SELECT"])
        .map_err(|error| error.offending(Offence::NotReadOnly))?;
    let statement = if verb == "SHOW" {
        Statement::Show(show(tokens)?)
    } else {
        let mut selects = vec![select(tokens, 0)?];
        while tokens.take_words("UNION ALL SELECT") {
            selects.push(select(tokens, 0)?);
        }
        Statement::Select(selects)
    };
    tokens.end().map(|()| statement)
}

fn show(tokens: &mut Tokens) -> Parsed<Show> {
    let described = crate::model::described::SUBJECTS
        .iter()
        .map(|subject| subject.name);
    let subject = tokens.one_of(&Vec::from_iter(described.chain(SUBJECTS)))?;
    if subject == "GRANTS" {
        tokens.one_of(&["TO ROLE"])?;
        return Ok(Show {
            subject,
            scope: Some(("ROLE", tokens.name(1)?)),
            ..Show::default()
        });
    }
    let like = tokens.clause("LIKE", Tokens::string)?;
    let scope = tokens.clause("IN", |tokens| {
        let kinds = [
            "ACCOUNT", "DATABASE", "SCHEMA", "TABLE", "TASK", "PIPE", "VIEW",
        ];
        let kind = tokens.one_of(&kinds)?;
        Ok((
            kind,
            tokens.name(
                kinds
                    .iter()
                    .take(3)
                    .take_while(|other| **other != kind)
                    .count(),
            )?,
        ))
    })?;
    let starts_with = tokens.clause("STARTS WITH", Tokens::string)?;
    let limit = tokens.clause("LIMIT", Tokens::number)?;
    let from = if limit.is_some() {
        tokens.clause("FROM", Tokens::string)?
    } else {
        None
    };
    Ok(Show {
        subject,
        like,
        scope,
        starts_with,
        limit,
        from,
    })
}

pub fn select(tokens: &mut Tokens, depth: u32) -> Parsed<Select> {
    let item = |tokens: &mut Tokens| {
        let start = tokens.position;
        let expr = expression(tokens, depth)?;
        let name = match (tokens.clause("AS", Tokens::identifier)?, &expr) {
            (Some(alias), _) => alias,
            (None, Expr::Column(name)) => name.clone(),
            (None, _) => tokens.text_since(start),
        };
        Ok((expr, name))
    };
    let items = if tokens.take(&Token::Mul) {
        None
    } else {
        Some(list(tokens, item)?)
    };
    let source = tokens.clause("FROM", |tokens| source(tokens, depth))?;
    let filter = tokens.clause("WHERE", |tokens| expression(tokens, depth))?;
    Ok(Select {
        items,
        source,
        filter,
        order: tokens
            .clause("ORDER BY", |tokens| {
                list(tokens, |tokens| expression(tokens, depth))
            })?
            .unwrap_or_default(),
        limit: tokens.clause("LIMIT", Tokens::number)?,
    })
}

fn source(tokens: &mut Tokens, depth: u32) -> Parsed<Source> {
    if !tokens.take_words("TABLE") {
        return Ok(Source::Table(tokens.name(3)?));
    }
    tokens.expect(&Token::LParen)?;
    let name = tokens.name(3)?;
    let arguments = bracketed(tokens, |tokens| {
        let argument = tokens.identifier()?;
        tokens.expect(&Token::RArrow)?;
        Ok((argument, expression(tokens, depth)?))
    })?;
    tokens
        .expect(&Token::RParen)
        .map(|()| Source::Function(name, arguments))
}

fn expression(tokens: &mut Tokens, depth: u32) -> Parsed<Expr> {
    joined(tokens, "OR", Expr::Or, |tokens| {
        joined(tokens, "AND", Expr::And, |tokens| {
            predicate(tokens, depth + 1)
        })
    })
}

fn predicate(tokens: &mut Tokens, depth: u32) -> Parsed<Expr> {
    if depth > DEEPEST_NESTING {
        return Err(SqlError::unknown(format_args!(
            "expressions nest at most {DEEPEST_NESTING} deep"
        )));
    }
    let not = |expr| Expr::Not(Box::new(expr));
    if tokens.take_words("NOT") {
        return predicate(tokens, depth + 1).map(not);
    }
    let left = operand(tokens, depth)?;
    let orderings: &[_] = match tokens.peek() {
        Token::Eq => &[Equal],
        Token::Neq => &[Less, Greater],
        Token::Lt => &[Less],
        Token::LtEq => &[Less, Equal],
        Token::Gt => &[Greater],
        Token::GtEq => &[Greater, Equal],
        _ => {
            let Ok(words) = tokens.one_of(&["IS NULL", "IS NOT NULL", "IN", "NOT IN"]) else {
                return Ok(left);
            };
            let test = if words.ends_with("NULL") {
                Expr::IsNull(Box::new(left))
            } else {
                Expr::In(
                    Box::new(left),
                    bracketed(tokens, |tokens| expression(tokens, depth))?,
                )
            };
            return Ok(if words.contains("NOT") {
                not(test)
            } else {
                test
            });
        }
    };
    tokens.position += 1;
    Ok(Expr::Compare(
        Box::new([left, operand(tokens, depth)?]),
        orderings,
    ))
}

fn operand(tokens: &mut Tokens, depth: u32) -> Parsed<Expr> {
    if tokens.take(&Token::LParen) {
        let inner = match tokens.clause("SELECT", |tokens| select(tokens, depth))? {
            Some(select) => Expr::Subquery(Box::new(select)),
            None => expression(tokens, depth)?,
        };
        return tokens.expect(&Token::RParen).map(|()| inner);
    }
    if let Some(value) = literal(tokens)? {
        return Ok(Expr::Literal(value));
    }
    let name = tokens.identifier()?;
    if name == "SYSTEM$STREAM_HAS_DATA" {
        return Err(
            SqlError::unknown("a monitor must not call this").offending(Offence::StreamHasData)
        );
    }
    if tokens.peek() != &Token::LParen {
        return Ok(Expr::Column(name));
    }
    if name == "DATEADD" {
        return date_add(tokens, depth);
    }
    let counts = name == "COUNT";
    let arguments = bracketed(tokens, |tokens| {
        if counts && tokens.take(&Token::Mul) {
            Ok(Expr::Literal(Value::Int(1)))
        } else {
            expression(tokens, depth)
        }
    })?;
    Ok(Expr::Call(name, arguments))
}

/// Its first argument is a unit, and no column.
fn date_add(tokens: &mut Tokens, depth: u32) -> Parsed<Expr> {
    tokens.expect(&Token::LParen)?;
    let mut arguments = vec![Expr::Literal(tokens.one_of(&["DAY", "HOUR"])?.into())];
    tokens.expect(&Token::Comma)?;
    arguments.extend(list(tokens, |tokens| expression(tokens, depth))?);
    tokens
        .expect(&Token::RParen)
        .map(|()| Expr::Call("DATEADD".to_owned(), arguments))
}

fn literal(tokens: &mut Tokens) -> Parsed<Option<Value<'static>>> {
    let negative = tokens.take(&Token::Minus);
    Ok(Some(match tokens.peek() {
        _ if negative => Value::Int(-tokens.number::<i64>()?),
        Token::Number(..) => Value::Int(tokens.number()?),
        Token::SingleQuotedString(_) => tokens.string()?.into(),
        _ => match tokens.one_of(&["NULL", "TRUE", "FALSE"]) {
            Ok("NULL") => Value::Null,
            Ok(word) => Value::Bool(word == "TRUE"),
            Err(_) => return Ok(None),
        },
    }))
}

fn joined(
    tokens: &mut Tokens,
    word: &str,
    join: fn(Vec<Expr>) -> Expr,
    read: impl Fn(&mut Tokens) -> Parsed<Expr>,
) -> Parsed<Expr> {
    let mut parts = vec![read(tokens)?];
    while tokens.take_words(word) {
        parts.push(read(tokens)?);
    }
    Ok(if parts.len() == 1 {
        parts.remove(0)
    } else {
        join(parts)
    })
}

fn list<T>(tokens: &mut Tokens, read: impl Fn(&mut Tokens) -> Parsed<T>) -> Parsed<Vec<T>> {
    let mut items = vec![read(tokens)?];
    while tokens.take(&Token::Comma) {
        items.push(read(tokens)?);
    }
    Ok(items)
}

fn bracketed<T>(tokens: &mut Tokens, read: impl Fn(&mut Tokens) -> Parsed<T>) -> Parsed<Vec<T>> {
    tokens.expect(&Token::LParen)?;
    let items = if tokens.peek() == &Token::RParen {
        Vec::new()
    } else {
        list(tokens, read)?
    };
    tokens.expect(&Token::RParen).map(|()| items)
}
