//! What a state file is true of. One that was written for another subject reads as absent.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StateSubject {
    /// The account's identifier, in upper case.
    pub account: String,
    pub databases: Vec<String>,
    /// Only set for what depends on the role.
    pub role: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum StoredSubject {
    Current(StateSubject),
    /// `ACCOUNT ["DB", …]`, and for the catalog then `Some("ROLE")` or `None`. Empty for what was spent.
    Format1(String),
}

impl From<StoredSubject> for StateSubject {
    fn from(stored: StoredSubject) -> Self {
        let text = match stored {
            StoredSubject::Current(subject) => return subject,
            StoredSubject::Format1(text) => text,
        };
        let (account, mut rest) = text.split_once(" [").unwrap_or_default();
        let mut databases = Vec::new();
        while let Some((database, after)) = quoted(rest) {
            databases.push(database);
            rest = after.trim_start_matches(", ");
        }
        let role = rest
            .strip_prefix("] Some(")
            .and_then(quoted)
            .map(|(role, _)| role);
        Self {
            account: account.to_owned(),
            databases,
            role,
        }
    }
}

/// Reads a string literal as Rust prints it, and gives what follows too.
fn quoted(text: &str) -> Option<(String, &str)> {
    let (mut characters, mut value) = (text.strip_prefix('"')?.chars(), String::new());
    loop {
        value.push(match characters.next()? {
            '"' => return Some((value, characters.as_str())),
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => {
                    let digits: String = characters
                        .by_ref()
                        .skip(1)
                        .take_while(|digit| *digit != '}')
                        .collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                escaped => escaped,
            },
            plain => plain,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_read_whatever_the_names_hold() {
        let read = |text: &str| StateSubject::from(StoredSubject::Format1(text.to_owned()));
        let subject = StateSubject {
            account: "MYORG-DEMO".into(),
            databases: vec!["A\", \\]".into(), "e\u{301}".into()],
            role: Some("WATCH".into()),
        };
        assert_eq!(
            read(r#"MYORG-DEMO ["A\", \\]", "e\u{301}"] Some("WATCH")"#),
            subject
        );
        assert_eq!(
            read("X [] None"),
            StateSubject {
                account: "X".into(),
                ..StateSubject::default()
            }
        );
        assert_eq!(read(""), StateSubject::default());
    }
}
