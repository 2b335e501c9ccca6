//! The wire: authentication, statements, retries, and the fetching of partitions.

mod address;
mod answer;
mod auth;
mod cancel;
mod client;
mod connection;
mod key;
pub mod limits;
#[cfg(test)]
mod mock;
mod reply;
mod session;
mod sign_in;
mod streaming;
mod transport;

pub use address::account_name;
pub use client::{Client, Identity};
pub use connection::{Connection, Credential, SecretSource, TokenKind};
