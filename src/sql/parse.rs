//! Hands one statement to the parser, unless its tree would be too deep to walk or drop.

use sqlparser::ast::{Query, Statement};
use sqlparser::dialect::SnowflakeDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::tokens;

/// The parser limits nesting, but builds `a + b + …` in a loop, as a tree as deep as the chain is long.
const DEEPEST_TREE: usize = 4000;
const DEEPEST_NESTING: usize = 100;

pub const MATCH_RECOGNIZE: &str = "MATCH_RECOGNIZE";

pub fn statement(tokens: &[Token]) -> Option<Statement> {
    if depth_bound(tokens)? > DEEPEST_TREE
        || (0..tokens.len()).any(|at| tokens::is_variable_name(&tokens[at..]))
    {
        return None;
    }
    let parser = Parser::new(&SnowflakeDialect).with_recursion_limit(DEEPEST_NESTING);
    let mut parser = parser.with_tokens(with_wildcards(with_patterns_as_joins(&without_into(
        tokens,
    ))));
    let statement = parser.parse_statement().ok()?;
    (parser.peek_token_ref().token == Token::EOF).then_some(statement)
}

pub fn query(tokens: &[Token]) -> Option<Box<Query>> {
    match statement(tokens)? {
        Statement::Query(query) => Some(query),
        _ => None,
    }
}

/// A statement as Snowflake spells it.
pub fn print(statement: &Statement) -> String {
    statement
        .to_string()
        .replace(" THEN UPDATE SET *", " THEN UPDATE ALL BY NAME")
        .replace(" THEN INSERT *", " THEN INSERT ALL BY NAME")
}

/// The parser knows a MERGE's `UPDATE ALL BY NAME` and `INSERT ALL BY NAME` as `UPDATE SET *` and `INSERT *`.
fn with_wildcards(tokens: Vec<Token>) -> Vec<Token> {
    let mut respelled = Vec::with_capacity(tokens.len());
    for token in tokens {
        respelled.push(token);
        let start = respelled.len().saturating_sub(4);
        let ends_with =
            |verb| tokens::after(&respelled[start..], &[verb, "ALL", "BY", "NAME"]).is_some();
        let (updates, inserts) = (ends_with("UPDATE"), ends_with("INSERT"));
        if updates || inserts {
            respelled.truncate(start + 1);
            respelled.extend(
                updates
                    .then(|| Token::make_keyword("SET"))
                    .into_iter()
                    .chain([Token::Mul]),
            );
        }
    }
    respelled
}

/// The parser knows only some of MATCH_RECOGNIZE. As a join to a table function of every name in the clause, the
/// statement still gives its tables and the columns that it may use.
fn with_patterns_as_joins(mut tokens: &[Token]) -> Vec<Token> {
    let mut respelled = Vec::with_capacity(tokens.len());
    while let [first, rest @ ..] = tokens {
        tokens = rest;
        if tokens::is_any(first, &[MATCH_RECOGNIZE])
            && let Some((clause, later)) = tokens::parenthesized(rest)
        {
            respelled.extend(["CROSS", "JOIN", MATCH_RECOGNIZE].map(Token::make_keyword));
            respelled.push(Token::LParen);
            for token in clause {
                if let Token::Word(word) = token {
                    let name = tokens::fold(&word.value, word.quote_style).replace('"', "\"\"");
                    respelled.extend([Token::make_word(&name, Some('"')), Token::Comma]);
                }
            }
            respelled.extend([Token::make_keyword("NULL"), Token::RParen]);
            tokens = later;
        } else {
            respelled.push(first.clone());
        }
    }
    respelled
}

/// Drops the `INTO :a, :b` with which a script's SELECT sets variables.
fn without_into(tokens: &[Token]) -> Vec<Token> {
    if tokens::is_query(tokens)
        && let Some((select, variables)) = tokens::split_at_any(tokens, &["INTO"])
    {
        let from = variables
            .iter()
            .position(|token| tokens::is_any(token, &["FROM"]))
            .unwrap_or(variables.len());
        if variables[..from]
            .iter()
            .all(|token| matches!(token, Token::Colon | Token::Comma | Token::Word(_)))
            && !select
                .last()
                .is_some_and(|token| tokens::is_any(token, &["INSERT", "MERGE", "OVERWRITE"]))
        {
            return [select, &variables[from..]].concat();
        }
    }
    tokens.to_vec()
}

/// No path through the tree is longer: each level takes a token, and the items of a list lie side by side.
fn depth_bound(tokens: &[Token]) -> Option<usize> {
    #[derive(Default)]
    struct Group {
        item_length: usize,
        deepest_inside_item: usize,
        deepest_item: usize,
        set_operations: usize,
    }
    impl Group {
        fn end_item(&mut self) -> usize {
            self.deepest_item = self
                .deepest_item
                .max(self.item_length + self.deepest_inside_item);
            (self.item_length, self.deepest_inside_item) = (0, 0);
            self.deepest_item + self.set_operations
        }
    }
    let mut open = Vec::new();
    let mut group = Group::default();
    for token in tokens {
        match token {
            Token::LParen | Token::LBracket | Token::LBrace => {
                open.push(std::mem::take(&mut group))
            }
            Token::RParen | Token::RBracket | Token::RBrace => {
                let inside = group.end_item();
                group = open.pop()?;
                group.item_length += 1;
                group.deepest_inside_item = group.deepest_inside_item.max(inside);
            }
            Token::Comma => _ = group.end_item(),
            _ if tokens::is_any(token, &["UNION", "EXCEPT", "INTERSECT", "MINUS"]) => {
                group.end_item();
                group.set_operations += 1;
            }
            _ => group.item_length += 1,
        }
    }
    open.is_empty().then(|| group.end_item())
}
