//! Takes all free text out of a recording. A field that is not named here is blanked, so a new one cannot leak.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::Schedule;

const BLANK: &str = "redacted";
/// Fields whose text is one of Frostwatch's own words, beside those that end in `_state`.
const OWN_WORDS: [&str; 18] = [
    "muted",
    "max_severity",
    "level",
    "frequency",
    "kind",
    "state",
    "action",
    "mode",
    "configured_mode",
    "declared_mode",
    "expect",
    "status",
    "target_lag",
    "newest",
    "recent",
    "unfinished",
    "counts",
    "unread",
];
/// How the fields that hold one bare name end.
const NAMES: [&str; 4] = ["database", "schema", "owner", "warehouse"];
/// Fields that hold a word from one of Snowflake's sets, such as `USER_SUSPENDED`.
const CODES: [&str; 2] = ["state_code", "reason_code"];
/// What parts an `ObjectName`.
const SEPARATOR: char = '\0';

pub(super) fn redact(accounts: &mut [Value]) {
    let mut pseudonyms = Pseudonyms::default();
    accounts
        .iter_mut()
        .for_each(|account| pseudonyms.redact("", account));
}

/// Numbers in the order of first use, which tell nothing of the names.
#[derive(Default)]
struct Pseudonyms(HashMap<String, usize>);

impl Pseudonyms {
    fn of(&mut self, name: &str) -> String {
        let part = |part: &str| {
            let next = self.0.len() + 1;
            if part.is_empty() {
                String::new()
            } else {
                format!("N{}", self.0.entry(part.to_owned()).or_insert(next))
            }
        };
        name.split(SEPARATOR)
            .map(part)
            .collect::<Vec<_>>()
            .join("\0")
    }

    fn redact(&mut self, field: &str, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(field, text),
            Value::Number(number) if field == "checksum" => *number = 0.into(),
            // These are hashes of names, which a list of likely names would undo.
            Value::Array(items) if field == "counted" => items.clear(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact(field, item)),
            Value::Object(fields) => {
                let entry = |(key, mut value): (String, Value)| {
                    self.redact(&key, &mut value);
                    (
                        if key.contains(SEPARATOR) {
                            self.of(&key)
                        } else {
                            key
                        },
                        value,
                    )
                };
                *fields = std::mem::take(fields).into_iter().map(entry).collect();
            }
            _ => {}
        }
    }

    fn text(&mut self, field: &str, text: &str) -> String {
        let is_kept = match field {
            "key" => text.bytes().all(|byte| byte.is_ascii_digit()),
            "schedule" => Schedule::from(text.to_owned()).is_understood(),
            _ if CODES.contains(&field) => text
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte == b'_'),
            _ => OWN_WORDS.contains(&field) || field.ends_with("_state"),
        };
        if is_kept {
            text.to_owned()
        } else if text.contains(SEPARATOR) || NAMES.iter().any(|name| field.ends_with(name)) {
            self.of(text)
        } else {
            BLANK.to_owned()
        }
    }
}
