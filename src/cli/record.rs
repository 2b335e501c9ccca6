//! `frostwatch record`

use anyhow::Result;

use super::flags::ConfigFile;
use super::terminal;
use crate::config::LogFormat;

/// A poll that failed is worth reporting too, so it is recorded like any other.
pub async fn record(file: &ConfigFile, log_format: Option<LogFormat>) -> Result<u8> {
    let views = file.poll_once(log_format).await?;
    let recording = frostwatch_core::stored::record(views.iter().map(|view| view.context()))?;
    terminal::print(&(recording + "\n")).map(|()| 0)
}
