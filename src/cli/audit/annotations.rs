//! The audit as notes on the lines of a pull request: in SARIF, or as GitHub Actions' workflow commands.

use std::collections::BTreeSet;
use std::path::Path;

use frostwatch_core::audit::{Check, Location};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::report::{Problem, Report};
use crate::cli::terminal::plain;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'_')
    .remove(b'-');

fn level(problem: &Problem<'_>) -> &'static str {
    if problem.fails { "error" } else { "warning" }
}

/// Both formats want a path from the top of the repository, which is where a workflow runs.
fn relative(file: &str) -> &str {
    let inside = std::env::current_dir()
        .ok()
        .and_then(|folder| Path::new(file).strip_prefix(folder).ok()?.to_str());
    inside.unwrap_or(file)
}

/// GitHub refuses a file in which any result has no location. One about a live object has no lines of its own, so it
/// points to `config`, which names the account.
pub fn sarif(report: &Report, config: &Path) -> Value {
    let of_account = Location {
        file: config.display().to_string(),
        lines: 1..2,
        excerpt: Vec::new(),
    };
    let problems = report.problems();
    let names = Vec::from_iter(BTreeSet::from_iter(
        problems.iter().map(|problem| problem.rule),
    ));
    let rules = names.iter().map(|name| {
        let goal = name
            .parse()
            .map_or("The statement can be read", Check::goal);
        json!({"id": name, "shortDescription": {"text": goal}})
    });
    let results = problems.iter().map(|problem| {
        json!({
            "ruleId": problem.rule,
            "level": level(problem),
            // Braces and square brackets would be read as placeholders and links.
            "message": {"text": problem.text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")},
            "locations": [sarif_location(problem.location.unwrap_or(&of_account))],
            "partialFingerprints": {"object/v1": problem.identity},
        })
    });
    let unread = report.audits.iter().flat_map(|audit| &audit.unread);
    let notices: Vec<_> = unread.map(|(collector, error)| json!({"level": "error", "message": {"text": format!("{}: {error}", collector.as_str())}})).collect();
    json!({
        "version": "2.1.0",
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "runs": [{
            "tool": {"driver": {"name": "Frostwatch", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules)}},
            "invocations": [{"executionSuccessful": notices.is_empty(), "toolExecutionNotifications": notices}],
            "results": Vec::from_iter(results),
        }],
    })
}

fn sarif_location(location: &Location) -> Value {
    let path = relative(&location.file);
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    json!({"physicalLocation": {
        "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(path, ESCAPED_IN_URI))},
        "region": {"startLine": location.lines.start, "endLine": location.lines.end - 1},
    }})
}

pub fn github(report: &Report) -> String {
    let mut commands = String::new();
    for problem in report.problems() {
        let place = problem.location.map(|Location { file, lines, .. }| {
            let file = escaped(relative(file))
                .replace(':', "%3A")
                .replace(',', "%2C");
            format!(
                "file={file},line={},endLine={},",
                lines.start,
                lines.end - 1
            )
        });
        commands += &format!(
            "::{} {}title={}::{}\n",
            level(&problem),
            place.unwrap_or_default(),
            problem.rule,
            escaped(&problem.text)
        );
    }
    for (collector, error) in report.audits.iter().flat_map(|audit| &audit.unread) {
        commands += &format!(
            "::error title=unread {}::{}\n",
            collector.as_str(),
            escaped(error)
        );
    }
    commands
}

/// A command is one line, so no text can start another.
fn escaped(text: &str) -> String {
    plain(
        &text
            .replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A"),
    )
}
