//! `frostwatch record`

use anyhow::Result;

use super::{ConfigFile, terminal};
use crate::config::LogFormat;
use crate::recording;

/// A poll that failed is worth reporting too, so it is recorded like any other.
pub async fn record(file: &ConfigFile, log_format: Option<LogFormat>) -> Result<u8> {
    terminal::print(&(recording::record(&file.poll_once(log_format).await?)? + "\n")).map(|()| 0)
}
