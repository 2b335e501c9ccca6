//! Cuts text into the pieces that splitting needs. Unlike the parser's tokenizer, it takes any text.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Word,
    /// In single quotes or `$$`.
    Text,
    QuotedName,
    /// A stage's or a local file's, in which `//` and `/*` start no comment.
    Path,
    Symbol,
    /// A quote or a comment that runs to the end.
    Unclosed,
}

#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

impl Piece<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// For keywords and symbols.
    pub fn is_any(&self, words: &[&str]) -> bool {
        words
            .iter()
            .any(|word| self.text.eq_ignore_ascii_case(word))
    }
}

/// Gives no spaces and no comments.
#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        loop {
            let rest = self.text.get(self.at..)?.trim_start();
            let start = self.text.len() - rest.len();
            let up_to = |end: &str| rest[2..].find(end).map(|at| 2 + at + end.len());
            let (kind, length) = match rest.as_bytes() {
                [] => return None,
                [b'-', b'-', ..] | [b'/', b'/', ..] => {
                    (None, Some(up_to("\n").unwrap_or(rest.len())))
                }
                [b'/', b'*', ..] => (None, up_to("*/")),
                [b'$', b'$', ..] => (Some(TokenKind::Text), up_to("$$")),
                [b'\'', ..] => (Some(TokenKind::Text), quoted_length(rest.as_bytes())),
                [b'"', ..] => (Some(TokenKind::QuotedName), quoted_length(rest.as_bytes())),
                [b'@', ..] | [b':', b'/', b'/', ..] => {
                    let ends_path =
                        |letter: char| letter.is_whitespace() || ";,()'\"".contains(letter);
                    (
                        Some(TokenKind::Path),
                        Some(rest.find(ends_path).unwrap_or(rest.len())),
                    )
                }
                [first, ..] if is_in_word(*first) => {
                    (Some(TokenKind::Word), Some(word_length(rest)))
                }
                _ => (Some(TokenKind::Symbol), Some(1)),
            };
            let (kind, length) = length.map_or((Some(TokenKind::Unclosed), rest.len()), |length| {
                (kind, length)
            });
            self.at = start + length;
            if let Some(kind) = kind {
                return Some(Piece {
                    kind,
                    text: &rest[..length],
                    start,
                });
            }
        }
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

fn word_length(text: &str) -> usize {
    let ends_word = |&(at, letter): &(usize, char)| {
        letter.is_whitespace() || !is_in_word(text.as_bytes()[at]) || text[at..].starts_with("$$")
    };
    text.char_indices()
        .find(ends_word)
        .map_or(text.len(), |(at, _)| at)
}

/// The first byte is the quote.
fn quoted_length(text: &[u8]) -> Option<usize> {
    let (quote, mut at) = (*text.first()?, 1);
    loop {
        at += match *text.get(at)? {
            b'\\' if quote == b'\'' => 2,
            byte if byte != quote => 1,
            _ if text.get(at + 1) == Some(&quote) => 2,
            _ => return Some(at + 1),
        };
    }
}
