//! The account of `frostwatch try`, which comes from flags and not from a file.

use anyhow::{Context, Result};

use super::account::{BROWSER, MAX_LABEL_LENGTH, credential};
use super::origin::Origin;
use super::{connections, raw};
use crate::snowflake::account_name;

#[derive(Clone, Default)]
pub struct Trial {
    pub account: Option<String>,
    /// An entry of `connections.toml`, for what the others leave out.
    pub connection: Option<String>,
    pub role: Option<String>,
    pub url: Option<String>,
    pub warehouse: Option<String>,
}

impl Trial {
    pub(super) fn to_raw(&self, origin: &Origin<'_>) -> Result<raw::Config> {
        let mut account = raw::Account {
            account: self.account.clone(),
            role: self.role.clone(),
            url: self.url.clone(),
            ..raw::Account::default()
        };
        if let Some(name) = &self.connection {
            account = connections::filled_in(&account, name, origin)?;
        }
        // A connection usually names a warehouse, but only the flag is leave to wake one.
        account.warehouse = self.warehouse.clone();
        // Most people's connections have a password or `externalbrowser`, and the SQL API takes neither.
        if credential(&account, origin).is_err() {
            account.authenticator = Some(BROWSER.to_owned());
        }
        let identifier = account.account.as_deref();
        let identifier =
            identifier.context("the connection has no `account`; give one after `try`")?;
        let label = account_name(identifier)?
            .chars()
            .take(MAX_LABEL_LENGTH)
            .collect();
        Ok(raw::Config {
            accounts: [(label, account)].into(),
            ..raw::Config::default()
        })
    }
}
