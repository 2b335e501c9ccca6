//! `frostwatch try`

mod report;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::flags::Format;
use super::sign_in::signed_in;
use super::{check, logging, terminal};
use crate::config::{self, Config, LogFormat, Trial};
use crate::daemon::{FirstLook, Stage};
use crate::export::Publisher;
use crate::export::incidents::IncidentEntry;
use crate::export::status::Document;
use crate::setup::doctor::examine_access;
use crate::setup::role::current_role;
use crate::web;

#[derive(Args)]
pub struct Arguments {
    /// The account, such as myorg-myaccount, or its URL
    #[arg(required_unless_present = "connection")]
    account: Option<String>,
    /// Wake this warehouse once, to read last week's runs and refreshes [default: wake none]
    #[arg(long, value_name = "NAME")]
    warehouse: Option<String>,
    /// The role, written as in SQL; it cannot be an administrator's [default: your default role]
    #[arg(long, value_name = "NAME")]
    role: Option<String>,
    /// Take the account, role and any key or token from this entry of Snowflake's connections.toml
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
    /// Where Snowflake is, if that does not follow from the account
    #[arg(long)]
    url: Option<String>,
    /// The address to serve the pages on [default: 127.0.0.1:9976, or any free port]
    #[arg(long, value_name = "ADDR", value_parser = config::listen_address)]
    listen: Option<SocketAddr>,
    /// With json it prints the document of `check`, serves nothing, and exits as `check` does
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub async fn try_account(arguments: Arguments, log_format: Option<LogFormat>) -> Result<u8> {
    logging::start(log_format);
    let config = Config::of_trial(&Trial {
        account: arguments.account,
        connection: arguments.connection,
        role: arguments.role,
        url: arguments.url,
        warehouse: arguments.warehouse,
    })?;
    // An address that is taken should not come to light only after a warehouse has been woken.
    let listener = match arguments.format {
        Format::Text => Some(listen(arguments.listen, config.listen).await?),
        Format::Json => None,
    };
    let poller = signed_in(&config)
        .await?
        .pop()
        .context("there is no account")?;
    let role = current_role(&poller.source).await;
    let role = role.with_context(|| format!("cannot query {}", poller.account.label))?;
    let look = FirstLook::take(&poller, show_progress).await;
    terminal::tell(&report::cost(&look, poller.client.statements_sent()));

    let Some(listener) = listener else {
        return print_json(&look);
    };
    let access = examine_access(&poller, &look.view, &role).await;
    terminal::print(&report::text(
        &look,
        &role,
        &access,
        &poller.account.connection.account,
    ))?;
    serve(look, &config, listener).await
}

async fn listen(chosen: Option<SocketAddr>, usual: SocketAddr) -> Result<TcpListener> {
    let addresses = chosen.map_or(vec![usual, (usual.ip(), 0).into()], |chosen| vec![chosen]);
    let listener = TcpListener::bind(addresses.as_slice()).await;
    listener.with_context(|| {
        format!(
            "cannot listen on {}; choose another address with --listen",
            addresses[0]
        )
    })
}

fn show_progress(stage: Stage) {
    terminal::tell(match stage {
        Stage::Listing => "Listing streams, tasks, dynamic tables, pipes and tables…",
        Stage::ReadingHistory => "Reading last week's runs and refreshes on the warehouse…",
        Stage::ReadingDefinitions => "Reading procedures and views, to see what feeds what…",
    });
}

fn print_json(look: &FirstLook) -> Result<u8> {
    let view = &look.view;
    let mut document = Document::of_views([view]);
    let past = view.incidents.all().filter(|it| !it.is_open());
    document
        .incidents
        .extend(past.map(|it| IncidentEntry::of(&view.account.label, it, view.disclosure)));
    terminal::print_json(&document)?;
    Ok(check::exit_code(&document))
}

async fn serve(look: FirstLook, config: &Config, listener: TcpListener) -> Result<u8> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let publisher = Arc::<Publisher>::default();
    let server = web::Server::new(&config.web, publisher.clone())?;
    terminal::print(&format!(
        "\nThe pages are at {} until you press Ctrl-C.\n\
         They follow what SHOW tells, which wakes no warehouse. History is not read again.\n",
        config.pages_url(listener.local_addr()?)
    ))?;
    tokio::select! {
        // The watcher comes first, so that it has published before any request is served.
        biased;
        () = look.keep_watching(publisher) => {}
        outcome = server.serve(listener) => outcome?,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    Ok(0)
}
