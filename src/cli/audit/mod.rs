//! `frostwatch audit`

mod checklist;
mod document;

use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueEnum};
use frostwatch_core::audit::Grade;
use futures_util::future::join_all;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use self::checklist::{Style, checklist};
use self::document::Document;
use super::{ConfigFile, UNKNOWN, terminal};
use crate::clock::Clock;
use crate::config::LogFormat;
use crate::daemon;
use crate::store::Store;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    file: ConfigFile,
    /// How the results are printed
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Read every parameter and definition again, whatever state_dir holds
    #[arg(long)]
    full: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub async fn audit(arguments: Arguments, log_format: Option<LogFormat>) -> Result<u8> {
    let config = arguments.file.load(log_format)?;
    let pollers = daemon::pollers(&config, &Clock::System)?;
    let store = Arc::new(Store::open_or_read(config.state_dir.as_deref()));
    // It draws on stderr, and only if that is a terminal.
    let (bars, style) = (
        MultiProgress::new(),
        ProgressStyle::with_template("{prefix}: {pos}/{len} tasks {wide_bar} {eta}")?,
    );
    let audits = join_all(pollers.iter().map(async |poller| {
        let bar = bars.add(
            ProgressBar::new(0)
                .with_style(style.clone())
                .with_prefix(terminal::plain(&poller.account.label)),
        );
        let shown = bar.clone();
        let progress = std::rc::Rc::new(move |done: usize, total: usize| {
            shown.set_length(total as u64);
            shown.set_position(done as u64);
        });
        let audited = daemon::audit_once(poller, store.clone(), arguments.full, progress).await;
        bar.finish_and_clear();
        audited
    }))
    .await;
    match arguments.format {
        Format::Text => terminal::print(&checklist(&audits, Style::Text))?,
        Format::Markdown => terminal::print(&checklist(&audits, Style::Markdown))?,
        Format::Json => terminal::print_json(&Document::of(&audits))?,
    }
    Ok(
        if audits
            .iter()
            .flat_map(|audit| &audit.outcomes)
            .any(|outcome| outcome.grade == Grade::Fail)
        {
            1
        } else if audits.iter().any(|audit| !audit.unread.is_empty()) {
            UNKNOWN
        } else {
            0
        },
    )
}
