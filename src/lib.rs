//! Frostwatch watches incremental pipelines in Snowflake. It is a program: this library is only its entry point.

mod cli;
mod clock;
mod config;
mod daemon;
mod export;
mod http;
mod setup;
mod snowflake;
mod store;
#[cfg(test)]
mod testing;
mod web;

pub use cli::main;

/// What `benches/pages.rs` needs to serve an account that it makes up. It is no promise.
#[doc(hidden)]
pub mod for_benchmarks {
    pub use crate::clock::Clock;
    pub use crate::config::Web;
    pub use crate::export::{Activity, Publisher, View};
    pub use crate::web::Server;
}
