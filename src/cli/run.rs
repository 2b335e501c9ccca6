//! `frostwatch run`

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::flags::ConfigFile;
use super::terminal;
use crate::clock::Clock;
use crate::config::{self, Config, LogFormat};
use crate::daemon::{self, Daemon, Shared};
use crate::export::rules::Links;
use crate::export::{Publisher, push};
use crate::store::Store;
use crate::web;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    file: ConfigFile,
    /// The address to serve on, in place of the configuration's
    #[arg(long, value_name = "ADDR", value_parser = config::listen_address)]
    listen: Option<SocketAddr>,
    /// Live by the clock of the simulator at this address, which can run fast
    #[arg(long, value_name = "URL")]
    simulator_clock: Option<String>,
}

pub async fn run(arguments: Arguments, log_format: Option<LogFormat>) -> Result<u8> {
    let config = arguments.file.load(log_format)?;
    let clock = match &arguments.simulator_clock {
        Some(url) => Clock::of_simulator(url)
            .await
            .context("--simulator-clock: no simulator answers there")?,
        None => Clock::System,
    };
    let listen = arguments.listen.unwrap_or(config.listen);
    serve(config, Some(&arguments.file.config), listen, clock).await
}

/// Watches and serves until SIGTERM or SIGINT. SIGHUP reads `file` again.
pub async fn serve(
    mut config: Config,
    file: Option<&Path>,
    listen: SocketAddr,
    clock: Clock,
) -> Result<u8> {
    let (mut hangup, mut terminate, mut interrupt) = (
        signal(SignalKind::hangup())?,
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let pollers = daemon::pollers(&config, &clock)?;
    let publisher = Arc::<Publisher>::default();
    let server = web::Server::new(&config.web, publisher.clone())?;
    let store = Arc::new(Store::open(config.state_dir.as_deref())?);
    let listener = TcpListener::bind(listen).await;
    let listener = listener.with_context(|| {
        format!("cannot listen on {listen}; choose another address with --listen")
    })?;
    let address = listener.local_addr()?;
    let mut daemon = Daemon::new(Shared {
        clock: clock.clone(),
        store,
        publisher: publisher.clone(),
    });
    daemon.watch(pollers)?;
    tracing::info!(%address, "serving at {}", config.pages_url(address));

    let start_pushing = |config: &Config| {
        let links = Links {
            pages: config.pages_url(address),
            runbooks: None,
        };
        config
            .alertmanager
            .clone()
            .map(|settings| tokio::spawn(push::push(settings, links, publisher.subscribe())))
    };
    let mut pushing = start_pushing(&config);
    let mut serving = std::pin::pin!(server.serve(listener));
    let mut pulse = tokio::time::interval(Duration::from_secs(5));
    loop {
        tokio::select! {
            outcome = &mut serving => break outcome?,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
            // Better to be restarted than to serve findings that will never change.
            _ = pulse.tick() => if let Some(account) = daemon.dead_account() {
                bail!("the watching of account {account} has ended, which is a bug");
            },
            _ = hangup.recv() => match file.map(|file| reload(file, &config, &clock, &mut daemon)) {
                Some(Ok(new)) => {
                    if (&new.alertmanager, &new.external_url) != (&config.alertmanager, &config.external_url) {
                        pushing.inspect(tokio::task::JoinHandle::abort);
                        pushing = start_pushing(&new);
                    }
                    config = new;
                    tracing::info!("the configuration is reloaded");
                }
                Some(Err(error)) => {
                    tracing::error!("the old configuration stays in force: {}", terminal::plain(&format!("{error:#}")));
                }
                None => {}
            },
        }
    }
    daemon.stop().await;
    Ok(0)
}

fn reload(file: &Path, old: &Config, clock: &Clock, daemon: &mut Daemon) -> Result<Config> {
    let new = Config::load(file)?;
    daemon.watch(daemon::pollers(&new, clock)?)?;
    new.warnings
        .iter()
        .for_each(|warning| tracing::warn!("{}", terminal::plain(warning)));
    if (new.listen, &new.state_dir, &new.web, new.log_format)
        != (old.listen, &old.state_dir, &old.web, old.log_format)
    {
        tracing::warn!("listen, state_dir, log_format and [web] only change with a restart");
    }
    Ok(new)
}
