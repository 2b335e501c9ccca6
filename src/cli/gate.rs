//! `frostwatch gate`

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use frostwatch_core::base::{ObjectName, Span, Time};
use frostwatch_core::data::DataState;
use jiff::Timestamp;
use serde::Deserialize;

use super::daemon_client::{Login, WANTS_A_CREDENTIAL, error_of};
use super::flags::UNKNOWN;
use super::terminal::{self, indented, plain};

const CLOSED: u8 = 2;
const ASKS_EVERY: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Arguments {
    /// The tables, dynamic tables or other objects whose data is needed
    #[arg(required = true, value_name = "DB.SCHEMA.NAME", value_parser = name)]
    names: Vec<ObjectName>,
    /// Where the daemon is reached
    #[arg(long, env = "FROSTWATCH_GATE_URL", hide_env_values = true)]
    url: String,
    /// Go on asking for this long, such as 30m, until the gate opens
    #[arg(long, value_name = "DURATION")]
    wait: Option<Span>,
    /// Need data that is at most this old, such as 2h. It also serves tables that have no pattern yet
    #[arg(long, value_name = "DURATION")]
    max_age: Option<Span>,
    /// Look in this account alone
    #[arg(long)]
    account: Option<String>,
    #[command(flatten)]
    login: Login,
}

fn name(text: &str) -> Result<ObjectName, String> {
    ObjectName::parse(text).ok_or_else(|| "write it as DATABASE.SCHEMA.NAME".to_owned())
}

#[derive(Deserialize)]
struct Answer {
    state: DataState,
    objects: Vec<ObjectAnswer>,
}

#[derive(Deserialize)]
struct ObjectAnswer {
    name: String,
    state: DataState,
    may_exist: bool,
    reason: String,
    as_of: Option<Timestamp>,
    next_at: Option<Timestamp>,
    incidents: Vec<IncidentAnswer>,
}

#[derive(Deserialize)]
struct IncidentAnswer {
    id: String,
    severity: String,
    message: String,
    fix: String,
}

pub async fn gate(arguments: &Arguments) -> Result<u8> {
    let request = request(arguments)?;
    let deadline = Instant::now() + Duration::from(arguments.wait.unwrap_or_default());
    let answer = loop {
        let answer = ask(request
            .try_clone()
            .context("the request cannot be sent again")?)
        .await?;
        let left = deadline.saturating_duration_since(Instant::now());
        let is_final = |answer: &Answer| {
            answer.state == DataState::Open || answer.objects.iter().any(|object| !object.may_exist)
        };
        if left.is_zero() || answer.as_ref().is_ok_and(is_final) {
            break answer?;
        }
        tokio::time::sleep(left.min(ASKS_EVERY)).await;
    };
    terminal::print(&answer.objects.iter().map(text).collect::<String>())?;
    Ok(match answer.state {
        DataState::Open => 0,
        DataState::Closed => CLOSED,
        DataState::Unknown => UNKNOWN,
    })
}

fn request(arguments: &Arguments) -> Result<reqwest::RequestBuilder> {
    let names = arguments
        .names
        .iter()
        .map(|name| ("name", name.to_string()));
    let account = arguments
        .account
        .clone()
        .map(|account| ("account", account));
    let max_age = arguments
        .max_age
        .map(|age| ("max_age", format!("{}ms", age.0)));
    let request = arguments
        .login
        .request(reqwest::Method::GET, &arguments.url, "gate")?;
    Ok(request.query(&Vec::from_iter(names.chain(account).chain(max_age))))
}

/// The inner error is one that waiting can cure, as when the daemon is restarting.
async fn ask(request: reqwest::RequestBuilder) -> Result<Result<Answer>> {
    let response = match request.send().await {
        Ok(response) => response,
        Err(error) => {
            return Ok(Err(
                anyhow!(error.without_url()).context("cannot reach Frostwatch")
            ));
        }
    };
    match response.status().as_u16() {
        200 => Ok(response
            .json()
            .await
            .map_err(reqwest::Error::without_url)
            .context("the answer is not Frostwatch's; check --url")),
        400 => bail!(
            error_of(response)
                .await
                .unwrap_or("the request was refused".to_owned())
        ),
        401 => bail!(WANTS_A_CREDENTIAL),
        status @ 500.. => Ok(Err(anyhow!("Frostwatch answered HTTP {status}"))),
        status => {
            bail!("the answer was HTTP {status}; check --url, and that the daemon has a gate")
        }
    }
}

fn text(object: &ObjectAnswer) -> String {
    let state = object.state.as_str().to_uppercase();
    let mut text = plain(&format!("{state:<8}{}: {}", object.name, object.reason)) + "\n";
    for (what, time) in [
        ("Data as of", object.as_of),
        ("More expected at", object.next_at),
    ] {
        text.extend(time.map(|time| format!("    {what} {}\n", Time::from(time))));
    }
    for IncidentAnswer {
        id,
        severity,
        message,
        fix,
    } in &object.incidents
    {
        text += &indented(&format!("Incident {id}, {severity}: {message}"), "    ");
        text += &indented(fix, "    > ");
    }
    text
}
