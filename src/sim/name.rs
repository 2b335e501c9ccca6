//! Names as Snowflake stores them, and their spelling in SQL.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

const RESERVED: [&str; 8] = [
    "FROM", "GROUP", "ORDER", "ROW", "SCHEMA", "SELECT", "TABLE", "WHERE",
];

/// Each part followed by a NUL, so that names sort by database, schema and name, and a scope is a prefix.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(Arc<str>);

impl Name {
    pub fn of<S: AsRef<str>>(parts: &[S]) -> Self {
        Self(
            parts
                .iter()
                .flat_map(|part| [part.as_ref(), "\0"])
                .collect::<String>()
                .into(),
        )
    }

    /// A database, a schema or an object that a caller of the model wrote.
    pub fn scope(text: &str) -> Self {
        Self::of(&split(text).unwrap_or_else(|| panic!("{text} is not a name")))
    }

    /// An object that a caller of the model wrote.
    pub fn object(text: &str) -> Self {
        let name = Self::scope(text);
        assert!(
            name.parts().count() == 3,
            "{text} is not DATABASE.SCHEMA.NAME"
        );
        name
    }

    /// What `text` means in this object's schema.
    pub fn resolve(&self, text: &str) -> Self {
        let written = Self::scope(text);
        let missing = 3usize.saturating_sub(written.parts().count());
        Self::of(
            &self
                .parts()
                .take(missing)
                .chain(written.parts())
                .collect::<Vec<_>>(),
        )
    }

    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('\0')
    }

    pub fn database(&self) -> &str {
        self.parts().next().unwrap_or_default()
    }

    pub fn schema(&self) -> &str {
        self.parts().nth(1).unwrap_or_default()
    }

    pub fn bare(&self) -> &str {
        self.parts().nth(2).unwrap_or_default()
    }

    /// The database (1) or the schema (2) that holds this.
    pub fn parent(&self, depth: usize) -> Self {
        Self::of(&self.parts().take(depth).collect::<Vec<_>>())
    }

    pub fn is_in(&self, scope: &Name) -> bool {
        self.0.starts_with(&*scope.0)
    }

    /// The last of `parts` need only be the start of a part.
    pub fn starts_with(&self, parts: &[String]) -> bool {
        let Some((last, whole)) = parts.split_last() else {
            return true;
        };
        let mut ours = self.parts();
        whole.iter().all(|part| ours.next() == Some(part))
            && ours.next().is_some_and(|next| next.starts_with(last))
    }

    /// The shortest spelling that means this object in the schema of `other`.
    pub fn seen_from(&self, other: &Name) -> String {
        let shared = self
            .parts()
            .zip(other.parts())
            .take(2)
            .take_while(|(ours, theirs)| ours == theirs)
            .count();
        self.parts()
            .skip(shared)
            .map(quote)
            .collect::<Vec<_>>()
            .join(".")
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.parts().enumerate() {
            if index > 0 {
                out.write_str(".")?;
            }
            out.write_str(&quote(part))?;
        }
        Ok(())
    }
}

pub fn quote(part: &str) -> Cow<'_, str> {
    if is_plain(part)
        && !part.bytes().any(|byte| byte.is_ascii_lowercase())
        && !RESERVED.contains(&part)
    {
        part.into()
    } else {
        format!("\"{}\"", part.replace('"', "\"\"")).into()
    }
}

fn is_plain(part: &str) -> bool {
    part.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && part
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$')
}

/// The stored parts of a dotted name: unquoted ones in upper case, quoted ones as they are.
pub fn split(text: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    let mut rest = text;
    loop {
        if let Some(quoted) = rest.strip_prefix('"') {
            let mut end = quoted.find('"')?;
            while quoted[end + 1..].starts_with('"') {
                end += 2 + quoted[end + 2..].find('"')?;
            }
            parts.push(quoted[..end].replace("\"\"", "\""));
            rest = &quoted[end + 1..];
        } else {
            let (part, after) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
            parts.push(is_plain(part).then(|| part.to_ascii_uppercase())?);
            rest = after;
        }
        if rest.is_empty() {
            return Some(parts);
        }
        rest = rest.strip_prefix('.')?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_parts_keep_dots_quotes_and_case() {
        assert_eq!(
            split(r#"raw."a.b"."say ""hi""""#).unwrap(),
            ["RAW", "a.b", r#"say "hi""#]
        );
        assert_eq!(
            Name::object(r#"raw."a.b"."x""y""#).to_string(),
            r#"RAW."a.b"."x""y""#
        );
    }

    #[test]
    fn malformed_names_are_refused() {
        for text in ["", "a..b", "a.", "\"open", "a b", "\"a\"b"] {
            assert_eq!(split(text), None, "{text}");
        }
    }
}
