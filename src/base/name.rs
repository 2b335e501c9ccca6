//! What an object is called.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use super::ident;

const SEPARATOR: char = '\0';

/// Database, schema and name as Snowflake stores them, and for a channel its pipe.
///
/// An account can hold 100,000 of them, so equal names share one allocation.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ObjectName(Arc<str>);

impl ObjectName {
    pub fn new(database: &str, schema: &str, name: &str) -> Self {
        Self::joined(&[database, schema, name])
    }

    /// A warehouse or the like, which is in no schema.
    pub fn in_account(name: &str) -> Self {
        Self::new("", "", name)
    }

    pub fn is_in_account(&self) -> bool {
        self.0.starts_with("\0\0")
    }

    /// Channels of different pipes can share a name.
    pub fn channel(database: &str, schema: &str, name: &str, pipe: &str) -> Self {
        Self::joined(&[database, schema, name, pipe])
    }

    fn joined(parts: &[&str]) -> Self {
        let mut text = String::with_capacity(parts.iter().map(|part| part.len() + 1).sum());
        for part in parts {
            if part.contains(SEPARATOR) {
                text.push_str(&part.replace(SEPARATOR, "\u{fffd}"));
            } else {
                text.push_str(part);
            }
            text.push(SEPARATOR);
        }
        text.pop();
        Self(super::pool::shared(&text))
    }

    /// Reads a fully qualified name in SQL's spelling.
    pub fn parse(text: &str) -> Option<Self> {
        match ident::split(text)?.as_slice() {
            [database, schema, name] => Some(Self::new(database, schema, name)),
            _ => None,
        }
    }

    /// What `parts` mean in SQL that runs in this object's schema.
    pub fn resolve(&self, parts: &[String]) -> Option<Self> {
        match parts {
            [name] => Some(self.sibling(name)),
            [schema, name] => Some(Self::new(self.database(), schema, name)),
            [database, schema, name] => Some(Self::new(database, schema, name)),
            _ => None,
        }
    }

    pub fn sibling(&self, name: &str) -> Self {
        Self::new(self.database(), self.schema(), name)
    }

    /// The name with its last part left empty.
    pub fn schema_only(&self) -> Self {
        self.sibling("")
    }

    /// All of it, as it is stored.
    pub fn key(&self) -> &str {
        &self.0
    }

    /// Database, schema, name and pipe; the ones that it lacks are empty.
    pub fn parts(&self) -> [&str; 4] {
        let mut rest = &*self.0;
        // The parts are short, so this is quicker than `split`.
        std::array::from_fn(|_| {
            let end = rest
                .bytes()
                .position(|byte| char::from(byte) == SEPARATOR)
                .unwrap_or(rest.len());
            let part = &rest[..end];
            rest = rest.get(end + 1..).unwrap_or_default();
            part
        })
    }

    pub fn database(&self) -> &str {
        self.0.split(SEPARATOR).next().unwrap_or_default()
    }

    pub fn schema(&self) -> &str {
        self.parts()[1]
    }

    pub fn name(&self) -> &str {
        self.parts()[2]
    }

    pub fn pipe(&self) -> Option<&str> {
        Some(self.parts()[3]).filter(|pipe| !pipe.is_empty())
    }

    /// Every part quoted, for statements that Frostwatch sends.
    pub fn sql(&self) -> String {
        let [database, schema, name, _] = self.parts();
        [database, schema, name].map(ident::quote).join(".")
    }

    /// No part quoted, which is what a glob in the configuration is matched against.
    pub fn dotted(&self) -> String {
        self.parts()[if self.is_in_account() { 2..3 } else { 0..3 }].join(".")
    }
}

impl Default for ObjectName {
    fn default() -> Self {
        Self::joined(&[])
    }
}

impl<'de> Deserialize<'de> for ObjectName {
    fn deserialize<D: Deserializer<'de>>(stored: D) -> Result<Self, D::Error> {
        String::deserialize(stored).map(|text| Self(super::pool::shared(&text)))
    }
}

/// Valid SQL with as few quotes as it takes, for people.
impl fmt::Display for ObjectName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [database, schema, name, _] = self.parts().map(ident::quote_if_needed);
        match self.is_in_account() {
            true => out.write_str(&name),
            false => write!(out, "{database}.{schema}.{name}"),
        }
    }
}

impl fmt::Debug for ObjectName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// The table whose default pipe would have this name.
pub fn table_of_default_pipe(pipe: &str) -> Option<&str> {
    pipe.strip_suffix("-STREAMING")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_resolve_in_the_objects_schema() {
        let task = ObjectName::new("RAW", "in gest", "LOAD");
        let resolve = |text: &str| {
            task.resolve(&ident::split(text).unwrap())
                .unwrap()
                .to_string()
        };
        assert_eq!(resolve("orders"), r#"RAW."in gest".ORDERS"#);
        assert_eq!(resolve(r#"core."Orders""#), r#"RAW.CORE."Orders""#);
        assert_eq!(resolve("marts..orders"), "MARTS.PUBLIC.ORDERS");
    }

    #[test]
    fn equal_names_are_one_key_however_they_were_made() {
        let stored = |json: &str| serde_json::from_str::<ObjectName>(json).unwrap();
        let elsewhere = std::thread::scope(|scope| {
            scope
                .spawn(|| ObjectName::new("A", "B", "C"))
                .join()
                .unwrap()
        });
        let names = [
            elsewhere,
            ObjectName::parse("a.b.c").unwrap(),
            stored(r#""A\u0000B\u0000C""#),
        ];
        assert_eq!(foldhash::HashSet::from_iter(names).len(), 1);
        assert_eq!(ObjectName::default(), stored(r#""""#));
    }

    #[test]
    fn a_dot_inside_a_part_does_not_merge_two_names() {
        assert_ne!(
            ObjectName::new("A.B", "C", "D"),
            ObjectName::new("A", "B.C", "D")
        );
    }
}
