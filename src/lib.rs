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
