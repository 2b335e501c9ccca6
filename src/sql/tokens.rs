//! SQL as tokens, for what the parser does not know: scripting blocks and the headers of definitions.

use sqlparser::dialect::SnowflakeDialect;
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use frostwatch_base::{ObjectName, ident};

/// In bytes. Snowflake keeps a statement to about 1 MB.
const LONGEST_TEXT: usize = 2 << 20;
/// Stands for the name and path of any stage.
pub const STAGE: &str = "@stage";

/// The code of `text`, with no comments or spaces, and every name spelled as plain dotted parts.
pub fn tokenize(text: &str) -> Option<Vec<Token>> {
    Some(tokenize_with_lines(text)?.0)
}

/// Also gives the line that each token starts on, counted from 0.
pub fn tokenize_with_lines(text: &str) -> Option<(Vec<Token>, Vec<usize>)> {
    if text.len() > LONGEST_TEXT {
        return None;
    }
    // Escapes stay as written, so that a statement prints back as it was.
    let raw = Tokenizer::new(&SnowflakeDialect, text.trim_start_matches('\u{feff}'))
        .with_unescape(false)
        .tokenize_with_location();
    let mut raw = raw.ok()?.into_iter().peekable();
    let (mut tokens, mut lines) = (Vec::new(), Vec::new());
    while let Some(TokenWithSpan { token, span }) = raw.next() {
        match token {
            Token::Whitespace(_) => {}
            _ if is_stage_start(&token) => {
                let in_path = |next: &TokenWithSpan| {
                    !matches!(
                        next.token,
                        Token::Whitespace(_)
                            | Token::SemiColon
                            | Token::Comma
                            | Token::LParen
                            | Token::RParen
                    )
                };
                while raw.next_if(in_path).is_some() {}
                tokens.push(Token::make_word(STAGE, None));
            }
            Token::Period if tokens.last() == Some(&Token::Period) => {
                tokens.extend([Token::make_word("PUBLIC", None), Token::Period]);
            }
            // The result of an earlier statement, read as a table.
            Token::Placeholder(number)
                if is_earlier_result(&number)
                    && tokens
                        .last()
                        .is_some_and(|last| is_any(last, &["FROM", "JOIN"])) =>
            {
                tokens.push(Token::make_word(&number, None));
            }
            Token::RParen => close_parenthesis(&mut tokens),
            Token::LParen => {
                join_method(&mut tokens);
                tokens.push(token);
            }
            _ => tokens.push(token),
        }
        lines.resize(tokens.len(), (span.start.line as usize).saturating_sub(1));
    }
    Some((tokens, lines))
}

/// `model!METHOD` and `MODEL(name, version)!METHOD` become one word, which parses as a function and prints as it was.
fn join_method(tokens: &mut Vec<Token>) {
    const LONGEST_MODEL: usize = 12;
    let [before @ .., owner, Token::ExclamationMark, Token::Word(_)] = tokens.as_slice() else {
        return;
    };
    let start = match owner {
        Token::Word(_) => Some(before.len()),
        Token::RParen => (before.len().saturating_sub(LONGEST_MODEL)..before.len()).rfind(|&at| {
            is_any(&before[at], &["MODEL"]) && before.get(at + 1) == Some(&Token::LParen)
        }),
        _ => None,
    };
    if let Some(start) = start {
        let word: String = tokens
            .drain(start..)
            .map(|token| token.to_string())
            .collect();
        tokens.push(Token::make_word(&word, None));
    }
}

/// `$1`, after `->>`.
pub fn is_earlier_result(name: &str) -> bool {
    name.strip_prefix('$')
        .is_some_and(|number| number.parse::<u32>().is_ok())
}

fn is_stage_start(token: &Token) -> bool {
    matches!(token, Token::AtSign)
        || matches!(token, Token::Word(word) if word.quote_style.is_none() && word.value.starts_with('@'))
}

/// `IDENTIFIER('a.b')` and `TABLE('a.b')` become `A.B`.
fn close_parenthesis(tokens: &mut Vec<Token>) {
    if let [.., function, Token::LParen, argument] = tokens.as_slice()
        && is_any(function, &["IDENTIFIER", "TABLE"])
        && let Some(parts) = string(argument).and_then(|text| ident::split(&text))
    {
        tokens.truncate(tokens.len() - 3);
        for part in parts {
            tokens.extend([
                Token::make_word(&part.replace('"', "\"\""), Some('"')),
                Token::Period,
            ]);
        }
        tokens.pop();
    } else {
        tokens.push(Token::RParen);
    }
}

pub fn is_any(token: &Token, keywords: &[&str]) -> bool {
    matches!(token, Token::Word(word)
        if word.quote_style.is_none() && keywords.iter().any(|keyword| word.value.eq_ignore_ascii_case(keyword)))
}

pub fn starts_with_any(tokens: &[Token], keywords: &[&str]) -> bool {
    tokens.first().is_some_and(|token| is_any(token, keywords))
}

