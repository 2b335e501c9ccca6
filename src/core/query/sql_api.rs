//! The one way out of the core. The daemon implements it over HTTP, and tests with canned rows.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use serde_json::{Map, Value};

use super::answer::Answer;
use super::error::Error;

#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    pub sql: &'a str,
    /// The query tag becomes `frostwatch:{tag}`.
    pub tag: &'a str,
    /// As Snowflake stores it. With none, a statement that needs one runs on the user's default warehouse.
    pub warehouse: Option<&'a str>,
    /// For the statement, and again for each further partition of its answer.
    pub timeout: Duration,
}

pub trait SqlApi: Send + Sync {
    fn query<'a>(&'a self, statement: Statement<'a>) -> LocalBoxFuture<'a, Result<Answer, Error>>;

    /// The status of each of a pipe's `channels` that exists, by name.
    fn channel_statuses<'a>(
        &'a self,
        pipe: [&'a str; 3],
        channels: &'a [&'a str],
    ) -> LocalBoxFuture<'a, Result<Map<String, Value>, Error>>;

    /// Waits between two statements.
    fn pause(&self, length: Duration) -> LocalBoxFuture<'_, ()>;
}
