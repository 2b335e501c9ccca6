//! Settings, with their validation.

mod account;
mod connections;
mod dbt;
mod dbt_graph;
mod dbt_project;
mod file;
mod freshness;
mod identifier;
mod log_format;
mod objects;
mod origin;
mod raw;
mod state_dir;
#[cfg(test)]
mod tests;
mod tree;
mod trial;
mod url;
mod yaml;

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

pub use account::Account;
pub use dbt_project::DbtProject;
pub use file::{read_secret, read_text};
use frostwatch_core::base::Span;
use jiff::tz::TimeZone;
pub use log_format::LogFormat;
use origin::{Environment, Origin};
use reqwest::Url;
pub use trial::Trial;

use self::url::http_url;

pub const DEFAULT_LISTEN: &str = "127.0.0.1:9976";

#[derive(Clone, Debug)]
pub struct Config {
    pub listen: SocketAddr,
    /// As configured. The daemon uses [`Self::daemon_state_dir`].
    pub state_dir: Option<PathBuf>,
    default_state_dir: Option<PathBuf>,
    /// A dead man's switch. It is a secret.
    pub heartbeat_url: Option<Url>,
    /// Where people reach the pages. It has no slash at its end.
    pub external_url: Option<String>,
    pub log_format: Option<LogFormat>,
    /// People are shown times in it.
    pub zone: TimeZone,
    pub web: Web,
    pub alertmanager: Option<Alertmanager>,
    pub accounts: Vec<Arc<Account>>,
    /// What is allowed, but probably not what was meant.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Web {
    /// The certificate chain's file and the key's.
    pub tls: Option<(PathBuf, PathBuf)>,
    pub bearer_token_file: Option<PathBuf>,
    /// A user, and the file with their password.
    pub basic_auth: Option<(String, PathBuf)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alertmanager {
    /// Every member of the cluster.
    pub urls: Vec<Url>,
    pub bearer_token_file: Option<PathBuf>,
    pub resend: Span,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        Self::load_with(path, &environment())
    }

    /// No `FROSTWATCH__` variable overrides it: those are for a daemon's file.
    pub fn of_trial(trial: &Trial) -> Result<Self> {
        let origin = Origin {
            folder: Path::new(""),
            environment: &environment(),
        };
        Self::from_raw(trial.to_raw(&origin)?, &origin)
    }

    /// Where links to the pages start, for a daemon that listens on `address`.
    pub fn pages_url(&self, address: SocketAddr) -> String {
        let scheme = if self.web.tls.is_some() {
            "https"
        } else {
            "http"
        };
        let host = if address.ip().is_unspecified() {
            format!("localhost:{}", address.port())
        } else {
            address.to_string()
        };
        self.external_url
            .clone()
            .unwrap_or_else(|| format!("{scheme}://{host}"))
    }

    fn load_with(path: &Path, environment: &Environment) -> Result<Self> {
        let table = file::read_table(path)?;
        let origin = Origin {
            folder: path.parent().unwrap_or(Path::new("")),
            environment,
        };
        let config =
            Self::from_table(table, &origin).with_context(|| path.display().to_string())?;
        Ok(Self {
            default_state_dir: state_dir::default_for(path),
            ..config
        })
    }

    /// `None` for a configuration that comes from no file, as the demo's.
    pub fn daemon_state_dir(&self) -> Option<&Path> {
        self.state_dir
            .as_deref()
            .or(self.default_state_dir.as_deref())
    }

    /// For a manifest that comes from no file, as the demo's.
    pub fn take_dbt_graph_from(&mut self, manifest: &str) -> Result<()> {
        let graph = serde_json::from_str::<dbt_graph::Manifest>(manifest)?.graph();
        for account in &mut self.accounts {
            Arc::make_mut(&mut Arc::make_mut(account).settings).dbt = graph.clone();
        }
        Ok(())
    }

    /// Reads TOML that comes from no file, and that no variable overrides.
    pub fn from_toml(text: &str) -> Result<Self> {
        let origin = Origin {
            folder: Path::new(""),
            environment: &Environment::new(),
        };
        Self::from_table(file::parse_toml(text)?, &origin)
    }

