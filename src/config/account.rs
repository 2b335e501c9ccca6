//! `[accounts.NAME]`, and what applies to each account.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use frostwatch_core::base::Span;
use frostwatch_core::model::{AccountSettings, Intervals};
use frostwatch_core::stored::StateSubject;

use super::identifier::identifier;
use super::origin::Origin;
use super::url::http_url;
use super::{connections, dbt, freshness, objects, raw};
use crate::snowflake::{Connection, Credential, SecretSource, TokenKind};

const DEFAULT_BUDGET: f64 = 2.0;
pub const MAX_LABEL_LENGTH: usize = 64;
/// The `authenticator` of the browser sign-in, as Snowflake's own clients call it.
pub const BROWSER: &str = "oauth_authorization_code";

/// One account's settings, with the connection that only the daemon may see.
#[derive(Clone, Debug)]
pub struct Account {
    pub connection: Connection,
    pub settings: Arc<AccountSettings>,
}

impl Account {
    /// What its state files are true of.
    pub fn state_subject(&self) -> StateSubject {
        StateSubject {
            account: self.connection.account.to_uppercase(),
            databases: self.databases.clone(),
            role: None,
        }
    }
}

impl std::ops::Deref for Account {
    type Target = AccountSettings;

    fn deref(&self) -> &AccountSettings {
        &self.settings
    }
}

pub fn all(
    config: &raw::Config,
    origin: &Origin<'_>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Arc<Account>>> {
    check_account_references(config)?;
    let poll = poll(&config.poll)?;
    let mut accounts = Vec::new();
    for (label, raw) in &config.accounts {
        let is_ours = |account: &Option<String>| {
            account
                .as_ref()
                .is_none_or(|account| account.eq_ignore_ascii_case(label))
        };
        let (connection, mut account) =
            one(label, raw, poll, origin).with_context(|| format!("accounts.{label}"))?;
        account.policy = objects::policy(config, is_ours)?;
        account.policy.tags =
            objects::tags(&raw.tags).with_context(|| format!("accounts.{label}"))?;
        account.error_text_in_metrics = config.error_text_in_metrics;
        account.alertmanager_url = alertmanager_url(config)?;
        for (index, check) in config
            .freshness
            .iter()
            .enumerate()
            .filter(|(_, check)| is_ours(&check.account))
        {
            let entry = freshness::entry(check, config.timezone.as_deref())
                .with_context(|| format!("freshness[{index}]"))?;
            let table = check.table.as_deref().unwrap_or_default();
            if table.contains(['*', '?']) && !table.contains('"') {
                warnings.push(format!(
                    "freshness[{index}].table: {table:?} is taken as one table's name, not as a pattern; write `match` for `table`"
                ));
            }
            match entry {
                freshness::Entry::OneTable(check) => account.checks.push(check),
                freshness::Entry::Pattern(pattern) => account.check_patterns.push(pattern),
            }
        }
        account.policy.checked_tables = account.checks.iter().map(|it| it.table.clone()).collect();
        for (index, project) in config
            .dbt
            .iter()
            .enumerate()
            .filter(|(_, project)| is_ours(&project.account))
        {
            let dbt::Imported {
                checks: mut imported,
                owners,
                graph,
            } = dbt::import(project, origin, warnings).with_context(|| format!("dbt[{index}]"))?;
            account.policy.dbt_owners.extend(owners);
            account.dbt.models.extend(graph.models);
            account.dbt.exposures.extend(graph.exposures);
            // A check in the file overrides dbt's, and a shard takes only its own databases.
            imported.retain(|check| account.checks.iter().all(|own| own.table != check.table));
            imported.retain(|check| {
                account.databases.is_empty()
                    || account
                        .databases
                        .iter()
                        .any(|d| d == check.table.database())
            });
            account.checks.extend(imported);
        }
        freshness::tell_apart(&mut account.checks);
        if account.scans_tables() && !account.can_read_history() {
            warnings.push(format!(
                "accounts.{label} has no warehouse, so its freshness checks are off where they name a column"
            ));
        }
        accounts.push(Arc::new(Account {
            connection,
            settings: Arc::new(account),
        }));
    }
    Ok(accounts)
}

fn check_account_references(config: &raw::Config) -> Result<()> {
    let labels = || {
        config
            .accounts
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .join(", ")
    };
    let objects = config
        .objects
        .iter()
        .enumerate()
        .map(|(index, entry)| ("objects", index, &entry.account));
    let checks = config
        .freshness
        .iter()
        .enumerate()
        .map(|(index, entry)| ("freshness", index, &entry.account));
    let projects = config
        .dbt
        .iter()
        .enumerate()
        .map(|(index, entry)| ("dbt", index, &entry.account));
    for (table, index, account) in objects.chain(checks).chain(projects) {
        match account {
            Some(name)
                if !config
                    .accounts
                    .keys()
                    .any(|label| label.eq_ignore_ascii_case(name)) =>
            {
                bail!(
                    "{table}[{index}].account: {name:?} is not one of {}",
                    labels()
                )
            }
            None if table != "objects" && config.accounts.len() > 1 => {
                bail!(
                    "{table}[{index}]: there are several accounts; set `account` to one of {}",
                    labels()
                )
            }
            _ => {}
        }
    }
    Ok(())
}

fn poll(raw: &raw::Poll) -> Result<Intervals> {
    let default = Intervals::default();
    let interval = |name: &str, given: Option<raw::Parsed<Span>>, default: Span| {
        let interval = given.map_or(default, |given| given.0);
        ensure!(
            (Span::SECOND..=Span::days(6)).contains(&interval),
            "poll.{name} must be between 1s and 6d"
        );
        Ok(interval)
    };
    Ok(Intervals {
        state: interval("state", raw.state, default.state)?,
        tables: interval("tables", raw.tables, default.tables)?,
        history: interval("history", raw.history, default.history)?,
        freshness: interval("freshness", raw.freshness, default.freshness)?,
        catalog: interval("catalog", raw.catalog, default.catalog)?,
    })
}