/// The first token in upper case if it is a bare word, or else nothing.
pub fn first_word(tokens: &[Token]) -> String {
    match tokens.first() {
        Some(Token::Word(word)) if word.quote_style.is_none() => word.value.to_ascii_uppercase(),
        _ => String::new(),
    }
}

/// What follows `phrase`, if the tokens start with it.
pub fn after<'a>(tokens: &'a [Token], phrase: &[&str]) -> Option<&'a [Token]> {
    let (start, rest) = tokens.split_at_checked(phrase.len())?;
    start
        .iter()
        .zip(phrase)
        .all(|(token, word)| is_any(token, &[word]))
        .then_some(rest)
}

pub fn skip_if_exists(tokens: &[Token]) -> &[Token] {
    after(tokens, &["IF", "EXISTS"])
        .or_else(|| after(tokens, &["IF", "NOT", "EXISTS"]))
        .unwrap_or(tokens)
}

/// The positions that lie inside no parentheses. The parentheses themselves are among them.
pub fn top_level(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    (0..tokens.len()).filter(move |&at| {
        depth = depth.saturating_sub(usize::from(tokens[at] == Token::RParen));
        let is_top = depth == 0;
        depth += usize::from(tokens[at] == Token::LParen);
        is_top
    })
}

/// What lies before and after the first of `keywords` outside parentheses.
pub fn split_at_any<'a>(
    tokens: &'a [Token],
    keywords: &[&str],
) -> Option<(&'a [Token], &'a [Token])> {
    let at = top_level(tokens).find(|&at| is_any(&tokens[at], keywords))?;
    Some((&tokens[..at], &tokens[at + 1..]))
}

/// The items of a list, which commas outside parentheses part.
pub fn items(list: &[Token]) -> Vec<&[Token]> {
    split_at_each(list, &Token::Comma)
}

/// Only a separator outside parentheses counts.
pub fn split_at_each<'a>(list: &'a [Token], separator: &Token) -> Vec<&'a [Token]> {
    let separators = top_level(list).filter(|&at| list[at] == *separator);
    let mut start = 0;
    let ends = separators.chain([list.len()]);
    ends.map(|end| &list[std::mem::replace(&mut start, end + 1)..end])
        .collect()
}

/// What lies inside the parentheses that the tokens start with, and what follows them.
pub fn parenthesized(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    tokens.first().filter(|&token| *token == Token::LParen)?;
    let end = top_level(tokens).nth(1)?;
    Some((&tokens[1..end], &tokens[end + 1..]))
}

pub fn is_query(tokens: &[Token]) -> bool {
    tokens
        .iter()
        .find(|&token| *token != Token::LParen)
        .is_some_and(|token| is_any(token, &["SELECT", "WITH"]))
}

/// The header of a CREATE statement, and the query after its `AS`.
pub fn split_definition(tokens: &[Token]) -> (&[Token], Option<&[Token]>) {
    match top_level(tokens).find(|&at| is_any(&tokens[at], &["AS"]) && is_query(&tokens[at + 1..]))
    {
        Some(at) => (&tokens[..at], Some(&tokens[at + 1..])),
        None => (tokens, None),
    }
}

/// The value of a string literal.
pub fn string(token: &Token) -> Option<String> {
    match token {
        Token::DollarQuotedString(text) => Some(text.value.clone()),
        Token::SingleQuotedString(raw) => {
            match Tokenizer::new(&SnowflakeDialect, &format!("'{raw}'"))
                .tokenize()
                .ok()?
                .pop()?
            {
                Token::SingleQuotedString(text) => Some(text),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The value of a text that is one string literal.
pub fn literal(text: &str) -> Option<String> {
    if let [token] = tokenize(text)?.as_slice() {
        string(token)
    } else {
        None
    }
}

/// One part of a name, as Snowflake stores it.
pub fn fold(text: &str, quote: Option<char>) -> String {
    if quote.is_some() {
        text.replace("\"\"", "\"")
    } else {
        text.to_uppercase()
    }
}

/// The dotted name that the tokens start with, and what follows it.
pub fn name_parts(mut tokens: &[Token]) -> Option<(Vec<String>, &[Token])> {
    if is_variable_name(tokens) || starts_with_any(tokens, &[STAGE]) {
        return None;
    }
    let mut parts = Vec::new();
    loop {
        let [Token::Word(word), rest @ ..] = tokens else {
            return None;
        };
        parts.push(fold(&word.value, word.quote_style));
        let [Token::Period, more @ ..] = rest else {
            return Some((parts, rest));
        };
        tokens = more;
    }
}

pub fn name<'a>(tokens: &'a [Token], home: &ObjectName) -> Option<(ObjectName, &'a [Token])> {
    let (parts, rest) = name_parts(tokens)?;
    Some((home.resolve(&parts)?, rest))
}

/// `IDENTIFIER(:x)` or `TABLE($x)`, which name an object only when they run.
pub fn is_variable_name(tokens: &[Token]) -> bool {
    matches!(tokens, [function, Token::LParen, Token::Colon | Token::Placeholder(_), ..] if is_any(function, &["TABLE"]))
        || matches!(tokens, [function, Token::LParen, ..] if is_any(function, &["IDENTIFIER"]))
}
