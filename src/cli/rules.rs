//! `frostwatch rules`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::flags::ConfigFile;
use super::terminal;
use crate::config::{self, DEFAULT_LISTEN, LogFormat};
use crate::export::rules::{self, Links};

#[derive(Args)]
pub struct Arguments {
    /// Take the links from this configuration's external_url
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where people reach Frostwatch's pages
    #[arg(long)]
    url: Option<String>,
    /// Where a copy of docs/runbooks is, if not to link to Frostwatch's own
    #[arg(long, value_name = "URL")]
    runbook_url: Option<String>,
}

pub fn rules(arguments: &Arguments, log_format: Option<LogFormat>) -> Result<u8> {
    let configured = arguments
        .config
        .clone()
        .map(|config| ConfigFile { config }.load(log_format))
        .transpose()?;
    let url = |flag: &Option<String>, name| {
        flag.as_deref()
            .map(config::external_url)
            .transpose()
            .context(name)
    };
    let pages =
        url(&arguments.url, "--url")?.or(configured.map(|config| config.pages_url(config.listen)));
    let links = Links {
        pages: pages.unwrap_or_else(|| format!("http://{DEFAULT_LISTEN}")),
        runbooks: url(&arguments.runbook_url, "--runbook-url")?,
    };
    terminal::print(&rules::rules(&links)).map(|()| 0)
}