fn one(
    label: &str,
    raw: &raw::Account,
    poll: Intervals,
    origin: &Origin<'_>,
) -> Result<(Connection, AccountSettings)> {
    ensure!(
        !label.is_empty() && label.len() <= MAX_LABEL_LENGTH,
        "an account's name must have 1 to {MAX_LABEL_LENGTH} characters"
    );
    let raw = match &raw.connection {
        Some(name) => connections::filled_in(raw, name, origin)?,
        None => raw.clone(),
    };
    let required = |key: &str, value: &Option<String>| {
        let value = value
            .as_deref()
            .map(str::trim)
            .filter(|value| !value.is_empty());
        value
            .map(str::to_owned)
            .with_context(|| format!("`{key}` is missing; set it, or name a `connection`"))
    };
    let optional = |key: &str, value: &Option<String>| {
        value
            .as_deref()
            .filter(|value| !value.trim().is_empty())
            .map(|value| identifier(key, value))
            .transpose()
    };
    let list = |key: &str, list: &raw::List| {
        list.0
            .iter()
            .map(|value| identifier(key, value))
            .collect::<Result<Vec<_>>>()
    };
    let budget = raw.daily_credit_budget.unwrap_or(DEFAULT_BUDGET);
    ensure!(
        budget >= 0.0,
        "daily_credit_budget must be a number of credits, 0 or more"
    );
    let mut databases = list("databases", &raw.databases)?;
    databases.sort();
    databases.dedup();
    let connection = Connection {
        account: required("account", &raw.account)?,
        user: match authenticator(&raw).as_deref() {
            Some(BROWSER) => raw.user.clone().unwrap_or_default(),
            _ => required("user", &raw.user)?,
        },
        role: optional("role", &raw.role)?,
        url: raw.url.clone(),
        credential: credential(&raw, origin)?,
    };
    let settings = AccountSettings {
        label: label.to_owned(),
        warehouse: optional("warehouse", &raw.warehouse)?,
        ride_along: list("ride_along", &raw.ride_along)?,
        databases,
        history_database: optional("history_database", &raw.history_database)?
            .unwrap_or_else(|| "SNOWFLAKE".to_owned()),
        daily_credit_budget: budget,
        channels: raw.channels,
        access_history: raw.access_history,
        error_text_in_metrics: false,
        alertmanager_url: None,
        poll,
        policy: Default::default(),
        checks: Vec::new(),
        dbt: Default::default(),
        check_patterns: Vec::new(),
    };
    Ok((connection, settings))
}

fn authenticator(raw: &raw::Account) -> Option<String> {
    Some(raw.authenticator.as_deref()?.trim().to_ascii_lowercase())
}

pub fn credential(raw: &raw::Account, origin: &Origin<'_>) -> Result<Credential> {
    let kind = match authenticator(raw).as_deref() {
        Some(BROWSER) => return Ok(Credential::Browser),
        None | Some("snowflake_jwt" | "keypair" | "key_pair") => {
            let source = match (&raw.private_key_file, &raw.private_key_raw) {
                (Some(file), _) => SecretSource::File(origin.path(file)),
                (None, Some(key)) => SecretSource::Inline(key.as_str().into()),
                (None, None) => bail!(
                    "`private_key_file` is missing; set it, or set `authenticator` and `token_file_path` (the SQL API takes no passwords)"
                ),
            };
            let passphrase = raw
                .private_key_file_pwd
                .as_ref()
                .or(origin.environment.get("PRIVATE_KEY_PASSPHRASE"));
            let passphrase = passphrase
                .filter(|text| !text.is_empty())
                .map(|text| text.as_str().into());
            return Ok(Credential::KeyPair { source, passphrase });
        }
        Some("programmatic_access_token") => TokenKind::AccessToken,
        Some("oauth") => TokenKind::OAuth,
        Some("workload_identity") => {
            let provider = raw
                .workload_identity_provider
                .as_deref()
                .unwrap_or("OIDC")
                .to_ascii_uppercase();
            let providers = ["OIDC", "AWS", "AZURE", "GCP"];
            ensure!(
                providers.contains(&provider.as_str()),
                "workload_identity_provider must be one of {}",
                providers.join(", ")
            );
            TokenKind::WorkloadIdentity { provider }
        }
        Some(other) => bail!(
            "authenticator: {other:?} does not work with the SQL API; use snowflake_jwt, programmatic_access_token, oauth or workload_identity, or {BROWSER} to sign in with a browser"
        ),
    };
    let source = match (&raw.token_file_path, &raw.token) {
        (Some(file), _) => SecretSource::File(origin.path(file)),
        (None, Some(token)) => SecretSource::Inline(token.as_str().into()),
        (None, None) => bail!("`token_file_path` is missing; this authenticator needs a token"),
    };
    Ok(Credential::Token { kind, source })
}

/// It goes into pages, so it is stripped of credentials.
fn alertmanager_url(config: &raw::Config) -> Result<Option<String>> {
    let pushed_to = config
        .alertmanager
        .as_ref()
        .and_then(|it| it.urls.0.first());
    let (key, text) = match (&config.alertmanager_url, pushed_to) {
        (Some(text), _) => ("alertmanager_url", text),
        (None, Some(text)) => ("alertmanager.urls", text),
        (None, None) => return Ok(None),
    };
    let url = http_url(text).context(key)?;
    let path = url.path().trim_end_matches('/');
    Ok(Some(format!(
        "{}{path}",
        url.origin().ascii_serialization()
    )))
}
