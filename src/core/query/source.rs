//! The account that collectors ask, and what they all do with its answers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use foldhash::HashSet;

use super::answer::Answer;
use super::error::Error;
use super::faults::is_warehouse_fault;
use super::row::Row;
use super::sql_api::{SqlApi, Statement};
use crate::base::{ObjectName, Scope, Time, line_of_at_most};
use crate::model::Text;

const FREE_TIMEOUT: Duration = Duration::from_secs(60);
/// A statement bills for as long as it runs, so this also bounds what one can cost.
const WAREHOUSE_TIMEOUT: Duration = Duration::from_secs(120);
/// The longest error or reason that is kept, in characters.
const LONGEST_TEXT: usize = 600;
const MAX_LOGGED: usize = 200;

pub struct Source {
    pub api: Box<dyn SqlApi>,
    /// The only databases to watch. Empty for all.
    pub databases: Vec<String>,
    /// The database whose INFORMATION_SCHEMA names the history functions.
    pub history_database: String,
    /// The parts of each scope that a listing was split by, and when they were read.
    pub(super) scopes: futures_util::lock::Mutex<BTreeMap<Scope, (Time, BTreeSet<Scope>)>>,
    answered_at: AtomicI64,
    answers: AtomicU64,
    unusable_warehouses: Mutex<HashSet<String>>,
    unreadable: AtomicU64,
    logged: Mutex<HashSet<(ObjectName, String)>>,
}

impl Source {
    pub fn new(api: Box<dyn SqlApi>, databases: Vec<String>, history_database: String) -> Self {
        let (answered_at, answers, unreadable, logged) = Default::default();
        Self {
            api,
            databases,
            history_database,
            scopes: Default::default(),
            unusable_warehouses: Mutex::default(),
            answered_at,
            answers,
            unreadable,
            logged,
        }
    }

    /// Sends a statement that needs no warehouse.
    pub async fn free(&self, tag: &str, sql: &str) -> Result<Answer, Error> {
        self.send(Statement {
            sql,
            tag,
            warehouse: None,
            timeout: FREE_TIMEOUT,
        })
        .await
    }

    pub async fn on(&self, warehouse: &str, tag: &str, sql: &str) -> Result<Answer, Error> {
        let answer = self
            .send(Statement {
                sql,
                tag,
                warehouse: Some(warehouse),
                timeout: WAREHOUSE_TIMEOUT,
            })
            .await;
        if answer.as_ref().is_err_and(is_warehouse_fault) {
            self.unusable_warehouses
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(warehouse.to_owned());
        }
        answer
    }

    /// Whether Snowflake has refused to run a statement on the warehouse since this was last asked.
    pub fn take_refusal(&self, warehouse: &str) -> bool {
        self.unusable_warehouses
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .remove(warehouse)
    }

    async fn send(&self, statement: Statement<'_>) -> Result<Answer, Error> {
        let answer = self.api.query(statement).await?;
        self.answered_at
            .store(answer.as_of().as_millisecond(), Relaxed);
        self.answers.fetch_add(1, Relaxed);
        Ok(answer)
    }

    /// How many statements have been answered.
    pub fn answers(&self) -> u64 {
        self.answers.load(Relaxed)
    }

    /// Snowflake's clock at its latest answer.
    pub fn answered_at(&self) -> Option<Time> {
        Time(self.answered_at.load(Relaxed)).known()
    }

    pub fn watches(&self, database: &str) -> bool {
        self.databases.is_empty() || self.databases.iter().any(|watched| watched == database)
    }

    /// Counts a value that could not be understood, and logs it the first time.
    pub fn note_unreadable(&self, name: &ObjectName, column: &str) {
        self.unreadable.fetch_add(1, Relaxed);
        let mut logged = self.logged.lock().unwrap_or_else(PoisonError::into_inner);
        if logged.len() < MAX_LOGGED && logged.insert((name.clone(), column.to_owned())) {
            tracing::warn!(object = ?name.to_string(), ?column, "a value is not understood, and is taken as unknown");
        }
    }

    /// Call it after the row's cells have been read.
    pub fn check_row(&self, name: &ObjectName, row: &Row<'_>) {
        if let Some(column) = row.unreadable() {
            self.note_unreadable(name, column);
        }
    }

    /// Reads a word from an open set. A new one gives `None`, and is noted.
    pub fn word<T>(
        &self,
        name: &ObjectName,
        column: &str,
        text: Option<&str>,
        read: fn(&str) -> Option<T>,
    ) -> Option<T> {
        let word = read(text?);
        if word.is_none() {
            self.note_unreadable(name, column);
        }
        word
    }

    pub fn unreadable_count(&self) -> u64 {
        self.unreadable.load(Relaxed)
    }
}

/// Keeps one copy of each role, warehouse and the like.
#[derive(Default)]
pub struct Interner(HashSet<Text>);

impl Interner {
    pub fn get(&mut self, text: Option<&str>) -> Option<Text> {
        let text = text?;
        self.0.get(text).cloned().or_else(|| {
            let shared = Text::from(text);
            self.0.insert(shared.clone());
            Some(shared)
        })
    }
}

/// Text from Snowflake as one line of bounded length.
pub fn clipped(text: &str) -> String {
    line_of_at_most(text, LONGEST_TEXT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_becomes_one_bounded_line() {
        assert_eq!(
            clipped(" SQL error:\n\tline 1\u{1b}[2J \u{202e}"),
            "SQL error: line 1 [2J"
        );
        assert_eq!(clipped(&"é".repeat(5000)).chars().count(), LONGEST_TEXT + 1);
    }
}
