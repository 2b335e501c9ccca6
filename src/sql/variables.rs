//! The text that an expression of Snowflake Scripting gives, as far as its literals and variables tell.

use sqlparser::tokenizer::Token;

use super::texts::{GAP, Texts, Variables};
use super::tokens::{self, first_word, is_any, items, parenthesized, split_at_any, split_at_each};

const DEEPEST_EXPRESSION: usize = 16;

#[derive(Clone, Default)]
pub struct Known(Variables<Texts>);

impl Known {
    /// Takes `name [type] := value`, the same with DEFAULT, or a declaration with no value.
    pub fn assign(&mut self, tokens: &[Token]) {
        let Some((name, rest)) = variable(tokens) else {
            return;
        };
        let starts_value =
            |token: &Token| *token == Token::Assignment || is_any(token, &["DEFAULT"]);
        // A variable with no value is NULL, and as a statement that runs nothing.
        let value = rest
            .iter()
            .position(starts_value)
            .map_or(Texts::known(""), |at| self.text(&rest[at + 1..]));
        self.0.set(&name, value);
    }

    /// Takes a statement that may set variables with INTO.
    pub fn assign_into(&mut self, statement: &[Token]) {
        if tokens::starts_with_any(statement, &["INSERT", "MERGE", "COPY"]) {
            return;
        }
        let Some((source, rest)) = split_at_any(statement, &["INTO"]) else {
            return;
        };
        let targets = split_at_any(rest, &["FROM"]).map_or(rest, |(targets, _)| targets);
        let mut values = tokens::after(source, &["SELECT"])
            .map(items)
            .unwrap_or_default()
            .into_iter();
        for (name, _) in items(targets).into_iter().filter_map(variable) {
            let value = values
                .next()
                .map_or_else(Texts::unknown, |value| self.text(value));
            self.0.set(&name, value);
        }
    }

    pub fn meet(&mut self, other: &Self) {
        let unknown = Texts::unknown();
        self.0.meet(&other.0, |own, other| {
            own.clone().or(other.unwrap_or(&unknown))
        });
    }

    pub fn text(&self, expression: &[Token]) -> Texts {
        self.concatenation(expression, 0)
    }

    /// Puts its name in place of each `IDENTIFIER(:x)`, with a gap for what is not known. Nothing if there is none.
    pub fn with_names(&self, mut statement: &[Token]) -> Option<Vec<Token>> {
        let mut named = Vec::new();
        while let Some(at) =
            (0..statement.len()).find(|&at| tokens::is_variable_name(&statement[at..]))
        {
            let (argument, rest) = parenthesized(&statement[at + 1..])?;
            let name = self.text(argument).single().and_then(tokens::tokenize);
            let name = name
                .filter(|name| tokens::name_parts(name).is_some_and(|(_, rest)| rest.is_empty()));
            named.extend_from_slice(&statement[..at]);
            named.extend(name.unwrap_or_else(|| vec![Token::make_word(GAP, None)]));
            statement = rest;
        }
        (!named.is_empty()).then(|| [&named, statement].concat())
    }

    fn concatenation(&self, expression: &[Token], depth: usize) -> Texts {
        if depth == DEEPEST_EXPRESSION {
            return Texts::unknown();
        }
        let operands = split_at_each(expression, &Token::StringConcat).into_iter();
        Texts::concat(operands.map(|operand| {
            self.operand(operand, depth + 1)
                .unwrap_or_else(Texts::unknown)
        }))
    }

    fn operand(&self, operand: &[Token], depth: usize) -> Option<Texts> {
        if let Some((name, [])) = variable(operand) {
            return self.0.get(&name).cloned();
        }
        match operand {
            [Token::Number(digits, _)] => return Some(Texts::known(digits)),
            [literal] => return Some(Texts::known(&tokens::string(literal)?)),
            _ => {}
        }
        let function = first_word(operand);
        let call = if function.is_empty() {
            operand
        } else {
            &operand[1..]
        };
        let (inside, []) = parenthesized(call)? else {
            return None;
        };
        let inside = tokens::after(inside, &["SELECT"]).unwrap_or(inside);
        let arguments: Vec<_> = items(inside)
            .into_iter()
            .map(|item| self.concatenation(item, depth))
            .collect();
        Some(match (function.as_str(), arguments.as_slice()) {
            ("" | "TO_VARCHAR" | "TO_CHAR", [text]) => text.clone(),
            ("TRIM", [text]) => text.map(|text| text.trim().to_owned()),
            ("UPPER", [text]) => text.map(str::to_uppercase),
            ("CONCAT", _) => Texts::concat(arguments),
            ("REPLACE", [text, pattern, with]) => text.replace(pattern, with),
            ("IFF", [_, yes, no]) => yes.clone().or(no),
            _ => return None,
        })
    }
}

/// The `x` or `:x` that the tokens start with.
fn variable(tokens: &[Token]) -> Option<(String, &[Token])> {
    match tokens.strip_prefix(&[Token::Colon]).unwrap_or(tokens) {
        [Token::Word(word), rest @ ..] => Some((tokens::fold(&word.value, word.quote_style), rest)),
        _ => None,
    }
}
