//! The wire: authentication, statements, retries, partitions, cells and identifiers.

mod address;
mod answer;
mod auth;
mod cancel;
mod client;
mod connection;
mod error;
pub mod ident;
mod key;
pub mod limits;
#[cfg(test)]
mod mock;
mod partition;
pub mod read_only;
mod reply;
mod row;
mod streaming;
mod time;
mod transport;

pub use answer::Answer;
pub use client::{Client, Identity, Statement};
pub use connection::{Connection, Credential, SecretSource, TokenKind};
pub use error::{Error, INSUFFICIENT_PRIVILEGES, SetupError, line_of_at_most};
pub use row::{Column, Row};
pub use streaming::table_of_default_pipe;
pub use time::{Moment, parse_text_timestamp};
