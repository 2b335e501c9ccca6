//! `frostwatch check`

use anyhow::Result;
use clap::Args;
use frostwatch_core::base::counted;
use frostwatch_core::incidents::Role;
use frostwatch_core::kinds::account::signals::VISIBILITY_LOST;
use frostwatch_core::kinds::pipe::model::Pipe;
use frostwatch_core::model::{Kind, Object, Status};
use frostwatch_core::signals::Severity;

use super::flags::{Format, Reporting, UNKNOWN};
use super::terminal::{self, indented, plain};
use crate::config::LogFormat;
use crate::export::incidents::IncidentEntry;
use crate::export::status::{CollectorEntry, Document};

const LARGEST_RECORDING: u64 = 1 << 30;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    reporting: Reporting,
    /// Judge what `frostwatch record` printed, with no configuration and no connection
    #[arg(long, value_name = "FILE")]
    replay: Option<std::path::PathBuf>,
}

pub async fn check(arguments: Arguments, log_format: Option<LogFormat>) -> Result<u8> {
    let Arguments {
        reporting: Reporting { file, format },
        replay,
    } = arguments;
    if let Some(recording) = &replay {
        let text = crate::config::read_text(recording, LARGEST_RECORDING)?;
        let replayed = frostwatch_core::stored::replay(&text).map_err(|error| {
            let message = format!("{} {error}", recording.display());
            std::error::Error::source(&error).map_or_else(
                || anyhow::anyhow!("{message}"),
                |cause| anyhow::anyhow!("{message}: {cause}"),
            )
        })?;
        let accounts = replayed.iter().map(|account| {
            (
                account.label.as_str(),
                account.findings.as_slice(),
                &account.incidents,
                &account.health,
                frostwatch_core::model::Disclosure::Whole,
            )
        });
        return report(&Document::of(accounts), format);
    }
    report(
        &Document::of_views(&file.poll_once(log_format).await?),
        format,
    )
}

fn report(document: &Document<'_>, format: Format) -> Result<u8> {
    match format {
        Format::Json => terminal::print_json(document)?,
        Format::Text => terminal::print(&text(document))?,
    }
    Ok(exit_code(document))
}

pub fn exit_code(document: &Document<'_>) -> u8 {
    let is_blind = document
        .collectors
        .iter()
        .any(|collector| collector.status == Status::Failed)
        || document
            .findings
            .iter()
            .any(|entry| (entry.signal, entry.kind) == (VISIBILITY_LOST, Pipe::KIND));
    match document
        .findings
        .iter()
        .map(|finding| finding.severity)
        .max()
    {
        Some(Severity::Critical) => 2,
        _ if is_blind => UNKNOWN,
        Some(Severity::Warning) => 1,
        _ => 0,
    }
}

/// The incidents, the findings, and the collectors that have failed.
pub fn problems(document: &Document<'_>) -> String {
    let mut text = String::new();
    // An incident of one object's own fault says no more than its finding does.
    let is_shared = |entry: &&IncidentEntry<'_>| {
        entry
            .incident
            .members
            .values()
            .any(|member| member.role == Role::Victim)
    };
    for entry in document.incidents.iter().filter(is_shared) {
        text += &plain(&format!(
            "INCIDENT  {}  {}  {}",
            entry.kind.as_str(),
            entry.account,
            entry.name
        ));
        text += &format!(
            "\n{}{}\n",
            indented(&entry.message, "    "),
            indented(&entry.fix, "    > ")
        );
    }
    for entry in document
        .findings
        .iter()
        .filter(|entry| entry.cause.is_none())
    {
        let id = &entry.finding.id;
        let object = if id.kind == Kind::ACCOUNT {
            entry.name.to_owned()
        } else {
            id.name.to_string()
        };
        let severity = entry.severity.as_str().to_uppercase();
        text += &plain(
            format!(
                "{severity:<8}  {}  {}  {object}",
                entry.signal, entry.account
            )
            .trim_end(),
        );
        text += &format!(
            "\n{}{}",
            indented(&entry.message, "    "),
            indented(&entry.fix, "    > ")
        );
        let symptoms = document.findings.iter().filter(|other| {
            other.account == entry.account && other.finding.cause.as_ref() == Some(id)
        });
        for symptom in symptoms {
            text += &indented(
                &format!(
                    "holds up {} ({})",
                    plain(&symptom.finding.id.name.to_string()),
                    symptom.signal
                ),
                "    - ",
            );
        }
        text.push('\n');
    }
    let mut failed: Vec<_> = with_status(document, Status::Failed).collect();
    failed.sort_by_key(|collector| (collector.account, collector.error));
    for alike in failed.chunk_by(|a, b| (a.account, a.error) == (b.account, b.error)) {
        let names: Vec<_> = alike
            .iter()
            .map(|collector| collector.collector.as_str())
            .collect();
        text += &format!(
            "UNREAD    {}  {}\n",
            plain(alike[0].account),
            names.join(", ")
        );
        text += &format!("{}\n", indented(alike[0].error.unwrap_or_default(), "    "));
    }
    text
}

fn with_status<'a>(
    document: &'a Document<'_>,
    status: Status,
) -> impl Iterator<Item = &'a CollectorEntry<'a>> {
    document
        .collectors
        .iter()
        .filter(move |collector| collector.status == status)
}

fn text(document: &Document<'_>) -> String {
    let mut text = problems(document);
    for unread in
        with_status(document, Status::Off).filter(|it| it.collector.as_str() == "task_history")
    {
        text += &format!(
            "UNSEEN    {}\n    Failed runs and refreshes cannot be seen, because reading their history takes a warehouse.\n    \
             > Set `warehouse` for this account.\n\n",
            plain(unread.account)
        );
    }
    let alerts = document
        .findings
        .iter()
        .filter(|entry| entry.finding.alerts())
        .count();
    text + &format!(
        "{}, of which {alerts} would alert, in {}. Collectors: {} ok, {} failed, {} off.\n",
        counted(document.findings.len(), "finding"),
        counted(document.incidents.len(), "incident"),
        with_status(document, Status::Ok).count(),
        with_status(document, Status::Failed).count(),
        with_status(document, Status::Off).count(),
    )
}