    fn from_table(table: tree::Table, origin: &Origin<'_>) -> Result<Self> {
        let table = tree::overridden(tree::normalized(table)?, origin.environment)?;
        Self::from_raw(tree::deserialize(table)?, origin)
    }

    fn from_raw(raw: raw::Config, origin: &Origin<'_>) -> Result<Self> {
        ensure!(
            !raw.accounts.is_empty(),
            "there is no account; add an [accounts.NAME] table"
        );
        let (zone, mut warnings) = (objects::zone(&raw)?, Vec::new());
        let accounts = account::all(&raw, origin, &mut warnings)?;
        Ok(Self {
            listen: listen_address(raw.listen.as_deref().unwrap_or(DEFAULT_LISTEN))
                .context("listen")?,
            state_dir: raw.state_dir.map(|folder| origin.path(&folder)),
            default_state_dir: None,
            zone,
            heartbeat_url: raw
                .heartbeat_url
                .as_deref()
                .map(http_url)
                .transpose()
                .context("heartbeat_url")?,
            external_url: raw
                .external_url
                .as_deref()
                .map(external_url)
                .transpose()
                .context("external_url")?,
            log_format: raw.log_format.map(|format| format.0),
            web: web(raw.web, origin)?,
            alertmanager: raw
                .alertmanager
                .map(|raw| alertmanager(raw, origin))
                .transpose()?,
            accounts,
            warnings,
        })
    }
}

fn environment() -> Environment {
    std::env::vars_os()
        .filter_map(|(key, value)| key.into_string().ok().zip(value.into_string().ok()))
        .collect()
}

/// Takes `HOST:PORT`, and `:PORT` for every interface.
pub fn listen_address(text: &str) -> Result<SocketAddr> {
    let whole = if text.starts_with(':') {
        format!("0.0.0.0{text}")
    } else {
        text.to_owned()
    };
    let address = whole
        .to_socket_addrs()
        .ok()
        .and_then(|mut found| found.next());
    address.with_context(|| format!("{text:?} is no address; write one like \"{DEFAULT_LISTEN}\""))
}

pub fn external_url(text: &str) -> Result<String> {
    let url = http_url(text)?;
    ensure!(
        url.password().is_none(),
        "it goes into every alert, so it must hold no password"
    );
    ensure!(
        url.query().is_none() && url.fragment().is_none(),
        "it must end with its path"
    );
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

fn web(raw: raw::Web, origin: &Origin<'_>) -> Result<Web> {
    let both = |names: &str, first: Option<String>, second: Option<String>| match (first, second) {
        (Some(first), Some(second)) => Ok(Some((first, origin.path(&second)))),
        (None, None) => Ok(None),
        _ => bail!("web: {names} go together; set both or neither"),
    };
    let tls = both(
        "tls_cert_file and tls_key_file",
        raw.tls_cert_file,
        raw.tls_key_file,
    )?;
    Ok(Web {
        tls: tls.map(|(certificate, key)| (origin.path(&certificate), key)),
        bearer_token_file: raw.bearer_token_file.map(|file| origin.path(&file)),
        basic_auth: both(
            "basic_user and basic_password_file",
            raw.basic_user,
            raw.basic_password_file,
        )?,
    })
}

fn alertmanager(raw: raw::Alertmanager, origin: &Origin<'_>) -> Result<Alertmanager> {
    ensure!(
        !raw.urls.0.is_empty(),
        "alertmanager.urls is empty; list every member of the cluster"
    );
    let resend = raw.resend.map_or(Span::MINUTE, |resend| resend.0);
    ensure!(
        resend >= Span::SECOND,
        "alertmanager.resend must be 1s at the least"
    );
    Ok(Alertmanager {
        urls: raw
            .urls
            .0
            .iter()
            .map(|url| http_url(url))
            .collect::<Result<_>>()
            .context("alertmanager.urls")?,
        bearer_token_file: raw.bearer_token_file.map(|file| origin.path(&file)),
        resend,
    })
}
