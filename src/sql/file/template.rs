//! Templates and variables. Each value that is not given becomes a name, which holds its spelling and gives it back.
//!
//! No line break is added or lost, so a line of the result is that line of the file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;

use super::lexer::{Lexer, TokenKind};
use frostwatch_base::ObjectName;

const OPEN: &str = "TPL_";
const CLOSE: &str = "_LPT";
/// Stands for the database or schema of a file that has not said which it uses.
pub const UNSTATED: &str = "TPL__LPT";
/// In bytes. What goes on for longer is taken for no template.
const LONGEST_TAG: usize = 2000;
const JINJA_TAGS: [&str; 20] = [
    "if", "elif", "else", "endif", "for", "endfor", "set", "endset", "macro", "endmacro", "call",
    "endcall", "raw", "endraw", "include", "import", "from", "do", "with", "endwith",
];

/// By name, in lower case.
pub type Values = BTreeMap<String, String>;

/// Whether the name is nothing but a value that was not given.
pub fn is_unknown(name: &str) -> bool {
    name.strip_prefix(OPEN)
        .and_then(spelling)
        .is_some_and(|(_, rest)| rest.is_empty())
}

pub fn has_unknown_part(name: &ObjectName) -> bool {
    restore(name.key()) != name.key()
}

/// Spells unknown values as the file did, and leaves out a database or schema that it never stated.
pub fn restore(text: &str) -> Cow<'_, str> {
    if !text.contains(CLOSE) {
        return Cow::Borrowed(text);
    }
    let (mut restored, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(OPEN) {
        let (written, after) = spelling(after).unwrap_or((OPEN.to_owned(), after));
        restored.extend([before, &written]);
        rest = after
            .strip_prefix('.')
            .filter(|_| written.is_empty())
            .unwrap_or(after);
    }
    Cow::Owned(restored + rest)
}

fn spelling(encoded: &str) -> Option<(String, &str)> {
    let (digits, rest) =
        encoded.split_at(encoded.bytes().take_while(u8::is_ascii_hexdigit).count());
    let bytes = (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok());
    Some((
        String::from_utf8(bytes.collect::<Option<_>>()?).ok()?,
        rest.strip_prefix(CLOSE)?,
    ))
}

/// The value of `name` if it is given, or else a name that stands for `written`.
fn value(name: &str, written: &str, values: &Values) -> String {
    values
        .get(&name.to_lowercase())
        .cloned()
        .unwrap_or_else(|| {
            let mut encoded = OPEN.to_owned();
            written
                .bytes()
                .for_each(|byte| _ = write!(encoded, "{byte:02X}"));
            encoded + CLOSE
        })
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_')
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "_.:".contains(letter))
}

/// Takes `{{ x }}`, `{% … %}`, `{# … #}`, `<% x %>` and `&{x}`, which their tools replace wherever they stand.
pub fn render(text: &str, values: &Values) -> String {
    let mut output = Output {
        at_boundary: true,
        ..Output::default()
    };
    let mut rest = text;
    while let Some(at) = rest.find(['{', '<', '&']) {
        output.copy(&rest[..at]);
        rest = &rest[at..];
        let Some((opening, inside, after)) = tag(rest) else {
            output.copy(&rest[..1]);
            rest = &rest[1..];
            continue;
        };
        match opening {
            "{#" => {}
            "{%" => output.control(inside),
            _ => {
                let written = match opening {
                    "{{" => format!("{{{{{}}}}}", inside.replace('\n', " ")),
                    "<%" => format!("<% {inside} %>"),
                    _ => format!("&{{{inside}}}"),
                };
                // A macro on a line of its own gives whole statements.
                let is_alone =
                    output.at_boundary && after.trim_start_matches([' ', '\t']).starts_with('\n');
                let end = if is_alone { ";" } else { "" };
                output.copy(&(value(inside, &written, values) + end));
            }
        }
        output.keep_lines(&rest[..rest.len() - after.len()]);
        rest = after;
    }
    output.copy(rest);
    output.text
}

/// The opening, the inside and what follows, if the text starts with a tag.
fn tag(text: &str) -> Option<(&str, &str, &str)> {
    let (opening, rest) = text.split_at_checked(2)?;
    let closing = match opening {
        "{{" => "}}",
        "{%" => "%}",
        "{#" => "#}",
        "<%" => "%>",
        "&{" => "}",
        _ => return None,
    };
    let (inside, _) = rest[..rest.floor_char_boundary(LONGEST_TAG)].split_once(closing)?;
    let after = &rest[inside.len() + closing.len()..];
    let inside = inside.trim_matches(['-', '+']).trim();
    let is_tag = match opening {
        "{{" => {
            !inside.is_empty() && !inside.starts_with('{') && inside.matches('\'').count() % 2 == 0
        }
        "{%" => JINJA_TAGS.contains(&first_word(inside)),
        "{#" => true,
        _ => is_variable(inside),
    };
    is_tag.then_some((opening, inside, after))
}

