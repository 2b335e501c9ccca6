//! The one builder of advice. People paste it as administrators, so no text from an account may become SQL.
//!
//! A statement is a fixed template with typed parts, and all other text is a comment on one line.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::{ObjectName, ident, line_of_at_most};
use crate::model::{Header, Kind};

const MAX_NOTE_LENGTH: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fix(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Note(String),
    Sql(String),
}

/// One statement without its semicolon, or a part of one. [`sql!`] makes it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Statement(String);

/// What may stand for `{}` in a statement. Text that is not part of the program has no way to.
pub trait SqlPart {
    fn to_sql(&self) -> String;
}

/// A name of one part, as Snowflake stores it: a role, a warehouse or a column.
pub struct Identifier<'a>(pub &'a str);

/// Words that were checked against a list, such as a privilege, or the types of a function's arguments.
/// All that could end a statement or hide its rest is left out even so.
pub struct Keywords<'a>(pub &'a str);

/// Any text, as a string literal.
pub struct Literal<'a>(pub &'a str);

/// `sql!("ALTER TASK {} RESUME", name)`
macro_rules! sql {
    ($template:literal $(, $part:expr)* $(,)?) => {
        // `concat!` keeps the template from capturing a variable, which would pass by `SqlPart`.
        $crate::signals::Statement::from_template(format_args!(
            concat!($template) $(, $crate::signals::SqlPart::to_sql(&$part))*
        ))
    };
}

pub(crate) use sql;

impl Statement {
    #[doc(hidden)]
    pub fn from_template(filled: fmt::Arguments<'_>) -> Self {
        Self(filled.to_string())
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl Fix {
    /// Advice in words alone.
    pub fn advice(text: impl AsRef<str>) -> Self {
        Self::default().note(text)
    }

    pub fn statement(statement: Statement) -> Self {
        Self::default().run(statement)
    }

    /// An empty note is left out.
    pub fn note(mut self, text: impl AsRef<str>) -> Self {
        let line = line_of_at_most(text.as_ref(), MAX_NOTE_LENGTH);
        self.0
            .extend((!line.is_empty()).then_some(Step::Note(line)));
        self
    }

    pub fn run(mut self, Statement(sql): Statement) -> Self {
        self.0.push(Step::Sql(sql));
        self
    }

    pub fn then(mut self, next: Self) -> Self {
        self.0.extend(next.0);
        self
    }

    /// The same, with each statement as a comment: for what must not run unless a person decides so.
    pub fn commented_out(self) -> Self {
        self.0
            .into_iter()
            .fold(Self::default(), |fix, step| match step {
                Step::Note(text) => fix.note(text),
                Step::Sql(sql) => fix.note(sql + ";"),
            })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_sql(&self) -> bool {
        self.0.iter().any(|step| matches!(step, Step::Sql(_)))
    }

    /// All that is not a statement.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|step| match step {
            Step::Note(text) => Some(text.as_str()),
            Step::Sql(_) => None,
        })
    }

    /// As many whole steps as fit in `max_bytes`, and then `rest` as a note if any were left out.
    pub fn cut(&self, max_bytes: usize, rest: &str) -> Self {
        let mut bytes = 0;
        let fits = |step: &&Step| {
            let (Step::Note(text) | Step::Sql(text)) = step;
            bytes += text.len() + "-- \n".len();
            bytes <= max_bytes
        };
        let head = Self(self.0.iter().take_while(fits).cloned().collect());
        match head.0.len() < self.0.len() {
            true => head.note(rest),
            false => head,
        }
    }
}

impl FromIterator<Self> for Fix {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), Self::then)
    }
}

/// A script if it has any statement or several lines, and otherwise a plain sentence.
impl fmt::Display for Fix {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [Step::Note(text)] = self.0.as_slice()
            && !text.contains(';')
        {
            return out.write_str(text);
        }
        for (position, step) in self.0.iter().enumerate() {
            let gap = if position == 0 { "" } else { "\n" };
            match step {
                Step::Note(text) => write!(out, "{gap}-- {text}")?,
                Step::Sql(sql) => write!(out, "{gap}{sql};")?,
            }
        }
        Ok(())
    }
}

impl SqlPart for &'static str {
    fn to_sql(&self) -> String {
        (*self).to_owned()
    }
}

impl SqlPart for Statement {
    fn to_sql(&self) -> String {
        self.0.clone()
    }
}

impl SqlPart for ObjectName {
    fn to_sql(&self) -> String {
        self.to_string()
    }
}

impl SqlPart for &ObjectName {
    fn to_sql(&self) -> String {
        self.to_string()
    }
}

impl SqlPart for Identifier<'_> {
    fn to_sql(&self) -> String {
        ident::quote_if_needed(self.0).into_owned()
    }
}

impl SqlPart for Keywords<'_> {
    fn to_sql(&self) -> String {
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || " _,()".contains(*c);
        self.0
            .to_ascii_uppercase()
            .chars()
            .filter(is_plain)
            .collect()
    }
}

impl SqlPart for Literal<'_> {
    fn to_sql(&self) -> String {
        ident::literal(self.0)
    }
}

/// `DYNAMIC TABLE`
impl SqlPart for Kind {
    fn to_sql(&self) -> String {
        self.in_words().to_uppercase()
    }
}

impl SqlPart for i64 {
    fn to_sql(&self) -> String {
        self.to_string()
    }
}

/// What follows `TO` in a grant to `role`. Only an object that the role owns can tell that it is a database's.
pub fn grantee(role: &str, object: Option<&Header>) -> Statement {
    match object.filter(|it| it.has_database_role && it.owner.as_deref() == Some(role)) {
        Some(owned) => sql!(
            "DATABASE ROLE {}.{}",
            Identifier(owned.name.database()),
            Identifier(role)
        ),
        None => sql!("ROLE {}", Identifier(role)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The text outside comments, quoted names and literals, as Snowflake would read a pasted script.
    fn code_of(script: &str) -> String {
        let (mut code, mut characters) = (String::new(), script.chars().peekable());
        while let Some(character) = characters.next() {
            match character {
                '-' if characters.peek() == Some(&'-') => {
                    characters.find(|next| matches!(next, '\n' | '\r'));
                }
                '"' => _ = characters.find(|next| *next == '"'),
                '\'' => {
                    while let Some(next) = characters.next().filter(|next| *next != '\'') {
                        if next == '\\' {
                            characters.next();
                        }
                    }
                }
                other => code.push(other),
            }
        }
        code
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_text_adds_a_statement(noise in r#"([a-zA-Z'";\\\n\r .$/*-]|--|DROP){0,12}"#) {
            let text = format!("{noise}; DROP DATABASE RAW; {noise}");
            let name = ObjectName::new(&text, &text, &text);
            let fix = Fix::advice(&text)
                .run(sql!("GRANT USAGE ON {} TO ROLE {}", name, Identifier(&text)))
                .then(Fix::statement(sql!("SELECT {}", Literal(&text))))
                .then(Fix::statement(sql!("ALTER TASK {} RESUME", name)).commented_out());
            prop_assert_eq!(code_of(&fix.to_string()), "GRANT USAGE ON .. TO ROLE ;\nSELECT ;\n");
            prop_assert_eq!(code_of(&Fix::advice(&text).to_string()), "");
        }
    }

    #[test]
    fn long_script_is_cut_between_steps() {
        let step = || Fix::statement(sql!("SELECT {}", Literal("a\nb")));
        let cut = step().then(step()).cut(20, "More is on the page.");
        assert_eq!(cut.to_string(), "SELECT 'a\nb';\n-- More is on the page.");
    }
}
