//! What a state file is true of. One that was written for another account reads as absent.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StateSubject {
    /// The account's identifier, in upper case.
    pub account: String,
    pub databases: Vec<String>,
    /// Only set for what depends on the role.
    pub role: Option<String>,
}

impl StateSubject {
    /// An account can be spelt in several ways: by its organization and name, or by its locator. Nothing in a locator
    /// tells which name it belongs to, so a change from one form to the other is taken for the same account.
    pub fn is_same_account(&self, other: &Self) -> bool {
        let (one, other) = (Spelling::of(&self.account), Spelling::of(&other.account));
        one == other || std::mem::discriminant(&one) != std::mem::discriminant(&other)
    }
}

#[derive(PartialEq)]
enum Spelling {
    Name(String),
    Locator(String),
}

impl Spelling {
    fn of(account: &str) -> Self {
        let account = account.to_uppercase().replace('_', "-");
        let first = account.split('.').next().unwrap_or_default();
        let is_locator = !first.contains('-') && first.ends_with(|c: char| c.is_ascii_digit());
        match is_locator {
            true => Self::Locator(first.to_owned()),
            false => Self::Name(account.trim_end_matches(".PRIVATELINK").replace('.', "-")),
        }
    }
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
    fn respelt_account_is_the_same_and_another_is_not() {
        let subject = |account: &str| StateSubject {
            account: account.into(),
            ..StateSubject::default()
        };
        let is_same = |one, other| subject(one).is_same_account(&subject(other));
        assert!(is_same("MYORG-MY_ACCOUNT", "myorg.my-account.privatelink"));
        assert!(is_same("XY12345", "XY12345.US-EAST-2.AWS") && is_same("XY12345", "MYORG-PROD"));
        assert!(!is_same("MYORG-PROD", "MYORG-TEST") && !is_same("XY12345", "XY12346"));
    }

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
