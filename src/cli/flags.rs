//! The flags and the exit code that several commands have.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use futures_util::future::join_all;

use super::sign_in::signed_in;
use super::{logging, terminal};
use crate::config::{Config, LogFormat};
use crate::daemon;
use crate::export::View;

/// Something could not be read, or the usage or configuration is bad.
pub const UNKNOWN: u8 = 3;

#[derive(Args)]
pub struct ConfigFile {
    /// The configuration, in TOML or YAML
    #[arg(
        long,
        short,
        value_name = "FILE",
        env = "FROSTWATCH_CONFIG",
        default_value = "frostwatch.toml"
    )]
    pub config: PathBuf,
}

impl ConfigFile {
    /// Also starts the log, whose format the file may set.
    pub fn load(&self, log_format: Option<LogFormat>) -> Result<Config> {
        let config = Config::load(&self.config)?;
        frostwatch_core::base::show_times_in(config.zone.clone());
        logging::start(log_format.or(config.log_format));
        config
            .warnings
            .iter()
            .for_each(|warning| tracing::warn!("{}", terminal::plain(warning)));
        Ok(config)
    }

    /// One poll of everything in each account.
    pub async fn poll_once(&self, log_format: Option<LogFormat>) -> Result<Vec<View>> {
        let pollers = signed_in(&self.load(log_format)?).await?;
        Ok(join_all(pollers.iter().map(daemon::poll_once)).await)
    }
}

/// The flags of a command that reports on the configured accounts.
#[derive(Args)]
pub struct Reporting {
    #[command(flatten)]
    pub file: ConfigFile,
    /// How the results are printed
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}
