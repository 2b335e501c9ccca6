//! The JSON of an earlier audit, whose problems fail no later one.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use frostwatch_core::audit::files::Unreadable;
use frostwatch_core::audit::{Grade, Outcome};
use frostwatch_core::sql::file::restore;
use serde::Deserialize;

use crate::config::read_text;

const LARGEST_BASELINE: u64 = 1 << 30;

/// Results are matched by check and object, and statements by their text, so lines and files may move.
#[derive(Default)]
pub struct Baseline {
    grades: HashMap<Key, Grade>,
    statements: HashSet<String>,
}

/// A check that this release does not have matches nothing, and is no error.
#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Key {
    account: Option<String>,
    check: String,
    kind: String,
    database: String,
    schema: String,
    name: String,
}

#[derive(Deserialize)]
struct Document {
    results: Vec<Entry>,
    #[serde(default)]
    unreadable: Vec<Statement>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    status: Grade,
}

#[derive(Deserialize)]
struct Statement {
    text: String,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let document: Document = serde_json::from_str(&read_text(path, LARGEST_BASELINE)?)
            .with_context(|| {
                format!(
                    "{} is no baseline; `frostwatch audit --format json` writes one",
                    path.display()
                )
            })?;
        Ok(Self {
            grades: document
                .results
                .into_iter()
                .map(|entry| (entry.key, entry.status))
                .collect(),
            statements: document
                .unreadable
                .iter()
                .map(|statement| without_spaces(&statement.text))
                .collect(),
        })
    }

    /// Whether the outcome is no pass, and was as bad or worse before. One of files alone counts for any account.
    pub fn has(&self, account: &str, outcome: &Outcome) -> bool {
        let was_as_bad = |account: Option<&str>| {
            let [database, schema, name, _] = outcome
                .id
                .name
                .parts()
                .map(|part| restore(part).into_owned());
            let (check, kind) = (
                outcome.check.to_string(),
                outcome.id.kind.as_str().to_owned(),
            );
            let key = Key {
                account: account.map(str::to_owned),
                check,
                kind,
                database,
                schema,
                name,
            };
            self.grades
                .get(&key)
                .is_some_and(|earlier| *earlier <= outcome.grade)
        };
        outcome.grade != Grade::Pass
            && !self.grades.is_empty()
            && (was_as_bad(Some(account)) || was_as_bad(None))
    }

    pub fn has_statement(&self, statement: &Unreadable) -> bool {
        self.statements
            .contains(&without_spaces(&statement.location.excerpt.concat()))
    }
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}
