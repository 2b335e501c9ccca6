//! Frostwatch watches incremental pipelines in Snowflake. It is a program: this library is only its entry point.

mod audit;
mod cli;
mod clock;
mod collect;
mod config;
mod daemon;
mod export;
mod http;
mod model;
mod recording;
mod setup;
mod signals;
mod snowflake;
mod sql;
mod store;
#[cfg(test)]
mod testing;
mod web;

pub use cli::main;
