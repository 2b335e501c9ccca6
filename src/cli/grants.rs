//! `frostwatch grants`

use anyhow::Result;

use super::flags::ConfigFile;
use super::terminal;
use crate::config::LogFormat;
use crate::setup::grants;

pub fn grants(file: &ConfigFile, log_format: Option<LogFormat>) -> Result<u8> {
    for account in file.load(log_format)?.accounts {
        let heading = terminal::plain(&format!(
            "-- For {} ({})",
            account.connection.account, account.label
        ));
        terminal::print(&format!(
            "{heading}\n{}",
            terminal::indented(&grants::script(&account, None), "")
        ))?;
    }
    Ok(0)
}
