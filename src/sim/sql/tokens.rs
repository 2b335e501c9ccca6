//! A cursor over the tokens of a statement.

use sqlparser::dialect::SnowflakeDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::SqlError;
use crate::name::Name;

pub struct Tokens {
    tokens: Vec<Token>,
    pub position: usize,
}

impl Tokens {
    pub fn new(text: &str) -> Result<Self, SqlError> {
        let mut tokens = Tokenizer::new(&SnowflakeDialect, text)
            .tokenize()
            .map_err(SqlError::unknown)?;
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        Ok(Self {
            tokens,
            position: 0,
        })
    }

    pub fn peek(&self) -> &Token {
        self.tokens.get(self.position).unwrap_or(&Token::EOF)
    }

    pub fn take(&mut self, token: &Token) -> bool {
        let found = self.peek() == token;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, token: &Token) -> Result<(), SqlError> {
        if self.take(token) {
            Ok(())
        } else {
            Err(self.unexpected())
        }
    }

    /// Takes all of these keywords, or none.
    pub fn take_words(&mut self, words: &str) -> bool {
        let mut position = self.position;
        for wanted in words.split(' ') {
            match self.tokens.get(position) {
                Some(Token::Word(word))
                    if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(wanted) => {}
                _ => return false,
            }
            position += 1;
        }
        self.position = position;
        true
    }

    pub fn one_of(&mut self, choices: &[&'static str]) -> Result<&'static str, SqlError> {
        choices
            .iter()
            .copied()
            .find(|words| self.take_words(words))
            .ok_or_else(|| self.unexpected())
    }

    /// Reads a clause if it is there.
    pub fn clause<T>(
        &mut self,
        words: &str,
        read: impl FnOnce(&mut Self) -> Result<T, SqlError>,
    ) -> Result<Option<T>, SqlError> {
        self.take_words(words).then(|| read(self)).transpose()
    }

    pub fn identifier(&mut self) -> Result<String, SqlError> {
        self.read(|token| match token {
            Token::Word(word) if word.quote_style.is_none() => {
                Some(word.value.to_ascii_uppercase())
            }
            Token::Word(word) if word.quote_style == Some('"') => Some(word.value.clone()),
            _ => None,
        })
    }

    /// A name of exactly so many parts: a session here has no current database.
    pub fn name(&mut self, parts: usize) -> Result<Name, SqlError> {
        let mut found = Vec::new();
        for index in 0..parts {
            if index > 0 {
                self.expect(&Token::Period)?;
            }
            found.push(self.identifier()?);
        }
        Ok(Name::of(&found))
    }

    pub fn string(&mut self) -> Result<String, SqlError> {
        self.read(|token| {
            if let Token::SingleQuotedString(text) = token {
                Some(text.clone())
            } else {
                None
            }
        })
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T, SqlError> {
        self.read(|token| {
            if let Token::Number(digits, _) = token {
                digits.parse().ok()
            } else {
                None
            }
        })
    }

    pub fn end(&mut self) -> Result<(), SqlError> {
        self.take(&Token::SemiColon);
        self.expect(&Token::EOF)
    }

    /// What was read since `start`, as the name of a column that has no alias.
    pub fn text_since(&self, start: usize) -> String {
        self.tokens
            .iter()
            .take(self.position)
            .skip(start)
            .map(|token| token.to_string().to_uppercase())
            .collect()
    }

    pub fn unexpected(&self) -> SqlError {
        SqlError::unknown(format_args!("syntax error: unexpected '{}'.", self.peek()))
    }

    fn read<T>(&mut self, convert: impl FnOnce(&Token) -> Option<T>) -> Result<T, SqlError> {
        let value = convert(self.peek()).ok_or_else(|| self.unexpected())?;
        self.position += 1;
        Ok(value)
    }
}
