//! What can go wrong on the wire, each in one line that is safe to show.

use std::collections::HashSet;

use crate::base::line_of_at_most;

/// The longest message kept, in characters.
const MESSAGE_LENGTH: usize = 400;
/// A run of this many characters of a secret counts as a leak.
const LEAK_LENGTH: usize = 6;
pub const INSUFFICIENT_PRIVILEGES: &str = "003001";

/// A connection that cannot work, found without reaching Snowflake.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", one_line(.0))]
pub struct SetupError(pub String);

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Snowflake ran the statement, and it failed.
    #[error("{code}: {}", one_line(message))]
    Statement { code: String, message: String },
    /// Snowflake, or something on the way to it, answered the request with an error status.
    #[error(
        "HTTP {status}{}{}{}",
        after(", ", code),
        after(": ", message),
        after("; ", advice)
    )]
    Http {
        status: u16,
        code: String,
        message: String,
        advice: &'static str,
    },
    #[error("cannot reach {host}: {cause}; {advice}")]
    Unreachable {
        host: String,
        cause: String,
        advice: &'static str,
    },
    #[error("no answer within {0} s; check Snowflake's status and the warehouse's load")]
    Timeout(u64),
    #[error("unusable answer: {}", one_line(.0))]
    Malformed(String),
    #[error("{what} is over the limit of {} MiB; watch fewer `databases` from one process", limit >> 20)]
    TooLarge { what: &'static str, limit: usize },
    #[error("refused to send a statement: {0}")]
    NotReadOnly(&'static str),
    #[error(transparent)]
    Credential(#[from] SetupError),
}

impl Error {
    /// The statement reached Snowflake and failed there, so the connection itself works.
    pub fn is_statement(&self) -> bool {
        matches!(self, Self::Statement { .. })
    }

    /// Snowflake refused the statement for what it says, so sending it again would not help. A timeout is no refusal.
    pub fn is_refusal(&self) -> bool {
        self.is_statement() && !self.is_timeout()
    }

    /// The object was dropped, or the role may not see it: Snowflake does not say which.
    pub fn is_missing_object(&self) -> bool {
        self.code().is_some_and(|code| {
            matches!(code, "002003" | "002043") || code.starts_with("ERR_PIPE_DOES_NOT_EXIST")
        })
    }

    /// The account does not know the statement, as with a preview or a feature of another edition.
    pub fn is_unknown_feature(&self) -> bool {
        matches!(self, Self::Statement { code, message } if code == "001003" || message.contains("Unsupported feature"))
    }

    /// A grant could repair it.
    pub fn is_denied(&self) -> bool {
        self.is_missing_object() || self.code() == Some(INSUFFICIENT_PRIVILEGES)
    }

    pub fn is_auth(&self) -> bool {
        matches!(self, Self::Http { status: 401, .. } | Self::Credential(_))
    }

    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Timeout(_)) || self.was_cancelled_for_time()
    }

    /// Snowflake itself ended the statement at its time limit, so a smaller one may succeed.
    pub fn was_cancelled_for_time(&self) -> bool {
        matches!(self, Self::Http { status: 408, .. }) || self.code() == Some("000630")
    }

    fn code(&self) -> Option<&str> {
        match self {
            Self::Statement { code, .. } | Self::Http { code, .. } if !code.is_empty() => {
                Some(code)
            }
            _ => None,
        }
    }
}

fn after(separator: &str, text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!("{separator}{}", text.trim_end_matches('.'))
    }
}

pub fn one_line(text: &str) -> String {
    line_of_at_most(text, MESSAGE_LENGTH)
}

/// One line of `text` with every piece of `secret` taken out: Snowflake's messages can echo part of a token.
pub fn scrubbed(text: &str, secret: &str) -> String {
    let text: Vec<char> = text.chars().take(8 * MESSAGE_LENGTH).collect();
    let secret: Vec<char> = secret.chars().collect();
    let width = LEAK_LENGTH.min(secret.len()).max(1);
    let pieces: HashSet<&[char]> = secret.windows(width).collect();
    let mut clean = String::new();
    let mut hidden_until = None;
    for (at, &character) in text.iter().enumerate() {
        if text
            .get(at..at + width)
            .is_some_and(|piece| pieces.contains(piece))
        {
            if hidden_until.is_none_or(|end| end < at) {
                clean.push_str("***");
            }
            hidden_until = Some(at + width);
        } else if hidden_until.is_none_or(|end| end <= at) {
            clean.push(character);
        }
    }
    one_line(&clean)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn whole_and_partial_tokens_are_scrubbed() {
        let text = "bad token [pat-0123456789abcdef], ends in 9abcdef.";
        assert_eq!(
            scrubbed(text, "pat-0123456789abcdef"),
            "bad token [***], ends in ***."
        );
        assert_eq!(scrubbed("bad xyz", "xyz"), "bad ***");
    }

    #[test]
    fn long_message_is_cut_to_one_line() {
        assert_eq!(
            one_line(" SQL error:\r\n\x1b[31mline 1 "),
            "SQL error: [31mline 1"
        );
        assert_eq!(
            one_line(&"é".repeat(9000)).chars().count(),
            MESSAGE_LENGTH + 1
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn secret_never_survives(around in crate::testing::noise(), secret in "[a-zA-Z0-9._-]{1,40}") {
            let line = scrubbed(&format!("{around}{secret}{around}"), &secret);
            prop_assert!(!line.contains(&secret) && !line.contains(char::is_control));
        }
    }
}
