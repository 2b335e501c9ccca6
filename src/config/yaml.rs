//! YAML, with every value kept as it was typed.

use anyhow::{Result, bail, ensure};
use config::{Value, ValueKind};
use yaml_rust2::parser::{Event, MarkedEventReceiver, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};
use yaml_rust2::{Yaml, YamlLoader};

use super::tree::Table;

/// YAML aliases can multiply a small file into an enormous value.
const MAX_YAML_NODES: u64 = 1_000_000;
const DEEPEST_YAML: usize = 32;

pub fn parse(text: &str) -> Result<Table> {
    check_expansion(text)?;
    // A loader that is fed events keeps its errors, such as a repeated key, to itself.
    let documents = YamlLoader::load_from_str(text)?.len();
    ensure!(
        documents <= 1,
        "it has {documents} YAML documents; keep one"
    );
    let mut loader = AsTyped(YamlLoader::default());
    Parser::new_from_str(text).load(&mut loader, false)?;
    match loader
        .0
        .documents()
        .first()
        .map(value)
        .transpose()?
        .map(|root| root.kind)
    {
        None | Some(ValueKind::Nil) => Ok(Table::new()),
        Some(ValueKind::Table(table)) => Ok(table),
        Some(_) => bail!("it must hold keys with values"),
    }
}

/// Loads each value as text. As numbers, the passphrase `0420` and the label `1.10` would lose a digit.
struct AsTyped(YamlLoader);

impl MarkedEventReceiver for AsTyped {
    fn on_event(&mut self, event: Event, at: Marker) {
        let event = match event {
            Event::Scalar(text, _, anchor, _) if !Yaml::from_str(&text).is_null() => {
                Event::Scalar(text, TScalarStyle::DoubleQuoted, anchor, None)
            }
            event => event,
        };
        self.0.on_event(event, at);
    }
}

fn value(yaml: &Yaml) -> Result<Value> {
    Ok(match yaml {
        Yaml::String(text) => text.as_str().into(),
        Yaml::Array(items) => items.iter().map(value).collect::<Result<Vec<_>>>()?.into(),
        Yaml::Hash(entries) => {
            let mut table = Table::new();
            for (key, item) in entries {
                let Some(key) = key.as_str() else {
                    bail!("a key must be a word, and not empty, a list or a table");
                };
                table.insert(key.to_owned(), value(item)?);
            }
            table.into()
        }
        _ => Value::new(None, ValueKind::Nil),
    })
}

fn check_expansion(yaml: &str) -> Result<()> {
    let mut parser = Parser::new_from_str(yaml);
    let mut sizes = std::collections::HashMap::new();
    let (mut nodes, mut open) = (0, Vec::new());
    loop {
        match parser.next_token() {
            // A syntax error is reported by the parser that follows.
            Ok((Event::StreamEnd, _)) | Err(_) => return Ok(()),
            Ok((Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _), _)) => {
                open.push((anchor, nodes));
                nodes += 1;
            }
            Ok((Event::SequenceEnd | Event::MappingEnd, _)) => {
                sizes.extend(open.pop().map(|(anchor, start)| (anchor, nodes - start)))
            }
            Ok((Event::Scalar(text, _, anchor, _), _)) => {
                let size = 1 + text.len() as u64 / 64;
                sizes.insert(anchor, size);
                nodes += size;
            }
            Ok((Event::Alias(anchor), _)) => nodes += sizes.get(&anchor).unwrap_or(&1),
            Ok(_) => {}
        }
        ensure!(
            open.len() <= DEEPEST_YAML,
            "it is nested deeper than the limit of {DEEPEST_YAML} levels"
        );
        if nodes > MAX_YAML_NODES {
            bail!("with its aliases expanded it is over the limit of {MAX_YAML_NODES} values");
        }
    }
}
