//! Flattens a body, with its Snowflake Scripting blocks and literal EXECUTE IMMEDIATEs, into SQL statements.

use sqlparser::tokenizer::Token;

use super::step::{Action, Arm, Step};
use super::tokens::{self, after, first_word, parenthesized, split_at_any, starts_with_any};
use crate::base::ObjectName;

/// For blocks within blocks, and for statements within expressions or strings.
const DEEPEST_NESTING: usize = 32;
const STATEMENTS: [&str; 9] = [
    "SELECT", "WITH", "INSERT", "MERGE", "UPDATE", "DELETE", "COPY", "CALL", "EXECUTE",
];

/// The statements in the order of the text. An empty body, which is how a hidden one reads, is unreadable.
pub fn steps(body: &str, home: &ObjectName) -> Vec<Step> {
    let mut script = Script {
        home: home.clone(),
        steps: Vec::new(),
        blocks: Vec::new(),
        choices: 0,
        declaring: false,
        depth: 0,
    };
    script.text(body);
    script.steps
}

struct Script {
    home: ObjectName,
    steps: Vec<Step>,
    blocks: Vec<Block>,
    choices: usize,
    declaring: bool,
    depth: usize,
}

enum Block {
    Plain,
    Handler,
    Choice(Arm),
}

impl Script {
    fn text(&mut self, text: &str) {
        let Some(tokens) = tokens::tokenize(text).filter(|tokens| !tokens.is_empty()) else {
            return self.unreadable();
        };
        for mut piece in tokens.split(|token| *token == Token::SemiColon) {
            while !piece.is_empty() {
                piece = self.advance(piece).unwrap_or_else(|| {
                    self.unreadable();
                    &[]
                });
            }
        }
    }

    /// Takes one opening of a block, or else the whole statement, and gives what is left.
    fn advance<'a>(&mut self, tokens: &'a [Token]) -> Option<&'a [Token]> {
        let rest = &tokens[1..];
        let word = first_word(tokens);
        match word.as_str() {
            "DECLARE" => self.declaring = true,
            "BEGIN" if !is_transaction(rest) => {
                self.declaring = false;
                self.open(Block::Plain)?;
            }
            _ if self.declaring || rest.first() == Some(&Token::Assignment) => {
                return self.expression(rest);
            }
            "EXCEPTION" => *self.blocks.last_mut()? = Block::Handler,
            "IF" | "CASE" => {
                self.choices += 1;
                let body = self.header(rest, &["THEN"]);
                self.open(Block::Choice(Arm {
                    choice: self.choices,
                    index: 0,
                }))?;
                return body;
            }
            "ELSEIF" | "WHEN" | "ELSE" => {
                if let Block::Choice(arm) = self.blocks.last_mut()? {
                    arm.index += 1;
                }
                return if word == "ELSE" {
                    Some(rest)
                } else {
                    self.header(rest, &["THEN"])
                };
            }
            "FOR" | "WHILE" => {
                self.open(Block::Plain)?;
                return self.header(rest, &["DO", "LOOP"]);
            }
            "LOOP" | "REPEAT" => self.open(Block::Plain)?,
            "END" | "UNTIL" => {
                self.blocks.pop()?;
                return self.expression(rest);
            }
            "LET" | "SET" | "RETURN" | "ASYNC" | "AWAIT" | "CANCEL" | "OPEN" | "FETCH"
            | "CLOSE" | "BREAK" | "EXIT" | "CONTINUE" | "ITERATE" | "RAISE" | "NULL" => {
                return self.expression(rest);
            }
            _ if word.starts_with("SYSTEM$") => return self.expression(rest),
            "USE" => return self.switch_schema(rest).map(|()| &rest[..0]),
            _ => return self.statement(tokens).map(|()| &rest[..0]),
        }
        Some(rest)
    }

    fn open(&mut self, block: Block) -> Option<()> {
        (self.blocks.len() < DEEPEST_NESTING).then(|| self.blocks.push(block))
    }

    fn header<'a>(&mut self, tokens: &'a [Token], ends: &[&str]) -> Option<&'a [Token]> {
        let (condition, body) = split_at_any(tokens, ends)?;
        self.expression(condition)?;
        Some(body)
    }

    /// Takes the statements within an expression or a declaration, and leaves nothing.
    fn expression<'a>(&mut self, mut tokens: &'a [Token]) -> Option<&'a [Token]> {
        while let [first, rest @ ..] = tokens {
            tokens = if *first == Token::LParen && starts_with_any(rest, &STATEMENTS) {
                let (inside, later) = parenthesized(tokens)?;
                self.statement(inside)?;
                later
            } else if let Some(query) =
                after(tokens, &["CURSOR", "FOR"]).filter(|query| tokens::is_query(query))
            {
                self.statement(query)?;
                &[]
            } else {
                rest
            };
        }
        Some(tokens)
    }

    fn statement(&mut self, tokens: &[Token]) -> Option<()> {
        if self.depth == DEEPEST_NESTING {
            return None;
        }
        self.depth += 1;
        let outcome = if let Some(source) = after(tokens, &["EXECUTE", "IMMEDIATE"]) {
            literal(source).map(|text| self.text(&text))
        } else {
            let arguments =
                after(tokens, &["CALL"]).map_or(Some(tokens), |call| self.expression(call));
            self.push(Step::read(tokens, &self.home));
            arguments.map(drop)
        };
        self.depth -= 1;
        outcome
    }

    fn switch_schema(&mut self, tokens: &[Token]) -> Option<()> {
        if starts_with_any(tokens, &["WAREHOUSE", "ROLE", "SECONDARY"]) {
            return Some(());
        }
        let schema = after(tokens, &["SCHEMA"]);
        let (parts, _) = tokens::name_parts(
            schema
                .or_else(|| after(tokens, &["DATABASE"]))
                .unwrap_or(tokens),
        )?;
        self.home = match parts.as_slice() {
            [name] if schema.is_some() => ObjectName::new(self.home.database(), name, ""),
            [database] => ObjectName::new(database, "PUBLIC", ""),
            [database, schema] => ObjectName::new(database, schema, ""),
            _ => return None,
        };
        Some(())
    }

    fn push(&mut self, mut step: Step) {
        for block in &self.blocks {
            match block {
                Block::Choice(arm) => step.arms.push(*arm),
                Block::Handler => step.in_handler = true,
                Block::Plain => {}
            }
        }
        self.steps.push(step);
    }

    fn unreadable(&mut self) {
        self.push(Step::new(Action::Unreadable, &self.home));
    }
}

/// Whether what follows BEGIN makes it a transaction's, and not a block's.
fn is_transaction(rest: &[Token]) -> bool {
    rest.is_empty()
        || starts_with_any(rest, &["TRANSACTION", "WORK", "NAME"])
            && rest.get(1) != Some(&Token::Assignment)
}

/// The text that EXECUTE IMMEDIATE runs, when it is all literals.
fn literal(source: &[Token]) -> Option<String> {
    let source = split_at_any(source, &["USING"]).map_or(source, |(source, _)| source);
    let source = parenthesized(source)
        .filter(|(_, rest)| rest.is_empty())
        .map_or(source, |(inside, _)| inside);
    let pieces = source.split(|token| *token == Token::StringConcat);
    pieces
        .map(|piece| {
            if let [token] = piece {
                tokens::string(token)
            } else {
                None
            }
        })
        .collect()
}