fn first_word(text: &str) -> &str {
    text.split(|letter: char| !letter.is_ascii_alphabetic())
        .next()
        .unwrap_or_default()
}

#[derive(Default)]
struct Output {
    text: String,
    /// Whether the last statement has ended, and the next has not begun.
    at_boundary: bool,
    in_comment: bool,
    /// The `if`, `for` and `set` blocks that are open, each with whether it began between statements.
    blocks: Vec<bool>,
    /// How many blocks were open when the text began to be left out.
    hidden_from: Option<usize>,
}

impl Output {
    fn copy(&mut self, text: &str) {
        if self.hidden_from.is_some() {
            return self.keep_lines(text);
        }
        self.text.push_str(text);
        for (index, line) in text.split('\n').enumerate() {
            self.in_comment &= index == 0;
            let code = line
                .split_once("--")
                .map_or(line, |(code, _)| code)
                .trim_end();
            if !self.in_comment && !code.is_empty() {
                self.at_boundary = code.ends_with(';');
            }
            self.in_comment |= line.contains("--");
        }
    }

    fn keep_lines(&mut self, text: &str) {
        self.text.extend(text.matches('\n'));
    }

    /// Whole statements are read in every branch. Within a statement only the first is, as both would not parse.
    fn control(&mut self, tag: &str) {
        let depth = self.blocks.len();
        match first_word(tag) {
            "if" | "for" => self.blocks.push(self.at_boundary),
            "set" if !tag.contains('=') => {
                self.blocks.push(false);
                self.hidden_from.get_or_insert(depth + 1);
            }
            "elif" | "else"
                if self.blocks.last() == Some(&false) || depth > 0 && !self.at_boundary =>
            {
                self.hidden_from.get_or_insert(depth);
            }
            "endif" | "endfor" | "endset" => {
                self.blocks.pop();
                self.hidden_from.take_if(|from| *from == depth);
            }
            _ => {}
        }
    }
}

/// Takes `$x`, `&x`, `${x}` and `IDENTIFIER($x)` in one statement. In a string or a body those are mostly something else.
pub fn with_variables<'a>(statement: &'a str, values: &Values) -> Cow<'a, str> {
    if !statement.contains(['$', '&']) {
        return Cow::Borrowed(statement);
    }
    let is_javascript = Lexer::new(statement, 0).any(|piece| piece.is_any(&["JAVASCRIPT"]));
    let statement = if is_javascript {
        statement.to_owned()
    } else {
        with_braced_variables(statement, values)
    };
    let pieces: Vec<_> = Lexer::new(&statement, 0).collect();
    let (mut replaced, mut copied) = (String::new(), 0);
    for (at, piece) in pieces.iter().enumerate() {
        let session_variable = |at: usize| {
            let word = pieces.get(at).filter(|word| word.kind == TokenKind::Word)?;
            word.text.strip_prefix('$').filter(|name| is_variable(name))
        };
        let (name, last) = match &pieces[at..] {
            [function, open, _, close, ..]
                if function.is_any(&["IDENTIFIER"]) && (open.text, close.text) == ("(", ")") =>
            {
                (session_variable(at + 2), close)
            }
            [sign, word, ..] if sign.text == "&" && word.start == sign.end() => {
                (Some(word.text).filter(|name| is_variable(name)), word)
            }
            _ => (session_variable(at), piece),
        };
        if let Some(name) = name.filter(|_| piece.start >= copied) {
            let written = &statement[piece.start..last.end()];
            replaced.extend([
                &statement[copied..piece.start],
                &value(name, written, values),
            ]);
            replaced.extend(written.matches('\n'));
            copied = last.end();
        }
    }
    Cow::Owned(replaced + &statement[copied..])
}

fn with_braced_variables(statement: &str, values: &Values) -> String {
    let mut pieces = statement.split("${");
    let mut replaced = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').filter(|(name, _)| is_variable(name)) {
            Some((name, rest)) => {
                replaced.extend([&value(name, &format!("${{{name}}}"), values), rest])
            }
            None => replaced.extend(["${", piece]),
        }
    }
    replaced
}
