//! The configuration as it is written. An unknown key is an error.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use frostwatch_core::base::Span;
use frostwatch_core::model::{Expect, Kind, Severity};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::log_format::LogFormat;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub listen: Option<String>,
    pub state_dir: Option<String>,
    pub heartbeat_url: Option<String>,
    pub external_url: Option<String>,
    pub alertmanager_url: Option<String>,
    pub log_format: Option<Parsed<LogFormat>>,
    pub timezone: Option<String>,
    pub error_text_in_metrics: bool,
    pub web: Web,
    pub alertmanager: Option<Alertmanager>,
    pub accounts: BTreeMap<String, Account>,
    pub poll: Poll,
    pub thresholds: BTreeMap<String, String>,
    pub objects: Vec<Objects>,
    pub freshness: Vec<Freshness>,
    pub dbt: Vec<Dbt>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Web {
    pub tls_cert_file: Option<String>,
    pub tls_key_file: Option<String>,
    pub bearer_token_file: Option<String>,
    pub basic_user: Option<String>,
    pub basic_password_file: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alertmanager {
    pub urls: List,
    pub bearer_token_file: Option<String>,
    pub resend: Option<Parsed<Span>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Account {
    pub connection: Option<String>,
    pub account: Option<String>,
    pub user: Option<String>,
    pub role: Option<String>,
    pub warehouse: Option<String>,
    pub url: Option<String>,
    pub authenticator: Option<String>,
    #[serde(alias = "private_key_path")]
    pub private_key_file: Option<String>,
    /// The key itself, which only a `connection` can give.
    #[serde(skip)]
    pub private_key_raw: Option<String>,
    pub private_key_file_pwd: Option<String>,
    pub token_file_path: Option<String>,
    pub token: Option<String>,
    pub workload_identity_provider: Option<String>,
    pub databases: List,
    pub history_database: Option<String>,
    pub ride_along: List,
    pub daily_credit_budget: Option<f64>,
    pub channels: bool,
    pub access_history: bool,
    pub tags: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Poll {
    pub state: Option<Parsed<Span>>,
    pub tables: Option<Parsed<Span>>,
    pub history: Option<Parsed<Span>>,
    pub freshness: Option<Parsed<Span>>,
    pub catalog: Option<Parsed<Span>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Objects {
    #[serde(rename = "match")]
    pub pattern: Option<String>,
    pub owner: Option<String>,
    pub account: Option<String>,
    pub kind: Option<Parsed<Kind>>,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    pub expect: Option<Parsed<Expect>>,
    #[serde(default)]
    pub thresholds: BTreeMap<String, String>,
    pub ignore: Option<bool>,
    pub mute: Option<List>,
    pub max_severity: Option<Parsed<Severity>>,
    pub until: Option<String>,
    pub metrics: Option<bool>,
    #[serde(default)]
    pub holidays: List,
    #[serde(default)]
    pub waive: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Freshness {
    pub table: Option<String>,
    #[serde(rename = "match")]
    pub pattern: Option<String>,
    pub due: Option<String>,
    pub account: Option<String>,
    pub name: Option<String>,
    pub column: Option<String>,
    pub warn_after: Option<Parsed<Span>>,
    pub error_after: Option<Parsed<Span>>,
    pub timezone: Option<String>,
    pub filter: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dbt {
    pub manifest: String,
    pub account: Option<String>,
    pub timezone: Option<String>,
}

/// A value that is written as text.
#[derive(Clone, Copy)]
pub struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?
            .parse()
            .map(Self)
            .map_err(D::Error::custom)
    }
}

/// A list, or text with commas, which is how a variable gives one.
#[derive(Clone, Default)]
pub struct List(pub Vec<String>);

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(List::default())
    }
}

impl<'de> Visitor<'de> for List {
    type Value = Self;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a list")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self(
            text.split(',')
                .map(|item| item.trim().to_owned())
                .filter(|item| !item.is_empty())
                .collect(),
        ))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            self.0.push(item);
        }
        Ok(self)
    }
}
