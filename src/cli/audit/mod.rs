//! `frostwatch audit`

mod annotations;
mod baseline;
mod checklist;
mod document;
mod report;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueEnum};
use frostwatch_core::audit::files::{Deployment, SourceFile, judge_files, unreadable};
use futures_util::future::join_all;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use self::baseline::Baseline;
use self::checklist::{Style, checklist};
use self::document::Document;
use self::report::Report;
use super::flags::{ConfigFile, UNKNOWN};
use super::sign_in::signed_in;
use super::sql_files::Inputs;
use super::terminal;
use crate::config::{Config, LogFormat};
use crate::daemon::{self, Audited};
use crate::store::Store;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// How the results are printed
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The JSON of an earlier audit; only what is not in it fails
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Also fail on an unknown result, and on a statement that cannot be read
    #[arg(long)]
    strict: bool,
    /// Read every parameter and definition again, whatever state_dir holds
    #[arg(long)]
    full: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
    Github,
}

pub async fn audit(arguments: Arguments, log_format: Option<LogFormat>) -> Result<u8> {
    let baseline = arguments
        .baseline
        .as_deref()
        .map(Baseline::read)
        .transpose()?;
    let (files, config) = (arguments.inputs.files()?, arguments.inputs.config());
    let all_files = files.as_deref().unwrap_or_default();
    let report = Report {
        unreadable: unreadable(all_files, config.is_some()),
        audits: match config.clone() {
            Some(config) => {
                audit_accounts(
                    &ConfigFile { config }.load(log_format)?,
                    files.as_deref(),
                    arguments.full,
                )
                .await?
            }
            None => vec![Audited {
                account: String::new(),
                outcomes: judge_files(&Deployment::of(all_files, None)),
                spenders: None,
                unread: Vec::new(),
            }],
        },
        baseline: baseline.unwrap_or_default(),
        is_strict: arguments.strict,
    };
    match arguments.format {
        Format::Text => terminal::print(&checklist(&report, Style::Text))?,
        Format::Markdown => terminal::print(&checklist(&report, Style::Markdown))?,
        Format::Json => terminal::print_json(&Document::of(&report))?,
        Format::Sarif => {
            terminal::print_json(&annotations::sarif(&report, &config.unwrap_or_default()))?
        }
        Format::Github => terminal::print_commands(&annotations::github(&report))?,
    }
    Ok(if report.problems().iter().any(|problem| problem.fails) {
        1
    } else if report.audits.iter().any(|audit| !audit.unread.is_empty()) {
        UNKNOWN
    } else {
        0
    })
}

async fn audit_accounts(
    config: &Config,
    change: Option<&[SourceFile]>,
    is_full: bool,
) -> Result<Vec<Audited>> {
    let pollers = signed_in(config).await?;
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
        let progress = Rc::new(move |done: usize, total: usize| {
            shown.set_length(total as u64);
            shown.set_position(done as u64);
        });
        let audited = match change {
            Some(files) => {
                daemon::audit_change(poller, store.clone(), is_full, progress, files).await
            }
            None => daemon::audit_once(poller, store.clone(), is_full, progress).await,
        };
        bar.finish_and_clear();
        audited
    }));
    Ok(audits.await)
}
