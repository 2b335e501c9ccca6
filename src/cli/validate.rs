//! `frostwatch validate`

use anyhow::Result;
use frostwatch_core::base::counted;

use super::flags::ConfigFile;
use super::terminal;
use crate::clock::Clock;
use crate::config::{LogFormat, read_secret};
use crate::snowflake::Credential;
use crate::{daemon, web};

pub fn validate(file: &ConfigFile, log_format: Option<LogFormat>) -> Result<u8> {
    let config = file.load(log_format)?;
    daemon::pollers(&config, &Clock::System)?;
    web::Server::new(&config.web, Default::default())?;
    config
        .alertmanager
        .iter()
        .flat_map(|push| &push.bearer_token_file)
        .try_for_each(|file| read_secret(file).map(drop))?;
    let mut text = format!(
        "{} is valid.\n",
        terminal::plain(&file.config.display().to_string())
    );
    for account in &config.accounts {
        let (rules, checks) = (
            counted(account.policy.rules().len(), "object rule"),
            counted(
                account.checks.len() + account.check_patterns.len(),
                "freshness check",
            ),
        );
        let warehouse = account
            .warehouse
            .as_ref()
            .map_or("no warehouse".to_owned(), |name| {
                format!("warehouse {name}")
            });
        let connection = &account.connection;
        let user = match connection.credential {
            Credential::Browser => "whoever signs in",
            _ => &connection.user,
        };
        let line = format!(
            "{}: {} as {user}, {warehouse}, {rules}, {checks}",
            account.label, connection.account
        );
        text += &terminal::indented(&line, "  ");
    }
    terminal::print(&text).map(|()| 0)
}
