//! `frostwatch lineage`

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueEnum};
use frostwatch_core::audit::files::{Deployment, unreadable};
use frostwatch_core::model::{Lineage, ObjectId};
use frostwatch_core::sql::file::restore;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::flags::{ConfigFile, UNKNOWN};
use super::sign_in::signed_in;
use super::sql_files::Inputs;
use super::{logging, terminal};
use crate::config::LogFormat;
use crate::daemon;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// How the edges are printed
    #[arg(long, value_enum, default_value = "json")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Json,
    Dot,
    Mermaid,
}

/// An object, with the label of its account if one was read.
type End<'a> = (Option<&'a str>, &'a ObjectId);

pub async fn lineage(arguments: Arguments, log_format: Option<LogFormat>) -> Result<u8> {
    let (files, mut code) = (arguments.inputs.files()?.unwrap_or_default(), 0);
    let mut graphs = Vec::new();
    if let Some(config) = arguments.inputs.config() {
        let pollers = signed_in(&ConfigFile { config }.load(log_format)?).await?;
        let read = join_all(
            pollers
                .iter()
                .map(|poller| daemon::lineage_once(poller, &files)),
        )
        .await;
        for (poller, (lineage, unread)) in pollers.iter().zip(read) {
            let account = &poller.account.label;
            for (collector, error) in unread {
                tracing::warn!(
                    ?account,
                    collector = collector.as_str(),
                    ?error,
                    "some edges may be missing"
                );
                code = UNKNOWN;
            }
            graphs.push((Some(account.clone()), lineage));
        }
    } else {
        logging::start(log_format);
        graphs.push((
            None,
            Arc::new(Lineage::of(&Deployment::of(&files, None).snapshot)),
        ));
    }
    for statement in unreadable(&files, false) {
        let (file, line) = (
            terminal::plain(&statement.location.file),
            statement.location.lines.start,
        );
        tracing::warn!("{file}:{line}: {}", statement.problem);
    }
    let mut edges = Vec::new();
    for (account, lineage) in &graphs {
        let end = |node| (account.as_deref(), lineage.id(node));
        for node in lineage.nodes() {
            edges.extend(
                lineage
                    .downstream(node)
                    .iter()
                    .map(|edge| [end(node), end(edge.node)]),
            );
        }
    }
    edges.sort();
    match arguments.format {
        Format::Json => terminal::print_json(&document(&edges))?,
        Format::Dot => terminal::print(&dot(&edges, graphs.len() > 1))?,
        Format::Mermaid => terminal::print(&mermaid(&edges, graphs.len() > 1))?,
    }
    Ok(code)
}

fn document(edges: &[[End<'_>; 2]]) -> Value {
    let object = |(account, id): End<'_>| {
        let [database, schema, name, _] = id.name.parts().map(restore);
        json!({"kind": id.kind.as_str(), "account": account, "database": database, "schema": schema, "name": name})
    };
    let edges = edges
        .iter()
        .map(|[from, to]| json!({"from": object(*from), "to": object(*to)}));
    json!({"edges": Vec::from_iter(edges)})
}

/// Each object's kind and name, and the edges by the objects' positions in that list.
fn numbered(edges: &[[End<'_>; 2]], names_accounts: bool) -> (Vec<[String; 2]>, Vec<[usize; 2]>) {
    let (mut numbers, mut labels) = (BTreeMap::new(), Vec::new());
    let mut number = |(account, id): End<'_>| {
        *numbers
            .entry((account.map(str::to_owned), id.clone()))
            .or_insert_with(|| {
                let account = account
                    .filter(|_| names_accounts)
                    .map(|label| format!(" in {label}"));
                let kind = id.kind.in_words() + &account.unwrap_or_default();
                labels.push([
                    terminal::plain(&kind),
                    terminal::plain(&restore(&id.name.to_string())),
                ]);
                labels.len() - 1
            })
    };
    let edges = edges.iter().map(|ends| ends.map(&mut number)).collect();
    (labels, edges)
}

fn dot(edges: &[[End<'_>; 2]], names_accounts: bool) -> String {
    let (labels, edges) = numbered(edges, names_accounts);
    let escaped = |text: &String| {
        text.replace('&', "&amp;")
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
    };
    let nodes = labels.iter().enumerate().map(|(number, [kind, name])| {
        format!(
            "  n{number} [label=\"{}\\n{}\"];\n",
            escaped(kind),
            escaped(name)
        )
    });
    let edges = edges
        .iter()
        .map(|[from, to]| format!("  n{from} -> n{to};\n"));
    format!(
        "digraph lineage {{\n  rankdir=LR;\n  node [shape=box];\n{}}}\n",
        nodes.chain(edges).collect::<String>()
    )
}

fn mermaid(edges: &[[End<'_>; 2]], names_accounts: bool) -> String {
    let (labels, edges) = numbered(edges, names_accounts);
    let escaped = |text: &String| -> String {
        let is_plain = |letter: char| letter.is_alphanumeric() || " ._".contains(letter);
        text.chars()
            .map(|letter| {
                if is_plain(letter) {
                    letter.to_string()
                } else {
                    format!("#{};", u32::from(letter))
                }
            })
            .collect()
    };
    let nodes = labels.iter().enumerate().map(|(number, [kind, name])| {
        format!("  n{number}[\"{}<br>{}\"]\n", escaped(kind), escaped(name))
    });
    let edges = edges
        .iter()
        .map(|[from, to]| format!("  n{from} --> n{to}\n"));
    format!("flowchart LR\n{}", nodes.chain(edges).collect::<String>())
}

#[cfg(test)]
mod tests {
    use frostwatch_core::base::ObjectName;
    use frostwatch_core::model::Kind;

    use super::*;

    #[test]
    fn name_cannot_leave_its_label() {
        let id = ObjectId::new(Kind::TABLE, &ObjectName::new("D", "S", "\\]<b>\n"));
        let edges = [[(None, &id), (None, &id)]];
        assert!(dot(&edges, false).contains(r#"n0 [label="table\nD.S.\"\\]<b>\\n\""];"#));
        assert!(
            mermaid(&edges, false).contains(r#"n0["table<br>D.S.#34;#92;#93;#60;b#62;#92;n#34;"]"#)
        );
    }
}
