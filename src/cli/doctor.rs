//! `frostwatch doctor`

use anyhow::Result;
use futures_util::future::join_all;

use super::flags::{Format, Reporting};
use super::sign_in::signed_in;
use super::terminal::{self, indented, plain};
use crate::config::LogFormat;
use crate::setup::doctor::{Step, Verdict, examine, examine_delivery};
use crate::store::Store;

pub async fn doctor(reporting: &Reporting, log_format: Option<LogFormat>) -> Result<u8> {
    let config = reporting.file.load(log_format)?;
    let pollers = signed_in(&config).await?;
    let store = Store::read_only(config.daemon_state_dir());
    let steps: Vec<Step> = join_all(pollers.iter().map(|poller| examine(poller, &store)))
        .await
        .into_iter()
        .flatten()
        .chain(examine_delivery(&config).await)
        .collect();
    match reporting.format {
        Format::Json => terminal::print_json(&serde_json::json!({ "results": steps }))?,
        Format::Text => terminal::print(&text(&steps))?,
    }
    Ok(steps.iter().any(|step| step.status == Verdict::Fail).into())
}

fn text(steps: &[Step]) -> String {
    let mut text = String::new();
    for of_account in steps.chunk_by(|a, b| a.account == b.account) {
        text += &format!("{}\n", plain(&of_account[0].account));
        for step in of_account {
            text += &format!(
                "  {:<4}  {:<10}  {}\n",
                step.status.as_str(),
                step.check,
                plain(&step.message)
            );
            let below = step.fix.iter().chain(&step.report);
            text.extend(below.map(|lines| indented(lines, &" ".repeat(22))));
        }
    }
    text
}
