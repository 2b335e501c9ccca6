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
use crate::daemon::{self, Daemon, Poller, Shared};
use crate::export::rules::Links;
use crate::export::{Publisher, heartbeat, push};
use crate::snowflake::Credential;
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
    let pollers = unattended_pollers(&config, &clock)?;
    let publisher = Arc::<Publisher>::default();
    let server = web::Server::new(&config.web, publisher.clone())?;
    let exposure = server.exposure.clone();
    exposure.follow(config.external_url.as_deref());
    let store = Arc::new(open_store(&config, file.is_some())?);
    let listener = TcpListener::bind(listen).await;
    let listener = listener.with_context(|| {
        format!("cannot listen on {listen}; choose another address with --listen")
    })?;
    let address = listener.local_addr()?;
    let mut daemon = Daemon::new(Shared {
        clock: clock.clone(),
        store: store.clone(),
        publisher: publisher.clone(),
    });
    daemon.watch(pollers)?;
    tracing::info!(%address, "serving at {}", config.pages_url(address));

    let start_pushing = |config: &Config| {
        let links = Links {
            pages: config.pages_url(address),
            runbooks: None,
        };
        let mut tasks = tokio::task::JoinSet::new();
        let members = config
            .alertmanager
            .as_ref()
            .map_or(0, |settings| settings.urls.len());
        publisher.push_health.start_over(members);
        if let Some(settings) = config.alertmanager.clone() {
            tasks.spawn(push::push(
                settings,
                links,
                publisher.clone(),
                store.clone(),
            ));
        }
        if let Some(url) = config.heartbeat_url.clone() {
            tasks.spawn(heartbeat::beat(url, publisher.clone()));
        }
        tasks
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
                    if (&new.alertmanager, &new.external_url, &new.heartbeat_url)
                        != (&config.alertmanager, &config.external_url, &config.heartbeat_url)
                    {
                        pushing.abort_all();
                        pushing = start_pushing(&new);
                    }
                    exposure.follow(new.external_url.as_deref());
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

/// A daemon must come back from a restart with nobody there to sign in.
fn unattended_pollers(config: &Config, clock: &Clock) -> Result<Vec<Poller>> {
    for account in &config.accounts {
        if matches!(account.connection.credential, Credential::Browser) {
            bail!(
                "accounts.{}: oauth_authorization_code needs a person at a browser, so `run` cannot use it; \
                 use a key or token, such as the key that `frostwatch init` makes",
                account.label
            );
        }
    }
    daemon::pollers(config, clock)
}

fn open_store(config: &Config, keeps_state: bool) -> Result<Store> {
    match config.daemon_state_dir() {
        None if keeps_state => {
            bail!("this user has no home folder to keep state in; set state_dir")
        }
        // Monitoring goes on, and an incident says that nothing is saved.
        Some(folder) if config.state_dir.is_none() && std::fs::create_dir_all(folder).is_err() => {
            Ok(Store::unopened(folder))
        }
        folder => {
            folder.inspect(|folder| tracing::info!(?folder, "state is kept"));
            Store::open(folder)
        }
    }
}

fn reload(file: &Path, old: &Config, clock: &Clock, daemon: &mut Daemon) -> Result<Config> {
    let new = Config::load(file)?;
    daemon.watch(unattended_pollers(&new, clock)?)?;
    frostwatch_core::base::show_times_in(new.zone.clone());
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
