//! The log, on stderr.

use std::io::IsTerminal;

use tracing_subscriber::EnvFilter;

use crate::config::LogFormat;

/// Only the first call has an effect.
pub fn start(format: Option<LogFormat>) {
    // HTTP libraries log headers at their finest level, so they are held above it whatever RUST_LOG says.
    let wanted = std::env::var("RUST_LOG")
        .ok()
        .filter(|level| !level.is_empty())
        .unwrap_or_else(|| "info".to_owned());
    let filter = EnvFilter::new(format!(
        "{wanted},hyper=warn,hyper_util=warn,reqwest=warn,rustls=warn,sqlparser=warn"
    ));
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_target(false);
    let log = log.log_internal_errors(false);
    let _ = match format {
        Some(LogFormat::Json) => log
            .json()
            .flatten_event(true)
            .with_span_list(false)
            .try_init(),
        _ => log.with_ansi(std::io::stderr().is_terminal()).try_init(),
    };
}
