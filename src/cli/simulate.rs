//! `frostwatch simulate`

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use frostwatch_sim::{
    ACCOUNT, MONITOR_WAREHOUSE, Options, ROLE, Setup, Simulator, Speed, USER, scenario_names,
};
use jiff::Timestamp;
use tokio::signal::unix::{SignalKind, signal};

use super::terminal;
use crate::config::{self, read_text};

/// A scenario plays out over hours, so by default a minute of it takes a second.
const SCENARIO_SPEED: f64 = 60.0;

#[derive(Args)]
pub struct Arguments {
    /// The address to serve on
    #[arg(long, value_name = "ADDR", value_parser = config::listen_address, default_value = "127.0.0.1:9977")]
    listen: SocketAddr,
    #[command(flatten)]
    choice: Choice,
}

/// Which account to simulate.
#[derive(Args)]
pub struct Choice {
    /// A small account in which this one signal fires and clears
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(scenario_names()), hide_possible_values = true)]
    scenario: Option<String>,
    /// A healthy account of about this many objects
    #[arg(long, value_name = "COUNT", conflicts_with = "scenario", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    objects: Option<u32>,
    /// The seed of the account that --objects makes
    #[arg(long, default_value_t = 1, requires = "objects")]
    seed: u64,
    /// How many times faster than real time its clock runs [default: 60 for a scenario, otherwise 1]
    #[arg(long)]
    speed: Option<f64>,
    /// Also accept JWTs that are signed with this public key's private one
    #[arg(long, value_name = "FILE")]
    public_key: Option<PathBuf>,
}

impl Choice {
    pub fn is_demo(&self) -> bool {
        self.scenario.is_none() && self.objects.is_none()
    }
}

/// A simulator on a thread of its own, until the process ends.
pub struct Simulation {
    pub url: String,
    /// The TOML that watches it.
    pub config: String,
    pub is_fast: bool,
}

impl Simulation {
    pub async fn start(choice: &Choice, listen: SocketAddr) -> Result<Self> {
        let speed = choice.speed.unwrap_or(if choice.scenario.is_some() {
            SCENARIO_SPEED
        } else {
            1.0
        });
        ensure!(
            (1.0..=100_000.0).contains(&speed),
            "--speed must be between 1 and 100000"
        );
        let setup = match (&choice.scenario, choice.objects) {
            (Some(name), _) => {
                Setup::scenario(name, Timestamp::now()).context("there is no such scenario")?
            }
            (None, Some(objects)) => Setup::fleet(choice.seed, objects as usize, Timestamp::now()),
            (None, None) => Setup::demo(Timestamp::now()),
        };
        // It guards nothing but made-up data, and only keeps the simulator as strict as Snowflake.
        let token = format!("simulated-{}", uuid::Uuid::new_v4().simple());
        let public_key_pem = choice
            .public_key
            .as_ref()
            .map(|file| read_text(file, 64 * 1024))
            .transpose()?;
        let options = Options {
            listen,
            speed: Speed::Times(speed),
            public_key_pem,
            token: Some(token.clone()),
        };

        let (started, has_started) = tokio::sync::oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        std::thread::spawn(move || {
            runtime.block_on(async {
                let simulator = Simulator::start(setup.account, options).await;
                let _ = started.send(
                    simulator
                        .as_ref()
                        .map(Simulator::url)
                        .map_err(ToString::to_string),
                );
                std::future::pending::<()>().await;
            });
        });
        let url = has_started
            .await?
            .map_err(|error| anyhow!("cannot start the simulator on {listen}: {error}"))?;
        let config = format!(
            "[accounts.demo]\naccount = \"{ACCOUNT}\"\nuser = \"{USER}\"\nrole = \"{ROLE}\"\nwarehouse = \"{MONITOR_WAREHOUSE}\"\n\
             url = \"{url}\"\nauthenticator = \"programmatic_access_token\"\ntoken = \"{token}\"\n{}\n{}",
            setup.account_config, setup.config
        );
        Ok(Self {
            url,
            config,
            is_fast: speed > 1.0,
        })
    }
}

pub async fn simulate(arguments: Arguments) -> Result<u8> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let Simulation {
        url,
        config,
        is_fast,
    } = Simulation::start(&arguments.choice, arguments.listen).await?;
    let clock = if is_fast {
        format!(" --simulator-clock {url}")
    } else {
        String::new()
    };
    terminal::print(&format!(
        "# Save this, and watch it with: frostwatch run --config FILE{clock}\n{config}\n"
    ))?;
    tokio::select! {
        _ = terminate.recv() => Ok(0),
        _ = interrupt.recv() => Ok(0),
    }
}
