//! `frostwatch demo`

use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;

use super::simulate::{Choice, Simulation};
use super::{logging, run};
use crate::clock::Clock;
use crate::config::{self, Config, DEFAULT_LISTEN, LogFormat};

/// The incidents began before the start, so there is nothing for a hold to wait for.
const LIVELY: &str =
    "[poll]\nstate = \"10s\"\n\n[[objects]]\nmatch = \"*\"\nthresholds = { hold = \"0s\" }\n";

#[derive(Args)]
pub struct Arguments {
    /// The address to serve on
    #[arg(long, value_name = "ADDR", value_parser = config::listen_address, default_value = DEFAULT_LISTEN)]
    listen: SocketAddr,
    #[command(flatten)]
    choice: Choice,
}

pub async fn demo(arguments: Arguments, log_format: Option<LogFormat>) -> Result<u8> {
    logging::start(log_format);
    let simulation = Simulation::start(&arguments.choice, ([127, 0, 0, 1], 0).into()).await?;
    let settings = if arguments.choice.is_demo() {
        LIVELY
    } else {
        ""
    };
    let mut config = Config::from_toml(&format!("{}\n{settings}", simulation.config))?;
    if arguments.choice.is_demo() {
        config.take_dbt_graph_from(frostwatch_sim::DEMO_MANIFEST)?;
    }
    let clock = if simulation.is_fast {
        Clock::of_simulator(&simulation.url).await?
    } else {
        Clock::System
    };
    tracing::info!("the simulated account is at {}", simulation.url);
    run::serve(config, None, arguments.listen, clock).await
}
