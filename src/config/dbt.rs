//! Freshness checks and owners from a dbt `manifest.json`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use frostwatch_core::base::{ObjectName, Span, ident, line_of_at_most};
use frostwatch_core::model::FreshnessCheck;
use frostwatch_core::sql;
use serde::Deserialize;
use serde_json::Value;

use super::origin::Origin;
use super::{file, freshness, raw};

const LARGEST_MANIFEST: u64 = 512 << 20;
/// The label of a check that reads no plain column.
const DBT: &str = "dbt";

#[derive(Deserialize)]
struct Manifest {
    sources: BTreeMap<String, Source>,
    /// Models, seeds, snapshots and tests.
    #[serde(default)]
    nodes: BTreeMap<String, Model>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Model {
    relation_name: Option<String>,
    meta: Value,
    config: Option<Box<Model>>,
}

/// What a project's manifest gives.
pub struct Imported {
    pub checks: Vec<FreshnessCheck>,
    /// Each table's `meta.owner`.
    pub owners: Vec<(ObjectName, String)>,
}

/// Newer versions of dbt repeat the freshness settings under `config`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Source {
    /// Quoted as the project's settings say.
    relation_name: Option<String>,
    database: Option<String>,
    schema: Option<String>,
    identifier: Option<String>,
    enabled: Option<bool>,
    loaded_at_field: Option<String>,
    loaded_at_query: Option<String>,
    freshness: Option<Freshness>,
    meta: Value,
    /// That of the source to which the table belongs.
    source_meta: Value,
    config: Option<Box<Source>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Freshness {
    warn_after: Option<Age>,
    error_after: Option<Age>,
    filter: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Age {
    count: Option<u32>,
    period: Option<String>,
}

pub fn import(
    project: &raw::Dbt,
    origin: &Origin<'_>,
    warnings: &mut Vec<String>,
) -> Result<Imported> {
    freshness::check_zone(project.timezone.as_deref())?;
    let path = origin.path(&project.manifest);
    let manifest: Manifest = serde_json::from_str(&file::read_text(&path, LARGEST_MANIFEST)?)
        .with_context(|| {
            format!(
                "{} is not a dbt manifest; `dbt parse` writes one",
                path.display()
            )
        })?;
    let mut checks = Vec::new();
    for (id, source) in &manifest.sources {
        // The manifest is not the user's to mend, so one odd source does not stop the others.
        match check(source, project) {
            Ok(check) => checks.extend(check),
            Err(problem) => warnings.push(format!("dbt source {id:?} is not checked: {problem:#}")),
        }
    }
    let of_sources = manifest.sources.values().filter_map(|source| {
        let in_config = source.config.as_ref().map(|config| &config.meta);
        owner(
            &source.relation_name,
            [in_config, Some(&source.meta), Some(&source.source_meta)],
        )
    });
    let of_models = manifest.nodes.values().filter_map(|model| {
        let in_config = model.config.as_ref().map(|config| &config.meta);
        owner(&model.relation_name, [in_config, Some(&model.meta), None])
    });
    Ok(Imported {
        checks,
        owners: of_sources.chain(of_models).collect(),
    })
}

/// The first `meta` that has an owner counts. People write a name there, a list of names, or a mapping with one.
fn owner(relation: &Option<String>, metas: [Option<&Value>; 3]) -> Option<(ObjectName, String)> {
    let owner = metas
        .into_iter()
        .flatten()
        .find_map(|meta| meta.get("owner").filter(|owner| !owner.is_null()))?;
    let names: Vec<&str> = match owner {
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        owner => vec![
            owner
                .as_str()
                .or(owner["name"].as_str())
                .or(owner["email"].as_str())?,
        ],
    };
    let table = ObjectName::parse(relation.as_deref()?)?;
    Some((table, line_of_at_most(&names.join(","), 200))).filter(|(_, owner)| !owner.is_empty())
}

fn check(source: &Source, project: &raw::Dbt) -> Result<Option<FreshnessCheck>> {
    let places = || std::iter::once(source).chain(source.config.as_deref());
    let age = |age: &Option<Age>| match age {
        Some(Age {
            count: Some(count),
            period: Some(period),
        }) => format!("{count} {period}").parse::<Span>().map(Some),
        _ => Ok(None),
    };
    let has_limit = |limits: &&Freshness| {
        [&limits.warn_after, &limits.error_after]
            .into_iter()
            .flatten()
            .any(|age| age.count.is_some())
    };
    let limits = places()
        .filter_map(|place| place.freshness.as_ref())
        .find(has_limit);
    let Some(limits) = limits.filter(|_| places().all(|place| place.enabled != Some(false))) else {
        return Ok(None);
    };
    let field = places().find_map(|place| place.loaded_at_field.as_deref());
    let field = field.filter(|field| !field.trim().is_empty());
    ensure!(
        field.is_some() || places().all(|place| place.loaded_at_query.is_none()),
        "it has a loaded_at_query, which Frostwatch does not run"
    );
    let parts = [&source.database, &source.schema, &source.identifier]
        .map(|part| part.as_deref().unwrap_or_default());
    let relation = source
        .relation_name
        .clone()
        .unwrap_or_else(|| parts.join("."));
    let (label, column) = field.map(column).transpose()?.unzip();
    let (warn_after, error_after) = (
        age(&limits.warn_after).map_err(|e| anyhow!(e))?,
        age(&limits.error_after).map_err(|e| anyhow!(e))?,
    );
    let check = FreshnessCheck {
        table: ObjectName::parse(&relation)
            .with_context(|| format!("{relation:?} is not DATABASE.SCHEMA.NAME"))?,
        label: label.unwrap_or_else(|| DBT.to_owned()),
        column,
        // dbt ignores it too, where it reads a table's last change.
        filter: field.and(limits.filter.clone()),
        zone: project.timezone.clone(),
        warn_after: warn_after.filter(|warn| error_after.is_none_or(|error| *warn <= error)),
        error_after,
        ..FreshnessCheck::default()
    };
    freshness::validated(check).map(Some)
}

/// The label and the SQL of a `loaded_at_field`, which is a column or an expression.
fn column(field: &str) -> Result<(String, String)> {
    let is_plain = |name: &String| {
        name.chars()
            .all(|c| c.is_alphanumeric() || "_$".contains(c))
    };
    if let Some(name) = ident::single(field).filter(|name| field.contains('"') || is_plain(name)) {
        let quoted = ident::quote(&name);
        return Ok((name, quoted));
    }
    sql::check_filter(field).map_err(|problem| anyhow!("loaded_at_field: {problem}"))?;
    Ok((DBT.to_owned(), field.to_owned()))
}
