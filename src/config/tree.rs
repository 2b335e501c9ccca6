//! The configuration as a tree of values: letter case, overrides from the environment, and errors that name a key.

use anyhow::{Result, anyhow, bail, ensure};
use config::{Map, Value, ValueKind};
use serde::de::DeserializeOwned;

use super::origin::Environment;

pub type Table = Map<String, Value>;

const PREFIX: &str = "FROSTWATCH__";
/// The keys of these tables are the user's own words, and keep their letter case.
const NAMED_BY_USER: [&str; 2] = ["accounts", "labels"];

/// Puts keys in lower case, applies YAML's merge key, and drops keys with no value.
pub fn normalized(table: Table) -> Result<Table> {
    normalize_table(table, false)
}

fn normalize_table(mut table: Table, keeps_case: bool) -> Result<Table> {
    let merged = table.shift_remove("<<").map(|merged| match merged.kind {
        ValueKind::Array(tables) => tables,
        _ => vec![merged],
    });
    for (key, value) in merged
        .into_iter()
        .flatten()
        .filter_map(|merged| merged.into_table().ok())
        .flatten()
    {
        table.entry(key).or_insert(value);
    }
    let mut normal = Table::new();
    for (key, value) in table
        .into_iter()
        .filter(|(_, value)| !matches!(value.kind, ValueKind::Nil))
    {
        let key = if keeps_case { key } else { key.to_lowercase() };
        let value = normalize(value, !keeps_case && NAMED_BY_USER.contains(&key.as_str()))?;
        ensure!(
            normal.insert(key.clone(), value).is_none(),
            "the key {key:?} is there twice, in different letter case"
        );
    }
    Ok(normal)
}

fn normalize(value: Value, keeps_case: bool) -> Result<Value> {
    Ok(match value.kind {
        ValueKind::Table(table) => normalize_table(table, keeps_case)?.into(),
        ValueKind::Array(items) => items
            .into_iter()
            .map(|item| normalize(item, false))
            .collect::<Result<Vec<_>>>()?
            .into(),
        _ => value,
    })
}

/// Applies `FROSTWATCH__ACCOUNTS__PROD__USER` and the like. An empty value removes the key.
pub fn overridden(table: Table, environment: &Environment) -> Result<Value> {
    let mut root = Value::from(table);
    for (variable, text) in environment {
        let Some(path) = variable.strip_prefix(PREFIX) else {
            continue;
        };
        let steps: Vec<String> = path.split("__").map(str::to_lowercase).collect();
        ensure!(
            steps.len() <= 8 && set(&mut root, &steps, text),
            "{variable} names no setting; see docs/configuration.md"
        );
    }
    Ok(root)
}

fn set(value: &mut Value, steps: &[String], text: &str) -> bool {
    let Some((step, rest)) = steps.split_first() else {
        *value = text.into();
        return true;
    };
    match &mut value.kind {
        ValueKind::Table(table) => {
            // A variable's name cannot hold a hyphen, as an account's can.
            let key = table
                .keys()
                .find(|key| key.to_lowercase().replace('-', "_") == *step)
                .unwrap_or(step)
                .clone();
            // Removing what is not there must not make the tables on the way to it.
            if text.is_empty() && (rest.is_empty() || !table.contains_key(&key)) {
                table.shift_remove(&key);
                return true;
            }
            set(
                table.entry(key).or_insert_with(|| Table::new().into()),
                rest,
                text,
            )
        }
        ValueKind::Array(items) => step
            .parse()
            .ok()
            .and_then(|at: usize| items.get_mut(at))
            .is_some_and(|item| set(item, rest, text)),
        _ => false,
    }
}

pub fn deserialize<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).or_else(|error| {
        let (path, problem) = (error.path().to_string(), error.inner().to_string());
        let problem = problem.split(" for key `").next().unwrap_or_default();
        if problem.starts_with("unknown field `password`") {
            bail!("{path}: the SQL API takes no passwords; use private_key_file or a token");
        }
        let problem = problem
            .replace("unknown field", "unknown key")
            .replace("missing configuration field", "missing key");
        Err(if path == "." {
            anyhow!(problem)
        } else {
            anyhow!("{path}: {problem}")
        })
    })
}
